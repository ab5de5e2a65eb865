import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym.problems.routing.tsp import TSP
from co_gym.rollouts import Rollouts, renumber
from co_gym.solvers.base import Request
from co_gym_agents.decoding import decoders
from co_gym_agents.decoding.choosing import draw
from co_gym_agents.decoding.play import spread_starts
from co_gym_agents.recipes import resolve
from co_gym_agents.registry import build_policy
from co_gym_agents.training.scheduled_sampling import gumbel_noise


@pytest.fixture(scope="module")
def agent(tsp_run):
    return agents.load(tsp_run)


def test_search_improves_on_greedy(agent):
    lengths = {
        decode: np.array([agent.solve(one, decode=decode).objective for one in instances])
        for instances in [TSP().test_instances(0, 8, 15)]
        for decode in ("greedy", "sample", "multistart")
    }
    assert (lengths["multistart"] <= lengths["greedy"] + 1e-9).all()
    assert max(lengths["multistart"].mean(), lengths["sample"].mean()) < lengths["greedy"].mean()


@pytest.mark.parametrize("decode", ["greedy", "multistart"])
def test_answers_do_not_depend_on_how_the_work_is_split(agent, monkeypatch, decode):
    instances = TSP().test_instances(0, 5, 12)

    def lengths():
        answers = agent.answers(instances, Request(decode=decode))
        return [one.score(answer.solution) for one, answer in zip(instances, answers, strict=True)]

    together = lengths()
    monkeypatch.setattr(decoders, "PAIRS_AT_ONCE", 60)
    assert lengths() == pytest.approx(together)


def test_shifting_and_scaling_leave_the_tour_unchanged(agent):
    points = np.random.default_rng(0).random((25, 2))
    small, large = (
        agent.solve(co_gym.make_instance("tsp", coordinates=one))
        for one in (points, 1000 * points - 5e6)
    )
    assert small.solution == large.solution
    assert large.objective == pytest.approx(1000 * small.objective)


def test_coincident_cities_give_a_valid_tour(agent):
    instance = co_gym.make_instance("tsp", coordinates=[(3, 3)] * 6)
    assert sorted(agent.solve(instance, decode="multistart").solution) == list(range(6))


def test_a_time_limit_ends_an_endless_search(agent):
    (instance,) = TSP().test_instances(0, 1, 10)
    assert agent.solve(instance, decode="sample", samples=10**9, seconds=0.05).feasible


@pytest.mark.parametrize(
    ("problem", "data", "reason"),
    [
        ("tsp", {"costs": [[0, 1], [1, 0]]}, "needs coordinates"),
        ("tsp", {"coordinates": np.zeros((5000, 2))}, "the limit is"),
        ("knapsack", {"weights": [1], "values": [1], "capacity": 1}, "trained on tsp"),
    ],
)
def test_an_unsuitable_instance_is_refused_with_the_reason(agent, problem, data, reason):
    with pytest.raises(co_gym.InputError, match=reason):
        agent.solve(co_gym.make_instance(problem, **data), decode="greedy")


def test_an_atsp_agent_solves_a_tsp_given_as_a_matrix(tmp_path):
    agent = agents.train("atsp", size=5, steps=1, out=tmp_path)
    instance = co_gym.make_instance("tsp", costs=[[0, 1, 2], [1, 0, 4], [2, 4, 0]])
    assert agent.solve(instance).objective == 7


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("name", CATALOG)
@torch.no_grad()
def test_networks_ignore_padding(name, preset):
    problem = CATALOG[name].problem()
    instances = problem.test_instances(0, 1, 6) + problem.test_instances(0, 1, 9)
    alone, padded = Rollouts.of(instances[:1]), Rollouts.of(instances)
    torch.manual_seed(0)
    policy = build_policy(resolve({"preset": preset, "width": 32}), alone).eval()
    for weights in policy.parameters():
        weights += 0.1 * torch.randn_like(weights)  # so that no gate is zero
    while not alone.state.done[0]:
        own, wide = (policy.judge(policy.prepare(one), one).logits for one in (alone, padded))
        assert wide[0, padded.state.mask[0]] == pytest.approx(own[alone.state.mask], abs=2e-3)
        action = int(own.argmax())
        alone.step(np.array([action]))
        padded.step(
            np.array([renumber(problem, action, own.size, wide.shape[1]), wide[1].argmax()])
        )


def test_the_paper_preset_has_the_published_shape():
    """Embedding, three layers of attention, feed-forward and norms, and the decoder's maps."""
    settings = resolve({"preset": "paper"})
    policy = build_policy(settings, Rollouts.of(TSP().test_instances(0, 1, 5)))
    layer = 4 * 128 * 128 + (128 * 512 + 512) + (512 * 128 + 128) + 2 * 2 * 128
    decoder = 2 * 128 + (1 + 2 + 3 + 1) * 128 * 128
    context = 128  # ours alone: the share of cities visited
    assert (
        sum(one.numel() for one in policy.parameters()) == 3 * 128 + 3 * layer + decoder + context
    )
    assert (settings.baseline, settings.batch, settings.learning_rate) == ("rollout", 512, 1e-4)


def test_sampling_follows_the_softmax():
    logits = torch.tensor([0.7, 0.2, 0.1]).log().expand(20_000, 3)
    chosen = (logits + gumbel_noise(logits, torch.Generator().manual_seed(0))).argmax(dim=1)
    assert (chosen.bincount() / 20_000).tolist() == pytest.approx([0.7, 0.2, 0.1], abs=0.01)
    uniforms, legal = np.array([0.69, 0.71, 0.91]), np.ones((3, 3), bool)
    chosen, log_probs = draw(logits[:3].numpy() + 5, legal, uniforms, 1.0)
    assert chosen.tolist() == [0, 1, 2]
    assert np.exp(log_probs) == pytest.approx([0.7, 0.2, 0.1])


def test_starts_are_the_likeliest_legal_actions():
    mask = np.array([[True, False, True, True]])
    assert spread_starts(np.array([[1, 9, 3, 2]]), mask, 4).tolist() == [[2, 3, 0, 2]]
