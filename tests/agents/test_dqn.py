"""S2V-DQN: its equations, its replay, and that it learns and resumes."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.capabilities import SparseGraph, undirected
from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import Rollouts
from co_gym_agents.config import Config
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.decider import MASKED
from co_gym_agents.policies.s2v import States
from co_gym_agents.recipes import resolve
from co_gym_agents.registry import build_policy
from co_gym_agents.run import Run
from co_gym_agents.settings import Limit
from co_gym_agents.training import loop
from co_gym_agents.training.dqn import DQN, SCHEDULES
from co_gym_agents.training.replay import Replay

CPU = torch.device("cpu")
PATH = {"edges": [(0, 1), (1, 2)]}
GRAPH_PROBLEMS = [
    "vertex-cover", "independent-set", "clique", "max-cut", "matching", "set-cover", "max-sat",
    "integer-program", "tsp",
]  # fmt: skip


@pytest.fixture(autouse=True)
def few_validations(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 2)


def options(name):
    return {"insertion": True} if name == "tsp" else {}


def config(name="max-cut", size=6, **given):
    settings = resolve({"agent": "s2v-dqn", "width": 8, **given})
    return Config(make_problem(name, options(name)), (size, size), settings, Limit(steps=1))


def network(rollouts, **given):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        policy = build_policy(config(**given).settings, rollouts)
        for weights in policy.parameters():
            torch.nn.init.normal_(weights, std=0.3)
    return policy


def values(policy, rollouts):
    return policy.values(policy.encode(policy.observe(rollouts)), States.of(rollouts))


def test_the_papers_equations_by_hand():
    """A path whose edges weigh 1 and 0.5, with one unit of the embedding in use.

    The edge term is 2 × (1, 1.5, 0.5), so μ¹ = (2, 3, 1) and μ² = μ¹ + (3, 3, 3) / 2, whose sum
    is 10.5. Then Q = 10.5 × 0.1 − μ².
    """
    rollouts = Rollouts.of([co_gym.make_instance("max-cut", weights=[1, 0.5], **PATH)])
    policy = network(rollouts, preset="paper", layers=2).requires_grad_(False)
    for weights in policy.parameters():
        weights.zero_()
    policy.theta4[0], policy.theta3.weight[0, 0], policy.theta2.weight[0, 0] = 2, 1, 0.5
    policy.theta6.weight[0, 0], policy.theta7.weight[0, 0] = 0.1, 1
    policy.theta5.weight[0, 0], policy.theta5.weight[0, 8] = 1, -1
    assert values(policy, rollouts)[0].tolist() == pytest.approx([-2.45, -3.45, -1.45, MASKED])


def test_sums_over_neighbours_and_their_gradient_match_the_dense_matrix():
    rollouts = Rollouts.of(make_problem("max-cut", {}).test_instances(0, 1, 9))
    rollouts.step(np.array([4]))
    policy, kept = network(rollouts), [0, 1, 2, 3, 5, 6, 7, 8]
    graphs = policy.encode(policy.observe(rollouts))
    _, graph, _ = policy.in_play(graphs, States.of(rollouts))
    dense = torch.from_numpy(rollouts.edges()[0])
    dense = (dense / dense[dense > 0].mean())[kept][:, kept]
    vectors = torch.randn(8, 3, generator=torch.Generator().manual_seed(0), requires_grad=True)
    ours, wanted = graph.neighbour_sums(vectors, weighted=True), dense @ vectors
    torch.testing.assert_close(ours, wanted)
    gradients = (torch.autograd.grad(one.square().sum(), vectors) for one in (ours, wanted))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("name", [one for one in GRAPH_PROBLEMS if one != "tsp"])
def test_a_problems_sparse_edges_are_its_dense_ones(name):
    problem = make_problem(name, {})
    batch = Rollouts.of(problem.test_instances(0, 2, 9) + problem.test_instances(0, 1, 6)).batch

    def listed(edges):
        pairs = zip(edges.instance, np.sort(edges.ends), edges.weights, strict=True)
        return {(row, *ends): weight for row, ends, weight in pairs}

    assert isinstance(problem, SparseGraph)
    wanted = listed(undirected(problem.edges(batch)))
    assert listed(problem.sparse_edges(batch)) == pytest.approx(wanted)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_padding_and_other_graphs_change_no_value(preset):
    small, large = (make_problem("vertex-cover", {}).test_instances(0, 1, n)[0] for n in (6, 11))
    policy = network(Rollouts.of([small]), preset=preset)
    alone, together = (values(policy, Rollouts.of(own))[0, :6] for own in ([small], [small, large]))
    torch.testing.assert_close(alone, together)


def test_n_step_returns_by_hand():
    """One episode of four moves, with n = 2 and a discount of 0.5."""
    own = config(size=4, return_steps=2, discount=0.5)
    replay = Replay(own, loop._new_learner(own, CPU).policy, episodes=1, capacity=100)
    live, rewards = replay.begin(0, 4), []
    for node in range(4):
        replay.move(np.array([node]), np.array([node == 2]))
        rewards.append(live.state.reward[0])
    a, b, c, d = rewards

    def drawn(cut):
        batch = replay.draw(np.random.default_rng(0), 50, cut)
        rows = [batch.actions.tolist().index(node) for node in range(4)]
        moved = batch.later.marks[rows, :, 0].sum(axis=1)
        return batch.rewards[rows].tolist(), batch.discounts[rows].tolist(), moved[:2].tolist()

    whole = pytest.approx([a + b / 2, b + c / 2, c + d / 2, d])
    assert drawn(cut=False) == (whole, [0.25, 0.25, 0, 0], [2, 3])
    cut = pytest.approx([a + b / 2, b, c + d / 2, d])  # the third move was at random
    assert drawn(cut=True) == (cut, [0.25, 0.5, 0, 0], [2, 2])
    assert len(replay.games) == 1


@pytest.mark.parametrize(("double", "later"), [(False, [3, 0]), (True, [1, 0])])
def test_targets_by_hand(double, later):
    """In the second state all moves lose, so its value is that of stopping."""
    learner = loop._new_learner(config(double=double, preset="paper"), CPU)
    learner.learn(np.random.default_rng(0), 1, 0)
    batch = learner.replay.draw(np.random.default_rng(0), 2, False)._replace(
        rewards=np.array([6.0, 12.0]), discounts=np.array([0.5, 1]), stop_rewards=np.zeros(2)
    )
    learner.target.values = lambda *_: torch.tensor([[1.0, 3, MASKED], [-1, -2, MASKED]])
    learner.policy.values = lambda *_: torch.tensor([[9.0, 0, MASKED], [0, 9, MASKED]])
    assert learner.targets(batch).tolist() == [1 + later[0] / 2, 2 + later[1]]  # rewards over n


def test_the_target_network_follows_only_at_intervals():
    learner, rng, same = loop._new_learner(config(), CPU), np.random.default_rng(0), []
    for step in range(1, 2 * learner.schedule.target_every + 1):
        learner.learn(rng, step, 0)
        if torch.equal(learner.target.read.weight, learner.policy.read.weight):
            same.append(step)
    assert same == [learner.schedule.target_every, 2 * learner.schedule.target_every]


def test_play_goes_on_through_losses_and_keeps_the_best_prefix():
    """On a path of five nodes, moving 1, 0, 3 and then the rest cuts 2, 1, 3, 1 and 0 edges."""
    edges = [(0, 1), (1, 2), (2, 3), (3, 4)]
    rollouts = Rollouts.of([co_gym.make_instance("max-cut", edges=edges)])
    policy, forced = network(rollouts), np.array([1, 0, 3, 2, 4])[:, None, None]
    encoding = policy.encode(policy.observe(rollouts))
    episodes = play(policy, encoding, copy.deepcopy(rollouts), forced=forced)
    assert episodes.returns.item() == 3
    assert episodes.actions[: episodes.lengths.item()].ravel().tolist() == [1, 0, 3, 5]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("vertex-cover", {}),
        ("max-cut", {"double": True}),
        ("independent-set", {"preset": "paper", "learning_rate": 1e-3, "width": 32, "layers": 2}),
    ],
    ids=str,
)
def test_it_learns_on_small_graphs_and_carries_over(tmp_path, monkeypatch, name, settings):
    monkeypatch.setitem(SCHEDULES, "paper", replace(SCHEDULES["paper"], target_every=20))
    steps = 500 if "preset" in settings else 200
    agent = agents.train(name, size=12, steps=steps, agent="s2v-dqn", out=tmp_path, **settings)
    ours, random = co_gym.evaluate([agent, "random"], problem=name, size=24, instances=20).results
    assert ours["gap_percent"] < 0.4 * random["gap_percent"]


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("name", GRAPH_PROBLEMS)
def test_it_trains_on_every_graph_and_solves_other_sizes(tmp_path, name, preset):
    settings = {"agent": "s2v-dqn", "preset": preset, "width": 8, "options": options(name)}
    agent = agents.train(name, size=(4, 6), steps=4, out=tmp_path, **settings)
    for size in (1, 2, 13):
        (instance,) = CATALOG[name].problem().test_instances(0, 1, size)
        for decode in ("greedy", "sample", "multistart"):
            result = agent.solve(instance, decode=decode, samples=None if decode == "greedy" else 5)
            assert instance.score(result.solution) == pytest.approx(result.objective)


def test_it_solves_a_graph_without_a_dense_matrix(monkeypatch):
    (instance,) = make_problem("clique", {"family": "barabasi-albert"}).test_instances(0, 1, 5000)
    monkeypatch.setattr(type(instance.problem), "edges", None)
    assert co_gym.solve(instance, "untrained:s2v-dqn").feasible


def interrupt(monkeypatch, at, harm):
    learn = DQN.learn

    def spoiled(self, rng, step, share_used):
        if step == at:
            harm(self)
        return learn(self, rng, step, share_used)

    monkeypatch.setattr(DQN, "learn", spoiled)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_a_resumed_run_equals_one_that_never_stopped(tmp_path, monkeypatch, preset):
    monkeypatch.setattr("co_gym_agents.training.replay.MAX_BYTES", 100_000)  # so that it wraps
    settings = {"size": (6, 9), "steps": 50, "agent": "s2v-dqn", "preset": preset, "width": 8}
    agents.train("max-cut", out=tmp_path / "whole", **settings)
    with monkeypatch.context() as patch:
        interrupt(patch, 40, lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            agents.train("max-cut", out=tmp_path / "parts", **settings)
    assert Run(tmp_path / "parts").read_checkpoint()[1].step == 25
    agents.train(out=tmp_path / "parts", resume=True)
    np.testing.assert_equal(
        *(Run(tmp_path / one).read_checkpoint()[0] for one in ("whole", "parts"))
    )


def test_a_nan_loss_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    interrupt(monkeypatch, 7, lambda learner: learner.policy.own.weight.data.fill_(np.nan))
    with pytest.raises(co_gym.InputError, match="stopped being finite at step 7"):
        agents.train("vertex-cover", size=6, steps=8, agent="s2v-dqn", out=tmp_path)
    arrays, progress = Run(tmp_path).read_checkpoint()
    assert progress.step == 4
    assert all(np.isfinite(array).all() for array in arrays.values())


def test_a_beam_needs_probabilities():
    with pytest.raises(co_gym.InputError, match="gives values, not probabilities"):
        co_gym.solve(co_gym.make_instance("max-cut", **PATH), "untrained:s2v-dqn", decode="beam")
