"""Graph files, as programs and people save them."""

import gzip
import json

import networkx as nx
import numpy as np
import pytest

import co_gym
from co_gym.problems.graphs.graph import edge_list

# Every sample is a triangle with a tail.
DIMACS = "c a kite\np edge 4 4\ne 1 2\ne 1 3\ne 2 3\ne 3 4\n"
PACE = "p td 4 4\n1 2\n1 3\nc a remark\n2 3\n3 4\n"
GSET = "4 4\n1 2 1\n1 3 2.5\n2 3 -3\n3 4 4\n"
PLAIN = "# a kite\n1 2\n1 3\n2 3\n3 4\n"
CSV = "source,target,weight\nAda,Bo,1\nAda,Zoë Li,2.5\nBo,Zoë Li,-3\nZoë Li,Di,4\n"
GML = """graph [
  node [ id 1 label "Ada" ]
  node [ id 2 label "Bo" ]
  node [ id 3 label "Zo&#235; Li" ]
  node [ id 4 label "Di" ]
  edge [ source 1 target 2 ]
  edge [ source 1 target 3 value 2.5 ]
  edge [ source 2 target 3 value -3 ]
  edge [ source 3 target 4 value 4 ]
]
"""
GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="w" for="edge" attr.name="Weight" attr.type="double"><default>4</default></key>
<graph edgedefault="undirected">
<node id="1"/><node id="2"/><node id="3"/><node id="4"/>
<edge source="1" target="2"><data key="w">1</data></edge>
<edge source="1" target="3"><data key="w">2.5</data></edge>
<edge source="2" target="3"><data key="w">-3</data></edge>
<edge source="3" target="4"/>
</graph>
</graphml>
"""
SAMPLES = {
    "a.clq": DIMACS, "a.gr": PACE, "G1": GSET, "a.txt": PLAIN, "a.csv": CSV, "a.gml": GML,
    "a.graphml": GRAPHML,
}  # fmt: skip

KITE, ONES, WEIGHTS = [[0, 1], [0, 2], [1, 2], [2, 3]], [1] * 4, [1, 2.5, -3, 4]
NUMBERS, NAMES = [1, 2, 3, 4], ["Ada", "Bo", "Zoë Li", "Di"]


@pytest.mark.parametrize(
    ("name", "text", "labels", "weights"),
    [
        ("a.clq", DIMACS, NUMBERS, ONES),
        ("a", DIMACS.replace("edge", "col").replace(" ", "\t ") + "\ns 3", NUMBERS, ONES),
        ("a.col", DIMACS + "e 2 1\ne 3 1\ne 3 2\ne 4 3\n", NUMBERS, ONES),
        ("a.col", DIMACS.replace("4 4", "4 6") + "e 2 1\ne 3 1\n", NUMBERS, ONES),
        ("a.gr", PACE, NUMBERS, ONES),
        ("G1", GSET, NUMBERS, WEIGHTS),
        ("G1", GSET.replace("\n", " \r\n\r\n").replace("2.5", "25e-1"), NUMBERS, WEIGHTS),
        ("a.txt", PLAIN, NUMBERS, ONES),
        ("a.txt", "From To\na b # the first\na c\nb c\nc d", list("abcd"), ONES),
        ("a.edges", "4 3\n4 2\n3 2\n2 1\n", [4, 3, 2, 1], ONES),
        ("a.txt", GSET[4:], NUMBERS, WEIGHTS),
        ("a.csv", GSET[4:].replace(" ", ","), NUMBERS, WEIGHTS),
        ("a.csv", CSV, NAMES, WEIGHTS),
        ("a.csv", CSV.replace("ë", "e\u0308", 1), NAMES, WEIGHTS),
        ("a.csv", "\ufeffFriends;;\n;;\n" + CSV.upper().replace(",", ";").replace(".", ","),
         [name.upper() for name in NAMES], WEIGHTS),
        ("a.tsv", CSV.replace(",", "\t").replace("weight", "Weight (kg)"), NAMES, WEIGHTS),
        ("a.csv", 'id,Node 1,Node 2,note\n1,01,02,"a, b"\n2,01,03\n3,02,03\n4,03,04,\n',
         ["01", "02", "03", "04"], ONES),
        ("a.gml", GML, NAMES, WEIGHTS),
        ("a.gml", GML.replace('"Bo"', '"Ada"'), NUMBERS, WEIGHTS),
        ("a.xml", GRAPHML, NUMBERS, WEIGHTS),
    ],
)  # fmt: skip
def test_a_kite_in_every_form(write, name, text, labels, weights):
    for path in write(name, text), write(name + ".gz", gzip.compress(text.encode())):
        instance = co_gym.read(path, "max-cut")
        assert [part.tolist() for part in edge_list(instance)] == [KITE, weights]
        assert instance.labels == labels


@pytest.mark.parametrize(
    "save", [nx.write_edgelist, nx.write_weighted_edgelist, nx.write_gml, nx.write_graphml]
)
def test_what_networkx_writes(save, tmp_path):
    graph = nx.les_miserables_graph()
    save(graph, tmp_path / "novel")
    result = co_gym.solve(co_gym.read(tmp_path / "novel", "matching"))
    assert result.objective == 154
    assert sum(graph.edges[pair]["weight"] for pair in result.solution) == 154


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.clq", DIMACS + "n 4 7\n"), ("a.gml", GML.replace('"Di"', '"Di" weight 7'))],
)
def test_node_weights(write, name, text):
    path = write(name, text.replace("value", "year"))
    assert co_gym.solve(co_gym.read(path, "clique")).objective == 8
    assert co_gym.solve(co_gym.read(path, "clique", weighted=False)).objective == 3
    with pytest.raises(co_gym.InputError, match="max-cut does not use the weights of nodes"):
        co_gym.read(path, "max-cut")


@pytest.mark.parametrize("name", ["G1", "a.csv", "a.gml", "a.graphml"])
def test_unused_edge_weights_are_ignored_only_on_request(write, name):
    path = write(name, SAMPLES[name])
    with pytest.raises(co_gym.InputError, match=r"weights of edges, such as 2\.5.*weighted=false"):
        co_gym.read(path, "vertex-cover")
    for problem in ("vertex-cover", "matching"):
        assert co_gym.solve(co_gym.read(path, problem, weighted=False)).objective == 2


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "a.txt"])
def test_the_problem_must_be_named(write, name):
    with pytest.raises(co_gym.InputError, match=r"could be .*clique or max-cut.*--problem"):
        co_gym.read(write(name, SAMPLES[name]))


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.clq", "e 3 4", "e 3 5", "line 6: a node must be a whole number from 1 to 4"),
        ("a.clq", "e 1 2", "e 0 2", "line 3: a node must be"),
        ("a.clq", "e 3 4\n", "", "line 2: the header says 4 edges, but the file lists 3"),
        ("a.clq", "e 3 4\n", "e 3", "line 6: expected 'e NODE NODE'"),
        ("a.clq", "e 3 4", "e 3 3", "line 6: node 3 has an edge to itself"),
        ("a.clq", "4 4", "1000000000 4", "line 2: the number of nodes .* to 1,000,000"),
        ("a.clq", "4 4", "4 1000000000", "line 2: the number of edges"),
        ("a.clq", "p edge 4 4\n", "", "line 2: expected the header"),
        ("a.gr", "td", "sp", "line 1: the graph is directed"),
        ("a.gr", "3 4", "3 4\n1 4", "line 1: the header says 4 edges, but the file lists 5"),
        ("G1", "4 4\n1", "1000000000 4\n1", "line 1: the number of nodes"),
        ("G1", "3 4 4\n", "", "line 1: the header says 4 edges"),
        ("G1", "3 4 4", "3 4", "line 5: expected 'NODE NODE WEIGHT'"),
        ("G1", "2.5", "nan", "line 3: a weight must be a finite number"),
        ("G1", "2.5", "1e30", "line 3: a weight must be below"),
        ("G1", "3 4 4", "2 1 4", "line 5: the edge from 2 to 1 is given twice"),
        ("G1", "3 4 4", "1 2 1", "line 5: the edge from 1 to 2 is given twice"),
        ("a.txt", "# a kite", "5 4", "line 1: '5 4' may not be an edge"),
        ("a.txt", "# a kite", "My kite", "line 1: 'My kite' may not be an edge"),
        ("a.txt", "3 4", "3", "line 5: expected 'NODE NODE'"),
        ("a.txt", "3 4", "3 4 1", "line 5: this line has 3 values, but line 2 has 2"),
        ("a.txt", "3 4", "3.0 4", "line 5: 3 and 3.0 could be one node or two"),
        ("a.txt", "3 4", "3 4 {'weight': }", "line 5: expected attributes"),
        ("a.csv", "source,target,weight\n", "", "line 1: .*needs a header row"),
        ("a.csv", "Ada,Zo", "ADA,Zo", "line 3: 'Ada' and 'ADA' could be one node or two"),
        ("a.csv", "weight", "cost", "line 2: 'cost' could be the weight"),
        ("a.csv", "Di,4", "Di,", "line 5: the weight must be a finite number"),
        ("a.csv", "Di,4", "Di,4,5", "line 5: the row has 4 cells"),
        ("a.csv", "Di,4\n", "Di,4\nTotal,,4.5", "line 6: the 'target' cell is empty"),
        ("a.csv", "weight\nAda,Bo,1", "weight,Type\nAda,Bo,1,Directed", "line 2: .*directed"),
        ("a.csv", CSV, "t,u\nu,v\nv,w\n", "line 3: line 2 was taken for the header"),
        ("a.csv", CSV, "source,target\n", "no nodes or edges"),
        ("a.gml", "graph [", "graph [\ndirected 1", "line 2: the graph is directed"),
        ("a.gml", "target 4", "target 9", "undefined target 9"),
        ("a.gml", "value 4", "value ?", "line 9: this is not readable GML"),
        ("a.graphml", '"undirected"', '"directed"', "line 4: the graph is directed"),
        ("a.graphml", 'target="4"', 'target="9"', "line 9: node '9' is declared 0 times"),
        ("a.graphml", "</graph>", "</graph><graph/>", "several graphs"),
        ("a.graphml", "</graph>", "", "line 11: this is not readable GraphML"),
    ],
)
def test_a_fault_is_named_with_its_line(write, name, old, new, cause):
    with pytest.raises(co_gym.InputError, match=f"{name}.*{cause}"):
        co_gym.read(write(name, SAMPLES[name].replace(old, new)), "max-cut")


def test_names_in_another_encoding_are_not_merged(write):
    with pytest.raises(co_gym.InputError, match=r"line 2: .*UTF-8"):
        co_gym.read(write("a.csv", "from,to\nMüller,Bo\nMöller,Di".encode("cp1252")), "clique")


def test_a_cover_is_saved_for_pace_or_by_name(write, cli, tmp_path):
    out = tmp_path / "cover"
    star = write("a.gr", "p td 4 2\n1 2\n2 3\n")
    assert cli("solve", star, "--problem", "vertex-cover", "--out", out)[0] == 0
    assert out.read_text() == "s vc 4 1\n2\n"
    instance = co_gym.read(star, "vertex-cover")
    for path in out, write("cover.json", "[2]"):
        assert co_gym.solve(instance, path).solution == [2]
    co_gym.solve(co_gym.read(write("a.txt", "a hub\nb hub"), "vertex-cover")).save(out)
    assert json.loads(out.read_text()) == ["hub"]


@pytest.mark.parametrize(
    ("cover", "cause"),
    [
        ("1\n3\n", "line 1: expected the header"),
        ("s vc 5 2\n1\n3\n", "line 1: the cover is for 5 nodes"),
        ("s vc 4 3\n1\n3\n", "line 1: the header says 3 nodes, but the file lists 2"),
        ("s vc 4 2\n1\n5\n", "line 3: a node must be"),
        ("s vc 4 2\n3\n3\n", "line 3: node 3 is listed twice"),
        ("s vc 4 2\n1\n2\n", "the edge from 3 to 4 is not covered"),
    ],
)
def test_a_faulty_cover_is_refused(write, cover, cause):
    instance = co_gym.read(write("a.gr", PACE), "vertex-cover")
    with pytest.raises(co_gym.InputError, match=f"a.out.*{cause}"):
        co_gym.solve(instance, write("a.out", cover))


@pytest.mark.parametrize("name", [*SAMPLES, "a.out"])
def test_mangled_files_raise_our_error_or_none(write, name):
    rng, refused = np.random.default_rng(0), 0
    sample, kite = SAMPLES.get(name, "s vc 4 2\n1\n3\n"), write("kite.gr", PACE)
    pieces = [*sample.split(), *'\n ,;"{[]<#\x85²', "-1", "1e999", "9" * 5000, "{}", "{1}", "n 1 "]
    for _ in range(300):
        text = sample
        for _ in range(rng.integers(1, 3)):
            at = rng.integers(len(text) + 1)
            text = text[:at] + pieces[rng.integers(len(pieces))] + text[at + rng.integers(8) :]
        try:
            if name == "a.out":
                co_gym.solve(co_gym.read(kite, "vertex-cover"), write(name, text))
            else:
                co_gym.read(write(name, text), ["max-cut", "clique"][rng.integers(2)])
        except co_gym.InputError:
            refused += 1
    assert refused > 100


def test_bare_pairs_are_edges_unless_they_make_a_whole_knapsack(write):
    assert co_gym.read(write("g.txt", "0 1\n1 2\n2 3\n3 0\n"), "vertex-cover").size == 4
    with pytest.raises(co_gym.InputError, match="looks like a file for knapsack"):
        co_gym.read(write("g.txt", "2 10\n3 4\n5 6\n"), "vertex-cover")
