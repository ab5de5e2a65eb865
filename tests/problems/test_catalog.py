"""Every problem's rules and solvers, against its checker and brute force."""

import time

import pytest
from installed import installed_solvers

import co_gym
from co_gym.catalog import CATALOG
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.errors import InvalidSolution
from co_gym.rollouts import replay

every_problem = pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))


def assert_replays(result):
    state = replay(result.instance, result.actions).state
    assert state.done[0]
    assert not state.failed[0]
    sign = 1 if result.instance.problem.maximize else -1
    assert sign * state.total[0] == pytest.approx(result.objective)


@every_problem
def test_it_conforms(entry):
    check_problem(entry.problem.name)


@pytest.mark.parametrize("name", [name for name, entry in CATALOG.items() if entry.exact])
def test_the_exact_solver_equals_brute_force(name):
    for size in (1, 2, 3, 4):
        for instance in CATALOG[name].problem().test_instances(5, 3, size):
            result = co_gym.solve(instance, "exact")
            assert result.status == "optimal"
            assert result.objective == pytest.approx(check_exhaustively(instance))


@every_problem
@pytest.mark.parametrize("size", [1, 2, 7, 12, 37])
def test_every_solver_replays_in_the_env_and_respects_the_bound(entry, size):
    sign = 1 if entry.problem.maximize else -1
    for instance in entry.problem().test_instances(2, 2, size):
        installed = installed_solvers(entry)
        solvers = [name for name, one in installed.items() if size <= (one.max_size or size)]
        results = [co_gym.solve(instance, name, seconds=0.3) for name in solvers]
        if entry.polish is not None:
            results.append(co_gym.solve(instance, "random", polish=True))
            assert sign * results[-1].objective >= sign * results[-2].objective - 1e-9
        bounds = [sign * result.bound for result in results if result.bound is not None]
        for result in results:
            assert_replays(result)
            assert instance.score(result.solution) == pytest.approx(result.objective)
            assert all(sign * result.objective <= bound + 1e-7 for bound in bounds)


@every_problem
def test_the_heuristic_does_not_use_up_a_time_limit_that_it_does_not_need(entry):
    (instance,) = entry.problem().test_instances(2, 1, 12)
    co_gym.solve(instance, "heuristic", seconds=1)  # so that compiling is not counted
    began = time.process_time()
    result = co_gym.solve(instance, "heuristic", seconds=60)
    assert time.process_time() - began < 3  # CPU time, which a busy machine does not stretch
    assert result.seconds < 30  # and it must not wait idly, either


@every_problem
@pytest.mark.parametrize(
    "solution", [[999], [-99], [0, 0, 0, 0, 0, 0], [0.5], ["a"], [[[0]], 1], 3]
)
def test_the_checker_rejects_malformed_solutions(entry, solution):
    (instance,) = entry.problem().test_instances(0, 1, 6)
    with pytest.raises(InvalidSolution):
        instance.score(solution)


@every_problem
def test_a_smaller_test_set_is_a_prefix_of_a_larger_one(entry):
    few, many, other = (
        [instance.content_hash() for instance in entry.problem().test_instances(seed, count, 12)]
        for seed, count in ((1234, 2), (1234, 5), (1, 5))
    )
    assert few == many[:2]
    assert len(set(many + other)) == 10


@every_problem
@pytest.mark.parametrize("name", ["solution", "a.json", "a.csv", "a.csv.gz"])
def test_a_saved_solution_reads_back(entry, tmp_path, name):
    (instance,) = entry.problem().test_instances(0, 1, 9)
    result = co_gym.solve(instance, "heuristic")
    result.save(tmp_path / name)
    assert co_gym.solve(instance, tmp_path / name).objective == pytest.approx(result.objective)
