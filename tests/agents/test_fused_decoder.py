import numpy as np
import pytest
import torch

from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import Rollouts
from co_gym_agents.policies import fast_attention
from co_gym_agents.policies.base import Moment
from co_gym_agents.policies.fast_attention import FastAttentionPolicy


@pytest.mark.parametrize("name", CATALOG)
def test_the_kernels_give_the_logits_that_training_differentiates(name):
    problem, rng = make_problem(name, {}), np.random.default_rng(0)
    instances = [problem.test_instances(0, 1, size)[0] for size in (6, 9)]
    rollouts = Rollouts.of(instances, 3)
    torch.manual_seed(0)
    policy = FastAttentionPolicy(rollouts.layout, 16, 1)
    for weights in policy.parameters():  # the gates start at zero, which would hide a mix-up
        torch.nn.init.normal_(weights, std=0.3)
    encoding = policy.encode(policy.observe(rollouts))
    while not rollouts.state.done.all():
        moment = Moment.of(rollouts, policy.device)
        plain = policy.decide(encoding, moment)
        with torch.no_grad():
            fused = policy.decide(encoding, moment)
        assert plain.logits.requires_grad
        assert encoding.fused is not None
        torch.testing.assert_close(fused[:2], plain[:2], atol=1e-4, rtol=1e-4)
        mask = rollouts.state.mask
        rollouts.step((rng.random(mask.shape) + mask).argmax(axis=1))


@pytest.mark.parametrize("name", ["cvrp", "atsp", "knapsack"])
def test_attending_from_a_few_rows_at_a_time_gives_the_same_logits(name, monkeypatch):
    instances = [make_problem(name, {}).test_instances(0, 1, size)[0] for size in (40, 70)]
    rollouts = Rollouts.of(instances)
    torch.manual_seed(0)
    policy, found = FastAttentionPolicy(rollouts.layout, 16, 2), []
    for most in (100, 10):
        monkeypatch.setattr(fast_attention, "MOST_AT_ONE_GO", most)
        with policy.playing():
            found.append(policy.judge(policy.prepare(rollouts), rollouts)[0])
    np.testing.assert_allclose(*found, atol=1e-4, rtol=1e-4)
