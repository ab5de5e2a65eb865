"""Text with one instance a line, from Pointer Networks and ML4CO-Kit."""

import gzip
import re

import numpy as np
import pytest

import co_gym
from co_gym import Dataset, InputError, InputWarning
from co_gym.formats import line_text

TOURS = """0 0 3 4 3 0 0 4 output 1 3 2 4 1
0 0 3 0 3 4 output 2 1 3 2
0 0 1 0 1 1 0 1 output 1 2 3 4 1
"""
PLACES = "depots 0 0 points 3 0 3 4 0 9"
KITE = "0 0 4 0 0 4 1 1 output"
PATH = "0 1 1 0 1 2 2 1"


@pytest.mark.parametrize(
    ("line", "named", "problem", "solution", "objective"),
    [
        ("0 1  9  9 0 2  3 9 0  output 1 2 3 1", None, "atsp", [0, 1, 2], 6),
        ("0 1 inf 9 0 2 3 9 0 output 1 2 3 1", None, "atsp", [0, 1, 2], 6),
        (f"{KITE} 1 2 3 1", "convex-hull", "convex-hull", [0, 1, 2], 1),
        (f"{KITE} 1 2 4 1 3 4 2 3 4", "delaunay", "delaunay", [[0, 1, 3], [0, 2, 3], [1, 2, 3]], 1),
        (f"{PLACES} demands 2 3 4 capacity 5 output 0 1 2 0 3 0", None, "cvrp", [[1, 2], [3]], 30),
        (f"{PLACES} demands 2 3 4 capacity 5", None, "cvrp", None, None),
        (f"{PLACES} prizes 2 3 4 max_length 12 output 0 2 1 0", None, "op", [2, 1], 5),
        (f"{PLACES} penalties 1 2 7 prizes 1 1 1 required_prize 2 output 1 2 3 1",
         None, "pctsp", [1, 2], 19),
        (f"{PLACES} penalties 1 2 7 expected_prizes 1 1 1 actual_prizes 2 0 0 "
         "required_prize 2 output 1 2 1", None, "spctsp", [1], 15),
        (f"{PATH} label 1 0 1 1", "independent-set", "independent-set", [0, 2, 3], 3),
        (f"{PATH} weights 1 2.5 1 label 0 1 0", "vertex-cover", "vertex-cover", [1], 2.5),
        (f"{PATH} 0 0 1 1 2 2 label 1 1 0", "clique", "clique", [0, 1], 2),
        (f"{PATH} 2 2 weights 2 2 -5 -5 1 label 1 0 0", "max-cut", "max-cut", [0], 2),
    ],
)  # fmt: skip
def test_each_layout(write, line, named, problem, solution, objective):
    data = Dataset.read(write("set.txt", f"{line}\n{line}\n"), named)
    assert (data.problem, data.solutions) == (problem, [solution] * 2)
    assert data.references == [objective] * 2
    assert data.statuses == [solution and "best-known"] * 2


@pytest.mark.parametrize(
    "text",
    [
        TOURS,
        "\ufeff" + TOURS.replace("\n", " \r\n\r\n").upper(),
        TOURS.replace("\n", "\r").replace(" ", "\t"),
        "Test set, 2015\n# three tours\n" + TOURS.strip(),
        TOURS.replace("2 1 3 2", "2.0 1.0 3.0").replace("0 0 3 4", "0.0 -0 3e0 +4"),
    ],
)
def test_mixed_sizes_keep_their_order_however_they_are_typed(write, monkeypatch, text):
    monkeypatch.setattr(line_text, "LETTERS_A_PIECE", 40)
    data = Dataset.read(write("set.txt.gz", gzip.compress(text.encode())))
    assert (data.problem, data.sizes, data.references) == ("tsp", [4, 3, 4], [14, 12, 4])
    assert [one.name for one in data] == ["set[0]", "set[1]", "set[2]"]
    assert data[2].data.geometry.tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]
    assert len(data._contents.blocks) == 2


