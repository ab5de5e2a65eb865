"""Every environment in the catalog, against what RL libraries expect."""

import copy
import pickle
import warnings
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import co_gym
from co_gym.catalog import CATALOG

every_problem = pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))


def play(env, seed=0):
    """One random legal episode: what `reset` and each `step` returned, and the actions."""
    env.action_space.seed(seed)
    observation, info = env.reset(seed=seed)
    steps, actions = [(observation, 0.0, False, False, info)], []
    while not steps[-1][2]:
        actions.append(int(env.action_space.sample(steps[-1][4]["action_mask"])))
        steps.append(env.step(actions[-1]))
        assert len(actions) <= 10 * env.action_space.n
    return steps, actions


@every_problem
def test_gymnasiums_checker_passes_with_no_warning_of_its_own(entry):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", "A masked action")  # checkers play any action
        check_env(gym.make(entry.env_id, size=7).unwrapped)


@every_problem
def test_sb3s_checker_passes(entry):
    from stable_baselines3.common.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", ".*unconventional shape|A masked action")
        check_env(gym.make(entry.env_id, size=7))


@every_problem
@pytest.mark.parametrize("size", [1, 2, 7, 37, (3, 12)])
def test_random_legal_play_ends_feasibly_inside_the_spaces(entry, size):
    env = gym.make(entry.env_id, size=size)
    for seed in range(3):
        steps, _ = play(env, seed)
        for observation, reward, terminated, truncated, info in steps:
            assert observation in env.observation_space
            assert (type(reward), type(terminated), truncated) == (float, bool, False)
            assert info["action_mask"].dtype == np.int8
            assert (info["action_mask"] == observation["action_mask"]).all()
            assert observation["action_mask"].any()
        total, last = sum(step[1] for step in steps), steps[-1][4]
        assert last["feasible"] is True
        assert last["objective"] == pytest.approx(total if entry.problem.maximize else -total)
        assert (env.get_wrapper_attr("action_masks")() == last["action_mask"]).all()


@every_problem
def test_a_fixed_instance_is_played_and_scored_as_the_checker_does(entry):
    (instance,) = entry.problem().test_instances(3, 1, 9)
    env = gym.make(entry.env_id, instance=instance)
    steps, actions = play(env)
    solution = instance.problem.solution(instance, actions)
    assert steps[-1][4]["objective"] == pytest.approx(instance.score(solution))
    assert data_equivalence(env.reset(seed=5)[0], steps[0][0])


@every_problem
def test_terminal_reward_is_the_dense_rewards_paid_at_the_end(entry):
    dense, terminal = (
        [step[1] for step in play(gym.make(entry.env_id, size=9, reward=reward))[0]]
        for reward in ("dense", "terminal")
    )
    assert terminal == pytest.approx([0] * (len(dense) - 1) + [sum(dense)])


@every_problem
@pytest.mark.parametrize("reward", ["dense", "terminal"])
def test_a_masked_action_ends_the_episode_below_any_feasible_return(entry, reward):
    env = gym.make(entry.env_id, size=9, reward=reward)
    steps, actions = play(env)
    at = next(index for index, step in enumerate(steps) if not step[0]["action_mask"].all())
    for wrong in (steps[at][0]["action_mask"].argmin(), -1, env.action_space.n):
        env.reset(seed=0)
        earned = sum(env.step(action)[1] for action in actions[:at])
        observation, penalty, terminated, truncated, info = env.step(wrong)
        assert (terminated, truncated) == (True, False)
        assert (info["feasible"], info["masked_action"], "objective" in info) == (
            False,
            True,
            False,
        )
        assert earned + penalty < sum(step[1] for step in steps)
        assert observation in env.observation_space


