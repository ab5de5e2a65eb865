"""The searches, on policies whose probabilities are known."""

import json
import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import make_problem
from co_gym.rollouts import Rollouts, replay
from co_gym.solvers import clock
from co_gym.solvers.base import Request
from co_gym_agents.agent import Agent
from co_gym_agents.decoding import decoders
from co_gym_agents.decoding.pace import Pace
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.base import Decision, Policy
from co_gym_agents.policies.decider import MASKED


class Scripted(Policy):
    """Its logits are `script(picks so far)`. It keeps them in `memory`, as an LSTM would."""

    def __init__(self, instance, script):
        super().__init__(Rollouts.of([instance]).layout)
        self.script, self.widths = script, []
        self.bias = torch.nn.Parameter(torch.zeros(Rollouts.of([instance]).state.mask.shape[1]))

    def encode(self, fixed):
        return None

    def decide(self, encoding, moment, memory=None, steps=1):
        self.widths.append(moment.mask.shape[1] // steps)
        logits = []
        for last in moment.focus[..., -1:].chunk(steps, dim=1):
            memory = last[..., :0] if memory is None else torch.cat([memory, last], dim=2)
            rows = [[self.script(tuple(picks)) for picks in one] for one in memory.tolist()]
            logits.append(torch.tensor(np.array(rows), dtype=torch.float32))
        scores = torch.where(moment.mask, torch.cat(logits, dim=1) + self.bias, MASKED)
        return Decision(scores, scores, memory)


def table(rows, actions=3):
    """Probabilities by the picks so far; uniform elsewhere."""
    return lambda picks: np.log(np.array(rows.get(picks, [1] * actions)) + 1e-30)


def arbitrary(instance):
    actions = Rollouts.of([instance]).state.mask.shape[1]
    return lambda picks: np.random.default_rng([2 + one for one in picks]).normal(size=actions)


def scripted_agent(instance, script):
    return Agent("scripted", instance.problem, Scripted(instance, script))


def answers(policy, instances, **settings):
    return [one.answer for one in decoders.decode(policy, instances, Request(**settings))]


@dataclass(frozen=True)
class Maze(co_gym.Problem):
    """Pick numbers, each worth its index. 0 ends the episode, 2 twice is a dead end, and there
    are three picks at most."""

    name = "maze"
    maximize = True

    def generate(self, rng, count, size):
        return co_gym.Arrays(nothing=np.zeros(count))

    def prepare(self, batch):
        batch.nodes = np.zeros((len(batch), 3, 1), np.float32)
        batch.present, batch.worst = np.ones((len(batch), 3), bool), np.full(len(batch), -1.0)

    def start(self, batch):
        count = len(batch)
        return co_gym.Arrays(
            mask=batch.present.copy(),
            context=np.zeros((count, 1), np.float32),
            focus=np.full((count, 1), -1),
        )

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        picks = state.reward[rows] = actions[rows]
        state.failed[rows] = (picks == 2) & (state.focus[rows, 0] == 2)
        state.focus[rows, 0] = picks
        state.context[rows] += 0.25
        state.done[rows] = state.failed[rows] | (picks == 0) | (state.context[rows, 0] == 0.75)

    def check(self, instance, solution):
        return float(sum(solution))


(MAZE,) = Maze().test_instances(0, 1, 3)
SORT = co_gym.make_instance("sort", values=[0.1, 0.2, 0.3])
MISLEADING = {(): [0.1, 0.5, 0.4], (1,): [0.4, 0.3, 0.3], (2,): [0.05, 0.9, 0.05]}
"""Greedy plays 1, 0 with probability 0.2, but 2, 1 has 0.36."""


@pytest.fixture
def slow_network(monkeypatch):
    """A clock on which each rollout's step takes a second."""

    def attach(policy):
        monkeypatch.setattr(clock, "now", lambda: float(sum(policy.widths)))
        return policy

    return attach


# Beam search


def test_a_beam_of_two_finds_what_greedy_misses():
    policy = Scripted(MAZE, table(MISLEADING | {(2, 1): [0.1, 0.3, 0.6]}))
    assert answers(policy, [MAZE])[0].actions == [1, 0]
    assert answers(policy, [MAZE], decode="beam", samples=2)[0].actions == [2, 1, 2]


def test_a_beam_goes_round_a_dead_end():
    rows = {(): [0.01, 0.01, 0.98], (2,): [0.3, 0.1, 0.6]}
    narrow, wide = (
        answers(Scripted(MAZE, table(rows)), [MAZE], decode="beam", samples=width)[0]
        for width in (1, 2)
    )
    assert (narrow.solution, narrow.actions) == (None, [2, 2])
    assert wide.solution == [2, 0]


def plain_beam(instance, script, width):
    """The merit of the best episode that a beam finishes, found one episode at a time."""
    live, merits = [(0.0, [], ())], []
    while live:
        children = []
        for score, actions, picks in live:
            legal = np.flatnonzero(replay(instance, actions).state.mask[0])
            logits = script(picks)[legal]
            for action, log_prob in zip(legal, logits - np.logaddexp.reduce(logits), strict=True):
                children.append((score + log_prob, [*actions, action], picks))
        live = []
        for score, actions, picks in sorted(children, reverse=True)[:width]:
            state = replay(instance, actions).state
            if not state.done[0]:
                live.append((score, actions, (*picks, int(state.focus[0, -1]))))
            elif not state.failed[0]:
                merits.append(score if instance.problem.graded_by_key else state.total[0])
    return max(merits)


@pytest.mark.parametrize("pairs_at_once", [400_000, 10])
@pytest.mark.parametrize("name", ["tsp", "op", "convex-hull"])
def test_beams_in_a_batch_match_a_plain_one(monkeypatch, name, pairs_at_once):
    monkeypatch.setattr(decoders, "PAIRS_AT_ONCE", pairs_at_once)
    instances = make_problem(name, {}).test_instances(0, 3, 5)
    script = arbitrary(instances[0])
    for width in (2, 7):
        request = Request(decode="beam", samples=width)
        found = decoders.decode(Scripted(instances[0], script), instances, request)
        expected = [plain_beam(one, script, width) for one in instances]
        assert [one.merit for one in found] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["tsp", "op"])
