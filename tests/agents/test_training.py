"""That agents learn, and that runs repeat and resume."""

import csv

import gymnasium as gym
import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym_agents.run import Run
from co_gym_agents.training import loop
from co_gym_agents.training.baselines import GreedyRollout, significantly_positive
from co_gym_agents.training.muon import orthogonalise
from co_gym_agents.training.reinforce import (
    Reinforce,
    preferences,
    start_loss,
    step_weights,
    thinned,
)


@pytest.fixture(autouse=True)
def few_validations(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 2)


def validation_gaps(folder):
    with (folder / "metrics.csv").open() as file:
        return [float(row["validation_gap_percent"]) for row in csv.DictReader(file)]


def objective_by_rewards(instance, actions):
    """From a whole legal episode of the env, whose rewards do not come from the checker."""
    env = gym.make(CATALOG[instance.problem.name].env_id, instance=instance, on_masked="raise")
    env.reset()
    _, rewards, ended, _, infos = zip(*map(env.step, actions), strict=True)
    assert ended.index(True) == len(actions) - 1
    assert infos[-1]["feasible"]
    return sum(rewards) if instance.problem.maximize else -sum(rewards)


def test_the_length_reported_for_an_agent_is_that_of_its_tour(tsp_run):
    points = np.random.default_rng(0).uniform(-50, 900, (15, 2))
    instance = co_gym.make_instance("tsp", coordinates=points)
    for decode in ("greedy", "sample", "multistart"):
        result = co_gym.solve(instance, tsp_run, decode=decode)
        assert sorted(result.solution) == list(range(15))
        legs = points[result.solution] - points[np.roll(result.solution, 1)]
        assert result.objective == pytest.approx(np.hypot(*legs.T).sum())


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        ("tsp", {"baseline": "preference"}),
        ("tsp", {"baseline": "shared"}),
        ("tsp", {"baseline": "rollout"}),
        ("tsp", {"baseline": "critic"}),
        ("tsp", {"baseline": "exponential"}),
        ("tsp", {"preset": "paper", "batch": 64, "width": 32, "learning_rate": 2e-3}),
        ("knapsack", {}),
        ("vertex-cover", {}),
    ],
    ids=str,
)
def test_it_learns(tmp_path, problem, settings):
    agents.train(problem, size=10, steps=80, out=tmp_path, **settings)
    first, *_, last = validation_gaps(tmp_path)
    assert last < 0.6 * first


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize("name", CATALOG)
def test_it_trains_on_every_problem_and_solves_other_sizes(tmp_path, name, preset):
    small = {"batch": 4, "width": 32, "layers": 1}
    agent = agents.train(name, size=(4, 6), steps=2, preset=preset, out=tmp_path, **small)
    for size in (1, 2, 13):
        (instance,) = CATALOG[name].problem().test_instances(0, 1, size)
        for decode in ("greedy", "sample", "multistart"):
            if decode != "greedy" and instance.problem.hides_outcomes:
                with pytest.raises(co_gym.InputError, match="hindsight"):
                    agent.solve(instance, decode=decode)
                continue
            result = agent.solve(instance, decode=decode, samples=None if decode == "greedy" else 5)
            earned = objective_by_rewards(instance, result.actions)
            assert result.objective == pytest.approx(earned)
            assert instance.score(result.solution) == pytest.approx(earned)


@pytest.mark.parametrize("baseline", ["shared", "rollout", "critic", "exponential"])
def test_a_resumed_run_equals_one_that_never_stopped(tmp_path, monkeypatch, baseline):
    settings = {"size": 6, "steps": 60, "baseline": baseline, "batch": 4, "width": 32, "layers": 1}
    agents.train("tsp", out=tmp_path / "whole", **settings)

    learn = Reinforce.learn

    def crash(self, rng, step, share_used):
        if step == 40:
            raise MemoryError
        return learn(self, rng, step, share_used)

    with monkeypatch.context() as patch:
        patch.setattr(Reinforce, "learn", crash)
        with pytest.raises(MemoryError):
            agents.train("tsp", out=tmp_path / "parts", **settings)
    assert Run(tmp_path / "parts").read_checkpoint()[1].step == 30
    agents.train(out=tmp_path / "parts", resume=True)

    whole, parts = (Run(tmp_path / name).read_checkpoint()[0] for name in ("whole", "parts"))
    np.testing.assert_equal(parts, whole)
    assert validation_gaps(tmp_path / "parts") == validation_gaps(tmp_path / "whole")


@pytest.mark.parametrize("steps", [1, 200])
def test_a_nan_loss_stops_the_run_and_keeps_the_last_checkpoint(tmp_path, steps):
    with pytest.raises(co_gym.InputError, match="stopped being finite"):
        agents.train("tsp", size=6, steps=steps, learning_rate=1e30, out=tmp_path)
    arrays, progress = Run(tmp_path).read_checkpoint()
    assert all(np.isfinite(one).all() for one in arrays.values())
    assert progress.step == 0


