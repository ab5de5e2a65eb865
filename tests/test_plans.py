"""Plans as CSV, workbooks and pages, and the totals that the command prints."""

import csv
import re
from datetime import timedelta
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import co_gym
from co_gym.catalog import CATALOG, make_problem
from co_gym.result import checked
from co_gym.solvers.base import Answer

# The depot and three customers at the corners of a 4 by 3 km rectangle. A km takes two minutes.
CORNERS = [(0, 0), (4, 0), (4, 3), (0, 3)]
NAMES = ["Depot", "Bakery", "Cafe", "Deli"]
DAY = {
    "coordinates": CORNERS, "labels": NAMES, "unit": "km", "speed": 30, "clock": True,
    "windows": [(480, 1020), (540, 570), (600, 630), (0, np.inf)], "service": 10,
    "demands": [0, 3, 4, 0], "pickups": [0, 0, 0, 5], "capacity": 8,
}  # fmt: skip
HEADER = "route,stop,name,arrival,start,departure,load,distance"
AWKWARD = ["=1+1", "<script>alert(1)</script>", "<r><t>&</r>", '@é, "b"\x07', "http://a.b", "007"]
STOPS = "name,x,y,demand\nDepot,0,0,0\nBakery,4,0,3\nCafe,4,3,4\nDeli,0,3,5\n"


def result_of(problem, solution, **data):
    return checked(co_gym.make_instance(problem, **data), "by hand", Answer(solution), 0)


def saved(result, path):
    result.save_plan(path)
    return path


