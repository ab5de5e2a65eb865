"""`copy=False`, and the restarts that large vector envs make in compiled code."""

import copy
import pickle
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import co_gym
from co_gym.catalog import CATALOG
from co_gym.envs import row_copier
from co_gym.problems import Knapsack

every_problem = pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))


def play(envs, steps=25, seed=0):
    """All that the calls return, each copied at once. Some actions are masked."""
    rng = np.random.default_rng(0)
    calls = [copy.deepcopy(envs.reset(seed=seed))] if seed is not None else []
    for _ in range(steps):
        mask = envs.action_masks()
        actions = (rng.random(mask.shape) + mask * (rng.random((len(mask), 1)) < 0.9)).argmax(1)
        calls.append(copy.deepcopy(envs.step(actions)))
        ended = calls[-1][2]
        if envs.autoreset_mode is AutoresetMode.DISABLED and ended.any():
            calls.append(copy.deepcopy(envs.reset(options={"reset_mask": ended})))
        # The plain way to an observation keeps nothing from one step to the next.
        assert data_equivalence(calls[-1][0], envs._rollouts.observe(), exact=True)
    return calls


@pytest.fixture
def compile_restarts(monkeypatch):
    return lambda: monkeypatch.setattr(row_copier, "LEAST_ROWS", 1)


@every_problem
@pytest.mark.parametrize("mode", AutoresetMode)
def test_neither_views_nor_compiled_restarts_change_an_episode(entry, mode, compile_restarts):
    keywords = {"size": (2, 6), "autoreset_mode": mode}
    expected = play(gym.make_vec(entry.env_id, 5, **keywords))
    compile_restarts()
    got = play(gym.make_vec(entry.env_id, 5, copy=False, **keywords))
    assert data_equivalence(got, expected, exact=True)


@pytest.mark.parametrize("name", ["tsp", "vertex-cover"])
def test_envs_that_share_one_instance_can_be_given_others(name, compile_restarts):
    compile_restarts()
    shared, other = CATALOG[name].problem().test_instances(0, 2, 7)
    envs = gym.make_vec(CATALOG[name].env_id, 3, instance=shared, copy=False)
    first = play(envs)[0][0]
    envs.reset()
    seen, _ = envs.reset(options={"reset_mask": np.array([True, False, False]), "instance": other})
    assert [(one == first["nodes"][0]).all() for one in seen["nodes"]] == [False, True, True]
    seen, _ = envs.reset(options={"reset_mask": np.array([True, True, False])})
    assert data_equivalence(seen, first, exact=True)


def test_observations_are_reused_and_cannot_be_written_to():
    envs = gym.make_vec("co_gym/VertexCover-v0", 2, size=9, copy=False)
    first, _ = envs.reset(seed=0)
    second, rewards, *_, infos = envs.step([0, 0])
    for key, array in (*second.items(), ("action_mask", infos["action_mask"])):
        assert np.shares_memory(array, first[key])
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    envs.step([-1, -1])
    assert rewards.tolist() == [-1, -1]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
@pytest.mark.parametrize("name", ["Knapsack", "VertexCover"])
def test_a_copy_of_the_envs_restarts_its_own_episodes(name, clone):
    envs = gym.make_vec(f"co_gym/{name}-v0", row_copier.LEAST_ROWS, size=9, copy=False)
    play(envs, 3)
    twin = clone(envs)
    assert data_equivalence(play(twin, 6, None), play(envs, 6, None), exact=True)


def test_a_problem_may_replace_the_arrays_of_its_state(compile_restarts):
    @dataclass(frozen=True)
    class Replacing(Knapsack):
        name = "replacing"

        def step(self, batch, state, actions):
            super().step(batch, state, actions)
            state.mask, state.load = state.mask.copy(), state.load.copy()

    co_gym.register(Replacing)
    compile_restarts()
    got, expected = (
        play(gym.make_vec(f"co_gym/{name}-v0", 5, size=9, copy=False))
        for name in ("Replacing", "Knapsack")
    )
    assert data_equivalence(got, expected, exact=True)


@pytest.mark.parametrize(("rows", "first"), [([300], 0), ([-1], 0), ([0, 1], 2), ([0], -1)])
def test_the_copier_stays_inside_its_arrays(rows, first):
    target = np.zeros((300, 2))
    with pytest.raises(IndexError):
        row_copier.RowCopier([target], [np.ones((3, 2))]).copy(np.array(rows), first)
    assert not target.any()


def test_a_few_envs_restart_without_the_kernel(monkeypatch):
    monkeypatch.setattr(row_copier, "_copy_rows", None)
    calls = play(gym.make_vec("co_gym/Knapsack-v0", 64, size=9))
    assert any(0 < call[2].sum() < 64 for call in calls[1:])


def test_copy_is_true_or_false():
    with pytest.raises(co_gym.InputError, match="True or False"):
        gym.make_vec("co_gym/TSP-v0", 2, copy="no")
