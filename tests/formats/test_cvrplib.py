"""`.vrp` and `.sol` files."""

import gzip
import random
from contextlib import suppress

import pytest

import co_gym
from co_gym.rollouts import replay

VRP = """NAME : yard
COMMENT : (four corners, No of trucks: 2)
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 4 0
3 4 3.2
4 0 3.2
DEMAND_SECTION
1 0
2 6
3 4
4 5
DEPOT_SECTION
1
-1
EOF
"""
MATRIX = """TYPE : ACVRP
DIMENSION : 3
CAPACITY : 5
EDGE_WEIGHT_TYPE : EXPLICIT
EDGE_WEIGHT_FORMAT : FULL_MATRIX
EDGE_WEIGHT_SECTION
99 1 20
10 99 2
3 30 99
DEMAND_SECTION
1 2
2 3
3 0
DEPOT_SECTION
3 -1
"""
SOL = "Route #1: 1 2\nRoute #2: 3\nCost 18\n"
PUBLISHED = {
    "E-n13-k4": 247,
    "P-n16-k8": 450,
    "A-n32-k5": 784,
    "tai75a": 1618.36,
    "X-n101-k25": 27591,
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("yard.vrp", VRP),
        ("yard.txt", "\ufeff" + VRP.replace(" ", "\t").replace("\n", "\t\r\n")),
        ("yard.vrp", VRP.lower().replace(" : ", ":").replace("\n", "\n\n")),
        ("yard.vrp", VRP.replace("TYPE : CVRP\n", "").replace("-1\nEOF\n", "")),
        ("yard.vrp", VRP.replace("2 6\n3 4\n", "3 4.0\n002 6e0\n")),
        ("yard.vrp.gz", gzip.compress(VRP.encode())),
    ],
    ids=["plain", "windows", "typed", "bare", "unordered", "gzip"],
)
def test_files_as_people_save_them(write, name, text):
    result = co_gym.solve(co_gym.read(write(name, text)))
    assert (result.instance.problem.name, result.objective, result.status) == (
        "cvrp",
        18,
        "optimal",
    )
    assert sorted(map(sorted, result.solution)) == [[2, 3], [4]]


def test_rounding_and_split_deliveries_are_asked_for(write):
    path = write("yard.vrp", VRP)
    exact = co_gym.read(path, rounding="none").score([[2, 3], [4]])
    assert exact == pytest.approx(4 + 3.2 + (4**2 + 3.2**2) ** 0.5 + 2 * 3.2)
    assert co_gym.read(path, "sdvrp").score([[2, 4], [4, 3]]) == 24
    assert co_gym.read(write("split.vrp", VRP.replace("CVRP", "SDVRP"))).problem.name == "sdvrp"


def test_a_one_way_matrix_whose_depot_comes_last(write, tmp_path):
    result = co_gym.solve(co_gym.read(write("ring.vrp", MATRIX)))
    assert (result.solution, result.objective) == ([[1, 2]], 3 + 1 + 2)
    result.save(tmp_path / "ring.sol")
    assert (tmp_path / "ring.sol").read_text() == "Route #1: 1 2\nCost 6\n"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2 6\n", "2 11\n", "line 14: node 2 has a demand of 11, above the CAPACITY of 10"),
        ("2 6\n", "2 -6\n", "line 14: .*below 0"),
        ("2 6\n", "2 6,5\n", "line 14: .*with a point"),
        ("2 6\n", "7 6\n", "line 14: a node id must be"),
        ("2 6\n", "", "line 15: DIMENSION is 4, but DEMAND_SECTION has 3 rows"),
        ("1 0\n2 6\n3 4\n4 5", "0 0\n1 6\n2 4\n3 5", "line 12: DEMAND_SECTION counts from 0"),
        ("DIMENSION : 4", "DIMENSION : 1000000000", "line 4: DIMENSION must be"),
        ("CAPACITY : 10\n", "", "no CAPACITY"),
        ("CAPACITY : 10", "CAPACITY : 10 000", "line 6: CAPACITY must be a finite number"),
        ("CAPACITY : 10", "CAPACITY : 0", "line 6: CAPACITY must be above 0"),
        ("CAPACITY : 10", "CAPACITY : 10\nDISTANCE : 12", "line 7: DISTANCE is not"),
        ("CAPACITY : 10", "CAPACITY : 10\nDISTANCE 12", "line 7: DISTANCE is not"),
        ("CAPACITY : 10", "CAPACITY : 10\nVEHICLES : 2", "line 7: VEHICLES is not"),
        ("CAPACITY : 10", "CAPACITY : 10\nSERVICE_TIME : 9", "line 7: SERVICE_TIME is not"),
        ("CAPACITY : 10", "CAPACITY : 10\nMax distance: 9", "line 7: MAX DISTANCE is not"),
        ("EOF", "TIME_WINDOW_SECTION\n1 0 9", "line 20: TIME_WINDOW_SECTION is not"),
        ("CVRP", "VRPTW", "line 3: TYPE VRPTW is not part of cvrp .*--problem vrp"),
        ("1\n-1", "1\n2\n-1", "line 19: a second depot"),
        ("1\n-1", "5\n-1", "line 18: the depot must be"),
        ("1\n-1", "2\n-1", "line 14: .*it is the depot"),
        ("1\n-1", "-1", "line 18: DEPOT_SECTION names no depot"),
        ("DEPOT_SECTION\n1\n-1\nEOF\n", "", "cut short"),
    ],
)
def test_a_bad_instance_is_refused_with_its_cause(write, old, new, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("yard.vrp", VRP.replace(old, new)), "cvrp")


