"""Sheets of requests for dynamic routing."""

import json

import numpy as np
import pytest

import co_gym

HEADER = "name,x,y,release,deadline,prize\n"
DAY = HEADER + "depot,0,0,9:00,17:00,\nAnn,3,4,9:00,9:30,2\nBob,3,0,9:15,10:00,1.5\n"
REQUESTS = [[3, 4, 9, 9.5, 2], [3, 0, 9.25, 10, 1.5]]


@pytest.mark.parametrize(
    "text",
    [
        DAY,
        HEADER + "Bob,3,0,9:15,10:00,1.5\nAnn,3,4,9:00,9:30,2\nStart,0,0,9:00,17:00,0\n",
        "Monday\n\nID;X (km);Y (km);Ordered at;Due by;Fee (€)\r\ndepot;0;0;9 AM;5 PM;\r\n"
        "Ann;3;4;9:00 AM;9:30 AM;2\r\n\r\nBob;3;0;09:15:00;10:00:00;1,5\r\n",
        HEADER + "depot,0,0,9:00,17:00,\nAnn,3,4,2024-05-31 09:00,2024-05-31T09:30:00,2\n"
        "Bob,3,0,2024-05-31 09:15,2024-05-31 10:00,1.5\n",
        HEADER + "depot,0,0,9,17,\nAnn,3,4,9,9.5,2\nBob,3,0,9.25,10,1.5\n",
    ],
    ids=["plain", "out of order", "from a spreadsheet", "with dates", "in numbers"],
)
def test_a_day_reads_the_same_however_it_is_written(write, text):
    instance = co_gym.read(write("day.csv", text), speed=10)
    assert instance.problem.name == "dynamic-routing"
    assert instance.data.requests.tolist() == REQUESTS
    assert instance.data.setting[4:9].tolist() == [0, 0, 9, 17, 10]
    assert instance.score(["Ann", "Bob"]) == 3.5


def test_what_is_missing_is_assumed_and_said(write):
    instance = co_gym.read(
        write("day.csv", "x,y,release,deadline\n5,6,2,4\n1,2,-1,3\n"), "dynamic-routing"
    )
    assert instance.data.requests.tolist() == [[1, 2, -1, 3, 1], [5, 6, 2, 4, 1]]
    assert instance.data.setting[[4, 5, 6, 8]].tolist() == [1, 2, -1, 1]
    assert co_gym.solve(instance, "nearest").solution[0] == 2
    for assumed in "starts at the first request", "is worth 1", "took the speed for 1":
        assert assumed in " ".join(instance.notes)


def test_a_request_without_a_deadline_has_until_the_day_closes(write):
    instance = co_gym.read(write("day.csv", DAY + "Cy,0,0,12:00,,1\n"), speed=10)
    assert instance.data.requests[-1].tolist() == [0, 0, 12, 17, 1]


def test_a_shift_may_run_past_midnight(write):
    text = HEADER + "Ann,0,0,2024-05-31 23:30,2024-06-01 00:15,1\n"
    assert co_gym.read(write("day.csv", text), speed=1).data.requests[0, 2:4].tolist() == [
        23.5,
        24.25,
    ]


def test_a_customer_may_order_again_but_a_repeated_row_draws_a_warning(write):
    instance = co_gym.read(write("day.csv", DAY + "Ann,3,4,8:00,9:45,7\n"), speed=10)
    assert (instance.score(["Ann"]), instance.score(["Ann #2"])) == (7, 2)
    with pytest.warns(co_gym.InputWarning, match="line 5 repeats line 3"):
        co_gym.read(write("day.csv", DAY + "Ann,3,4,9:00,9:30,2\n"), speed=10)


def test_a_request_that_may_be_the_depot_draws_a_warning(write):
    with pytest.warns(co_gym.InputWarning, match="read 'Warehouse' as a request"):
        co_gym.read(write("day.csv", HEADER + "Warehouse,0,0,9,17,0\nAnn,3,4,9,10,2\n"), speed=10)


