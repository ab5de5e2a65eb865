"""OP, PCTSP and SPCTSP."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import co_gym
from co_gym.arrays import Arrays
from co_gym.catalog import CATALOG
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.evaluation.references import references
from co_gym.problems.routing.distances import distance_matrix
from co_gym.problems.routing.op import OP
from co_gym.problems.routing.pctsp import PCTSP, SPCTSP
from co_gym.rollouts import replay
from co_gym.solvers.base import Budget
from co_gym.solvers.routing.prize_cuts import solve_by_cuts
from co_gym.solvers.routing.prize_terms import terms_of

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]
AMOUNTS = {
    "op": {"prizes": [0, 2, 5, 1], "max_length": 12},
    "pctsp": {"prizes": [0, 2, 5, 1], "penalties": [0, 1, 2, 7], "quota": 3},
}
AMOUNTS["spctsp"] = AMOUNTS["pctsp"] | {"true_prizes": [0, 4, 1, 1]}


def rectangle(name, **changes):
    return co_gym.make_instance(name, **{"coordinates": RECTANGLE} | AMOUNTS[name] | changes)


def test_op_by_hand():
    instance = rectangle("op", labels=["home", "a", "b", "c"])
    env = gym.make("co_gym/OP-v0", instance=instance)
    assert env.reset()[0]["action_mask"].all()
    steps = [env.step(stop) for stop in (1, 2, 0)]
    assert [step[1] for step in steps] == [2, 5, 0]
    assert steps[0][0]["action_mask"].tolist() == [True, False, True, True]  # both make exactly 12
    assert steps[1][0]["action_mask"].tolist() == [True, False, False, False]
    assert steps[1][0]["context"].tolist() == pytest.approx([5 / 12, 5 / (5 + 4)])
    assert sorted(co_gym.solve(instance, "exact").solution) == ["a", "b"]
    assert instance.score([]) == 0
    with pytest.raises(co_gym.InputError, match="is 14 long; the limit is 12"):
        instance.score(["a", "b", "c"])


def test_pctsp_by_hand():
    instance = rectangle("pctsp")
    env = gym.make("co_gym/PCTSP-v0", instance=instance)
    env.reset()
    steps = [env.step(stop) for stop in (1, 3, 0)]
    assert [step[0]["action_mask"][0] for step in steps[:2]] == [False, True]
    assert [step[1] for step in steps] == [-4, -5, -3 - 2]
    assert co_gym.solve(instance, "exact").objective == 3 + 4 + 5 + 1
    with pytest.raises(co_gym.InputError, match="collects 2; the quota is 3"):
        instance.score([1])


def test_spctsp_counts_the_true_prizes():
    instance = rectangle("spctsp")
    assert instance.score([1]) == 8 + 2 + 7
    assert [replay(instance, [stop]).state.mask[0, 0] for stop in (1, 2)] == [True, False]


@pytest.mark.parametrize("name", ["pctsp", "spctsp"])
def test_visiting_everyone_is_feasible_whatever_the_quota(name):
    instance = rectangle(name, quota=100)
    assert check_exhaustively(instance) == co_gym.solve(instance, "heuristic").objective == 14


def test_true_prizes_do_not_leak_before_they_are_collected():
    for instance in SPCTSP().test_instances(0, 4, 15):
        actions = co_gym.solve(instance, "heuristic").actions
        for seen in range(len(actions)):
            true_prizes = 5 * instance.data.true_prizes
            true_prizes[actions[:seen]] = instance.data.true_prizes[actions[:seen]]
            data = Arrays(**vars(instance.data) | {"true_prizes": true_prizes})
            other = replace(instance, data=data)
            views = (replay(one, actions[:seen]).observe() for one in (instance, other))
            assert data_equivalence(*views, exact=True)
            assert co_gym.solve(other, "heuristic").actions[: seen + 1] == actions[: seen + 1]


def test_spctsps_reference_is_the_clairvoyant_optimum_as_a_bound():
    instances = SPCTSP().test_instances(0, 3, 4)
    for instance, reference in zip(instances, references(instances, 5, False), strict=True):
        assert reference.status == "bound"
        assert reference.value == pytest.approx(check_exhaustively(instance))


def test_seed_1234_is_kools_test_set():
    def total(instances, name):
        return sum(getattr(one.data, name).sum() for one in instances)

    for prize, expected in (("uniform", 100973.42), ("distance", 115037.43)):
        instances = OP(prize).test_instances(1234, 10_000, 20)
        assert total(instances, "prizes") == pytest.approx(expected, abs=1e-4)
    instances = SPCTSP().test_instances(1234, 10_000, 50)
    totals = [total(instances, name) for name in ("penalties", "prizes", "true_prizes")]
    assert totals == pytest.approx([44996.2445, 20000.0277, 19991.3156], abs=1e-4)
    assert (PCTSP().test_instances(1234, 1, 50)[0].data.prizes == instances[0].data.prizes).all()


@pytest.mark.parametrize("prize", ["uniform", "constant"])
def test_the_other_prizes_conform(prize):
    check_problem("op", sizes=[4], prize=prize, max_length=1.8)


@pytest.mark.parametrize("problem", [OP(), OP("constant"), OP(max_length=0.5), PCTSP()], ids=repr)
def test_highs_agrees_with_the_dynamic_program(problem):
    for instance in problem.test_instances(3, 5, 12):
        poor = [] if problem.maximize else list(range(1, 13))
        costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
        answer = solve_by_cuts(costs, terms_of(instance), poor, Budget())
        assert answer.proved
        optimum = co_gym.solve(instance, "exact").objective
        assert instance.score(answer.solution) == pytest.approx(optimum)


def test_a_tour_a_hair_too_long_does_not_fool_highs():
    instance = rectangle("op", max_length=12 - 1e-8)
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    assert solve_by_cuts(costs, terms_of(instance), [], Budget()).solution == [2]
    instance = rectangle("op", max_length=14 - 1e-8)
    assert instance.score(solve_by_cuts(costs, terms_of(instance), [], Budget()).solution) == 7


@pytest.mark.parametrize(
    ("name", "greedy"), [("op", "tsiligirides"), ("pctsp", "nearest-neighbour")]
)
def test_the_search_is_close_to_the_optimum_and_greedy_is_not(name, greedy):
    table = co_gym.evaluate(["heuristic", greedy], problem=name, size=16, instances=20)
    search, plain = table.results
    assert search["reference_status"] == {"optimal": 20}
    assert 0 <= search["gap_percent"] < 0.5 < 5 < plain["gap_percent"]


@pytest.mark.parametrize("problem", [OP(), PCTSP()], ids=repr)
def test_out_of_time_the_exact_solver_gives_a_tour_and_a_bound(problem):
    result = co_gym.solve(problem.test_instances(0, 1, 60)[0], "exact", seconds=1e-6)
    assert result.status == "feasible"
    assert (result.bound > result.objective) == problem.maximize


@pytest.mark.parametrize("name", AMOUNTS)
def test_matrices_and_coincident_places(name):
    costs = distance_matrix(0, np.array(RECTANGLE, float))
    matrix = rectangle(name, coordinates=None, costs=costs)
    assert check_exhaustively(matrix) == check_exhaustively(rectangle(name))
    together = rectangle(name, coordinates=np.ones((4, 2)))
    for solver in CATALOG[name].solvers.keys() - {"random", "nearest-neighbour"}:
        assert co_gym.solve(together, solver).objective == check_exhaustively(together)


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("op", {"max_length": -1}, "0 or more"),
        ("op", {"metric": "rounded"}, "triangle inequality"),
        (
            "op",
            {"coordinates": None, "costs": np.subtract.outer(range(4), range(4)) ** 2},
            "detour",
        ),
        ("pctsp", {"coordinates": None, "costs": np.arange(16).reshape(4, 4)}, "symmetric"),
        ("pctsp", {"penalties": [1, 2, 7]}, "0 for the depot"),
        ("spctsp", {"true_prizes": [0, 1, np.nan, 1]}, "finite"),
    ],
)
def test_bad_arrays_are_refused(name, changes, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        rectangle(name, **changes)
