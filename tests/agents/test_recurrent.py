"""The LSTM networks: their equations by hand, and that each learns."""

import math

import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym.rollouts import Rollouts, renumber
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.additive import AdditiveAttention
from co_gym_agents.policies.base import Moment
from co_gym_agents.policies.critics import RecurrentCritic
from co_gym_agents.policies.decider import MASKED
from co_gym_agents.policies.pointer_generator import mixture
from co_gym_agents.recipes import resolve
from co_gym_agents.registry import build_policy, recipe_of

CPU = torch.device("cpu")
LSTMS = ("pointer", "pointer-generator", "seq2seq", "seq2seq-attention")


def opening(name, *sizes, repeats=1):
    problem = CATALOG[name].problem()
    return Rollouts.of([problem.test_instances(0, 1, size)[0] for size in sizes], repeats)


def untrained(rollouts, **settings):
    torch.manual_seed(0)
    return build_policy(resolve({"width": 16, **settings}), rollouts).eval()


def suited(agent):
    return [name for name in CATALOG if not recipe_of(agent).refuse(opening(name, 3))]


@torch.no_grad()
def plain_attention(attention, gains):
    """With both maps the identity, u = gains · tanh(reference + query)."""
    for linear in (attention.from_reference, attention.from_query):
        torch.nn.init.eye_(linear.weight)
    attention.from_query.bias.zero_()
    attention.gains.zero_()[: len(gains)] = torch.tensor(gains)
    return attention


def test_additive_attention_by_hand():
    attention = plain_attention(AdditiveAttention(2), [1.0, -2.0])
    keys = attention.keys(torch.tensor([[[0.0, 0.0], [1.0, -1.0], [9.0, 9.0]]]))
    query, visible = torch.tensor([[[0.0, 1.0]]]), torch.tensor([[[True, True, False]]])
    scores = attention.scores(keys, query, visible)
    assert scores[0, 0].tolist() == pytest.approx([-2 * math.tanh(1), math.tanh(1), 0], abs=1e-6)
    first = 1 / (1 + math.exp(3 * math.tanh(1)))
    assert attention.weights(keys, query, visible)[0, 0].tolist() == pytest.approx(
        [first, 1 - first, 0], abs=1e-6
    )


@pytest.mark.parametrize("scale", [0.1, 1, 5])
def test_the_kernel_equals_the_tensor_form_in_value_and_gradient(scale):
    torch.manual_seed(0)
    attention, visible = AdditiveAttention(24), torch.rand(3, 5, 7) < 0.7
    inputs = [(scale * torch.randn(3, rows, 24)).requires_grad_() for rows in (7, 5)]
    upstream, found = torch.randn(3, 5, 7), []
    for fused in (True, False):
        keys = attention.keys(inputs[0])
        scores = attention.scores(keys if fused else keys._replace(grown=None), inputs[1], visible)
        wanted = [*inputs, *attention.parameters()]
        found.append([scores, *torch.autograd.grad(scores, wanted, upstream)])
    torch.testing.assert_close(*found, atol=2e-5, rtol=1e-4)


def test_a_nan_comes_through_the_kernel():
    attention, visible = AdditiveAttention(8), torch.ones(1, 1, 2, dtype=torch.bool)
    keys = attention.keys(torch.zeros(1, 2, 8))
    assert attention.scores(keys, torch.full((1, 1, 8), torch.nan), visible).isnan().all()


@pytest.mark.parametrize("glimpses", [0, 1, 2])
@torch.no_grad()
def test_the_published_pointer_follows_bellos_equations(glimpses):
    """Equations 8 to 16, with the city picked first hidden from glimpse and pointer alike."""
    rollouts = opening("tsp", 4)
    policy = untrained(rollouts, agent="pointer", preset="paper", glimpses=glimpses, clip=7)
    for attention, gain in zip(policy.attentions, (3.0, -40.0), strict=False):
        plain_attention(attention, [gain] * 16)
    rollouts.step(np.array([0]))
    encoding, moment = policy.encode(policy.observe(rollouts)), Moment.of(rollouts, CPU)
    references = encoding.reading.references[0, 1:]
    query = policy.advance(encoding, moment, None, 1)[1][0, 0]
    for _ in range(glimpses):
        query = (-40 * torch.tanh(references + query).sum(dim=1)).softmax(dim=0) @ references
    wanted = 7 * torch.tanh(3 * torch.tanh(references + query).sum(dim=1))
    logits = policy.decide(encoding, moment).logits[0, 0]
    assert logits.tolist() == pytest.approx([MASKED, *wanted.tolist()], abs=1e-3)


def test_the_paper_preset_has_bellos_shape_and_settings():
    settings, rollouts = resolve({"agent": "pointer", "preset": "paper"}), opening("tsp", 5)
    policy, critic = build_policy(settings, rollouts), RecurrentCritic(rollouts.layout, settings)
    embedding, lstm, attention = 3 * 128, 4 * 128 * (2 * 128 + 2), 2 * 128 * 128 + 2 * 128
    first_input, context, dense = 128, 128, 128 * 129 + 129
    for network, count in (
        (policy, embedding + 2 * lstm + 2 * attention + first_input + context),
        (critic, embedding + lstm + attention + dense),
    ):
        assert sum(one.numel() for one in network.parameters()) == count
        assert max(one.abs().max() for one in network.parameters()) <= 0.08
    assert (settings.baseline, settings.batch, settings.learning_rate) == ("critic", 128, 1e-3)
    assert (settings.glimpses, settings.clip) == (1, 10)


