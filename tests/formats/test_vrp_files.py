"""Solomon's text, VRPLIB's dialects, and RL4CO's MTVRP arrays."""

import csv
import random
from contextlib import suppress

import numpy as np
import pytest

import co_gym
from co_gym.rollouts import replay

SOLOMON = """yard

VEHICLE
NUMBER     CAPACITY
  2         10

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

    0      0    0     0     0   100   0
    7      4    0     6    10    20   2
    8      4    4     4     0    30   2
    9      0    3     5     0    50   2
"""
VRPLIB = """NAME : yard
TYPE : CVRP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
CAPACITY : 10
NODE_COORD_SECTION
1 0 0
2 4 0
3 4 4
4 0 3
DEMAND_SECTION
1 0
2 6
3 4
4 5
DEPOT_SECTION
1
-1
EOF
"""
WINDOWS = "TIME_WINDOW_SECTION\n1 0 100\n2 10 20\n3 0 30\n4 0 50\n"
PLAN, EXACT = [[2, 3], [4]], 14 + 32**0.5


def dialect(kind="CVRP", header="", sections="", weights="EUC_2D"):
    text = VRPLIB.replace("CVRP", kind).replace("EUC_2D", weights)
    text = text.replace("NODE_COORD", f"{header}\nNODE_COORD" if header else "NODE_COORD")
    return text.replace("DEPOT_SECTION", f"{sections}DEPOT_SECTION")


@pytest.mark.parametrize(
    "text",
    [
        SOLOMON,
        SOLOMON.replace("\n", " \r\n").lower(),
        "\n".join("\t".join(line.split()) for line in SOLOMON.splitlines()),
        SOLOMON.replace("VEHICLE\nNUMBER     CAPACITY\n  2 ", "VEHICLE NUMBER 2\nCAPACITY"),
    ],
)
def test_solomons_text_keeps_its_ids(write, text):
    day = co_gym.read(write("yard.txt", text))
    assert (day.problem.name, day.labels, day.data.vehicles) == ("vrp", [0, 7, 8, 9], 2)
    assert (day.data.opens.tolist(), day.data.service.tolist()) == ([0, 10, 0, 0], [0, 2, 2, 2])
    assert day.score([[7, 8], [9]]) == pytest.approx(19.6)
    assert "one decimal" in day.notes[0]
    exact = co_gym.read(write("yard.txt", text), rounding="none")
    assert (exact.score([[7, 8], [9]]), exact.notes) == (pytest.approx(EXACT), ())


@pytest.mark.parametrize(
    ("text", "rounding", "length"),
    [
        (dialect("VRPTW", sections=WINDOWS), None, 19.6),
        (dialect("VRPTW", sections=WINDOWS), "file", 20),
        (dialect("CVRPTW", sections=WINDOWS), "none", EXACT),
        (dialect(header="DISTANCE : 50"), None, EXACT),
        (dialect(header="VEHICLES : 2"), None, 20),
        (dialect(header="VEHICLES : 2"), "dimacs", 19.6),
        (dialect(header="SCALE : 10", weights="FLOOR_2D"), None, 19.6),
        (dialect(header="SCALE : 100", weights="FLOOR_2D"), None, 19.65),
        (dialect(header="SCALE : 100"), None, 19.66),
        (dialect(header="VEHICLES : 2", weights="FLOOR_2D"), None, 19),
        (dialect("OVRP", weights="EXACT_2D"), None, 11),
    ],
)
def test_each_dialect_rounds_in_its_own_way(write, text, rounding, length):
    day = co_gym.read(write("yard.vrp", text), rounding=rounding) if rounding else None
    day = day or co_gym.read(write("yard.vrp", text))
    assert (day.problem.name, day.score(PLAN)) == ("vrp", pytest.approx(length))


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        (dialect(header="DISTANCE : 17\nSERVICE_TIME : 2"), "takes 17.6.*the limit is 17"),
        (dialect(header="DISTANCE : 13", sections=WINDOWS), "13.6 long"),
        (dialect(header="VEHICLES_MAX_DISTANCE: 13"), "14 long"),
        (dialect(header="VEHICLES_MAX_DURATION: 13"), "takes 14"),
        (dialect(header="VEHICLES : 1"), "the fleet has 1"),
        (dialect(sections=WINDOWS + "SERVICE_TIME_SECTION\n1 0\n2 17\n3 0\n4 0\n"), "3 at 31"),
        (dialect("VRPB", sections="BACKHAUL_SECTION\n2 -1\n"), "collects from customer 2 before"),
        (dialect("VRPB", sections="BACKHAUL_SECTION\n3\n4\n-1\n"), "route 2 only collects"),
        (
            dialect("VRPB", sections="BACKHAUL_SECTION\n1 0\n2 0\n3 0\n4 5\n").replace(
                "4 5\nBACK", "4 0\nBACK"
            ),
            "route 2 only collects",
        ),
    ],
)
def test_each_limit_holds(write, text, broken):
    with pytest.raises(co_gym.InvalidSolution, match=broken):
        co_gym.read(write("yard.vrp", text)).score(PLAN)