@pytest.mark.parametrize(
    "text", [SOL, "Best found\r\nroute 1 :\t1\t2 \r\n\r\nRoute #2:\r\nROUTE #3: 3\r\nCost: 18\r\n"]
)
def test_customer_c_of_a_solution_is_node_c_plus_one(write, tmp_path, text):
    result = co_gym.solve(co_gym.read(write("yard.vrp", VRP)), write("yard.sol", text))
    assert result.solution == [[2, 3], [4]]
    result.save(tmp_path / "again.sol")
    assert (tmp_path / "again.sol").read_text() == SOL


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Route #1: 1 2\nRoute #2: 4", "line 2: a customer must be a whole number from 1 to 3"),
        ("Route #1: 1 2\nRoute #2: 3 2", "line 2: customer 2 is visited twice"),
        ("Route #1: 1\n2\nRoute #2: 3", "line 2: expected 'Route"),
        ("Route #1: 1 2 3", "carries 15"),
        ("Route #1: 1 2", "2 of 3"),
        ("Cost 18", "found no line"),
    ],
)
def test_a_bad_solution_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.solve(co_gym.read(write("yard.vrp", VRP)), write("yard.sol", text))


def test_damaged_files_raise_only_our_error(write):
    rng, instance = random.Random(0), co_gym.read(write("good.vrp", VRP), "sdvrp")
    junk = ["", " ", "\n", "-1", "0", "3", "1e400", "1e300", "nan", ":", "EOF", "é", "9" * 30, ".5"]

    def damaged(text):
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(junk) + text[at + rng.randrange(4) :]
        return text

    for _ in range(700):
        with suppress(co_gym.InputError):
            read = co_gym.read(write("a.vrp", damaged(rng.choice([VRP, MATRIX]))))
            assert co_gym.solve(read, "nearest-neighbour").feasible
        with suppress(co_gym.InputError):
            co_gym.solve(instance, write("a.sol", damaged(SOL)))


@pytest.mark.parametrize("problem", ["cvrp", "sdvrp"])
@pytest.mark.parametrize(("name", "value"), PUBLISHED.items())
def test_published_solutions_score_their_values_and_replay(shared, problem, name, value):
    rounding = "none" if name == "tai75a" else "file"
    instance = co_gym.read(shared / "cvrplib" / f"{name}.vrp", problem, rounding=rounding)
    published = co_gym.solve(instance, shared / "cvrplib" / f"{name}.sol")
    state = replay(instance, published.actions).state
    assert (state.done[0], state.failed[0]) == (True, False)
    assert [published.objective, -state.total[0]] == pytest.approx([value, value], abs=0.005)
    if problem == "cvrp":
        ours = co_gym.solve(instance)
        assert value - 0.005 <= ours.objective <= value * (1 if ours.status == "optimal" else 1.03)