def lines(result, folder):
    return saved(result, folder / "plan.csv").read_text("utf-8-sig").splitlines()


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.labels, self.inside = [], [], [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        if tag in ("td", "th", "text"):
            self.inside = self.labels if tag == "text" else self.rows[-1]
            self.inside.append("")

    def handle_endtag(self, tag):
        if tag in ("td", "th", "text"):
            self.inside = None

    def handle_data(self, text):
        if self.inside is not None:
            self.inside[-1] += text

    def shapes(self, name, attribute):
        """The points (n, 2) of each such shape."""
        found = (one[attribute] for tag, one in self.tags if name in (tag, one.get("class")))
        return [np.array(re.findall(r"([-\d.]+),([-\d.]+)", one), float) for one in found]


def test_a_day_worked_by_hand(tmp_path):
    assert lines(result_of("vrp", [[1, 2, 3]], **DAY), tmp_path) == [
        HEADER,
        "1,0,Depot,08:52,08:52,08:52,7,0",
        "1,1,Bakery,09:00,09:00,09:10,4,4",
        "1,2,Cafe,09:16,10:00,10:10,0,7",
        "1,3,Deli,10:18,10:18,10:28,5,11",
        "1,4,Depot,10:34,10:34,10:34,5,14",
    ]


@pytest.mark.parametrize(
    ("problem", "solution", "data", "expected"),
    [
        ("tsp", [2, 3, 0, 1], {}, "1,0,0,,,,,0 1,1,1,,,,,4 1,2,2,,,,,7 1,3,3,,,,,11 1,4,0,,,,,14"),
        (
            "cvrp", [[1, 2], [], [3]], {"demands": [0, 0.1, 0.2, 0.3], "capacity": 0.3},
            "1,0,0,,,,0.3,0 1,1,1,,,,0.2,4 1,2,2,,,,0,7 1,3,0,,,,0,12 "
            "2,0,0,,,,0.3,0 2,1,3,,,,0,3 2,2,0,,,,0,6",
        ),
        (
            "sdvrp", [[1, 2], [2, 3]], {"demands": [0, 3, 4, 1], "capacity": 5},
            "1,0,0,,,,5,0 1,1,1,,,,2,4 1,2,2,,,,0,7 1,3,0,,,,0,12 "
            "2,0,0,,,,3,0 2,1,2,,,,1,5 2,2,3,,,,0,9 2,3,0,,,,0,12",
        ),
        ("op", [], {"prizes": [0, 1, 1, 1], "max_length": 1}, "1,0,0,,,,,0 1,1,0,,,,,0"),
        ("vrp", [[1, 2, 3]], {"open": True}, "1,0,0,,,,,0 1,1,1,,,,,4 1,2,2,,,,,7 1,3,3,,,,,11"),
        (
            "vrp", [[1, 2]], {"end": 3, "speed": 2},
            "1,0,0,0,0,0,,0 1,1,1,2,2,2,,4 1,2,2,3.5,3.5,3.5,,7 1,3,3,5.5,5.5,5.5,,11",
        ),
    ],
)  # fmt: skip
def test_other_routes_worked_by_hand(tmp_path, problem, solution, data, expected):
    result = result_of(problem, solution, coordinates=CORNERS, **data)
    assert lines(result, tmp_path) == [HEADER, *expected.split()]
    assert Page(saved(result, tmp_path / "plan.html")).shapes("polyline", "points")
    assert co_gym.solve(result.instance, tmp_path / "plan.csv").objective == result.objective


def test_the_workbook_has_real_times_waits_windows_and_totals(tmp_path):
    result = result_of("vrp", [[1, 2], [3]], **DAY)
    book = openpyxl.load_workbook(saved(result, tmp_path / "plan.xlsx"))

    def rows(sheet):
        header, *body = book[sheet].values
        minutes = [
            [cell.total_seconds() / 60 if isinstance(cell, timedelta) else cell for cell in row]
            for row in body
        ]
        return ",".join(header), minutes

    header, body = rows("plan")
    assert header == HEADER + ",opens,closes,waiting,deliver,collect"
    assert body[2] == [1, 2, "Cafe", 556, 600, 610, 0, 7, 600, 630, 44, 4, None]
    assert book["plan"]["D4"].number_format == "[hh]:mm"
    assert rows("totals") == (
        "route,stops,load,distance,duration,waiting,leaves,returns",
        [
            [1, 2, 7, 12, 88, 44, 532, 620],
            [2, 1, 5, 6, 22, 0, 480, 502],
            ["all", 3, 12, 18, 110, 44, 480, 620],
        ],
    )


def test_the_page_has_a_legend_a_sheet_for_each_van_and_nothing_to_fetch(tmp_path):
    page = Page(saved(result_of("vrp", [[1, 2], [3]], **DAY), tmp_path / "plan.html"))
    assert ["Van 1", "2", "7", "12 km", "88 min", "44 min", "08:52", "10:20"] in page.rows
    cafe = ["2", "Cafe", "10:00", "10:30", "09:16", "44 min", "10:00", "10:10", "4", "0", "7 km"]
    assert cafe in page.rows
    assert {*NAMES, "1", "2", "2. Cafe", "1. Deli"} <= set(page.labels)
    sheets = [one["id"] for tag, one in page.tags if tag == "section"]
    targets = [one[key] for _, one in page.tags for key in ("href", "src") if key in one]
    assert targets == [f"#{one}" for one in sheets] == ["#part-1", "#part-2"]


def test_the_map_has_north_up_true_proportions_and_arrows_that_point_onward(tmp_path):
    # At 60 degrees north, a degree of longitude is half as long as one of latitude.
    places = {"coordinates": [(60, 5), (60, 5.2), (60.1, 5.2)], "metric": "great-circle"}
    for problem, solution, more in [
        ("tsp", [0, 1, 2], {}),
        ("vrp", [[1]], {"end": 2}),
        ("vrp", [[1]], {"end": 2, "costs": np.ones((3, 3))}),
    ]:
        page = Page(saved(result_of(problem, solution, **places, **more), tmp_path / "plan.html"))
        (line,), (arrows,) = page.shapes("polyline", "points"), page.shapes("arrows", "d")
        east, north = np.diff(line, axis=0)[:2]
        assert (east / east[0], north / east[0]) == (
            pytest.approx([1, 0], abs=0.01),
            pytest.approx([0, -1], abs=0.01),
        )
        tip, *base = arrows[:3]
        assert tip[0] > max(corner[0] for corner in base)


@pytest.mark.parametrize("end", [None, "Deli"])
def test_a_bare_matrix_is_sketched_to_scale_and_said_to_be(tmp_path, end):
    costs = np.linalg.norm(np.array(CORNERS)[:, None] - CORNERS, axis=2)
    result = result_of("vrp", [[1, 2] if end else [1, 2, 3]], costs=costs, labels=NAMES, end=end)
    (line,) = Page(path := saved(result, tmp_path / "plan.html")).shapes("polyline", "points")
    legs = np.linalg.norm(np.diff(line, axis=0), axis=1)
    assert legs[:3] / legs[0] == pytest.approx([1, 0.75, 1], abs=0.01)
    assert "a sketch from the matrix" in path.read_text("utf-8")


@pytest.mark.parametrize("problem", ["vrp", "job-shop"])
def test_names_stay_text(tmp_path, problem):
    if problem == "vrp":
        points = np.random.default_rng(0).random((len(AWKWARD), 2))
        result = result_of("vrp", [[1, 2], [3, 4, 5]], coordinates=points, labels=AWKWARD)
    else:
        with (tmp_path / "shop.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [(name, name, 1) for name in AWKWARD]
            csv.writer(file).writerows([("job", "machine", "time"), *rows])
        result = co_gym.solve(co_gym.read(tmp_path / "shop.csv"), "random")
    cells = {cell for row in csv.reader(lines(result, tmp_path)) for cell in row}
    assert {"'=1+1", "007"} <= cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)

    book = openpyxl.load_workbook(saved(result, tmp_path / "plan.xlsx"))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {name.replace("\x07", "_x0007_") for name in AWKWARD} <= {one.value for one in cells}

    page = Page(saved(result, tmp_path / "plan.html"))
    assert set(AWKWARD) <= {cell for row in page.rows for cell in row}
    assert not {"script", "r", "t"} & {tag for tag, _ in page.tags}
    for name in ("plan.csv", "plan.xlsx"):
        found = co_gym.solve(result.instance, tmp_path / name).solution
        assert sorted(found) == sorted(result.solution)


@pytest.mark.parametrize("name", [name for name, entry in CATALOG.items() if entry.plan])
def test_every_plan_reads_back_and_has_a_page(tmp_path, name):
    options = {"distribution": "mixed"} if name == "vrp" else {}
    for instance in make_problem(name, options).test_instances(0, 40 if options else 3, 6):
        result = co_gym.solve(instance, lambda seen: np.flatnonzero(seen["action_mask"])[-1])
        for file in ("plan.csv", "plan.tsv", "plan.xlsx"):
            again = co_gym.solve(instance, saved(result, tmp_path / file))
            assert again.objective == pytest.approx(result.objective)
        rows = list(csv.DictReader(lines(result, tmp_path)))
        if instance.problem.objective_name == "length":
            lengths = {row["route"]: float(row["distance"]) for row in rows}
            assert sum(lengths.values()) == pytest.approx(result.objective)
        assert len(Page(saved(result, tmp_path / "plan.html")).rows) > len(rows)
        assert not re.search(r"\b(nan|inf|None)\b", (tmp_path / "plan.html").read_text("utf-8"))


def test_an_edited_plan_goes_by_its_numbers_and_needs_only_three_columns(write):
    edited = "Name;Route;Stop\nCafe;A;2\nDeli;B;1\nBakery;A;1,5\n"
    found = co_gym.solve(co_gym.make_instance("vrp", **DAY), write("plan.csv", edited))
    assert found.solution == [["Bakery", "Cafe"], ["Deli"]]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("1,1,Bakery", "1,2.5,Bakery", "reaches 'Bakery' at 10:16; its window closes at 09:30"),
        ("1,1,Bakery", "1,2,Bakery", "line 4: route 1 already has a stop 2, on line 3"),
        ("1,1,Bakery", "1,x,Bakery", "line 3: the stop's number must be"),
        ("1,1,Bakery", ",1,Bakery", "line 3: this row has no route"),
        ("Bakery", "Baker", "line 3: there is no stop named 'Baker'"),
        ("1,3,Deli", "1,3,Depot", "leaves the depot out"),
    ],
)
def test_an_edited_plan_that_is_wrong_is_refused(tmp_path, write, old, new, fault):
    result = result_of("vrp", [[1, 2, 3]], **DAY)
    edited = write("edited.csv", "\n".join(lines(result, tmp_path)).replace(old, new))
    with pytest.raises(co_gym.InputError, match=fault):
        co_gym.solve(result.instance, edited)


