"""What a library gets when it ignores the mask."""

import warnings

import gymnasium as gym
import numpy as np
import pytest

import co_gym  # noqa: F401


@pytest.mark.filterwarnings("error")
def test_a_single_env_warns_at_the_first_masked_action_only():
    env = gym.make("co_gym/TSP-v0", size=3)
    env.reset(seed=0)
    assert [env.step(city)[2] for city in (0, 1, 2, 2)] == [False, False, True, True]
    with pytest.warns(UserWarning, match="MaskablePPO.*Tianshou.*RLlib.*TorchRL") as seen:  # noqa: PT031
        for _ in range(3):
            env.reset()
            assert [env.step(0)[2] for _ in range(2)] == [False, True]
    assert len(seen) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", gym.vector.AutoresetMode)
def test_a_vector_env_warns_at_the_first_masked_action_only(mode):
    envs = gym.make_vec("co_gym/TSP-v0", 4, size=3, autoreset_mode=mode)
    envs.reset(seed=0)
    for city in (0, 1, 2, 0):  # the last is ignored, or starts the next tour
        envs.step(np.full(4, city))
    with pytest.warns(UserWarning, match="To turn masking on") as seen:  # noqa: PT031
        for _ in range(3):
            envs.reset()
            assert [envs.step(np.zeros(4, int))[2].all() for _ in range(2)] == [False, True]
    assert len(seen) == 1


def test_plain_ppo_on_several_envs_trains_on_and_is_warned_once():
    from stable_baselines3 import PPO
    from stable_baselines3.common.env_util import make_vec_env

    envs = make_vec_env("co_gym/TSP-v0", 4, env_kwargs={"size": 10})
    model = PPO("MultiInputPolicy", envs, n_steps=32, n_epochs=1, seed=0)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("default")
        model.learn(128)
    assert ["MaskablePPO" in str(one.message) for one in seen].count(True) == 1
    assert sum(episode["l"] < 10 for episode in model.ep_info_buffer) > 4
