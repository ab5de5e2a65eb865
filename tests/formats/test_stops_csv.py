"""A day's table of stops, and the road matrix that may go with it."""

import json
import random
import warnings
from contextlib import suppress
from datetime import time, timedelta
from pathlib import Path

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.formats import road_file

pytestmark = pytest.mark.filterwarnings("error::co_gym.InputWarning")

EXAMPLES = Path(__file__).parents[2] / "examples"
DAY = """name,x,y,demand,opens,closes,service
Yard,0,0,0,08:00,17:00,
Bakery,4,0,6,09:00,09:30,10
Cafe,4,3,4,11:30,13:00,5
Mill,0,3,5,,,5
"""
NAMES = "name,demand\nYard,0\nBakery,6\nCafe,4\nMill,5\n"
ROADS = """,mill,Far Farm,Cafe,YARD,Bakery
Bakery,5,1,3,40,0
Yard,3,1,50,0,4
Far Farm,1,0,,1,1
Mill,0,1,4,3,inf
Cafe,4,1,0,5,30
"""
COSTS = [[0, 4, 50, 3], [40, 0, 3, 5], [5, 30, 0, 4], [3, np.inf, 4, 0]]
PLAN = [["Bakery", "Cafe"], ["Mill"]]


def with_column(text, heading, *cells):
    cells = [heading, *cells, *[""] * 4]
    return "".join(f"{row},{cell}\n" for row, cell in zip(text.splitlines(), cells, strict=False))


def in_one_cell(*cells):
    rows = "name,x,y,demand,service\nYard,0,0,0,\nBakery,4,0,6,10\nCafe,4,3,4,5\nMill,0,3,5,5\n"
    return with_column(rows, "Time window", *cells)


def is_the_day(day):
    data = day.data
    assert (day.problem.name, day.labels) == ("vrp", ["Yard", "Bakery", "Cafe", "Mill"])
    assert data.opens.tolist() == [480, 540, 690, 0]
    assert data.closes.tolist() == [1020, 570, 780, np.inf]
    assert (data.service.tolist(), data.demands.tolist()) == ([0, 10, 5, 5], [0, 6, 4, 5])
    assert (data.clock, data.pace, day.score(PLAN)) == (True, 2, 18)


@pytest.mark.parametrize(
    "text",
    [
        DAY,
        "Monday\r\n\r\n" + DAY.replace(",", ";").replace("\n", "\r\n"),
        DAY.replace("09:00", "9:00:00").replace("13:00", "1 pm").replace("09:30", "9.30 A.M."),
        DAY.replace("08:00", "8h").replace("11:30", "11h30").replace(",,,", ",-,any,"),
        DAY.replace(",10\n", ",0:10\n").replace("13:00,5", "13:00,5 min"),
        DAY.replace("09:00,09:30", "2026-03-02 09:00:00,2026-03-02T09:30"),
        DAY.replace("opens,closes,service", "READY TIME,DUE DATE,Service time (min)"),
        DAY.replace("opens,closes,service", "tw_start,tw_end,service_minutes"),
        DAY.replace("opens,closes", "Earliest,Latest").replace("demand", "Pallets"),
        DAY.replace("opens,closes", "window_start,window_end"),
        DAY.replace("opens,closes", "From,To"),
        in_one_cell("08:00-17:00", "9:00 – 9:30", "11:30 to 13:00"),
        in_one_cell("8-5 pm", "9-9:30am", "11:30-1:00 PM", "all day"),
    ],
)
def test_a_day_as_people_type_it(write, text):
    is_the_day(co_gym.read(write("day.csv", text), speed=30, capacity=10))


