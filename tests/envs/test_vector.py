"""The native vector env of every problem."""

import copy
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import co_gym
from co_gym.catalog import CATALOG

every_problem = pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))
every_mode = pytest.mark.parametrize("mode", AutoresetMode)


def legal_actions(rng, observations):
    mask = observations["action_mask"]
    return (mask * (1 + rng.random(mask.shape))).argmax(axis=1)


def assert_same_infos(ours, theirs):
    assert ours.keys() == theirs.keys()
    for key in (key for key in theirs if not key.startswith("_")):
        given = theirs[f"_{key}"]
        assert (ours[f"_{key}"] == given).all()
        if key == "final_info":
            assert_same_infos(ours[key], theirs[key])
        else:
            assert data_equivalence(list(ours[key][given]), list(theirs[key][given]))


@every_problem
@every_mode
@pytest.mark.parametrize("reward", ["dense", "terminal"])
def test_it_behaves_as_gymnasiums_own_vector_env_does(entry, mode, reward):
    """On a fixed instance, with some masked actions so that episodes end at different times."""
    settings = {"instance": entry.problem().test_instances(0, 1, 7)[0], "reward": reward}
    ours = gym.make_vec(entry.env_id, 5, autoreset_mode=mode, **settings)
    theirs = gym.make_vec(entry.env_id, 5, "sync", {"autoreset_mode": mode}, **settings)
    assert ours.autoreset_mode is ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    rng = np.random.default_rng(0)
    observations, _ = ours.reset(seed=0)
    assert data_equivalence(observations, theirs.reset(seed=0)[0])
    for _ in range(60):
        wild = rng.integers(ours.single_action_space.n, size=5)
        actions = np.where(rng.random(5) < 0.1, wild, legal_actions(rng, observations))
        *got, infos = ours.step(actions)
        *expected, expected_infos = theirs.step(actions)
        assert data_equivalence(got, expected)
        assert_same_infos(infos, expected_infos)
        observations, _, ended, _ = got
        if mode is AutoresetMode.DISABLED and ended.any():
            observations, _ = ours.reset(options={"reset_mask": ended})
            assert data_equivalence(observations, theirs.reset(options={"reset_mask": ended})[0])


@every_problem
@pytest.mark.parametrize("size", [7, (2, 9)])
def test_a_vector_of_one_draws_the_single_envs_instances(entry, size):
    single, vector = gym.make(entry.env_id, size=size), gym.make_vec(entry.env_id, 1, size=size)
    expected, got = single.reset(seed=4)[0], vector.reset(seed=4)[0]
    assert data_equivalence({key: array[0] for key, array in got.items()}, expected, exact=True)


@every_problem
def test_episodes_keep_their_own_instance_while_others_restart(entry):
    """Rendering makes the env keep its instances, so that the checker can score each episode."""
    size = 4 if entry.problem.name == "job-shop" else 8  # 8 jobs take 64 steps, so few would end
    envs = gym.make_vec(
        entry.env_id, 6, size=size, autoreset_mode="Disabled",
        render_mode="rgb_array",
    )  # fmt: skip
    rng, checked = np.random.default_rng(0), set()
    observations, _ = envs.reset(seed=0)
    for _ in range(150):
        observations, _, ended, _, infos = envs.step(legal_actions(rng, observations))
        assert observations in envs.observation_space
        for row in np.flatnonzero(ended):
            instance = envs._instances[row]
            solution = instance.problem.solution(instance, envs._played[row])
            assert infos["objective"][row] == pytest.approx(instance.score(solution))
            checked.add(instance.content_hash())
        restart = ended | (rng.random(6) < 0.03)
        observations, _ = envs.reset(options={"reset_mask": restart})
    assert len(checked) > 10
    assert len(envs.render()) == 6


@every_problem
@every_mode
def test_a_seed_repeats_a_whole_run_of_mixed_sizes(entry, mode):
    def run(envs):
        rng, steps = np.random.default_rng(0), [envs.reset(seed=7)]
        for _ in range(30):
            steps.append(envs.step(legal_actions(rng, steps[-1][0])))
            assert steps[-1][0] in envs.observation_space
        return [step[:-1] for step in steps]

    envs = gym.make_vec(entry.env_id, 4, size=(2, 8), autoreset_mode=mode)
    assert data_equivalence(run(envs), run(copy.deepcopy(envs)), exact=True)


@every_problem
@every_mode
def test_no_two_returned_arrays_share_memory(entry, mode):
    envs = gym.make_vec(entry.env_id, 3, size=2, autoreset_mode=mode)
    rng, arrays = np.random.default_rng(0), []
    observations, _ = envs.reset(seed=0)
    for _ in range(4):
        observations, *flags, infos = envs.step(legal_actions(rng, observations))
        arrays += [*observations.values(), *flags, *infos.pop("final_info", {}).values()]
        arrays += [array for key, array in infos.items() if key != "final_obs"]
    assert not any(np.shares_memory(a, b) for a, b in combinations(arrays, 2))


@every_problem
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_too_many_envs_are_refused_before_any_is_made(entry):
    with pytest.raises(co_gym.InputError, match="limit"):
        gym.make_vec(entry.env_id, 1_000_000, size=100)


@pytest.mark.parametrize("actions", [[0, 1], [0.5, 1, 2], [[0, 1, 2]]])
def test_misshapen_actions_are_refused(actions):
    envs = gym.make_vec("co_gym/TSP-v0", 3)
    envs.reset(seed=0)
    with pytest.raises(co_gym.InputError, match=r"shape \(3,\)"):
        envs.step(actions)


def test_raising_names_the_env():
    envs = gym.make_vec("co_gym/TSP-v0", 2, on_masked="raise")
    envs.reset(seed=0)
    envs.step([0, 1])
    with pytest.raises(co_gym.InputError, match="action 1 is masked in env 1"):
        envs.step([1, 1])
