import os
import signal

import numpy as np
import pytest
from shops import CHOICE, awkward_shops, optimum

import co_gym
from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import replay
from co_gym.solvers.base import Budget
from co_gym.solvers.scheduling import exact, tabu
from co_gym.solvers.scheduling.branch_and_bound import branch_and_bound
from co_gym.solvers.scheduling.cp_sat import by_cp_sat
from co_gym.solvers.scheduling.floor import Schedule, answer_of, floor_of
from co_gym.solvers.scheduling.lower_bound import lower_bound
from co_gym.support import extras

both = pytest.mark.parametrize("name", ["job-shop", "flexible-job-shop"])
RNG = np.random.default_rng(0)


def shop(jobs):
    return co_gym.make_instance("job-shop", jobs=jobs)


def generated(size, name="job-shop", **options):
    return make_problem(name, options).test_instances(0, 1, size)[0]


def scaled(instance, change):
    data = instance.data
    pairs = list(zip(data.option_machines, map(change, data.option_durations), strict=True))
    return shop([pairs[slice(*data.job_starts[job:][:2])] for job in range(instance.size)])


def poor_start(floor):
    """One job after another, on the first machine listed, with a makespan that is no smaller."""
    options = floor.option_starts[:-1].copy()
    return Schedule(np.arange(len(options)), options, floor.durations.sum() + 1)


def makespan(instance, floor, schedule):
    return instance.problem.check(instance, answer_of(instance, floor, schedule).solution)


@pytest.mark.parametrize(
    ("rule", "first"),
    [
        ("first-come-first-served", 1),  # all are ready at 0, and ties go to the most work
        ("most-work-remaining", 1),
        ("most-operations-remaining", 2),
        ("shortest-processing-time", 0),
        ("fdd-mwkr", 3),  # 2 / 12, against 1 / 1, 9 / 19 and 3 / 5
    ],
)
def test_each_rule_has_its_own_favourite(rule, first):
    instance = shop([[(0, 1)], [(0, 9), (1, 10)], [(0, 3), (1, 1), (2, 1)], [(0, 2), (2, 10)]])
    assert co_gym.solve(instance, rule).solution[0] == [first, 0]


def test_a_rule_never_keeps_a_machine_waiting():
    """Machine 1 would do better to wait one unit for job 0."""
    instance = shop([[(0, 1), (1, 1), (2, 10)], [(1, 5)]])
    assert co_gym.solve(instance, "most-work-remaining").objective == 16
    assert co_gym.solve(instance, "heuristic").objective == 12


def test_a_rule_takes_the_machine_that_would_end_first():
    assert sorted(co_gym.solve(CHOICE, "most-work-remaining").solution) == [
        ["a", "slow"],
        ["b", "fast"],
    ]


def test_noise_improves_on_the_rules_and_tabu_search_on_both():
    instance = generated(15)
    objectives = {
        name: co_gym.solve(instance, name).objective
        for name in CATALOG["job-shop"].heuristics
    }  # fmt: skip
    searched, noisy = objectives.pop("tabu-search"), objectives.pop("randomised-rules")
    assert searched < noisy < min(objectives.values())


def test_the_bound_adds_the_work_before_and_after_a_machine():
    assert lower_bound(floor_of(shop([[(0, 2), (2, 5), (3, 1)], [(1, 3), (2, 5), (4, 2)]]))) == 13


@both
def test_every_method_agrees_with_trying_all_schedules(name):
    improved = 0
    for instance in awkward_shops(name, 60):
        floor, best = floor_of(instance), pytest.approx(optimum(instance))
        start, bound = poor_start(floor), lower_bound(floor)
        assert floor.in_own_unit(bound) <= best.expected + 1e-9
        improved += makespan(instance, floor, start) != best
        found, proved = by_cp_sat(floor, start, bound, Budget())
        assert makespan(instance, floor, found) == best
        assert floor.in_own_unit(proved) == best
        assert proved <= found.makespan * (1 + 1e-12)
        value, ended = branch_and_bound(floor, *start, np.inf, np.zeros(1, bool))
        assert (floor.in_own_unit(value), ended) == (best, True)
        assert makespan(instance, floor, start) == best
    assert improved > 5


@both
def test_tabu_search_stays_valid_with_zero_durations_and_repeated_machines(name):
    misses = 0
    for instance in awkward_shops(name, 30, jobs=5, operations=5):
        floor = floor_of(instance)
        found = tabu.searched(floor, poor_start(floor), 0.0, Budget(), RNG)
        pairs = np.column_stack(
            [floor.jobs[found.order], floor.machines[found.options[found.order]]]
        )
        assert instance.problem.check(instance, pairs) == pytest.approx(
            floor.in_own_unit(found.makespan)
        )
        best = co_gym.solve(instance, "exact")
        assert best.status == "optimal"
        assert not replay(instance, best.actions).state.failed[0]
        misses += floor.in_own_unit(found.makespan) > best.objective + 1e-9
    assert misses <= 3


@both
def test_without_a_time_limit_the_heuristic_repeats_itself(name):
    first, again = (co_gym.solve(generated(15, name), "heuristic").solution for _ in range(2))
    assert first == again


def test_the_search_ends_at_the_lower_bound():
    result = co_gym.solve(generated(100), "heuristic", seconds=600)
    assert (result.status, result.seconds < 60) == ("optimal", True)


def test_decimals_are_proved_and_endless_digits_are_only_bounded():
    instance = generated(9, routing="flow")
    best = co_gym.solve(instance, "exact").objective
    assert best > co_gym.solve(instance, "heuristic").bound
    for unit in 0.01, 1e12:
        result = co_gym.solve(scaled(instance, lambda time, unit=unit: time * unit), "exact")
        assert (result.status, result.objective) == ("optimal", pytest.approx(best * unit))
    result = co_gym.solve(scaled(instance, lambda time: time / 7), "exact")
    assert (result.status, "whole numbers" in result.remark) == ("feasible", True)
    assert best / 7 - 1e-3 < result.bound < result.objective == pytest.approx(best / 7)


def test_without_the_extra_there_is_an_answer_and_a_bound(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert co_gym.solve(generated(5), "exact").status == "optimal"
    for solver in None, "exact":
        result = co_gym.solve(generated(9, routing="flow"), solver, seconds=0.5)
        assert (result.status, result.bound < result.objective) == ("feasible", True)
    assert "pip install" in result.remark


def test_the_default_solver_gives_cp_sat_no_time_on_a_large_shop(monkeypatch):
    monkeypatch.setattr(exact, "by_cp_sat", None)
    result = co_gym.solve(generated(20, machines=15), seconds=0.3)
    assert (result.solver, result.status) == ("tabu-search", "feasible")


def test_the_exact_solver_counts_operations():
    with pytest.raises(co_gym.InputError, match="10,001 operations"):
        co_gym.solve(shop([[(0, 1)] * 10_001]), "exact")


def test_with_no_time_left_a_large_shop_still_gets_a_schedule():
    instance = generated(1000, machines=20)
    result = co_gym.solve(instance, "heuristic", seconds=1e-9)
    assert result.bound <= result.objective == instance.score(result.solution)


@pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
@pytest.mark.parametrize("search", [tabu.searched, by_cp_sat])
def test_ctrl_c_ends_a_search(search):
    floor = floor_of(generated(20, machines=20))
    given = floor, poor_start(floor), 0.0
    extra = [RNG] * (search is tabu.searched)
    search(*given, Budget(0.01), *extra)  # compile
    before, budget = signal.signal(signal.SIGALRM, signal.default_int_handler), Budget(120)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            search(*given, budget, *extra)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert budget.left > 60