def test_places_in_degrees_become_kilometres_from_the_depot(write):
    text = "name,lat,lon,release,deadline\ndepot,60,10,0,9\nAnn,60.1,10.1,0,1\n"
    instance = co_gym.read(write("day.csv", text), speed=30)
    assert instance.data.requests[0, :2] == pytest.approx([5.56, 11.12], abs=0.01)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (
            DAY + "Cy,0,0,11:00,10:30,1\n",
            r"line 5: .* deadline before its release \(released 11:00",
        ),
        (DAY + "Cy,0,0,23:50,0:20,1\n", "line 5: .* past midnight, write times as"),
        (DAY + "Cy,0,0,18:00,19:00,1\n", "line 5: this request is released after the day closes"),
        (DAY + "Cy,0,0,,12:00,1\n", "line 5: this request has no release"),
        (DAY + "Cy,0,0,11:00,12:00,-1\n", "line 5: this request has a negative prize"),
        (DAY + "Cy,0,0,11:00,12:00,\n", "line 5: this row has no prize"),
        (DAY.replace("depot", "Yard"), "line 2: .* if it is the vehicle's start, name it depot"),
        (DAY + "Cy,0,0,11:00,30,1\n", "line 5: 30 is a plain number among clock times"),
        (DAY + "Cy,0,0,soon,12:00,1\n", "line 5: the release must be a time"),
        (DAY + "Depot,1,1,9:00,17:00,\n", "line 5: this is a second row for the vehicle's start"),
        (DAY + "Total,6,4,,,3.5\n", "line 5: .* looks like a summary"),
        (DAY.replace("17:00", "8:00"), "line 2: the day closes before it opens"),
        (HEADER + "depot,0,0,9:00,17:00,\n", "there are no requests"),
        (HEADER + "A,0,0,2024-05-01 9:00,2024-05-03 9:00,1\n", "line 2: .* give each day a file"),
        ("x,y,release\n0,0,0\n", "needs a column called deadline"),
        ("lat,lon,release,due\n52,13,0,1\n13,52,0,1\n", "line 3: .* swapped"),
        ("x,y,release,due\n" + "0,0,0,1\n" * 2001, "more requests than the limit of 2,000"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_bad_sheet_gets_one_line(write, text, fault):
    with pytest.raises(co_gym.InputError, match=fault):
        co_gym.read(write("day.csv", text), "dynamic-routing", speed=10)


def test_clock_times_need_a_speed(write):
    with pytest.raises(co_gym.InputError, match="say how fast the vehicle drives"):
        co_gym.read(write("day.csv", DAY), "dynamic-routing")


def test_without_a_problem_or_an_option_the_places_are_a_tour_and_a_warning_says_so(write):
    with pytest.warns(co_gym.InputWarning) as warnings:
        assert co_gym.read(write("day.csv", DAY)).problem.name == "tsp"
    assert any("use --problem dynamic-routing" in str(one.message) for one in warnings)


def test_a_day_and_its_solution_keep_their_names_in_files(write, cli, tmp_path):
    day, out = write("day.csv", DAY + "Cy,3,0,12:00,13:00,1\n"), tmp_path / "moves.csv"
    assert cli("solve", day, "--option", "speed=10", "--solver", "replanning", "--out", out)[0] == 0
    record = json.loads(
        cli("solve", day, "--option", "speed=10", "--solver", out, "--json", "-")[1]
    )
    assert record["objective"] == 4.5
    assert record["solution"][:2] + record["solution"][3:] == ["Ann", "Bob", "Cy"]
    out.unlink()
    co_gym.Dataset.read(tmp_path, speed=10, radius=5).save(tmp_path / "days.npz")
    (again,) = co_gym.Dataset.read(tmp_path / "days.npz")
    assert np.array_equal(again.data.requests[:2], REQUESTS)
    assert again.score(record["solution"]) == 4.5
