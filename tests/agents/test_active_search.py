"""Active search, the best of several agents, and networks that have learned nothing."""

import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import make_problem
from co_gym.rollouts import Rollouts
from co_gym.solvers import clock
from co_gym_agents.decoding import active_search
from co_gym_agents.decoding.play import play
from co_gym_agents.decoding.shuffle import Shuffled
from co_gym_agents.recipes import resolve
from co_gym_agents.registry import build_policy

ACTIVE = {"decode": "active-search"}


def instances(name, count, size):
    return make_problem(name, {}).test_instances(0, count, size)


@pytest.mark.parametrize("solver", ["untrained", "untrained:pointer"])
def test_from_scratch_it_beats_as_many_samples(solver):
    own = instances("tsp", 2, 15)
    searched, sampled = (
        co_gym.evaluate(solver, instances=own, decode=decode, samples=3840).results[0]
        for decode in ("active-search", "sample")
    )
    assert searched["gap_percent"] < sampled["gap_percent"]


def test_it_leaves_the_agent_and_its_folder_unchanged(tsp_run):
    agent, (instance,) = agents.load(tsp_run), instances("tsp", 1, 12)
    files = {path: path.read_bytes() for path in tsp_run.iterdir()}
    weights = {name: one.clone() for name, one in agent._policy.state_dict().items()}
    first, second = (agent.solve(instance, samples=384, **ACTIVE) for _ in range(2))
    assert first.actions == second.actions
    torch.testing.assert_close(agent._policy.state_dict(), weights, rtol=0, atol=0)
    assert {path: path.read_bytes() for path in tsp_run.iterdir()} == files


@pytest.fixture
def played(monkeypatch):
    """The episodes of each round of active search."""
    rounds = []

    def record(*given, **named):
        rounds.append(play(*given, **named))
        return rounds[-1]

    monkeypatch.setattr(active_search, "play", record)
    return rounds


def test_it_plays_as_many_episodes_as_asked_and_returns_the_best(tsp_run, played):
    (instance,) = instances("tsp", 1, 12)
    result = co_gym.solve(instance, tsp_run, samples=300, **ACTIVE)
    returns = np.hstack([one.returns for one in played])
    assert returns.size == 300
    assert result.objective == pytest.approx(-returns.max())


def test_the_baseline_is_a_moving_average_that_starts_at_the_first_mean(
    tsp_run, played, monkeypatch
):
    weights, scored = [], active_search._scored

    def spy(*given):
        for log_probs, returns in scored(*given):
            log_probs.register_hook(lambda gradient: weights.append(gradient.numpy()))
            yield log_probs, returns

    monkeypatch.setattr(active_search, "_scored", spy)
    co_gym.solve(instances("tsp", 1, 8)[0], tsp_run, samples=4 * 128, **ACTIVE)
    a, b, c, _ = (one.returns for one in played)
    baselines = [a.mean(), a.mean(), 0.99 * a.mean() + 0.01 * b.mean()]
    wanted = [
        (mean - own) / abs(a).max() / 128 for own, mean in zip((a, b, c), baselines, strict=True)
    ]
    np.testing.assert_allclose(weights, wanted, rtol=1e-4)


def test_it_stops_at_its_time_limit(tsp_run, played, monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: float(sum(one.returns.size for one in played)))
    co_gym.solve(instances("tsp", 1, 8)[0], tsp_run, seconds=200, **ACTIVE)
    assert clock.now() == 200


def test_divergence_warns_and_keeps_the_best_so_far(tsp_run):
    with pytest.warns(UserWarning, match="diverged"):
        result = co_gym.solve(instances("tsp", 1, 8)[0], tsp_run, learning_rate=1e30, **ACTIVE)
    assert result.feasible


@pytest.mark.parametrize(
    ("name", "size", "reason"),
    [("sort", 5, "answer key"), ("tsp", 1001, "too much memory"), ("spctsp", 5, "hindsight")],
)
def test_what_it_cannot_search_is_refused(name, size, reason):
    with pytest.raises(co_gym.InputError, match=reason):
        co_gym.solve(instances(name, 1, size)[0], "untrained", **ACTIVE)


@pytest.mark.parametrize("name", ["tsp", "sdvrp", "knapsack", "max-sat"])
def test_shuffling_changes_nothing_for_a_network_that_ignores_order(name):
    own = instances(name, 1, 7)
    opening = Rollouts.of(own)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = build_policy(resolve({"preset": "paper", "width": 16}), opening).eval()
    shuffled = Shuffled(network, opening, np.random.default_rng(0))
    assert (shuffled.rows != shuffled.rows.sort().values).any()
    plain, other = (
        play(policy, policy.encode(network.observe(opening)), Rollouts.of(own)).actions
        for policy in (network, shuffled)
    )
    np.testing.assert_array_equal(plain, other)


def test_several_agents_give_the_best_of_their_answers(tmp_path):
    folders = [tmp_path / "a,1", tmp_path / "b"]
    for seed, folder in enumerate(folders):
        agents.train("tsp", size=6, steps=1, agent="pointer", seed=seed, width=16, out=folder)
    a, b, named, listed = (
        [co_gym.solve(one, solver).objective for one in instances("tsp", 12, 8)]
        for solver in (*folders, ",".join(map(str, folders)), agents.load(folders))
    )
    assert named == listed == list(map(min, a, b))
    assert a != named != b


def test_agents_of_different_problems_do_not_compete(tmp_path, tsp_run):
    agents.train("knapsack", size=5, steps=1, width=16, out=tmp_path)
    with pytest.raises(co_gym.InputError, match="must share a problem"):
        agents.load([tsp_run, tmp_path])
    with pytest.raises(co_gym.InputError, match="missing is not a run folder"):
        agents.load(f"{tsp_run},missing")
