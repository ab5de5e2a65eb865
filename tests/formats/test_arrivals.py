"""A day of online matching, and its table of weights, as people save them."""

import json

import pytest

import co_gym

WEIGHTS = "type,rate,Ada,Ben\ncheck-up,1,30,25\nscan,1.5,85,\n"
DAY = "booking,time,type\nB1,08:30,check-up\nB2,09:15,scan\n"


@pytest.fixture
def read(write):
    def read(day=DAY, weights=WEIGHTS, hours="08:00-10:00"):
        table = write("weights.csv", weights)
        return co_gym.read(write("day.csv", day), weights=table, hours=hours)

    return read


def test_a_day_is_read_and_solved_in_its_own_names(read):
    day = read()
    assert day.data.weights.tolist() == [[30, 25], [85, 0]]
    assert (day.data.rates.tolist(), day.data.times.tolist()) == ([1, 1.5], [510, 555])
    assert co_gym.solve(day).solution == [["B1", "Ben"], ["B2", "Ada"]]


@pytest.mark.parametrize(
    "files",
    [
        {"day": "booking,time,type\nB2,09:15,scan\nB1,08:30,check-up\n"},
        {"day": "\ufeffMonday\r\n\r\nType;Time;ID\r\nCheck-up;8:30 AM;B1\r\n SCAN ;9:15;B2\r\n"},
        {"day": "id,timestamp,type\nB1,2025-03-03 08:30:00,check-up\nB2,2025-03-03T09:15,scan\n"},
        {"weights": "Type;Rate per hour;Ada;Ben\ncheck-up;0,5;30;25\nscan;0,75;85;-\n"},
        {"weights": "Ada\tBen\trate (per day)\ttype\n30\t25\t1\tcheck-up\n85\t0\t1.5\tscan\n"},
        {"weights": "ID,type,rate,Ada,Ben,Notes\n1,check-up,1,30,25,new\n2,scan,1.5,85,,\n"},
        {"hours": "8-10 am"},
    ],
)
@pytest.mark.filterwarnings("ignore:.*left the column")
def test_other_forms_give_the_same_day(read, files):
    clean, other = read(), read(**files)
    assert (other.content_hash(), other.labels) == (clean.content_hash(), clean.labels)


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"day": DAY + "B3,09:30,physio\n"}, "line 4: the type 'physio' is not in"),
        ({"day": DAY + "B3,11:00,scan\n"}, "line 4: 11:00 is not within the hours"),
        ({"day": DAY + "B3,,scan\n"}, "line 4: the row has no time"),
        ({"day": DAY + "B1,09:30,scan\n"}, "line 4: 'B1' is already on line 2"),
        ({"day": "time,type\n2025-03-03 09:00,scan\n2025-03-04 09:00,scan\n"}, "another date"),
        ({"weights": WEIGHTS + "physio,,1,1\n"}, "line 4: the rates do not fit the types"),
        ({"weights": WEIGHTS + "Scan,1,1,1\n"}, "line 4: the type 'Scan' has a row already"),
        ({"weights": WEIGHTS + "physio,1,-5,1\n"}, "line 4: the weight in the slot 'Ada'"),
        ({"weights": "type,rate,Ada,Total\nscan,1,5,5\n"}, "looks like a summary"),
        ({"weights": "type,Ada\nscan,5\n"}, "type and rate"),
        ({"hours": "10:00-08:00"}, "a start and a later end"),
        ({"hours": None}, "--option hours="),
    ],
)
def test_a_fault_gets_one_line(read, files, fault):
    with pytest.raises(co_gym.InputError, match=fault) as raised:
        read(**files)
    assert "\n" not in str(raised.value)


def test_a_type_may_be_spelled_with_either_form_of_its_accents(read):
    day = read(DAY.replace("scan", "e\u0301cho"), WEIGHTS.replace("scan", "\u00c9cho"))
    assert day.data.types.tolist() == [0, 1]


def test_rates_that_are_far_from_the_day_draw_a_warning(read):
    with pytest.warns(co_gym.InputWarning, match="add up to 101.5 arrivals a day"):
        read(weights=WEIGHTS.replace("check-up,1,", "check-up,100,"))


def test_a_folder_of_days_is_trained_on_and_replayed(cli, write, tmp_path):
    (folder := tmp_path / "days").mkdir()
    for number, day in enumerate([DAY, DAY + "B3,09:40,scan\n", "time,type\n"]):
        write(f"days/{number}.csv", day)
    weights, run = write("days/weights.csv", WEIGHTS), tmp_path / "run"
    given = ["--files", folder, "--option", f"weights={weights}", "--option", "hours=8:00-10:00"]
    status, _, error = cli("train", *given, "--init", "pretrained", "--steps", 2, "--out", run)
    assert status == 0, error
    status, out, error = cli("evaluate", *given, "--solvers", run, "greedy", "--json", "-")
    assert status == 0, error
    assert [row["objective"] for row in json.loads(out)["instances"]] == [110, 110, 0, 30, 30, 0]


@pytest.mark.parametrize("name", ["matches.csv", "matches.json"])
def test_a_saved_solution_is_read_back(cli, write, tmp_path, name):
    day = write("day.csv", "time,type\n30,check-up\n75,scan\n")
    weights = write("weights.csv", WEIGHTS.replace("Ada,Ben", "1,2"))  # as the arrivals are named
    given = ["solve", day, "--option", f"weights={weights}", "--option", "hours=0-120"]
    assert cli(*given, "--out", tmp_path / name)[0] == 0
    record = json.loads(cli(*given, "--solver", tmp_path / name, "--json", "-")[1])
    assert (record["objective"], record["solution"]) == (110, [[1, 2], [2, 1]])
