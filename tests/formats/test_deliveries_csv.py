import pytest

import co_gym

STOPS = "name,x,y,demand\nyard,0,0,0\nA,4,0,6\nB,4,3,1.5\nC,0,3,5\n"


@pytest.mark.parametrize(
    "text",
    [
        STOPS,
        STOPS.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "Monday\n\n" + STOPS.replace("demand", "Load (kg)").replace("0,0,0", "0,0,"),
        STOPS.replace("yard,0,0,0\n", "") + "DEPOT,0,0,\n",
    ],
)
def test_stops_as_people_save_them(write, text):
    result = co_gym.solve(co_gym.read(write("a.csv", text), "cvrp", capacity=7.5), "exact")
    assert (sorted(map(sorted, result.solution)), result.objective) == ([["A", "B"], ["C"]], 18)


def test_the_table_is_a_tour_unless_deliveries_are_asked_for(write):
    assert co_gym.read(write("a.csv", STOPS)).problem.name == "tsp"
    assert co_gym.read(write("a.csv", STOPS), "sdvrp", capacity=8).size == 3


@pytest.mark.parametrize(
    ("text", "capacity", "cause"),
    [
        (STOPS, None, "--option capacity="),
        (STOPS, 5, "line 3: the demand must be from 0 to the capacity of 5, not 6"),
        (STOPS.replace("yard,0,0,0\n", ""), 8, "line 2: the depot has no demand"),
        (STOPS.replace(",5\n", ",\n"), 8, "line 5: the demand must be a finite number"),
        (STOPS.replace("demand", "note"), 8, "line 1: exactly one column must be called demand"),
    ],
)
def test_a_fault_is_named(write, text, capacity, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("a.csv", text), "cvrp", capacity=capacity)


def test_the_capacity_option_replaces_a_files_own(shared):
    assert co_gym.read(shared / "cvrplib/A-n32-k5.vrp", capacity=50).data.capacity == 50


def test_generated_demands_must_fit():
    with pytest.raises(co_gym.InputError, match="capacity must be 9 or more"):
        co_gym.evaluate("savings", problem="cvrp", options={"capacity": 8})