@every_problem
def test_the_seed_alone_decides_the_instance(entry):
    env, before = gym.make(entry.env_id, size=12), pickle.dumps(np.random.get_state())  # noqa: NPY002
    first, again, other = (env.reset(seed=seed)[0] for seed in (1, 1, 2))
    assert data_equivalence(first, again, exact=True)
    assert not data_equivalence(first, other)
    assert not data_equivalence(other, env.reset()[0])
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@every_problem
def test_no_two_returned_arrays_share_memory(entry):
    env = gym.make(entry.env_id, size=7)
    steps, _ = play(env)
    arrays = [env.unwrapped.action_masks(), env.unwrapped.action_masks()]
    for observation, *_, info in steps[:4]:
        arrays += [*observation.values(), info["action_mask"]]
    assert not any(np.shares_memory(a, b) for a, b in combinations(arrays, 2))


@every_problem
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_mid_episode_goes_on_alike(entry, clone):
    env = gym.make(entry.env_id, size=12, render_mode="rgb_array")
    steps, actions = play(env)
    env.reset(seed=0)
    env.step(actions[0])
    env.render()
    twin = clone(env)
    for action, expected in zip(actions[1:], steps[2:], strict=True):
        assert data_equivalence(twin.step(action), expected, exact=True)
    assert data_equivalence(twin.reset(), env.reset(), exact=True)


@every_problem
def test_frames_show_the_episode_changing(entry):
    env = gym.make(entry.env_id, size=(6, 12), render_mode="rgb_array")
    _, actions = play(env)
    last = env.render()
    env.reset(seed=0)
    first = env.render()
    assert (first.dtype, first.shape[2]) == (np.uint8, 3)
    assert (first[80:-50] != last[80:-50]).any()  # the picture itself, not only its header
    for action in actions:
        env.step(action)
    assert (env.render() == last).all()


@every_problem
def test_an_unknown_option_lists_the_valid_ones(entry):
    with pytest.raises(co_gym.InputError, match=r"'siez'.*size"):
        gym.make(entry.env_id, siez=5)


@every_problem
@pytest.mark.parametrize("size", [0, 2.5, "9", (9, 3), 10**9])
def test_a_bad_size_is_refused(entry, size):
    with pytest.raises(co_gym.InputError, match="size"):
        gym.make(entry.env_id, size=size)


def test_raising_on_a_masked_action_is_an_option():
    env = gym.make("co_gym/TSP-v0", size=5, on_masked="raise")
    env.reset(seed=0)
    env.step(np.array(2))
    with pytest.raises(co_gym.InputError, match="action 2 is masked"):
        env.step(2)
    assert env.step(np.int64(3))[2] is False


def test_stepping_before_reset_says_so():
    with pytest.raises(gym.error.ResetNeeded):
        gym.make("co_gym/TSP-v0").step(0)


def test_mixed_sizes_cover_their_range():
    env = gym.make("co_gym/TSP-v0", size=(3, 6))
    assert {env.reset(seed=seed)[0]["present"].sum() for seed in range(40)} == {3, 4, 5, 6}


def test_maskable_ppo_takes_the_env_as_it_is_and_in_subprocesses():
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    strict = {"size": 6, "on_masked": "raise"}
    workers = make_vec_env(
        "co_gym:co_gym/VertexCover-v0", 2, env_kwargs=strict, vec_env_cls=SubprocVecEnv
    )
    for env in (gym.make("co_gym/TSP-v0", **strict), workers):
        model = MaskablePPO("MultiInputPolicy", env, n_steps=64, n_epochs=1, seed=0).learn(128)
        assert len(model.ep_info_buffer) >= 128 // 6 - 1
        env.close()


def test_a_given_instance_keeps_its_options_unless_they_are_named():
    points = [(0, 0), (1, 0), (1, 1)]
    instance = co_gym.make_instance("tsp", options={"insertion": True}, coordinates=points)
    for options, features in (({}, 5), ({"insertion": False}, 2)):
        env = gym.make("co_gym/TSP-v0", instance=instance, **options)
        assert env.observation_space["nodes"].shape == (3, features)


def test_the_layout_that_saved_models_carry_keeps_its_keys():
    assert sorted(gym.make("co_gym/TSP-v0").observation_space.layout) == [
        "context",
        "features",
        "focus",
        "has_stop",
        "marks",
        "moves",
        "structure",
        "vocabulary",
    ]
