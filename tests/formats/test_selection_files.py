"""Knapsack and set cover files."""

import csv
import gzip
from contextlib import suppress

import numpy as np
import pytest

import co_gym
from co_gym.formats.base import Source
from co_gym.formats.knapsack import KNAPSACK_FILE
from co_gym.formats.set_cover import OR_LIBRARY_COVER

PISINGER = "4 10\n12 6\n9 5\n9 5\n1 3\n"
KPLIB = "\n4\n10\n\n12 6\n9 5\n9 5\n1 3\n"
JOOKEN = "4\n0 12 6\n1 9 5\n2 9 5\n3 1 3\n10\n"
ITEMS = "tent,6,12\nstove,5,9\nrope,5,9\nmug,3,1\n"
TABLE = "name,weight,value\n" + ITEMS
COVER = " 3 4\n 5 2 2 1\n 2\n 1 2\n 3\n 1 2 3\n 3 1 3\n 4\n"


@pytest.mark.parametrize(
    ("text", "packed"),
    [
        (PISINGER, [2, 3]),
        (PISINGER + "0 1 1 0 \n", [2, 3]),
        ("\ufeff" + PISINGER.replace("\n", "\r\n").replace(" ", "\t").rstrip(), [2, 3]),
        ("4 1e1\n12.0 6.\n9 5\n\n9   5\n1 3\n", [2, 3]),
        (KPLIB, [2, 3]),
        (JOOKEN, [1, 2]),
    ],
)
def test_the_three_layouts_are_recognised(write, text, packed):
    result = co_gym.solve(co_gym.read(write("instance", text)))
    assert (result.objective, sorted(result.solution)) == (18, packed)


def test_huge_capacities_stay_exact(write):
    text = "2\n0 5 10000000000\n1 7 1\n10000000000\n"
    assert co_gym.solve(co_gym.read(write("a.in.gz", gzip.compress(text.encode())))).objective == 7


@pytest.mark.parametrize(
    "text",
    [
        TABLE + "capacity,10,\n",
        "Capacity: 10\n\n" + TABLE,
        "\ufeffPacking list;;\r\nCapacity (kg);10,0;\r\nITEM;Weight (kg);Profit\r\n"
        + ITEMS.replace(",", ";").replace("6", "5,5"),
        "name,weight,value,capacity\n" + ITEMS.replace("12", "12,10"),
        "name,weight,value,capacity,qty\n" + ITEMS.replace("\n", ",10,1\n"),
        'value\tnote\tweight\tname\n12\t"a\tb"\t6\ttent\n9\t\t5\tstove\n9\t\t5\trope\ncapacity\t10\n',
        "Gegenstand,weight,value\n" + ITEMS + ",,\ncapacity,,10\n",
    ],
)
def test_tables_answer_in_the_users_names(write, text):
    result = co_gym.solve(co_gym.read(write("items.csv", text)))
    assert (result.objective, sorted(result.solution)) == (18, ["rope", "stove"])


def test_items_without_names_are_numbered_from_one(write):
    instance = co_gym.read(write("items.csv", "weight,value\n6,1\n5,9\n"), capacity=6)
    assert co_gym.solve(instance).solution == [2]


def test_the_capacity_option_supplies_or_overrides_the_files(write, cli):
    table = write("items.csv", TABLE)
    status, _, error = cli("solve", table)
    assert status == 2
    assert "--option capacity=" in error
    assert "value 18" in cli("solve", table, "--option", "capacity=10")[1]
    assert co_gym.solve(co_gym.read(write("a", PISINGER), capacity=11)).objective == 21


