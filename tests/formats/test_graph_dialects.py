"""Matrix Market and METIS graphs, and GML and GraphML as other programs write them."""

from contextlib import suppress

import networkx as nx
import numpy as np
import pytest
import scipy.io

import co_gym
from co_gym.problems.graphs.graph import edge_list

pytestmark = pytest.mark.filterwarnings("error::co_gym.InputWarning")

# A path of four nodes, and a fifth alone.
PATH, WEIGHTS = [[0, 1], [1, 2], [2, 3]], [2, 7, 3]
MTX = "%%MatrixMarket matrix coordinate real symmetric\n% a path\n5 5 3\n2 1 2\n3 2 7\n4 3 3\n"
METIS = "% a path\n5 3 1\n2 2\n1 2 3 7\n2 7 4 3\n3 3\n\n"
NODES = "".join(f'<node id="{node}"/>' for node in range(1, 6))
GRAPHML = f"""<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="d" for="all" attr.name="weight" attr.type="int"><default>7</default></key>
<graph edgedefault="undirected">{NODES}
<edge source="1" target="2"><data key="d">2</data></edge><edge source="2" target="3"/>
<edge source="3" target="4"><data key="d">3</data></edge></graph></graphml>"""
GML = f"""Creator "graph [ 1e5"
graph [ directed 0 {" ".join(f"node [ id {node} ]" for node in range(1, 6))}
edge [ source 1 target 2 weight 2 ] edge [ source 2 target 3 weight 7 ]
edge [ source 3 target 4 weight 3 ] ]"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mtx", MTX),
        ("a.edges", MTX.replace("%%", "%").replace("real", "Integer").replace("\n", "\r\n\r\n")),
        ("a.txt", MTX.replace("symmetric", "general")),
        ("a.graph", METIS),
        ("a.txt", METIS.replace("3 1\n", "3 001\n").rstrip()),
        ("a.graphml", GRAPHML),
        ("a.graphml", GRAPHML.replace(' for="all"', "")),
        ("a.graphml", GRAPHML.replace('/xmlns"', '/xmlns/1.0rc"')),
        ("a.graphml", GRAPHML.replace(' xmlns="http://graphml.graphdrawing.org/xmlns"', ' a="b"')),
        ("a.graphml", GRAPHML.replace("</graph>", '<edge source="3" target="2"/></graph>')),
        ("a.gml", GML.replace("weight 2", "weight 200e-02").replace("weight 7", "weight 7E+00")),
        ("a.gml", GML[:-1] + "edge [ source 2 target 1 weight 2 ] ]"),
    ],
)
def test_a_path_in_every_form(write, name, text):
    instance = co_gym.read(write(name, text), "matching")
    assert [part.tolist() for part in edge_list(instance)] == [PATH, WEIGHTS]
    assert list(instance.labels) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("symmetry", ["symmetric", "general"])
@pytest.mark.parametrize("matrix_of", [nx.to_scipy_sparse_array, nx.to_numpy_array])
def test_what_scipy_writes(tmp_path, matrix_of, symmetry):
    graph = nx.karate_club_graph()
    scipy.io.mmwrite(tmp_path / "club.mtx", matrix_of(graph), symmetry=symmetry)
    ends, weights = edge_list(co_gym.read(tmp_path / "club.mtx", "max-cut"))
    found = [(*pair, weight) for pair, weight in zip(ends.tolist(), weights, strict=True)]
    assert found == sorted(graph.edges(data="weight"))


@pytest.mark.parametrize("graph", [nx.cycle_graph(6), nx.petersen_graph(), nx.star_graph(4)])
def test_metis_rows_of_equal_length_are_no_edge_list(write, graph):
    rows = [" ".join(str(other + 1) for other in graph[node]) for node in sorted(graph)]
    path = write("a.graph", "\n".join([f"{len(graph)} {len(graph.edges)}", *rows]))
    ends, _ = edge_list(co_gym.read(path, "clique"))
    assert ends.tolist() == sorted(map(sorted, graph.edges))


def test_metis_node_weights(write):
    path = write("a.graph", "3 2 10\n4 2\n9 1 3\n4 2\n")
    assert co_gym.read(path, "independent-set").score([2]) == 9


@pytest.mark.parametrize("name", ["a.graph", "a.mtx"])
def test_an_edge_list_under_those_suffixes_is_still_one(write, name):
    assert co_gym.read(write(name, "1 2\n2 3\n3 4\n"), "clique").size == 4


@pytest.mark.parametrize(
    ("name", "text", "doubt"),
    [
        ("a.mtx", MTX.replace("5 5 3", "5 5 4\n1 1 9"), "diagonal unused"),
        ("a.mtx", MTX.replace("symmetric", "general").replace("2 1 2", "1 2 2"), "not symmetric"),
        ("a.txt", "3 4 2\n1 2 2\n2 3 7\n", "line 1 could be a matrix's rows, columns and entries"),
    ],
)
def test_a_doubtful_matrix_is_warned_of(write, name, text, doubt):
    with pytest.warns(co_gym.InputWarning, match=doubt):
        assert edge_list(co_gym.read(write(name, text), "matching"))[0].shape == (3, 2)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.mtx", MTX.replace("5 5", "5 6"), "line 3: the matrix is not square"),
        ("a.mtx", MTX.replace("5 5 3", "5 5 4"), "line 3: the header says 4 entries"),
        ("a.mtx", MTX.replace("5 5", "9999999999 9999999999"), "line 3: the number of nodes"),
        ("a.mtx", MTX.replace("2 7", "2 7,5"), "line 5: expected 'ROW COLUMN REAL'"),
        ("a.mtx", MTX.replace("3 2 7", "6 2 7"), "line 5: a node must be"),
        ("a.mtx", MTX.replace("real", "complex"), "complex numbers"),
        ("a.mtx", MTX.partition("\n")[2], "starts with a line such as '%%MatrixMarket"),
        ("a.graph", METIS.replace("2 7 4", "2 8 4"), "line 5: the lines of nodes 3 and 2 disagree"),
        ("a.graph", METIS.replace("5 3", "5 4"), "line 2: the header says 4 edges"),
        ("a.graph", METIS.replace("5 3", "3 3"), "line 5: a node must be"),
        ("a.graph", METIS.replace("3 7\n", "3\n"), "line 4: .*call for another weight"),
        ("a.gml", GML[:-1] + "edge [ source 1 target 2 weight 5 ] ]", "given twice"),
    ],
)
def test_a_fault_is_named(write, name, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write(name, text), "matching")


@pytest.mark.filterwarnings("ignore::co_gym.InputWarning")
@pytest.mark.parametrize(("name", "text"), [("a.mtx", MTX), ("a.graph", METIS)])
def test_mangled_files_raise_our_error_or_none(write, name, text):
    rng, read = np.random.default_rng(0), 0
    for _ in range(300):
        at, piece = rng.integers(len(text)), rng.choice([*"\n %0-²", "", "1e999", "9" * 30])
        with suppress(co_gym.InputError):
            co_gym.read(write(name, text[:at] + piece + text[at + rng.integers(3) :]), "max-cut")
            read += 1
    assert 0 < read < 200