def test_a_workbook_with_time_cells_and_its_own_roads(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.title = "Drive minutes"
    for line in ROADS.splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    sheet = book.create_sheet("Stops")
    for row in [
        ("name", "x", "y", "demand", "opens", "closes", "service"),
        ("Yard", 0, 0, 0, time(8), time(17)),
        ("Bakery", 4, 0, 6, time(9), time(9, 30), timedelta(minutes=10)),
        ("Cafe", 4, 3, 4, time(11, 30), timedelta(hours=13), 5),
        ("Mill", 0, 3, 5, None, None, 5),
    ]:
        sheet.append(row)
    book.save(path := tmp_path / "day.xlsx")
    is_the_day(co_gym.read(path, "vrp", speed=30))
    sheet["F5"], sheet["F5"].number_format = 1, "hh:mm"
    book.save(path)
    day = co_gym.read(path, matrix=path)
    assert (day.data.geometry.tolist(), day.data.closes[3]) == (COSTS, 1440)


def test_windows_with_one_end_and_at_midnight(write):
    text = in_one_cell("from 6:00", "before noon", "18:00-00:00", "14:00-")
    with pytest.raises(co_gym.InputError, match="line 2: time windows need a speed or road times"):
        co_gym.read(write("day.csv", text), "vrp")
    data = co_gym.read(write("day.csv", with_column(text, "speed", "30")), "vrp").data
    assert (data.opens.tolist(), data.pace) == ([360, 0, 1080, 840], 2)
    assert data.closes.tolist() == [np.inf, 720, 1440, np.inf]


def test_plain_numbers_have_no_unit_unless_something_else_has(write):
    text = "name,x,y,ready,due\nYard,0,0,0,20\nMill,0,3,9,12\n"
    assert co_gym.read(write("a.csv", text), "vrp").data.pace == 1
    assert co_gym.read(write("a.csv", text), speed=2).data.pace == 0.5
    minutes = with_column(text.replace("0,20", "0,480"), "service (min)", "", "5")
    assert co_gym.read(write("a.csv", minutes), speed=30).data.pace == 2
    with pytest.warns(co_gym.InputWarning, match="not read as times of day"):
        day = co_gym.read(write("a.csv", text.replace("x,y", "lat,lon")), speed=30)
    assert (day.data.pace, day.data.clock, day.problem.speed) == (2, False, 30)
    text = text.replace("ready,due", "ready (h),due (h)").replace("0,20", "8,20")
    assert co_gym.read(write("a.csv", text), speed=30).data.closes.tolist() == [1200, 720]


def test_the_options_and_the_windows_choose_the_problem(write):
    stops, day = EXAMPLES / "stops.csv", write("day.csv", DAY)
    asked = [{}, {"capacity": 40}, {"capacity": 40, "vehicles": 4}, {"open": True}]
    assert [co_gym.read(stops, **one).problem.name for one in asked] == [
        "tsp",
        "cvrp",
        "vrp",
        "vrp",
    ]
    dated = with_column("name,x,y\nYard,0,0\nMill,0,3\n", "due", "2026-03-02")
    with pytest.warns(co_gym.InputWarning, match="'due' unused"):
        assert co_gym.read(write("a.csv", dated)).problem.name == "tsp"
    with pytest.warns(co_gym.InputWarning, match="unused"):
        assert "use --problem vrp" in co_gym.read(day, "cvrp", capacity=10).notes[-1]


def test_a_table_with_windows_is_still_a_tour_when_nothing_else_is_given(write):
    with pytest.warns(co_gym.InputWarning) as warned:
        assert co_gym.read(write("day.csv", DAY)).problem.name == "tsp"
    assert "use --problem vrp" in str(warned[-1].message)


def test_a_column_may_mark_the_depot_and_the_pickups(write):
    text = "name,x,y,qty,type\nBakery,4,0,6,delivery\nCafe,4,3,4,Pickup\nYard,0,0,,depot\n"
    day = co_gym.read(write("a.csv", text), "vrp")
    assert (day.labels, day.data.collects.tolist()) == (["Yard", "Bakery", "Cafe"], [0, 0, 1])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            DAY.replace("09:30", "08:30"),
            "line 3: the window closes at 08:30, before it opens at 09",
        ),
        (DAY.replace("09:30", "25:70"), "line 3: the window's end must be a time .*'25:70'"),
        (DAY.replace("09:30", "13:00 pm"), "line 3: .*'13:00 pm'"),
        (DAY.replace("09:30", "930"), "line 3: .*'930', is a plain number"),
        (DAY.replace(",10\n", ",-10\n"), "line 3: the service time must be"),
        (DAY.replace("0,6,", "0,-6,"), "line 3: the demand is -6"),
        (DAY.replace("Yard,0,0,0", "Yard,0,0,1"), "line 2: .* was taken for the depot"),
        (DAY.replace("Yard", "Depot") + "Depot 2,9,9,0\n", "line 6: 'Depot 2' is a second depot"),
        (with_column(DAY, "type", "depot", "", "", "depot"), "line 5: 'Mill' is a second depot"),
        (with_column(DAY, "depot", "", "north", "south"), "line 4: 'south' is a second depot"),
        (with_column(DAY, "pickup", "", "2"), "line 3: .*simultaneous pickup and delivery"),
        (with_column(DAY, "pickup", "", "Mill"), "line 3: .*paired pickups"),
        (with_column(DAY, "pickup_from", "", "Mill"), "line 3: .*paired pickups"),
        (with_column(DAY, "deliver_to", "", "Mill"), "line 3: .*paired pickups"),
        (with_column(DAY, "opens 2", "", "15:00"), "line 3: .*several windows"),
        (in_one_cell("", "9:00-10:00; 14:00-15:00"), "line 3: .*several windows"),
        (in_one_cell("", "9:00"), "line 3: write a window as 09:00-12:00"),
        (with_column(DAY, "Release time", "", "9:00"), "line 3: .*release times"),
        (with_column(DAY, "prize", "", "3"), "line 3: .*prizes"),
        (with_column(DAY, "capacity", "10", "12"), "line 3: .*a mixed fleet"),
        (
            with_column(DAY, "ready", "9:00"),
            "line 1: the columns 'opens' and 'ready' mean the same",
        ),
        ("name,opens\nYard,8:00\nMill,9:00\n", "names alone needs --matrix"),
    ],
)
def test_a_fault_or_a_rule_that_is_not_modelled_is_named(write, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("day.csv", text), "vrp", speed=30)