def test_a_beam_wider_than_the_tree_is_brute_force(name):
    (instance,) = make_problem(name, {}).test_instances(1, 1, 5)
    problem, objectives = instance.problem, []
    for solution in problem.candidates(instance):
        try:
            objectives.append(problem.check(instance, solution))
        except co_gym.InvalidSolution:
            continue
    found = scripted_agent(instance, arbitrary(instance)).solve(
        instance, decode="beam", samples=999
    )
    assert found.objective == pytest.approx((max if problem.maximize else min)(objectives))


def test_a_beam_of_one_is_greedy(tsp_run):
    agent, instances = agents.load(tsp_run), make_problem("tsp", {}).test_instances(0, 6, 12)
    instances.append(co_gym.make_instance("tsp", coordinates=[(3, 3)] * 6))  # all ties
    narrow = agent.answers(instances, Request(decode="beam", samples=1))
    greedy = agent.answers(instances, Request())
    assert [replace(one, method="greedy") for one in narrow] == list(greedy)


def test_a_beam_too_wide_for_memory_is_refused(tsp_run):
    (instance,) = make_problem("tsp", {}).test_instances(0, 1, 1000)
    with pytest.raises(co_gym.InputError, match=r"too much memory; the widest here is 15,"):
        agents.load(tsp_run).solve(instance, decode="beam", samples=20_000)


# Temperature