def test_training_leaves_the_global_generator_alone_and_logs_to_tensorboard(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    before = torch.get_rng_state()
    agents.train("tsp", size=5, steps=2, tensorboard=True, out=tmp_path)
    assert torch.equal(before, torch.get_rng_state())
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    logged = [event.value for event in events.Scalars("validation_gap_percent")]
    assert logged == pytest.approx(validation_gaps(tmp_path))


def test_the_policy_gradient_by_hand():
    """Two episodes of two steps, with advantages 1 and -1."""
    log_probs, advantages = np.log([[[0.5, 0.5]], [[0.2, 0.4]]]), np.array([[1.0, -1.0]])
    assert step_weights(log_probs, advantages, 0, False).tolist() == [[[0.5, -0.5]]] * 2
    assert step_weights(log_probs, advantages, 0, True).tolist() == [[[0, 0]], [[0.5, -0.5]]]
    # Forced starts, equally likely: d/dz of the expected advantage is p * (advantage - 0).
    starts = torch.tensor(log_probs[0], requires_grad=True)
    assert torch.autograd.grad(start_loss(starts, advantages), starts)[0].tolist() == [[-0.5, 0.5]]
    # Entropy favours the less likely episode, by half the difference of their logs.
    entropy = step_weights(log_probs, 0 * advantages, 1, False)
    assert entropy[1, 0].tolist() == pytest.approx([np.log(2) / 4, -np.log(2) / 4])


def test_the_entropy_bonus_cannot_outgrow_the_advantages():
    for spread in (10, 1000):
        log_probs = np.array([[[0.0, -2 * spread]]])
        weights = step_weights(log_probs, np.array([[1.0, -1.0]]), 0.1, False)
        assert weights.ravel().tolist() == pytest.approx([0.75 / 2, -0.75 / 2])


def test_preferences_follow_the_gradient_of_the_pairwise_loss():
    returns, log_probs = np.array([[3.0, 1.0, 1.0]]), torch.tensor([-9.0, -2, -30]).requires_grad_()
    liking = torch.nn.functional.logsigmoid(0.05 * (log_probs[0] - log_probs[1:])).sum()
    expected = torch.autograd.grad(liking, log_probs)[0] / (0.05 * 3)
    assert preferences(returns, log_probs.detach().numpy()[None], 0.05)[0] == pytest.approx(
        expected.numpy()
    )


def test_thinning_keeps_the_weight_of_every_uncertain_step_on_average():
    weights, log_probs = np.array([[2.0, -1.0, 5.0, 0.5]]), np.log([[0.5, 0.9, 1.0, 0.1]])
    many = np.ones((20_000, 1))
    queries, kept = thinned(many * weights, many * log_probs, 2, np.random.default_rng(0))
    means = np.bincount(queries.ravel(), kept.ravel()) / len(many)
    assert means == pytest.approx([2, -1, 0, 0.5], abs=0.05)


@pytest.mark.parametrize("shift", np.linspace(-0.2, 0.6, 9))
def test_the_t_test_agrees_with_scipy(shift):
    from scipy.stats import ttest_1samp

    differences = np.random.default_rng(0).normal(shift, 1, 40)
    expected = ttest_1samp(differences, 0, alternative="greater").pvalue < 0.05
    assert significantly_positive(differences, 0.05) == expected


def test_the_frozen_policy_gives_way_only_to_a_better_one(tsp_run):
    trained, config = agents.load(tsp_run)._policy, Run(tsp_run).read_config()
    untrained = loop._new_learner(config, torch.device("cpu")).policy
    for frozen, challenger in ((untrained, trained), (trained, untrained)):
        baseline = GreedyRollout(config, frozen)
        baseline.after_step(challenger, baseline.epoch_steps, np.random.default_rng(0))
        assert torch.equal(baseline.frozen.embed.weight, trained.embed.weight)


def test_muon_evens_out_the_singular_values():
    matrix = torch.randn(64, 32, generator=torch.Generator().manual_seed(0)) * torch.arange(1, 33)
    values = torch.linalg.svdvals(orthogonalise(matrix.T[None]))
    assert 0.6 < values.min() <= values.max() < 1.25


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
@pytest.mark.parametrize("baseline", ["shared", "rollout", "critic"])
def test_an_agent_learns_on_cuda_and_loads_on_the_cpu(tmp_path, baseline):
    agents.train("tsp", size=10, steps=110, baseline=baseline, device="cuda", out=tmp_path)
    first, *_, last = validation_gaps(tmp_path)
    assert last < 0.6 * first
    (instance,) = CATALOG["tsp"].problem().test_instances(0, 1, 10)
    on_cpu, on_gpu = (agents.load(tmp_path, device=name) for name in ("cpu", "cuda"))
    best = on_cpu.solve(instance, decode="multistart").objective
    assert on_gpu.solve(instance, decode="multistart").objective == pytest.approx(best)
