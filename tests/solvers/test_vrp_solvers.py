"""The solvers of `vrp`, against brute force, the checker and each other."""

import signal
from contextlib import suppress

import numpy as np
import pytest

import co_gym
from co_gym.catalog import entry_of
from co_gym.problems.vrp.vrp import VRP
from co_gym.rollouts import replay
from co_gym.solvers.base import Budget
from co_gym.solvers.vrp import best_routes, search
from co_gym.solvers.vrp.whole_numbers import whole_day

INF = np.inf


def odd_day(rng, size, unit=1.0):
    """Any mix of limits, on roads that may be missing, one-way or longer than a detour. Its numbers
    are whole multiples of `unit`, so many routes meet a limit exactly."""

    def sometimes(value, otherwise=None):
        return value if rng.random() < 0.45 else otherwise

    count, end = size + 1, sometimes(size)
    costs = np.where(rng.random((count, count)) < 0.1, INF, rng.integers(1, 12, (count, count)))
    opens, amounts = rng.integers(0, 25, size), rng.integers(1, 5, count) * (np.arange(count) > 0)
    windows = [(2, 45), *zip(opens, opens + rng.integers(0, 25, size), strict=True)]
    collects = rng.random(count) < sometimes(0.35, 0)
    amounts[-1] *= end is None
    return co_gym.make_instance(
        "vrp", costs=unit * costs, demands=unit * amounts * ~collects,
        pickups=unit * amounts * collects, capacity=sometimes(unit * 7),
        times=sometimes(unit * rng.integers(1, 9, (count, count))),
        windows=sometimes(unit * np.array(windows)), service=sometimes(unit),
        vehicles=sometimes(rng.integers(1, 2 + size // 3)), end=end,
        open=end is None and sometimes(True, False), lone_pickups=sometimes(False, True),
        max_duration=sometimes(unit * 20), max_length=sometimes(unit * 18),
    )  # fmt: skip


def by_brute_force(instance):
    lengths = []
    for routes in instance.problem.candidates(instance):
        with suppress(co_gym.InvalidSolution):
            lengths.append(instance.problem.check(instance, routes))
    return min(lengths, default=None)


def test_the_exact_solver_and_the_oracle_equal_brute_force():
    rng, statuses = np.random.default_rng(0), []
    for trial in range(120):
        instance = odd_day(rng, 4 + (trial % 6 == 0), unit=(1.0, 0.1)[trial % 2])
        result, optimum = co_gym.solve(instance, "exact"), by_brute_force(instance)
        value = co_gym.Oracle(instance).moves().values.max()
        if optimum is None:
            assert (result.status, value, bool(result.remark)) == ("infeasible", -INF, True)
        else:
            assert result.status == "optimal"
            assert [result.objective, -value] == pytest.approx([optimum, optimum])
        statuses.append(result.status)
    assert 20 < statuses.count("infeasible") < 70


def test_the_exact_solver_keeps_each_way_that_a_shift_may_need():
    """The oracle plays the env, and merges no two routes."""
    rng = np.random.default_rng(1)
    for _ in range(12):
        opens = rng.integers(0, 30, 6)
        instance = co_gym.make_instance(
            "vrp", costs=rng.integers(1, 20, (7, 7)), times=rng.integers(1, 8, (7, 7)),
            windows=[(0, 70), *zip(opens, opens + rng.integers(5, 40, 6), strict=True)],
            max_duration=27, vehicles=2,
        )  # fmt: skip
        best = -co_gym.Oracle(instance).moves().values.max()
        assert co_gym.solve(instance, "exact").objective == (best if best < INF else None)


@pytest.mark.parametrize("unit", [1, 0.1, 1 / 60, 1e-7, 1e5])
def test_every_solver_agrees_with_the_exact_one_in_any_units(unit):
    rng = np.random.default_rng(2)
    for _ in range(30):
        instance = odd_day(rng, 7, unit)
        best = co_gym.solve(instance, "exact")
        for solver in ("insertion", "random", "heuristic"):
            result = co_gym.solve(instance, solver)
            assert result.feasible or result.remark
            assert result.status != "infeasible" or best.status == "infeasible"
            if result.feasible:
                assert result.objective >= best.objective * (1 - 1e-9)
                assert replay(instance, result.actions).state.total[0] == pytest.approx(
                    -result.objective
                )
        assert result.feasible == best.feasible
        assert not best.feasible or result.objective <= 1.1 * best.objective


@pytest.mark.parametrize("legs", [(1, 2), (0.1, 0.2), (1 / 60, 7 / 60), (1e8 + 1, 3), (4.1, 12.7)])
def test_pyvrp_keeps_a_plan_that_just_meets_each_limit(legs):
    (a, b), far = legs, 3 * sum(legs)
    instance = co_gym.make_instance(
        "vrp", costs=[[0, a, a + b], [far, 0, b], [far, far, 0]], open=True, capacity=a + b,
        demands=[0, a, b], windows=[(0, a + b), (a, a), (0, a + b)], max_duration=a + b,
    )  # fmt: skip
    assert entry_of("vrp").polish(instance, [[1], [2]], Budget()) == [[1, 2]]


def test_pyvrp_takes_no_plan_that_just_misses_a_limit():
    import pyvrp

    for limit in ("max_duration", "max_length", "capacity"):
        instance = co_gym.make_instance(
            "vrp", coordinates=[(0, 0), (1, 0), (2, 0)], demands=[0, 1, 1], open=True,
            **{limit: 2 - 1e-10},
        )  # fmt: skip
        assert not pyvrp.Solution(whole_day(instance, 2).model, [[0, 1]]).is_feasible()


def test_a_window_of_one_odd_moment_is_met():
    windows = [(0, 99), (np.pi, np.pi), (np.e**2, np.e**2)]
    instance = co_gym.make_instance("vrp", coordinates=[(0, 0), (1, 0), (2, 0)], windows=windows)
    assert entry_of("vrp").polish(instance, [[1], [2]], Budget()) == [[1, 2]]


@pytest.mark.parametrize("never", [1e9, 1e100, INF])
def test_a_forbidden_road_does_not_blur_the_others(never):
    rng = np.random.default_rng(3)
    costs = np.where(rng.random((11, 11)) < 0.4, never, rng.random((11, 11)))
    instance = co_gym.make_instance("vrp", costs=costs, max_duration=3, vehicles=3)
    best = co_gym.solve(instance, "exact")
    assert best.status == "optimal"
    assert co_gym.solve(instance, "heuristic").objective == pytest.approx(best.objective)


def test_a_seed_repeats_the_search_which_beats_insertion_and_polishes_random_play():
    (instance,) = VRP(variant="vrpbltw").test_instances(0, 1, 25)
    first, again = (co_gym.solve(instance, "heuristic", seed=5) for _ in range(2))
    assert first.solution == again.solution
    plain, played = (co_gym.solve(instance, name).objective for name in ("insertion", "random"))
    assert first.objective < plain < played
    assert co_gym.solve(instance, "random", polish=True).objective < plain


def test_the_search_brings_routes_within_a_fleet_that_insertion_overruns():
    (instance,) = VRP(variant="vrptw", vehicles=9).test_instances(3, 1, 50)
    assert "the insertion rule needs 10" in co_gym.solve(instance, "insertion").remark
    assert len(co_gym.solve(instance, "heuristic").solution) == 9


def test_the_default_solver_proves_a_small_day_and_searches_a_larger_one():
    small, large = (VRP().test_instances(0, 1, size)[0] for size in (12, 21))
    results = co_gym.solve(small), co_gym.solve(large, seconds=0.2)
    assert [(one.solver, one.status) for one in results] == [
        ("exact", "optimal"),
        ("pyvrp", "feasible"),
    ]


def test_out_of_time_or_room_the_exact_solver_gives_a_plan_and_a_bound(monkeypatch):
    (instance,) = VRP(variant="vrptw").test_instances(0, 1, 12)
    optimum, hurried = (co_gym.solve(instance, "exact", seconds=one) for one in (None, 1e-9))
    monkeypatch.setattr(best_routes, "MOST_LABELS", 20)
    cramped = co_gym.solve(instance, "exact")
    for result in hurried, cramped:
        assert result.status == "feasible"
        assert 0 < result.bound < optimum.objective <= result.objective
    assert "memory" in cramped.remark


def test_numbers_too_far_apart_get_no_proof():
    costs = np.random.default_rng(0).random((6, 6))
    costs[0] += 1e15
    result = co_gym.solve(co_gym.make_instance("vrp", costs=costs))
    assert (result.status, "differ too much" in result.remark) == ("feasible", True)


@pytest.mark.parametrize("solver", ["insertion", "heuristic", "random", None])
def test_with_no_time_left_a_large_day_still_gets_a_plan(solver):
    (instance,) = VRP(variant="vrpbltw").test_instances(0, 1, 1200)
    result = co_gym.solve(instance, solver, seconds=1e-9, polish=True)
    assert (result.status, "time" in result.remark) == ("feasible", True)


@pytest.mark.skipif(not hasattr(signal, "SIGVTALRM"), reason="it needs a POSIX timer")
def test_ctrl_c_stops_the_search():
    (instance,) = VRP().test_instances(0, 1, 100)
    co_gym.solve(instance, seconds=0.05)  # compile
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            co_gym.solve(instance, seconds=600)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


ROADS = np.array([[0, 30, 40, 50], [30, 0, 50, 40], [40, 50, 0, 30], [50, 40, 30, 0]], float)
DAY = (480, 1020)


def named_day(**data):
    given = {"costs": ROADS, "labels": ["Depot", "Bakery", "Cafe", "Deli"], "unit": "min"}
    return co_gym.make_instance("vrp", **given | {"clock": True} | data)


def without(*roads):
    costs = ROADS.copy()
    for road in roads:
        costs[road] = INF
    return costs


@pytest.mark.parametrize("solver", [None, "exact", "heuristic", "insertion", "random"])
@pytest.mark.parametrize(
    ("data", "why"),
    [
        (
            {"windows": [DAY, DAY, (480, 510), DAY]},
            "'Cafe' cannot be reached before 08:40, and its window closes at 08:30",
        ),
        (
            {"windows": [DAY, DAY, DAY, (990, 1000)], "service": 5},
            "serves 'Deli' cannot finish before 17:25, and routes must end by 17:00",
        ),
        ({"max_duration": 90}, "a route to 'Deli' takes at least 100 min, and a shift is 90 min"),
        (
            {"max_length": 70},
            "'Cafe' is at least 80 min long, and the limit is 70 min; 'Deli' cannot be served",
        ),
        ({"demands": [0, 1, 9, 1], "capacity": 8}, "'Cafe' has a load of 9, and a van carries 8"),
        ({"costs": without(np.s_[:, 1])}, "no road leads from the depot to 'Bakery'"),
        ({"costs": without(np.s_[3])}, "no road leads from 'Deli' to where the routes end"),
        (
            {"demands": [0, 5, 5, 7], "capacity": 8, "vehicles": 2},
            "the deliveries add up to 17, and 2 vans of 8 can carry 16",
        ),
        (
            {"service": 100, "max_duration": 240, "vehicles": 1},
            "service alone takes 300 min, and 1 van can work 240 min",
        ),
        ({"pickups": [0, 1, 1, 1], "lone_pickups": False}, "every stop is a pickup"),
    ],
)
def test_any_solver_says_why_there_is_no_plan(solver, data, why):
    result = co_gym.solve(named_day(**data), solver)
    assert result.status == "infeasible"
    assert why in result.remark


def test_the_fewest_vans_are_given_and_only_a_proof_says_infeasible():
    instance = named_day(windows=[DAY, *[(530, 540)] * 3], vehicles=2)
    proof, search = co_gym.solve(instance), co_gym.solve(instance, "heuristic")
    assert (proof.status, search.status) == ("infeasible", "unknown")
    assert proof.remark.endswith("the fewest vans that can serve every stop is 3")
    assert search.remark.endswith("the fewest vans for which a plan was found is 3")


def test_a_stop_that_only_a_detour_reaches_in_time_is_served():
    costs = np.array([[0, 10, 90, 50], [10, 0, 10, 40], [10, 10, 0, 30], [50, 40, 30, 0]])
    day = named_day(costs=costs, windows=[DAY, DAY, (480, 500), DAY])
    for solver in ("exact", "heuristic", "insertion"):
        assert co_gym.solve(day, solver).solution[0][:2] == ["Bakery", "Cafe"]
    slower = named_day(costs=costs, windows=[DAY, DAY, (480, 500), DAY], service=1)
    assert "before 08:21" in co_gym.solve(slower, "random").remark


def test_a_policy_that_fails_is_told_whether_there_is_a_plan():
    def lowest_action(observation):
        return int(observation["action_mask"].argmax())

    possible, impossible = (
        co_gym.solve(named_day(demands=[0, 1, 2, 2], capacity=one, vehicles=2), lowest_action)
        for one in (3, 1.5)
    )
    assert (possible.status, impossible.status) == ("unknown", "infeasible")
    assert "there is a plan" in possible.remark


def test_a_short_search_already_improves_on_the_insertion_rule(monkeypatch):
    monkeypatch.setattr(search, "MOST_ITERATIONS", 60)
    for day in VRP(variant="vrptw").test_instances(3, 3, 100):
        first, searched = (co_gym.solve(day, name).objective for name in ("insertion", "heuristic"))
        assert searched < 0.93 * first