def test_the_pointer_generators_mixture_by_hand():
    """p_gen is 1/4. Rows 2 and 4 hold the known word 1, row 3 an unknown one; action 5 stops."""
    chances = mixture(
        gate=torch.tensor([[[-math.log(3)]]]),
        vocabulary=torch.tensor([[[0.2, 0.4, 0.4]]]),
        words=torch.tensor([0, 1, 5]),
        attention=torch.tensor([[[0, 0, 0.2, 0.4, 0.4]]]),
        writes=torch.tensor([[[0, 1, 1, 3, 1]]]),
        actions=6,
    )
    assert chances[0, 0].tolist() == pytest.approx([0.05, 0.1 + 0.45, 0, 0.3, 0, 0.1])


@pytest.mark.parametrize(
    ("source", "words", "counts"),
    [("both", ["2", "yak"], "123"), ("copy", ["2", "yak"], "2"), ("generate", ["2"], "123")],
)
@torch.no_grad()
def test_each_source_offers_only_its_own_words(source, words, counts):
    instance = co_gym.make_instance("run-length", words=["yak", "yak", "2"])
    rollouts = Rollouts.of([instance])
    policy = untrained(rollouts, agent="pointer-generator", source=source)
    for wanted in (words, list(counts)):
        logits = policy.decide(policy.encode(policy.observe(rollouts)), Moment.of(rollouts, CPU))[0]
        offered = np.flatnonzero(logits[0, 0].softmax(dim=0) > 1e-9)
        assert [instance.labels[row] for row in offered] == wanted
        rollouts.step(np.array([9]))


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("agent", LSTMS)
@torch.no_grad()
def test_one_pass_over_episodes_equals_playing_them_step_by_step(agent, preset):
    for name in suited(agent):
        rollouts = opening(name, 6, 6, repeats=3)
        policy = untrained(rollouts, agent=agent, preset=preset)
        encoding = policy.encode(policy.observe(rollouts))
        moments = play(policy, encoding, rollouts, np.random.default_rng(0), record=True).moments
        stepwise, memory = [], None
        for moment in moments:
            logits, _, memory = policy.decide(encoding, moment, memory)
            stepwise.append(logits)
        whole = policy.decide(encoding, Moment.join(moments), steps=len(moments))
        torch.testing.assert_close(whole.logits, torch.cat(stepwise, dim=1), atol=1e-4, rtol=1e-4)
        assert not rollouts.state.failed.any()


@pytest.mark.parametrize("agent", ["pointer", "pointer-generator"])
@torch.no_grad()
def test_pointers_ignore_padding(agent):
    for name in suited(agent):
        alone, padded = opening(name, 6), opening(name, 6, 9)
        policy = untrained(alone, agent=agent)
        own, wide = (play(policy, policy.encode(policy.observe(r)), r) for r in (alone, padded))
        counts = [one.state.mask.shape[1] for one in (alone, padded)]
        actions = [renumber(alone.problem, action, *counts) for action in own.actions.ravel()]
        assert wide.actions[: wide.lengths[0, 0], 0, 0].tolist() == actions


@pytest.mark.parametrize("agent", ["pointer", "seq2seq", "seq2seq-attention"])
def test_it_learns_to_sort(tmp_path, agent):
    settings = {"algorithm": "cross-entropy", "width": 32, "batch": 64, "learning_rate": 0.01}
    trained = agents.train("sort", size=4, steps=150, agent=agent, out=tmp_path, **settings)
    (record,) = co_gym.evaluate(trained, problem="sort", size=4).results
    assert record["metrics"]["accuracy"] > 0.5  # chance is 1 in 24


def test_a_pointer_learns_tours_with_its_critic(tmp_path):
    settings = {"agent": "pointer", "batch": 64, "width": 32, "learning_rate": 0.01}
    agent = agents.train("tsp", size=8, steps=150, out=tmp_path, **settings)
    record, nearest = co_gym.evaluate([agent, "nearest-neighbour"], problem="tsp", size=8).results
    assert record["gap_percent"] < nearest["gap_percent"]


def test_a_pointer_generator_learns_to_copy_new_words_and_generate_counts(tmp_path):
    settings = {"agent": "pointer-generator", "width": 32, "batch": 64, "learning_rate": 0.01}
    agent = agents.train("run-length", size=5, steps=150, out=tmp_path, **settings)
    instance = co_gym.make_instance("run-length", words=["yak", "yak", "yak", "7", "emu"])
    assert agent.solve(instance).solution == ["yak", "3", "7", "1", "emu", "1"]


def test_a_sequence_to_sequence_agent_refuses_other_sizes(tmp_path):
    agent = agents.train("sort", size=5, steps=1, agent="seq2seq", out=tmp_path)
    with pytest.raises(co_gym.InputError, match="outputs for size 5 alone"):
        agent.solve(co_gym.make_instance("sort", values=[3, 1, 2]))
