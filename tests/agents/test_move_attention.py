import gymnasium as gym
import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import Rollouts
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.base import Moment
from co_gym_agents.policies.move_attention import MoveAttentionPolicy

WITH_FEATURES = [name for name, one in CATALOG.items() if hasattr(one.problem, "move_features")]


@pytest.mark.parametrize("name", WITH_FEATURES)
def test_play_training_and_observations_give_the_same_chances(name):
    problem = make_problem(name, {})
    instances = [problem.test_instances(0, 1, size)[0] for size in (4, 7)]
    rollouts, again = Rollouts.of(instances, 3), Rollouts.of(instances, 3)
    torch.manual_seed(0)
    policy = MoveAttentionPolicy(rollouts.layout, 16, 1, problem.move_feature_count)
    for weights in policy.parameters():  # some start at zero, which would hide a mix-up
        torch.nn.init.normal_(weights, std=0.2)
    encoding = policy.encode(policy.observe(rollouts))
    episodes = play(policy, encoding, rollouts, np.random.default_rng(0), record=True)

    observed = []
    for actions in episodes.actions:
        observed.append(Moment.of(again, policy.device, copy=True, moves=True))
        again.step(actions.ravel())
    for moments in (episodes.moments, observed):
        logits = policy.decide(encoding, Moment.join(moments)).logits
        chances = logits.log_softmax(dim=2).unflatten(1, (len(moments), -1)).detach().numpy()
        taken = np.take_along_axis(chances.swapaxes(0, 1), episodes.actions[..., None], axis=3)
        np.testing.assert_allclose(taken[..., 0], episodes.log_probs, atol=2e-3)


def test_the_shipped_agent_acts_on_observations_as_it_solves():
    agent = agents.load("pretrained", problem="vrp")
    day = co_gym.Dataset.generate("vrp", size=20, count=1, variant="vrpbtw")[0]
    env = gym.make("co_gym/VRP-v0", instances=[day], move_features=True)
    (seen, _), total, ended = env.reset(seed=0), 0, False
    while not ended:
        seen, reward, ended, _, _ = env.step(agent.act(seen))
        total += reward
    assert -total == pytest.approx(agent.solve(day, decode="greedy").objective)


def test_the_shipped_agent_takes_one_way_roads_with_and_without_a_map():
    rng = np.random.default_rng(0)
    points = rng.random((21, 2))
    roads = np.abs(points[:, None] - points).sum(axis=2) * rng.uniform(1, 1.3, (21, 21))
    roads[:, 1:][rng.random((21, 20)) < 0.05] = np.inf  # no dead ends: each place has a way home
    for costs, most in ((roads, 1.1), (rng.random((21, 21)), 2)):
        day = co_gym.make_instance("vrp", costs=costs, demands=[0] + [1] * 20, capacity=7)
        found = co_gym.solve(day, "pretrained", decode="multistart").objective
        assert found < most * co_gym.solve(day, "heuristic").objective