def test_a_thousand_stops_are_all_listed_in_a_page_of_modest_size(tmp_path):
    points = np.random.default_rng(0).random((1001, 2))
    routes = np.arange(1, 1001).reshape(100, 10).tolist()
    path = saved(result_of("vrp", routes, coordinates=points), tmp_path / "plan.html")
    page = Page(path)
    assert {row[1] for row in page.rows if row[0].isdigit()} == set(map(str, range(1001)))
    assert path.stat().st_size < 1_000_000


@pytest.mark.parametrize("name", ["plan.pdf", "plan.xls", "plan.xslx", "plan.json", "plan.sol"])
def test_a_bad_suffix_is_refused_before_solving(cli, write, tmp_path, name):
    status, output, error = cli("solve", write("stops.csv", STOPS), "--plan", tmp_path / name)
    assert (status, output, (tmp_path / name).exists()) == (2, "", False)
    assert "name the file .csv, .tsv, .xlsx or .html" in error


def test_totals_are_printed_but_never_among_a_solution(cli, write, tmp_path):
    routes = write("routes.json", '[["Bakery", "Cafe"], ["Deli"]]')
    command = "solve", write("stops.csv", STOPS), "--problem=cvrp", "--option=capacity=8"
    totals = [
        "  route  stops  load  distance",
        "      1      2     7        12",
        "      2      1     5         6",
        "    all      3    12        18",
    ]
    _, output, _ = cli(*command, "--solver", routes, "--plan", tmp_path / "plan.csv")
    assert output.splitlines()[1:] == totals
    for flags, count in ([], 2), (["--json", "-"], 1):
        _, output, error = cli(*command, "--solver", routes, *flags)
        assert (len(output.splitlines()), error.splitlines()[-4:]) == (count, totals)


