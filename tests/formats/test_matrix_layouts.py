"""Distance matrices as people lay them out, and tables that only look like one."""

import numpy as np
import pytest

import co_gym

pytestmark = pytest.mark.filterwarnings("error::co_gym.InputWarning")

COSTS = [[0, 3, 8, 5], [3, 0, 2, 7], [8, 2, 0, 4], [5, 7, 4, 0]]
NAMES = ["Inn", "Pier", "Hall", "Gym"]
BARE = "0,3,8,5\n3,0,2,7\n8,2,0,4\n5,7,4,0\n"
TOP = "Inn,Pier,Hall,Gym\n"


def beside(*columns, text=BARE):
    return "".join(",".join(row) + "\n" for row in zip(*columns, text.splitlines(), strict=True))


NAMED = "," + TOP + beside(NAMES)
STREETS = ["4 Elm Rd", "9 Bay St", "1 Top Ln", "7 Oak Av"]
TSPLIB = (
    "TYPE: ATSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
    "EDGE_WEIGHT_SECTION\n" + BARE.replace(",", " ")
)


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (TOP + BARE, NAMES),
        ("Minutes\n0,1,2,3\n" + BARE, [0, 1, 2, 3]),
        ("40,10,30,20\n" + BARE, [40, 10, 30, 20]),
        ("0,1,2,3\n" + BARE.replace("0", "inf"), [0, 1, 2, 3]),
        (beside(NAMES), NAMES),
        (TOP + beside(NAMES), NAMES),
        ("km,," + TOP + beside(NAMES, STREETS), NAMES),
        ("name,address," + TOP + beside(NAMES, STREETS), NAMES),
        ("no,name," + TOP + beside("1234", NAMES), NAMES),
        (",," + TOP + beside([""] * 4, NAMES), NAMES),
        (TOP + "km,km,km,km\n" + BARE, NAMES),
        ("," + TOP + ",".join(["", *STREETS]) + "\n" + beside(NAMES), NAMES),
        (TOP + "Inn\nPier,3\nHall,8,2\nGym,5,7,4\n", NAMES),
        ("4\n" + BARE, [1, 2, 3, 4]),
    ],
)
def test_names_are_kept_wherever_they_stand(write, text, labels):
    instance = co_gym.read(write("a.csv", text))
    assert (instance.data.geometry.tolist(), list(instance.labels)) == (COSTS, labels)
    assert "distance matrix" in instance.notes[0]


@pytest.mark.parametrize("mark", ["inf", "Inf", "+INF", "Infinity", "∞", "1.#INF"])
@pytest.mark.parametrize(("name", "text"), [("a.csv", BARE), ("a.csv", NAMED), ("a.atsp", TSPLIB)])
def test_inf_is_no_road(write, name, text, mark):
    instance = co_gym.read(write(name, text.replace("3", mark)))
    result = co_gym.solve(instance, "exact")
    assert (result.objective, result.status) == (8 + 2 + 7 + 5, "optimal")


@pytest.mark.parametrize("mark", ["-1", "-1.0", "-999"])
@pytest.mark.parametrize(("name", "text"), [("a.csv", BARE), ("a.csv", NAMED), ("a.atsp", TSPLIB)])
def test_a_negative_mark_is_not_taken_for_a_cost(write, name, text, mark):
    with pytest.raises(co_gym.InputError, match=f"is {float(mark):g}, .*write inf"):
        co_gym.read(write(name, text.replace("8", mark)))


@pytest.mark.parametrize(
    ("text", "doubt", "length"),
    [
        (BARE.replace("3", "-1").replace("2", "-2.5"), "negative numbers were read as true", 5.5),
        (BARE.replace("3", "0"), "zeros, as from 1 to 2, .*write inf", 11),
        ("km,km,km,km\n" + BARE, "names repeat", 14),
        ("0,0,0,0\n3,0,0,0\n8,2,0,0\n5,7,4,0\n", "upper half .* all zeros.* mirrored", 14),
        ("0,3,8,5\n0,0,2,7\n0,0,0,4\n0,0,0,0\n", "lower half .* all zeros.* mirrored", 14),
        (",a,b,c,Yht\na,0,3,8,11\nb,3,0,2,5\nc,8,2,0,10\nYht,11,5,10,26\n", "'Yht' is the sum", 26),
        ("0,1,2,3\n1,0,5,6\n2,5,0,9\n3,6,9,0\n", "if they are ids", 18),
        (",7,4\n7,,5\n4,5,\n", "if they are ids", 16),
        ("4,100\n" + BARE, "skipped line 1 as a title, though it holds numbers", 14),
    ],
)
def test_odd_numbers_are_read_with_a_warning(write, text, doubt, length):
    with pytest.warns(co_gym.InputWarning, match=doubt):
        instance = co_gym.read(write("a.csv", text))
    assert instance.score(instance.labels) == length


def test_a_zero_half_is_kept_for_an_atsp(write):
    with pytest.warns(co_gym.InputWarning, match="upper half .* cost nothing"):
        instance = co_gym.read(write("a.csv", "0,0,0\n3,0,0\n8,2,0\n"), "atsp")
    assert instance.score([1, 2, 3]) == 8


def test_thousands_may_be_spaced_in_the_first_row(write):
    assert co_gym.read(write("a.csv", "0;1 250,5\n1 250,5;0\n")).score([1, 2]) == 2501


def test_two_stops_at_one_address_are_not_suspect(write):
    assert co_gym.read(write("a.csv", "0,0,4\n0,0,4\n4,4,0\n")).score([1, 2, 3]) == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (NAMED.replace("\nPier", "\nPeir"), "line 3: the row 'Peir' .* no row for 'Pier'"),
        (NAMED.replace("\nGym", "\nGim"), "line 5: the row 'Gim' .* no row for 'Gym'"),
        (NAMED.replace(",Inn", ",Inn."), "line 2: the row 'Inn' .* no row for 'Inn.'"),
        (",I,P,H,G\n" + beside(NAMES), "the row 'Inn' has no column"),
        (NAMED.replace("Pier", "Inn"), "repeats a name, 'Inn'"),
        (NAMED.replace("\nPier", "\nInn"), "line 3: the side repeats a name, 'Inn'"),
        (",5,5,6,7\n" + beside("5567"), "repeats a name, '5'"),
        (NAMED.replace("8", "n/a"), "line 2: .*'n/a'; write inf"),
        (BARE.replace("0,3", "n/a,9", 1), "put 0 in its first cell"),
        (BARE + "16,12,14,16\n", "4 columns but 5 rows"),
    ],
)
def test_a_fault_is_named(write, text, cause):
    for problem in None, "tsp":
        with pytest.raises(co_gym.InputError, match=cause):
            co_gym.read(write("a.csv", text), problem)


@pytest.mark.parametrize("width", [2, 3])
def test_rows_of_numbers_with_no_header_are_never_a_matrix(write, width):
    rng = np.random.default_rng(0)
    for _ in range(150):  # with so few values, most tables hold a square with a constant diagonal
        table = rng.integers(0, 3, (rng.integers(width + 2, 30), width))
        path = write("a.csv", "".join(",".join(map(str, row)) + "\n" for row in table))
        with pytest.raises(co_gym.InputError, match="found no header"):
            co_gym.read(path)