def test_a_tour_with_windows_on_a_one_way_matrix(write):
    text = (
        "TYPE: TSPTW\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
    )
    text += (
        "EDGE_WEIGHT_SECTION\n0 1 20\n10 0 2\n3 30 0\nTIME_WINDOW_SECTION\n1 0 9\n2 0 9\n3 1 99\n"
    )
    day = co_gym.read(write("ring.tsptw", text + "DEPOT_SECTION\n3\n-1\n"))
    assert (day.labels, day.data.vehicles, day.data.opens[0]) == ([3, 1, 2], 1, 1)
    assert day.score([[1, 2]]) == 6
    assert co_gym.read(write("ring.tsptw", text)).labels == [1, 2, 3]


def test_a_plain_file_stays_cvrp_unless_more_is_asked(write):
    path = write("yard.vrp", VRPLIB + "Vehicles: see above\n")
    assert co_gym.read(path).problem.name == "cvrp"
    assert co_gym.read(path, "vrp").score(PLAN) == co_gym.read(path).score(PLAN) == 20
    assert co_gym.read(path, vehicles=2).data.vehicles == 2


@pytest.mark.parametrize("text", [SOLOMON, dialect(header="DISTANCE : 50")])
@pytest.mark.parametrize("problem", ["cvrp", "tsp"])
def test_a_problem_that_models_less_points_to_vrp(write, text, problem):
    with pytest.raises(co_gym.InputError, match="use --problem vrp"):
        co_gym.read(write("yard.txt", text), problem)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SOLOMON.replace("10    20", "30    20"), "line 11: the window closes at 20, before"),
        (SOLOMON.replace("    8 ", "    7 "), "line 12: customer 7 is given twice"),
        (SOLOMON.replace("50   2", "50"), "line 13: expected a customer's"),
        (SOLOMON.replace("  2         10", "2 10\n3 20"), "line 6: this is a mixed fleet"),
        ("2 9 1\n" + "".join(f"{at} 1 1 0 0 9 0 0 0\n" for at in range(3)), "paired pickups"),
        ("2 4 50 2\n0 80\n0 80\n1 37 52 0 7 1 2 1 2\n", "several depots"),
        (dialect("VRPTW"), "no TIME_WINDOW_SECTION; is it cut short"),
        (dialect(sections=WINDOWS.replace("10 20", "30 20")), "line 18: node 2 .* closes at 20"),
        (dialect(sections=WINDOWS).replace("1\n-1", "1\n2\n-1"), "line 23: a second depot"),
        (dialect(sections="BACKHAUL_SECTION\n1 0\n2 1\n3 0\n4 0\n"), "line 18: .*simultaneous"),
        (dialect(sections="RELEASE_TIME_SECTION\n1 0\n"), "line 16: .*release times"),
        (dialect(sections="PRIZE_SECTION\n1 0\n"), "line 16: .*prizes"),
        (dialect(sections="CAPACITY_SECTION\n1 9\n"), "line 16: .*a mixed fleet"),
        (dialect("PDPTW"), "line 2: TYPE PDPTW asks for paired pickups"),
        (dialect("MDVRPTW"), "line 2: .*several depots"),
        (dialect("VRPSPD"), "line 2: .*simultaneous pickup and delivery"),
        (dialect("OVRP", "RISK_THRESHOLD : 3"), "line 6: RISK_THRESHOLD is not something"),
        (dialect("OVRP", "DISTANCE 3"), "line 6: DISTANCE is not followed by a colon"),
        (dialect("OVRP", "DISTANCE : -3"), "line 6: DISTANCE must be above 0"),
    ],
)
def test_a_fault_or_a_rule_that_is_not_modelled_is_named(write, text, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.read(write("yard.txt", text), "vrp")


def test_damaged_files_raise_only_our_error(write):
    rng, opened = random.Random(0), 0
    junk = ["", " ", "\n", "-1", "0", "3", "1e400", "1e300", "nan", ":", "EOF", "é", "9" * 30, ".5"]
    backhauls = dialect("VRPB", "SCALE : 100\nDISTANCE : 90", "BACKHAUL_SECTION\n3\n-1\n")
    for _ in range(900):
        text = rng.choice([SOLOMON, dialect("VRPTW", "SERVICE_TIME : 2", WINDOWS), backhauls])
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(junk) + text[at + rng.randrange(4) :]
        with suppress(co_gym.InputError):
            day = co_gym.read(write("a.txt", text), rng.choice([None, "vrp"]))
            opened += day.size > 0
    assert 50 < opened < 800


def test_every_published_solution_scores_its_value_and_replays(shared):
    with (shared / "more-optima.csv").open() as file:
        rows = {row["file"]: row for row in csv.DictReader(file) if row["problem"] == "vrp"}
    solutions = set((shared / "vrp").glob("*.sol"))
    for name, row in rows.items():
        day, solution = co_gym.read(shared / name), (shared / name).with_suffix(".sol")
        assert (day.problem.name, day.size + 1) == ("vrp", int(row["size"]))
        named = co_gym.read(shared / name, "vrp", rounding=row["rounding"] or "file")
        assert named.content_hash() == day.content_hash()
        if solution in solutions:
            solutions.remove(solution)
            published = co_gym.solve(day, solution)
            state = replay(day, published.actions).state
            assert (state.done[0], state.failed[0]) == (True, False), name
            values = [published.objective, -state.total[0]]
            assert values == pytest.approx([float(row["value"])] * 2, abs=0.005), name
    assert rows
    assert not solutions


def test_lkhs_file_is_the_start_of_solomons(shared):
    short, whole = (co_gym.read(shared / "vrp" / name) for name in ("C101.25.3.vrptw", "C101.txt"))
    for name in ("geometry", "opens", "closes", "service", "demands", "home"):
        assert (getattr(short.data, name) == getattr(whole.data, name)[:26]).all()


def test_rl4cos_days(tmp_path):
    arrays = {
        "locs": np.float32([[(0, 0), (4, 0), (4, 3)]] * 2),
        "demand_linehaul": np.float32([[0.1, 0.2], [0.3, 0]]),
        "demand_backhaul": np.float32([[0, 0], [0, 0.9]]),
        "vehicle_capacity": np.ones((2, 1), np.float32),
        "open_route": np.array([[False], [True]]),
        "distance_limit": np.float32([[np.inf], [8]]),
        "time_windows": np.float32([[(0, 12), (0, 9), (0, np.inf)], [(0, 1), (5, 6), (0, 9)]]),
    }
    np.savez(tmp_path / "days.npz", **arrays)
    closed, open_ = co_gym.Dataset.read(tmp_path / "days.npz")
    assert (closed.score([[1, 2]]), open_.score([[1, 2]]), open_.name) == (12, 7, "days[1]")
    assert (open_.data.demands.tolist(), open_.data.capacity) == ([0, 3, 9], 10)
    assert (open_.data.collects.tolist(), open_.data.max_length) == ([False, False, True], 8)
    np.savez(tmp_path / "days.npz", **arrays, backhaul_class=np.full((2, 1), 2))
    with pytest.raises(co_gym.InputError, match="pickups before deliveries"):
        co_gym.Dataset.read(tmp_path / "days.npz")
