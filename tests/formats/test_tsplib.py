import csv
import gzip

import numpy as np
import pytest

import co_gym
from co_gym.rollouts import replay

RECTANGLE = """NAME : rectangle
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 4.4 0
3 4.4 3
4 0 3
EOF
"""


def published(shared):
    with (shared / "optima.csv").open() as file:
        return {row["file"]: float(row["value"]) for row in csv.DictReader(file)}


def test_every_published_tour_scores_its_length_and_replays(shared):
    tours = sorted((shared / "tsplib").glob("*.opt.tour"))
    assert len(tours) >= 11
    for tour in tours:
        name = f"tsplib/{tour.name.removesuffix('.opt.tour')}.tsp"
        result = co_gym.solve(co_gym.read(shared / name), tour)
        assert result.objective == published(shared)[name]
        assert replay(result.instance, result.actions).state.total[0] == -result.objective


def test_the_exact_solver_proves_the_published_optima(shared):
    solved = 0
    for name, value in published(shared).items():
        if name.startswith("tsplib/") and (instance := co_gym.read(shared / name)).size <= 100:
            result = co_gym.solve(instance, "exact")
            assert (name, result.objective, result.status) == (name, value, "optimal")
            solved += 1
    assert solved >= 13


@pytest.mark.parametrize(
    "text",
    [
        RECTANGLE,
        RECTANGLE.replace("\n", "\r\n"),
        RECTANGLE.replace("\n", "\r"),
        RECTANGLE.replace("\n", "  \n\n"),
        RECTANGLE.replace(" ", "\t"),
        RECTANGLE.replace(" : ", ":"),
        RECTANGLE.replace(" : ", " "),
        RECTANGLE.lower(),
        "\ufeff" + RECTANGLE,
        "Four corners\n" + RECTANGLE,
        RECTANGLE.replace("EOF\n", ""),
        RECTANGLE.replace("TSP", "TSP (A. Name)"),
        RECTANGLE.replace("_SECTION", "_SECTION :"),
        RECTANGLE.replace("2 4.4 0", "0002 4.40000e+00 0"),
        RECTANGLE.replace("1 0 0\n2 4.4 0", "2 4.4 0\n1 0 0"),
        b"COMMENT : Gr\xf6tschel\n" + RECTANGLE.encode(),
    ],
    ids=range(16),
)
def test_files_as_people_save_them(write, text):
    result = co_gym.solve(co_gym.read(write("no-extension", text)), "nearest-neighbour")
    assert (result.solution, result.objective) == ([1, 4, 3, 2], 14)


def test_gzip_and_unrounded_distances(write):
    instance = co_gym.read(write("a.tsp.gz", gzip.compress(RECTANGLE.encode())), rounding="none")
    assert (instance.name, instance.score([1, 2, 3, 4])) == ("a", pytest.approx(14.8))


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("FULL_MATRIX", "0 1 2 3  1 0 4 5  2 4 0 6  3 5 6 0"),
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5\n0 6 0"),
    ],
)
def test_the_nine_matrix_layouts(write, layout, weights):
    header = f"TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\n"
    instance = co_gym.read(write("a.tsp", f"{header}EDGE_WEIGHT_SECTION\n{weights}\n"))
    expected = [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]
    assert instance.data.geometry.tolist() == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("4 0 3\nEOF\n", "", "line 8: DIMENSION is 4, but NODE_COORD_SECTION has 3 rows"),
        ("4 0 3\nEOF\n", "4 0", "line 9: expected 'id x y'"),
        ("2 4.4 0", "2 nan 0", "line 7: x must be a finite number"),
        ("2 4.4 0", "2 4,4 0", "line 7: .*decimals with a point"),
        ("2 4.4 0", "1 4.4 0", "line 7: node 1 is given twice"),
        ("2 4.4 0", "7 4.4 0", "line 7: a node id"),
        (": 4", ": 1000000000", "line 3: DIMENSION must be a whole number from 1 to 100,000"),
        ("EUC_2D", "XRAY1", "line 4: EDGE_WEIGHT_TYPE XRAY1 is not supported"),
        ("EOF", "FIXED_EDGES_SECTION\n1 3\n-1", "line 10: FIXED_EDGES_SECTION is not something"),
        ("EOF", "EOF\n5 1 1", "line 11: .*after EOF"),
        ("NODE_COORD_SECTION\n", "", "line 5: .*no section"),
        ("TSP", "SOP", "line 2: TYPE SOP"),
        (RECTANGLE, "", "empty"),
    ],
)
def test_a_fault_is_named_with_its_line(write, old, new, cause):
    with pytest.raises(co_gym.InputError, match=f"a.tsp.*{cause}"):
        co_gym.read(write("a.tsp", RECTANGLE.replace(old, new)), "tsp")


@pytest.mark.parametrize(
    ("tour", "cause"),
    [
        ("1 2 3 -1", "visits 3 of 4"),
        ("1 2 2 4 -1", "line 2: city 2 is visited twice"),
        ("1 2 3 5 -1", "line 2: a city"),
        ("1 2 3 4 -1 4 3 2 1 -1", "more than one tour"),
    ],
)
def test_a_faulty_tour_is_refused(write, tour, cause):
    instance = co_gym.read(write("a.tsp", RECTANGLE))
    with pytest.raises(co_gym.InputError, match=f"a.tour.*{cause}"):
        co_gym.solve(instance, write("a.tour", f"TOUR_SECTION\n{tour}"))


def test_mangled_files_raise_our_error_or_none(write):
    rng, refused = np.random.default_rng(0), 0
    pieces = [*RECTANGLE.split(), "\n", "-1", "1e999", "EXPLICIT", "EDGE_WEIGHT_SECTION", "\x85"]
    for _ in range(400):
        start = rng.integers(len(RECTANGLE))
        text = RECTANGLE[:start] + rng.choice(pieces) + RECTANGLE[start + rng.integers(12) :]
        try:
            co_gym.read(write("a.tsp", text))
        except co_gym.InputError:
            refused += 1
    assert refused > 200