@pytest.mark.parametrize("text", [COVER, " ".join(COVER.split()), "\r\n".join(COVER.split())])
def test_a_cover_is_a_stream_of_numbers(write, text):
    result = co_gym.solve(co_gym.read(write("cover.txt", text)))
    assert (result.objective, result.solution, result.status) == (3, [2, 4], "optimal")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a", "1000000000 10\n1 1\n", "line 1: the number of items must be"),
        ("a", PISINGER.replace("4 10", "5 10"), "line 5: the header says 5 items, but there are 4"),
        ("a", "5" + PISINGER[1:] + "0 1 1 0\n", "line 5: the header says 5 items, but there are 4"),
        ("a", PISINGER + "1 1\n", "line 6: the header says 4 items, but there are more"),
        ("a", PISINGER.replace("1 3", "1 -3"), "line 5: a weight must be 0 or more"),
        ("a", PISINGER.replace("1 3", "1,5 3"), "line 5: a profit .* with a point"),
        ("a", PISINGER.replace("1 3", "1 3 2"), "line 5: expected 'profit weight'"),
        ("a", JOOKEN.replace("3 1 3", "7 1 3"), "line 5: an item id must be"),
        ("a", JOOKEN.replace("3 1 3", "2 1 3"), "line 5: item 2 is given twice"),
        ("a", JOOKEN.removesuffix("10\n"), "line 5: expected the capacity"),
        ("a.csv", "name,kg,euros\n" + ITEMS, "columns weight and value"),
        ("a.csv", TABLE + "mug,1,1\n", "line 6: the item 'mug' is already on line 5"),
        ("a.csv", TABLE + "Total,19,31\n", "line 6: .* looks like a sum"),
        ("a.csv", TABLE + "map,,2\n", "line 6: a weight must be a finite number"),
        ("a.csv", TABLE + "capacity,10,2\n", "line 6: a capacity row holds one number"),
        ("a.csv", "capacity,9\n" + TABLE + "capacity,10\n", "line 7: .* but 9 on line 1"),
        ("a.csv", "name,weight,value,quantity\nmug,1,1,3\n", "line 2: the quantity must be 1"),
    ],
)
def test_bad_knapsacks_are_refused_with_cause_and_line(write, name, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write(name, text), "knapsack")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" 3 4\n", " 3 1000000000\n", "line 1: the number of sets must be"),
        (" 3 4\n", " 1000000000 4\n", "line 1: the number of elements must be"),
        (" 3 4\n", " 4 4\n", "line 8: the file ends where the number of sets of element 4"),
        (" 3 4\n", " 2 4\n", "line 7: the header says 2 elements, but more follows"),
        (" 5 2", " -5 2", "line 2: the cost of set 1 of 4 must be 0 or more"),
        (" 2\n 1 2\n", " 0\n", "line 3: no set covers element 1"),
        (" 1 2 3\n", " 1 2 5\n", "line 6: a set of element 2 of 3 must be .* from 1 to 4"),
        (" 1 2 3\n", " 0 1 2\n", "line 6: a set of element 2 of 3 must be .* from 1 to 4"),
        (" 1 2 3\n", " 1 2 2\n", "line 6: element 2 of 3 lists a set twice"),
    ],
)
def test_bad_covers_are_refused_with_cause_and_line(write, old, new, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("cover.txt", COVER.replace(old, new)), "set-cover")


def test_a_gset_graph_is_neither(write):
    source = Source(write("graph.txt", "4 3\n1 2 1\n2 3 1\n3 4 1\n"))
    assert not KNAPSACK_FILE.recognises(source)
    assert not OR_LIBRARY_COVER.recognises(source)


@pytest.mark.parametrize(
    ("problem", "name", "text"),
    [
        *(("knapsack", "a", text) for text in (PISINGER + "0 1 1 0\n", KPLIB, JOOKEN)),
        ("knapsack", "a.csv", "capacity,10\n" + TABLE),
        ("set-cover", "a", COVER),
    ],
)
def test_damaged_files_raise_only_our_error(write, problem, name, text):
    rng = np.random.default_rng(0)
    pieces = ["", "", "\n", " ", ",", ";", '"', "-", ".", "0", "1", "9" * 20, "1e999", "nan", "²"]
    for trial in range(200):
        damaged = text
        for _ in range(rng.integers(1, 4)):
            at, cut = rng.integers(len(damaged) + 1), rng.choice([0, 1, 1, 4, 100])
            damaged = damaged[:at] + rng.choice(pieces) + damaged[at + cut :]
        with suppress(co_gym.InputError):
            instance = co_gym.read(write(name, damaged), problem if trial % 4 else None)
            assert co_gym.solve(instance, "heuristic").feasible


def test_published_optima_are_reached_and_never_beaten(shared):
    with (shared / "optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["problem"] in ("knapsack", "set-cover")]
    assert rows
    for row in rows:
        instance, value = co_gym.read(shared / row["file"]), float(row["value"])
        assert (instance.problem.name, instance.size) == (row["problem"], int(row["size"]))
        exact = co_gym.solve(instance, "exact")
        assert (exact.status, exact.objective) == ("optimal", pytest.approx(value, rel=1e-7))
        sign = 1 if instance.problem.maximize else -1
        greedy, best = (co_gym.solve(instance, name).objective for name in ("greedy", "heuristic"))
        assert sign * greedy <= sign * best <= sign * exact.objective + 1e-9
        assert best == pytest.approx(value, rel=0.01)


def test_a_knapsack_file_is_not_read_as_an_edge_list(write):
    with pytest.raises(co_gym.InputError, match="looks like a file for knapsack, not for clique"):
        co_gym.read(write("items", "2 10.5\n3.5 4.25\n5.5 6.75\n"), "clique")


def test_items_take_their_names_from_a_filled_column_without_a_heading(write):
    table = write("a.csv", ",weight,value\nmap,1,2\nrope,3,4\n")
    assert co_gym.read(table, capacity=3).labels == ["map", "rope"]


def test_a_price_is_not_taken_for_the_weight(write):
    with pytest.raises(co_gym.InputError, match="'weight_kg' or 'cost' could be the weight"):
        co_gym.read(write("a.csv", "item,cost,value,weight_kg\nmap,9,2,1\n"), capacity=3)
