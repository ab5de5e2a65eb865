"""The rules of shops, on cases worked by hand and against every schedule of tiny ones."""

import numpy as np
import pytest
from shops import CHOICE, CROSSING, awkward_shops, optimum

import co_gym
from co_gym.errors import InvalidSolution
from co_gym.problems.scheduling.shop_graph import OF_JOB, PRECEDES, SHARES_MACHINE
from co_gym.rendering import gantt
from co_gym.rendering.scene import Scene
from co_gym.rollouts import Rollouts, replay


def legal(instance, actions):
    return np.flatnonzero(replay(instance, actions).state.mask[0]).tolist()


def test_each_operation_starts_once_its_job_and_its_machine_are_free():
    assert CROSSING.score([[0, 0], [1, 1], [0, 1], [1, 0]]) == 6
    assert CROSSING.score([[0, 0], [0, 1], [1, 1], [1, 0]]) == 10
    assert CHOICE.score([["a", "fast"], ["b", "fast"]]) == 5
    assert CHOICE.score([["a", "slow"], ["b", "fast"]]) == 4


@pytest.mark.parametrize(
    ("instance", "solution", "cause"),
    [
        (CROSSING, [[0, 0], [1, 1], [0, 1]], "lists it 1 times"),
        (CROSSING, [[0, 1], [1, 1], [0, 0], [1, 0]], "machine 1 cannot do operation 0 of job 0"),
        (CHOICE, [["a", "fast"], ["b", "slow"]], "'slow' cannot do"),
        (CHOICE, [["a", "fast"], ["c", "fast"]], "'c' is not a job"),
    ],
)
def test_the_checker_names_what_is_wrong(instance, solution, cause):
    with pytest.raises(InvalidSolution, match=cause):
        instance.score(solution)


@pytest.mark.parametrize(
    ("jobs", "cause"),
    [
        ([[(0, -1)]], "durations"),
        ([[(0, 1)], []], "each job needs an operation"),
        ([[[(0, 1), (1, 1)]]], "flexible-job-shop"),
        ([[(1, 1), ("1", 1)]], "read the same"),
        ([[3]], "pair"),
    ],
)
def test_a_faulty_shop_is_refused(jobs, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.make_instance("job-shop", jobs=jobs)


def test_the_mask_holds_the_rivals_of_the_operation_that_could_end_first():
    assert legal(CROSSING, []) == [0]  # it would end at 3, and job 1 wants another machine
    assert legal(CROSSING, [0]) == [0, 1]  # job 1 would end at 4, and job 0 could start at 3
    assert legal(CROSSING, [0, 1]) == [1]
    assert legal(CHOICE, []) == [0, 1, 2]


@pytest.mark.parametrize("name", ["job-shop", "flexible-job-shop"])
def test_the_mask_keeps_an_optimum_with_zero_durations_and_repeated_machines(name):
    for instance in awkward_shops(name, 60):
        assert -co_gym.Oracle(instance).moves().values.max() == pytest.approx(optimum(instance))


@pytest.mark.parametrize("name", ["job-shop", "flexible-job-shop"])
def test_any_schedule_becomes_legal_actions_that_are_no_worse(name):
    rng = np.random.default_rng(0)
    for instance in awkward_shops(name, 100, jobs=6, operations=5):
        data, problem = instance.data, instance.problem
        jobs = rng.permutation(np.repeat(np.arange(instance.size), np.diff(data.job_starts)))
        options = rng.integers(data.option_starts[:-1], data.option_starts[1:])
        machines = data.option_machines[options][jobs.argsort(kind="stable").argsort()]
        solution = np.column_stack([jobs, machines]).tolist()
        actions = problem.actions(instance, solution)
        state = replay(instance, actions).state
        assert (state.done[0], state.failed[0]) == (True, False)
        assert -state.total[0] <= problem.check(instance, solution) + 1e-9
        assert problem.actions(instance, problem.solution(instance, actions)) == actions


def test_edges_tell_precedence_from_shared_machines():
    edges = CROSSING.problem.edges(Rollouts.of([CROSSING]).batch)[0]
    own, then, both = OF_JOB, PRECEDES, SHARES_MACHINE
    assert len({0, own, then, both}) == 4
    assert edges.tolist() == [
        [0, 0, own, own, 0, 0],
        [0, 0, 0, 0, own, own],
        [own, 0, 0, then, 0, both],
        [own, 0, 0, 0, both, 0],
        [0, own, 0, both, 0, then],
        [0, own, both, 0, 0, 0],
    ]


def test_the_oracle_counts_operations():
    many_jobs = co_gym.make_instance("job-shop", jobs=[[(job, 1)] for job in range(20)])
    assert co_gym.Oracle(many_jobs).moves().values.max() == -1
    with pytest.raises(co_gym.InputError, match="up to 25 operations, not 26"):
        co_gym.Oracle(co_gym.make_instance("job-shop", jobs=[[(0, 1)] * 13] * 2))


def test_the_charts_critical_path_runs_without_a_gap_from_the_start_to_the_makespan():
    scene = Scene(CROSSING)
    for action in (0, 1, 1, 0):
        scene.play(action)
    bars = gantt.bars_of(scene)
    assert [bars[one][:4] for one in gantt.critical_path(bars)] == [(1, 1, 0, 4), (0, 1, 4, 6)]