def as_list(heading, factor=1):
    names = ["Yard", "Bakery", "Cafe", "Mill"]
    pairs = [(a, b) for a in range(4) for b in range(4)]
    return f"From,To,{heading}\n" + "".join(
        f"{names[a]},{names[b]},{COSTS[a][b] * factor}\n" for a, b in pairs
    )


@pytest.mark.parametrize(
    ("roads", "speed", "unit", "pace", "note"),
    [
        (ROADS, None, 2, 1, "times in minutes, since it names no unit"),
        (ROADS, 30, 0, 2, "distances, since a speed is given"),
        ("km" + ROADS, 30, 1, 2, "distances in km, as its header says"),
        ("Distance matrix (minutes)\n" + ROADS, None, 2, 1, "times in minutes, as its header"),
        (as_list("duration_s", 60), None, 2, 1, "times in seconds"),
        (as_list("distance (m)", 1000), 30, 1, 2, "distances in metres"),
    ],
)
def test_roads_are_found_by_name(write, roads, speed, unit, pace, note):
    day = co_gym.read(write("day.csv", DAY), matrix=write("roads.csv", roads), speed=speed)
    assert day.data.geometry == pytest.approx(np.array(COSTS))
    assert (day.data.cost_unit, day.data.pace, day.data.display[2].tolist()) == (unit, pace, [4, 3])
    assert any(f"took the matrix for {note}" in one for one in day.notes)


