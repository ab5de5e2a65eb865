"""No guess about a table is silent."""

import json

import pytest

import co_gym

pytestmark = pytest.mark.filterwarnings("error::co_gym.InputWarning")

STOPS = "name,x,y,demand\nYard,0,0,0\nA,4,0,2\nB,4,3,3\n"
ITEMS = "name,weight,value\naxe,3,8\nsaw,4,6\nnet,2,7\n"


def with_column(text, heading, cell):
    header, *rows = text.splitlines()
    return "\n".join([f"{header},{heading}", *(f"{row},{cell}" for row in rows)])


def test_the_notes_name_the_columns_the_title_and_the_depot(write):
    path = write("a.csv", "Friday\n" + with_column(STOPS, "Owner,Empty", "Kim,"))
    assert co_gym.read(path, "cvrp", capacity=5).notes == (
        "took the table for stops to deliver to: x and y from 'x' and 'y'; names from 'name'; "
        "demands from 'demand'",
        "skipped 1 row above the table",
        "left the column 'Owner' unused",
        "took the first row, 'Yard', for the depot",
    )


@pytest.mark.parametrize(
    ("text", "problem", "heading", "cell"),
    [
        (STOPS, "cvrp", "Due", "soon"),
        (STOPS, "cvrp", "ab", "9:30"),
        (STOPS, "cvrp", "Paletten", "2"),
        (STOPS, "cvrp", "second demand", "2"),
        (ITEMS, "knapsack", "litres", "1.5"),
    ],
)
def test_an_unused_column_that_may_be_a_rule_is_a_warning(write, text, problem, heading, cell):
    with pytest.warns(co_gym.InputWarning, match=f"a.csv: left the column '{heading}' unused"):
        co_gym.read(write("a.csv", with_column(text, heading, cell)), problem, capacity=5)


def test_demands_are_no_rule_where_there_is_no_capacity(write):
    assert "left the column 'demand' unused" in co_gym.read(write("a.csv", STOPS)).notes


def test_a_row_that_looks_more_like_the_depot_is_pointed_out(write):
    with pytest.warns(co_gym.InputWarning, match="'North warehouse' looks like a depot"):
        instance = co_gym.read(write("a.csv", STOPS + "North warehouse,9,9,0"), "cvrp", capacity=5)
    assert instance.labels[0] == "Yard"


def test_a_table_with_no_depot_is_told_so(write):
    with pytest.raises(co_gym.InputError, match="first row, 'A', was taken for the depot and has"):
        co_gym.read(write("a.csv", STOPS.replace("Yard,0,0,0\n", "")), "cvrp", capacity=5)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (ITEMS + "Yhteensä,9,21\n", 5),
        (ITEMS + "Osa 1,9,21\ncup,1,1\npan,2,5\nOsa 2,3,6\n", 8),
        (ITEMS.replace("axe", "Kaikki,9,21\naxe"), 2),
        ("weight,value\n1.33,2\n1.33,3\n2.33,4\n4.995,9\n", 5),
        ("name,x,y\na,1,2\nb,5,1\nc,4,4\nd,2,7\nYhteensä,12,14\n", 6),
    ],
)
def test_a_sum_row_is_warned_of_in_any_language(write, text, line):
    options = {"capacity": 30} if "weight" in text else {}
    with pytest.warns(co_gym.InputWarning, match=f"line {line} .*is the sum of"):
        co_gym.read(write("a.csv", text), **options)


@pytest.mark.parametrize("name", ["Sub-total", "Total tools", "Summe", ""])
def test_a_sum_row_that_is_named_so_is_refused(write, name):
    with pytest.raises(co_gym.InputError, match=r"line 5: .* looks like a sum"):
        co_gym.read(write("a.csv", f"{ITEMS}{name},9,21\ncup,1,1\n"), capacity=30)


def test_item_names_in_another_encoding_are_refused(write):
    with pytest.raises(co_gym.InputError, match=r"line 3: .*not UTF-8"):
        co_gym.read(write("a.csv", ITEMS.replace("saw", "säge").encode("cp1252")), capacity=5)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Ort", '"{0}, {1}"'),
        ("gps", "({0} {1})"),
        ('"lon, lat"', '"{1},{0}"'),
        ("WKT", "POINT({1} {0})"),
    ],
)
def test_both_coordinates_in_one_cell(write, heading, cell):
    points = [[48.25, 11.5], [-33.5, 151.25], [40.75, -73.5]]
    rows = [f"{name},{cell.format(*point)}" for name, point in zip("abc", points, strict=True)]
    instance = co_gym.read(write("a.csv", "\n".join([f"name,{heading}", *rows])))
    assert (instance.data.geometry.tolist(), instance.labels) == (points, list("abc"))
    assert "latitude" in instance.notes[0]


def test_a_column_of_positions_does_not_make_items_into_cities(write):
    path = write("a.csv", with_column(ITEMS, "shelf", '"1.5, 2.5"'))
    assert co_gym.read(path, capacity=5).problem.name == "knapsack"


def test_the_commands_print_notes_apart_from_their_results(write, cli, tmp_path):
    one, two = (write(name, with_column(STOPS, "opens", "8:00")) for name in ("a.csv", "b.csv"))
    flags = "--problem", "cvrp", "--option", "capacity=5"
    _, out, error = cli("solve", one, *flags, "--solver", "savings", "--json", "-")
    assert "took the first row, 'Yard', for the depot" in json.loads(out)["notes"]
    assert f"co-gym: note: {one}: took the first row" in error
    assert f"co-gym: warning: {one}: left the column 'opens' unused" in error

    _, out, error = cli("evaluate", "--files", one, two, *flags, "--solvers", "exact")
    assert error.count("for the depot") == error.count(f"{one} and 1 more: took the first") == 1
    assert "depot" not in out
    _, _, error = cli("watch", one, *flags, "--solver", "savings", "--out", tmp_path / "a.png")
    assert "for the depot" in error