@pytest.mark.parametrize(
    ("temperature", "shares"),
    [
        (1, [0.8, 0.2]),
        (2, [2 / 3, 1 / 3]),
        (0.5, [16 / 17, 1 / 17]),
        (1e-300, [1, 0]),
        (1e30, [0.5] * 2),
    ],
)
def test_temperature_divides_the_logits_of_legal_actions(temperature, shares):
    policy = Scripted(SORT, table({(2,): [0.8, 0.2, 100]}))
    sampler, first = np.random.default_rng(0), np.full((1, 1, 2000), 2)
    episodes = play(
        policy, None, Rollouts.of([SORT], 2000), sampler, first, temperature=temperature
    )
    seen = np.bincount(episodes.actions[1, 0], minlength=3) / 2000
    assert seen.tolist() == pytest.approx([*shares, 0], abs=0.025)


def test_temperature_reaches_the_decoder_and_the_record(cli, tsp_run):
    def evaluate(*flags):
        common = "--instances", 4, "--size", 8, "--json", "-"
        return json.loads(cli("evaluate", "--solvers", tsp_run, *common, *flags)[1])

    cold = evaluate("--decode", "sample", "--samples", 1, "--temperature", 1e-6)
    assert cold["settings"]["temperature"] == 1e-6
    assert cold["results"][0]["mean"] == pytest.approx(evaluate()["results"][0]["mean"])


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"temperature": 2}, "applies to the decoder sample, not to greedy"),
        ({"temperature": 2, "decode": "beam"}, "not to beam"),
        ({"temperature": 0, "decode": "sample"}, "positive"),
        ({"temperature": math.nan, "decode": "sample"}, "positive"),
        ({"temperature": 2, "solver": "exact"}, "applies to trained agents"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(settings, reason):
    with pytest.raises(co_gym.InputError, match=reason):
        co_gym.solve(SORT, **{"solver": scripted_agent(SORT, table({}))} | settings)


# Answer keys


@pytest.mark.parametrize("decode", ["sample", "beam", "multistart"])
def test_a_search_cannot_read_the_key(decode):
    """All three come upon the right order, 0 1 2, but 2 1 0 is the likeliest."""
    result = scripted_agent(SORT, table(MISLEADING | {(0,): [0, 0.9, 0.1]})).solve(
        SORT, decode=decode
    )
    assert (result.solution, result.objective) == ([2, 1, 0], 0)


def test_likelihood_is_summed_over_the_legal_actions():
    (greedy,) = decoders.decode(Scripted(SORT, table(MISLEADING)), [SORT], Request())
    assert greedy.merit == pytest.approx(math.log(0.5 * 0.4 / 0.7))


# Time limits


def test_rounds_grow_until_the_time_is_used(monkeypatch):
    sizes = []
    monkeypatch.setattr(clock, "now", lambda: float(sum(sizes)))
    for size in Pace(seconds=200).rounds(10**9, most=100):
        sizes.append(size)
    assert sizes == [1, 8, 72, 100, 19]
    assert list(Pace(None).rounds(250, most=100)) == [100, 100, 50]


@pytest.mark.parametrize("decode", ["sample", "beam", "multistart"])
@pytest.mark.parametrize("seconds", [0.5, 100])
def test_a_search_answers_within_its_limit_or_one_episode(slow_network, decode, seconds):
    (instance,) = make_problem("tsp", {}).test_instances(0, 1, 8)
    policy = slow_network(Scripted(instance, arbitrary(instance)))
    (answer,) = answers(policy, [instance], decode=decode, samples=5000, seconds=seconds)
    assert sorted(answer.solution) == list(range(8))
    assert 0.8 * seconds <= clock.now() <= seconds + 9


def test_a_generous_limit_leaves_the_beam_its_width(slow_network):
    (instance,) = make_problem("tsp", {}).test_instances(0, 1, 8)
    policy = slow_network(Scripted(instance, arbitrary(instance)))
    answers(policy, [instance], decode="beam", samples=5, seconds=50)
    assert policy.widths == [1] + [5] * 7
