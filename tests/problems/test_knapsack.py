from itertools import product

import gymnasium as gym
import numpy as np
import pytest

import co_gym
from co_gym.problems.selection.knapsack import Knapsack
from co_gym.solvers.selection import knapsack as solvers


def knapsack(weights, values, capacity):
    return co_gym.make_instance("knapsack", weights=weights, values=values, capacity=capacity)


def test_four_items_by_hand():
    """Greedy packs item 0, skips 1 and 2 and adds 3, for 13; items 1 and 2 are worth 18."""
    instance = knapsack([6, 5, 5, 3], [12, 9, 9, 1], 10)
    assert co_gym.solve(instance, "greedy").solution == [0, 3]
    assert co_gym.solve(instance, "exact").objective == 18
    env = gym.make("co_gym/Knapsack-v0", instance=instance)
    env.reset()
    observation, reward, *_ = env.step(0)
    assert (reward, observation["action_mask"].tolist()) == (12, [0, 0, 0, 1, 0])
    assert env.step(3)[1:3] == (1, True)
    with pytest.raises(co_gym.InputError, match="weigh 11; the capacity is 10"):
        instance.score([0, 1])


def test_when_nothing_fits_the_only_move_is_stop():
    env = gym.make("co_gym/Knapsack-v0", instance=knapsack([5], [1], 0))
    assert env.reset()[0]["action_mask"].tolist() == [False, True]
    assert env.step(1)[4]["objective"] == 0


def test_real_weights_may_fill_the_capacity_but_integers_never_pass_it():
    assert co_gym.solve(knapsack([0.1, 0.2], [1, 1], 0.3), "exact").objective == 2
    assert co_gym.solve(knapsack([10**14, 1], [1, 1], 10**14), "exact").objective == 1


@pytest.mark.parametrize("kind", ["real", "small", "huge", "correlated"])
def test_the_dp_equals_enumeration(kind):
    rng, choices = np.random.default_rng(0), np.array(list(product([0, 1], repeat=11)))
    for _ in range(40):
        weights, values = {
            "real": rng.random((2, 11)),
            "small": rng.integers(0, 6, (2, 11)),
            "huge": rng.integers(10**10, 10**11, (2, 11)),
            "correlated": rng.integers(1, 1000, 11) + np.array([[0], [100]]),
        }[kind]
        capacity = weights.sum() // 2
        result = co_gym.solve(knapsack(weights, values, capacity), "exact")
        assert result.status == "optimal"
        best = (choices @ values)[choices @ weights <= capacity].max()
        assert result.objective == pytest.approx(best, rel=1e-14)


def test_out_of_memory_the_dp_gives_a_bound_and_claims_no_proof(monkeypatch):
    weights = np.random.default_rng(0).integers(10**9, 10**10, 18)
    instance = knapsack(weights, weights, weights.sum() // 2)
    optimum = co_gym.solve(instance, "exact").objective
    monkeypatch.setattr(solvers, "MAX_STATE_BYTES", 1000)
    result = co_gym.solve(instance, "exact")
    assert result.status == "feasible"
    assert result.objective <= optimum <= result.bound


@pytest.mark.parametrize(("size", "capacity"), [(50, 12.5), (100, 25), (200, 25)])
def test_generated_capacities_are_bellos(size, capacity):
    assert Knapsack().test_instances(0, 1, size)[0].data.limit == pytest.approx(capacity)


def test_the_core_heuristic_finds_what_greedy_misses():
    assert co_gym.solve(knapsack([6, 5, 5, 3], [12, 9, 9, 1], 10), "heuristic").objective == 18
    assert co_gym.solve(knapsack([5], [1], 0), "heuristic").solution == []
    for size in (50, 1000):
        greedy, core, exact = (
            np.array([co_gym.solve(one, name).objective for one in instances])
            for instances in [Knapsack().test_instances(0, 10, size)]
            for name in ("greedy", "core", "exact")
        )
        assert (core >= greedy - 1e-9).all()
        assert core.mean() > greedy.mean()
        assert core == pytest.approx(exact)


def test_a_narrow_core_stays_feasible_and_no_worse_than_greedy(monkeypatch):
    monkeypatch.setattr(solvers, "CORE_SIZE", 6)
    monkeypatch.setattr(solvers, "CORE_PACKINGS", 2)
    rng = np.random.default_rng(0)
    for _ in range(30):
        weights = rng.integers(1, 100, 30)
        instance = knapsack(weights, weights + 10, weights.sum() // 2)
        greedy, core, exact = (co_gym.solve(instance, name) for name in ("greedy", "core", "exact"))
        assert greedy.objective <= core.objective <= exact.objective
        assert (core.status, exact.status) == ("feasible", "optimal")