def test_the_totals_of_a_hundred_routes_stay_short(cli, write, tmp_path):
    stops = "name,lat,lon,demand\nDepot,52,5,0\n" + "".join(f"s{n},52.1,5,1\n" for n in range(100))
    flags = "--problem=cvrp", "--option=capacity=1", "--solver=random", f"--plan={tmp_path}/a.csv"
    printed = cli("solve", write("stops.csv", stops), *flags)[1].splitlines()
    assert (len(printed), "90 more routes" in printed[-2]) == (14, True)
    assert printed[-1].split() == ["all", "100", "100", "2,223.9", "km"]


def test_without_a_plan_the_reason_is_shown_and_an_old_file_is_kept(cli, write):
    stops, old = write("stops.csv", STOPS), write("plan.html", "yesterday's")
    options = "--problem=vrp", "--option=capacity=5", "--option=vehicles=2", "--solver=random"
    _, output, error = cli("solve", stops, *options, "--plan", old)
    assert "the deliveries add up to 12, and 2 vans of 5 can carry 10" in output
    assert ("Nothing was written" in error, old.read_text()) == (True, "yesterday's")
    result = co_gym.solve(co_gym.read(stops, "vrp", capacity=5, vehicles=2), "random")
    with pytest.raises(co_gym.InputError, match="add up to 12"):
        result.save_plan(old)


def test_the_guides_workbook_is_the_same_day_as_the_csv_file():
    examples = Path(__file__).parents[1] / "examples"
    book, text = (
        co_gym.read(examples / name, matrix=examples / "roads.csv")
        for name in ("deliveries.xlsx", "deliveries.csv")
    )
    assert (book.content_hash(), book.labels) == (text.content_hash(), text.labels)
