"""A refusal names the true cause, and blames no format that the file is not."""

import pytest

import co_gym


@pytest.mark.parametrize(
    ("name", "text", "problem", "cause"),
    [
        ("a.tsp", "3\n0 0\n1 5\n2 2\n", "tsp", "this is not TSPLIB"),
        ("a.tsp", "Cities: 2\nOslo 1 2\nBern 3 4\n", None, "this is not TSPLIB"),
        ("a.vrp", "CAPACITY 50\n0 35 35 0\n1 41 49 10\n", None, "this is not CVRPLIB"),
        ("a.cnf", "p cnf+ 3 1\n1 2 3 >= 2\n", None, "line 1: .*cardinality constraints"),
        ("a.knf", "p knf 3 1\nk 2 1 2 3 0\n", None, "line 1: .*cardinality constraints"),
        ("a.wcnf", "4 1 0\nh 1 2 3 <= 1\n", None, "line 2: cardinality constraints"),
        ("a.wcnf", "4 1 2 0\n5 1 0 2 0\n", None, "line 2: there is a 0 inside the line"),
        ("a.cnf", "p cnf 2 2\n0 1 0\n1 2 0\n", None, "a 0 inside line 2"),
        ("a.lp", b"Max\n 2 \xf6l\nst\n \xf6l <= 1\nBinary\n \xf6l\nEnd\n", None, "not UTF-8"),
        ("a.gml", "<gml:Point/>", "clique", "not the GML that describes graphs"),
        ("a.graphml", "<gexf><graph/></gexf>", "clique", "this is not GraphML"),
        ("a.json", '{"items": [1, 2, 3]}', "knapsack", "matches no format for knapsack"),
        ("a.csv", "5,5\n1,5\n3,9\n9,3\n", "knapsack", "no header row .*weight and value$"),
    ],
)
def test_the_refusal(write, name, text, problem, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write(name, text), problem)


def test_hard_clauses_may_share_a_line(write):
    assert co_gym.read(write("a.wcnf", "h 1 2 0 h -1 0\n3 -2 0\n")).data.hard.sum() == 2