def test_a_list_of_two_way_roads_with_distances_and_times(write):
    roads = write("roads.csv", "from,to,km,minutes\nYard,Mill,3,7\nMill,Cafe,4,9\nCafe,Yard,5,6\n")
    stops = write("day.csv", "customer,address\nCo,Cafe\nDepot,Yard\nAl,Mill\nBo,Mill\n")
    day = co_gym.read(stops, "vrp", matrix=roads)
    assert (day.labels, day.score([["Al", "Bo", "Co"]])) == (["Depot", "Co", "Al", "Bo"], 12)
    assert day.data.times[0].tolist() == [0, 6, 7, 7]
    roads = write("roads.csv", "from,to,km\nYard,Mill,3\nmill.,Cafe,4\n")
    with pytest.warns(co_gym.InputWarning, match="2 of the trips between its places have no row"):
        assert co_gym.read(stops, "vrp", matrix=roads).data.geometry[1].tolist() == [
            np.inf,
            0,
            4,
            4,
        ]


def test_roads_serve_tours_and_cvrp_too(write):
    stops, roads = write("day.csv", NAMES), write("roads.csv", ROADS)
    assert co_gym.read(stops, "cvrp", matrix=roads, capacity=10).score(PLAN) == 18
    tour = co_gym.read(stops, matrix=roads)
    assert (tour.problem.name, tour.score(["Yard", "Bakery", "Cafe", "Mill"])) == ("atsp", 14)
    with pytest.raises(co_gym.InputError, match="differ by direction; use --problem atsp"):
        co_gym.read(stops, "tsp", matrix=roads)
    tour = co_gym.read(write("two.csv", "name\nMill\nCafe\n"), "tsp", matrix=roads)
    assert tour.score(["Mill", "Cafe"]) == 8


@pytest.mark.parametrize(
    ("stops", "roads", "speed", "cause"),
    [
        (DAY.replace("Bakery", "Bakkery"), ROADS, None, "line 3: 'Bakkery' is not in .*'bakery'"),
        (DAY + "Far Farm,1,1,1", ROADS, None, "line 6: .* is blank from 'Far Farm' to 'Cafe'"),
        (DAY, ROADS.replace("inf", "-1"), None, "roads.csv, line 5: .* below 0; write inf"),
        (DAY, "km" + ROADS, None, "line 2: time windows need a speed"),
        (DAY, "minutes" + ROADS, 30, "holds road times, so a speed does not apply"),
        (DAY, as_list("min") + "Yard,Mill,9\n", None, "line 18: an earlier row gives the road"),
        (DAY, "0,1\n1,0\n", None, "has no names, and 2 rows for 4 places"),
        (DAY, DAY, None, "roads.csv: found no distance matrix"),
    ],
)
def test_a_fault_in_the_roads_is_named(write, stops, roads, speed, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("day.csv", stops), "vrp", matrix=write("roads.csv", roads), speed=speed)


