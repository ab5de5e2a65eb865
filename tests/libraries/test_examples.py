"""Each library's example learns, and never plays a masked action."""

import runpy
from pathlib import Path

import gymnasium as gym
import pytest
import torch
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.data import Collector
from tianshou.env import DummyVectorEnv
from torchrl.envs import ActionMask, GymWrapper, TransformedEnv

EXAMPLES = Path(__file__).parents[2] / "examples"
LIBRARY_EXAMPLES = ["pytorch_ppo", "rllib_ppo", "tianshou_dqn", "torchrl_ppo"]


@pytest.mark.filterwarnings("error:.*masked action")
@pytest.mark.parametrize("name", LIBRARY_EXAMPLES)
def test_it_closes_half_the_distance_from_random_play_to_the_optimum(name):
    evaluation = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")["evaluation"]
    learned, random, *_ = evaluation.results
    assert (random["solver"], learned["feasible_share"]) == ("random", 1)
    assert learned["reference_status"] == {"optimal": 200}
    assert (learned["mean"] - random["mean"]) / (learned["reference_mean"] - random["mean"]) >= 0.5


def test_torchrls_own_transform_masks_random_play():

    env = gym.make("co_gym/TSP-v0", size=7, on_masked="raise")
    masked = TransformedEnv(GymWrapper(env, categorical_action_encoding=True), ActionMask())
    assert sorted(masked.rollout(20)["action"].tolist()) == list(range(7))


def test_tianshou_without_the_wrapper_is_told_of_it():

    class Indifferent(torch.nn.Module):
        def forward(self, observation, state=None, info=None):
            return torch.zeros(observation.action_mask.shape), state

    envs = DummyVectorEnv([lambda: gym.make("co_gym/TSP-v0", size=7)])
    policy = DiscreteQLearningPolicy(model=Indifferent(), action_space=envs.action_space[0])
    with pytest.warns(UserWarning, match="TianshouObservation") as seen:
        played = Collector(policy, envs).collect(n_episode=5, reset_before_collect=True)
    assert played.lens.tolist() == [2] * 5
    assert sum("masked action" in str(one.message) for one in seen) == 1