@pytest.mark.parametrize(
    ("text", "problem", "cause"),
    [
        (TOURS + "0 0 1 0 1", None, ", line 4: the word output is missing"),
        (TOURS + "0 0 1 0 1 output 1 2 1", None, ", line 4: found 5 numbers, and expected an x"),
        (TOURS + "0 0 1 0 1 1 output 1 2 1", None, ", line 4: the tsp solution .* 2 of 3 cities"),
        (TOURS + "0 0 1 0 1 1 output 0 1 2 0", None, ", line 4: .* must count from 1"),
        (TOURS + "0 0 1 0 1 1 output 1 2.5 3", None, ", line 4: whole numbers must follow output"),
        (TOURS + "0 0 1 0 1 nan output 1 2 3", None, ", line 4: coordinates must be finite"),
        (TOURS + "0 0 1 0 1 0,5 output 1 2 3", None, ", line 4: .*'0,5' .write decimals with a"),
        ("0 0 1 O 1 1 output 1 2 3\n" + TOURS, None, ", line 1: expected a number, not 'o'"),
        ("? 0 1 0 1 1 output 1 2 3\n" + TOURS, None, ", line 1: expected a number"),
        (TOURS, "cvrp", ": this looks like a file for tsp, not for cvrp"),
        (f"{KITE} 1 2 3 1", None, ": this could be tsp or convex-hull or delaunay"),
        (f"{KITE} 1 2 3 4", "delaunay", ", line 1: the delaunay solution is not valid"),
        (f"{PATH} label 1 0 1", None, ": this could be independent-set or"),
        (f"{PATH} label 1 0 1", "clique", ", line 1: the clique solution is not valid"),
        (f"{PATH} label 1 0", "max-cut", ", line 1: edges must join whole node indices below 2"),
        (f"{PATH} label 1 0 2", "max-cut", ", line 1: each node's label must be 0 or 1"),
        (f"{PLACES} demands 2 3 capacity 5", None, ", line 1: found 2 numbers, and expected 3"),
        (f"{PLACES} demands 2 3 4 capacity 5 output 0 1 2 3 0", None, ", line 1: .* carries 9"),
        (f"{PLACES} demands 2 3 4 capacity 5 service 1", None, ": co-gym has no problem with"),
    ],
)
def test_mistakes_name_the_line(write, text, problem, cause):
    with pytest.raises(InputError, match=rf"set\.txt{cause}"):
        Dataset.read(write("set.txt", text), problem)


def test_solutions_for_other_rules_are_left_out(write):
    path = write("set.txt", f"{PLACES} demands 2 3 4 capacity 9 output 0 1 2 3 0")
    data = Dataset.read(path, capacity=4)
    assert (data[0].data.capacity, data.references) == (4, [None])
    assert "another capacity" in data[0].notes[0]
    path = write("mis_ba.txt", f"{PATH} label 1 0 1")
    assert (Dataset.read(path).problem, Dataset.read(path).references) == ("independent-set", [2])
    assert Dataset.read(path, "max-cut").references == [None]
    with pytest.warns(InputWarning, match="not every output is the convex-hull"):
        Dataset.read(write("set.txt", f"{KITE} 1 2 4 3 1"), "convex-hull")


def test_float32_shares_fill_a_van(write):
    line = f"{PLACES} demands {'0.33333334 ' * 3}capacity 1.0 output 0 1 2 3 0"
    data = Dataset.read(write("set.txt", line))
    assert (data[0].data.demands.tolist(), data[0].data.capacity) == ([0, 1, 1, 1], 3)


def test_a_file_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(line_text, "MAX_FILE_BYTES", 1000)
    for path in write("a.txt", TOURS * 50), write("b.gz", gzip.compress(TOURS.encode() * 50)):
        with pytest.raises(InputError, match="larger than the limit"):
            Dataset.read(path)


def test_reading_one_instance_points_to_datasets(write):
    for path in write("set.txt", TOURS), write("set.npz", ""):
        with pytest.raises(InputError, match=r"many instances; read it with co_gym\.Dataset\.read"):
            co_gym.read(path, "tsp")


@pytest.mark.parametrize(
    ("file", "problem", "count"),
    [
        ("tsp50_uniform_16ins.txt", "tsp", 16),
        ("cvrp50_uniform_16ins.txt", "cvrp", 16),
        ("mcut_ba-small_no-weighted_4ins.txt", "max-cut", 4),
    ],
)
def test_published_references_are_their_solutions_objectives(shared, file, problem, count):
    path = shared / "datasets" / file
    data = Dataset.read(path)
    assert (data.problem, data.statuses) == (problem, ["best-known"] * count)
    head, tail = re.split("output|label", path.read_text().splitlines()[-1])
    pairs = np.array(re.sub("depots|points|demands.*", "", head).split(), float).reshape(-1, 2)
    answer = np.array(tail.split(), int)
    if problem == "max-cut":  # each edge is listed both ways
        expected = np.diff(answer[pairs.astype(int)]).astype(bool).sum() / 2
    else:
        expected = np.hypot(*np.diff(pairs[answer - (problem == "tsp")], axis=0).T).sum()
    assert data.references[-1] == pytest.approx(expected)