def test_damaged_tables_raise_only_our_error(write):
    rng, opened = random.Random(0), 0
    junk = [
        "",
        " ",
        "\n",
        ",",
        ";",
        '"',
        "-",
        "0",
        "1e400",
        "1e300",
        "nan",
        ":",
        "pm",
        "é",
        "٣",
        ".",
    ]

    def damaged(text):
        for _ in range(rng.randint(0, 2)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(junk) + text[at + rng.randrange(4) :]
        return text

    days = [DAY, NAMES, in_one_cell("8-5 pm", "9:00-9:30"), with_column(DAY, "type", "depot")]
    warnings.simplefilter("ignore", co_gym.InputWarning)
    for _ in range(600):
        path = write("a.csv", damaged(rng.choice(days)))
        roads = write("b.csv", damaged(rng.choice([ROADS, as_list("minutes")])))
        with suppress(co_gym.InputError):
            given = rng.choice([{"matrix": roads}, {"speed": 30}])
            opened += co_gym.read(path, rng.choice([None, "vrp"]), **given).size > 0
    assert 100 < opened < 550


@pytest.fixture
def days(write, tmp_path):
    """A folder of days with their roads among them."""
    (tmp_path / "days").mkdir()
    for day in range(5):
        write(f"days/day{day}.csv", DAY.replace("4,11:30", f"{day},11:30") + "Garage,9,9\n")
    places = ["Yard", "Bakery", "Cafe", "Mill", "Garage"]
    rows = (f"{places[a]},{places[b]},{a + b},{2 * a + b}\n" for a in range(5) for b in range(5))
    return tmp_path / "days", write("days/roads.csv", "from,to,km,minutes\n" + "".join(rows))


def test_a_folder_shares_one_matrix_and_is_saved_whole(days, tmp_path, monkeypatch):
    (folder, roads), opened, source = days, [], road_file.Source
    monkeypatch.setattr(road_file, "Source", lambda path: opened.append(path) or source(path))
    data = co_gym.Dataset.read(folder, matrix=roads, end="Garage", vehicles=2)
    assert (len(data), opened, data[0].labels[-1], data[0].size) == (5, [roads], "Garage", 3)
    co_gym.Dataset(data, solutions=[PLAN] * 5).save(tmp_path / "days.npz")
    again = co_gym.Dataset.read(tmp_path / "days.npz")
    assert (again.solutions, again.references) == ([PLAN] * 5, [1 + 3 + 6 + 3 + 7] * 5)
    for old, new in zip(data, again, strict=True):
        assert (new.content_hash(), new.labels) == (old.content_hash(), old.labels)
        assert (new.problem, new.data.capacity, new.data.times[1, 2]) == (old.problem, np.inf, 4)


@pytest.mark.parametrize("suffix", [".sol", ".json", ".csv"])
def test_a_solution_is_written_and_read_again(days, write, cli, tmp_path, suffix):
    flags = days[0] / "day1.csv", "--matrix", days[1], "--option", "end=Garage"
    out, plan = tmp_path / f"out{suffix}", write("plan.json", json.dumps(PLAN))
    assert cli("solve", *flags, "--solver", plan, "--out", out)[0] == 0
    record = json.loads(cli("solve", *flags, "--solver", out, "--json", "-")[1])
    assert (record["problem"], record["solution"], record["objective"]) == ("vrp", PLAN, 20)


def test_every_command_takes_the_matrix(days, cli, tmp_path):
    folder, roads = days
    flags = "--matrix", roads, "--option", "end=Garage"
    assert cli("generate", "--files", folder, *flags, "--out", tmp_path / "a.npz")[0] == 0
    status, _, error = cli("evaluate", "--files", folder, *flags, "--solvers", "random")
    assert (status, error.count("took the matrix for distances")) == (0, 1)
    picture = "--solver", "random", "--out", tmp_path / "a.png"
    assert cli("watch", folder / "day1.csv", *flags, *picture)[0] == 0
    before = roads.read_text()
    assert cli("solve", folder / "day1.csv", *flags, "--out", roads)[0] != 0
    assert roads.read_text() == before
    for command in ("evaluate", "generate", "train", "watch"):
        out = ("--out", tmp_path / "b.npz") * (command != "evaluate")
        assert "matrix applies to" in cli(command, "--problem", "vrp", *flags[:2], *out)[2]


def test_training_resumes_with_its_matrix(days, tmp_path):
    (folder, roads), run = days, tmp_path / "run"
    agents.train(files=folder, matrix=roads, steps=1, batch=4, out=run)
    agents.train(out=run, resume=True, steps=2)
    roads.write_text(roads.read_text().replace("Yard,Mill,3", "Yard,Mill,4"))
    with pytest.raises(co_gym.InputError, match="the data has changed"):
        agents.train(out=run, resume=True, steps=3)


def test_the_examples_fit_each_other():
    day = co_gym.read(EXAMPLES / "deliveries.csv", matrix=EXAMPLES / "roads.csv", capacity=40)
    assert day.score([[name] for name in day.labels[1:]]) > 0
    west, east = (day.data.display[day.labels.index(name), 0] for name in ("Brewery", "Clinic"))
    assert (day.size, day.data.clock, west < east) == (20, True, True)
