"""Tianshou's DQN learns vertex cover. `TianshouObservation` turns its masking on."""

import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from torch import nn

import co_gym
from co_gym.envs import TianshouObservation

PROBLEM, SIZE = "vertex-cover", 20
ENVS, STEPS = 16, 6400


class NodeValues(nn.Module):
    """A value for each node, from its own features, its neighbours' and the whole graph's."""

    def __init__(self, features, width=32):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(features, width), nn.ReLU())
        self.score = nn.Sequential(nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observation, state=None, info=None):
        own = self.embed(torch.as_tensor(observation.nodes))  # (B, N, width)
        near = torch.as_tensor(observation.edges) @ own / SIZE**0.5
        whole = own.mean(dim=1, keepdim=True).expand_as(own)
        values = self.score(torch.cat([own, near, whole], dim=2))[:, :, 0]
        return nn.functional.pad(values, (0, 1)), state  # the last action, stop, is worth 0


def make_env():
    return TianshouObservation(gym.make("co_gym/VertexCover-v0", size=SIZE, on_masked="raise"))


def train(seed=0):
    torch.manual_seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (Tianshou explores with it)
    env, envs = make_env(), DummyVectorEnv([make_env] * ENVS)
    envs.seed(seed)
    network = NodeValues(env.observation_space["obs"]["nodes"].shape[1])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    # Keep `is_double`, and do not warm up with `collect(random=True)`: both would skip the mask.
    learner = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=3e-3),
        gamma=1.0,
        n_step_return_horizon=3,
        target_update_freq=50,
        is_double=True,
    )
    collector = Collector(learner, envs, VectorReplayBuffer(STEPS, ENVS), exploration_noise=True)
    learner.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=STEPS,
            collection_step_num_env_steps=10 * ENVS,
            update_step_num_gradient_steps_per_sample=0.1,
            show_progress=False,
            verbose=False,
        )
    )

    @torch.no_grad()
    def dqn(observation):
        return policy(Batch(obs=[env.observation(observation)], info={})).act.item()

    return dqn


if __name__ == "__main__":
    solvers = [train(), "random", "greedy"]
    evaluation = co_gym.evaluate(solvers, problem=PROBLEM, size=SIZE, instances=200)
    print(evaluation)
