"""Learning from solvers: the labels, the schedules and the losses."""

import math

import numpy as np
import pytest
import torch

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG, make_problem
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Classical
from co_gym_agents.config import Config
from co_gym_agents.policies.base import Moment
from co_gym_agents.recipes import resolve
from co_gym_agents.settings import Limit
from co_gym_agents.training import loop
from co_gym_agents.training.cross_entropy import cross_entropy, demonstrate, taught_steps
from co_gym_agents.training.e2e import top_blend
from co_gym_agents.training.lessons import Lessons
from co_gym_agents.training.mixer import StepRegressors, mixed_loss
from co_gym_agents.training.scheduled_sampling import DECAYS

CPU = torch.device("cpu")
ALGORITHMS = ("cross-entropy", "scheduled-sampling", "e2e", "mixer")


@pytest.fixture(autouse=True)
def few_validations(monkeypatch):
    monkeypatch.setattr(loop, "REPORTS", 1)


def config(name="tsp", size=6, options=None, **settings):
    given = {"algorithm": "cross-entropy", "batch": 4, "width": 16, **settings}
    return Config(make_problem(name, options or {}), (size, size), resolve(given), Limit(steps=1))


def shown_to(learner):
    lesson = learner.lessons.draw(np.random.default_rng(0), 1)
    rollouts = Rollouts(learner.config.problem, lesson.batch)
    encoding = learner.policy.encode(learner.policy.observe(rollouts))
    return (
        encoding,
        demonstrate(lesson, rollouts, lambda one: Moment.of(one, CPU, copy=True)),
        rollouts,
    )


@pytest.mark.parametrize(
    ("agent", "algorithm"),
    [("pointer", one) for one in ALGORITHMS]
    + [("attention", one) for one in ALGORITHMS if one != "e2e"],
)
def test_it_learns(tmp_path, agent, algorithm):
    settings = {"algorithm": algorithm, "teacher": "exact", "batch": 32, "width": 32}
    trained = agents.train("tsp", size=8, steps=120, agent=agent, out=tmp_path, **settings)
    ours, nearest = co_gym.evaluate([trained, "nearest-neighbour"], problem="tsp", size=8).results
    assert ours["gap_percent"] < nearest["gap_percent"]


@pytest.mark.parametrize("name", CATALOG)
def test_every_problem_can_be_taught(name):
    for algorithm in ("scheduled-sampling", "mixer"):
        learner = loop._new_learner(config(name, 5, algorithm=algorithm, layers=1), CPU)
        _, shown, rollouts = shown_to(learner)
        assert rollouts.state.done.all()
        assert not rollouts.state.failed.any()
        assert len(shown.returns) == 4
        for share_used in (0.0, 0.6, 0.9):  # an illegal target would cost 10⁹
            assert abs(learner.learn(np.random.default_rng(0), 1, share_used)["loss"]) < 1000


def test_tours_are_taught_anticlockwise_from_the_leftmost_city():
    instance = co_gym.make_instance("tsp", coordinates=[(1, 0), (2, 1), (1, 2), (0, 1)])
    for tour in ([0, 1, 2, 3], [1, 0, 3, 2], [3, 2, 1, 0]):
        assert instance.problem.tidied(instance, tour) == [3, 0, 1, 2]


def test_labels_are_made_once_for_each_seed_and_teacher(tmp_path, monkeypatch):
    monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path))
    asked, answers = [], Classical.answers
    monkeypatch.setattr(Classical, "answers", lambda *given: asked.append(1) or answers(*given))

    def batches_labelled(**settings):
        lessons, rng = Lessons(config(reuse=20, **settings)), np.random.default_rng(0)
        asked.clear()
        for step in range(1, 61):
            lessons.draw(rng, step)
        return len(asked)

    assert batches_labelled(seed=0) == 3
    assert batches_labelled(seed=0) == 0
    assert batches_labelled(seed=1) == 3
    assert batches_labelled(teacher="nearest-neighbour") == 3


def test_a_teacher_whose_solutions_cannot_be_played_is_named():
    lessons = Lessons(config("tsp", 300, {"insertion": True}, teacher="two-opt", batch=1))
    with pytest.raises(co_gym.InputError, match="none of two-opt's solutions"):
        lessons.draw(np.random.default_rng(0), 1)


def test_cross_entropy_by_hand():
    logits = torch.tensor([[[0.5, 0.5], [0.2, 0.8]], [[0.1, 0.9], [1.0, 1e-30]]]).log()
    actions = np.array([[[0], [1]], [[1], [0]]])
    wanted = -(math.log(0.5 * 0.8) + math.log(0.9 * 1.0)) / 2
    assert cross_entropy(logits, actions).item() == pytest.approx(wanted)


def test_the_decays_by_hand():
    chances = {name: [decay(share) for share in (0, 0.5, 1)] for name, decay in DECAYS.items()}
    assert chances == {
        "linear": pytest.approx([1, 0.75, 0.5]),
        "exponential": pytest.approx([1, 0.5**0.5, 0.5]),
        "inverse-sigmoid": pytest.approx([100 / 101, 100 / 110, 100 / 200]),
    }


@pytest.mark.parametrize(("chance", "low", "high"), [(1, 0, 0), (0.5, 0.2, 0.5), (0, 0.5, 1)])
def test_scheduled_sampling_swaps_the_input_but_keeps_the_teachers_mask(chance, low, high):
    settings = config(size=10, agent="pointer", algorithm="scheduled-sampling", batch=16)
    learner = loop._new_learner(settings, CPU)
    encoding, shown, _ = shown_to(learner)
    mixed = learner.mixed_moments(encoding, shown, np.random.default_rng(0), chance)
    pairs = list(zip(mixed, shown.moments, strict=True))
    assert all(torch.equal(ours.mask, true.mask) for ours, true in pairs)
    swapped = torch.cat([ours.focus[..., -1] != true.focus[..., -1] for ours, true in pairs])
    assert low <= swapped.float().mean() <= high


def test_the_top_blend_by_hand():
    """Three nodes and a stop, of which the likeliest two are node 1 and the stop."""
    logits = torch.tensor([[[0.1, 0.6, 0.1, 0.2]]]).log().requires_grad_()
    blend = top_blend(logits, 2, torch.tensor([0, 1, 2, -1]), 3)[0, 0]
    assert blend.tolist() == pytest.approx([0, 0.75, 0, 0.25])
    (gradient,) = torch.autograd.grad(blend[1], logits)
    assert gradient[0, 0].tolist() == pytest.approx([0, 3 / 16, 0, -3 / 16])


def test_e2e_feeds_its_blend_only_once_it_is_weaned():
    def loss(top_k, share_used):
        learner = loop._new_learner(config(agent="pointer", algorithm="e2e", top_k=top_k), CPU)
        return learner.learn(np.random.default_rng(0), 1, share_used)["loss"]

    assert loss(1, 0.0) == loss(3, 0.0)
    assert len({loss(1, 0.0), loss(1, 0.9), loss(3, 0.9)}) == 3


def test_the_taught_steps_shrink_in_stages():
    shares = (0, 0.34, 0.36, 0.45, 0.6, 0.79, 0.81, 1)
    assert [taught_steps(18, share) for share in shares] == [18, 18, 15, 12, 9, 3, 0, 0]


def test_mixers_gradient_by_hand():
    """A taught step gives p − onehot, and a sampled one (r − baseline) times that."""
    logits = torch.tensor([[[0.25, 0.75], [0.4, 0.6]]]).log().requires_grad_()
    log_probs = logits.log_softmax(dim=2)[..., :1]
    loss = mixed_loss(log_probs, torch.tensor([[[9.0], [-2.0]]]), taught=1)
    (gradient,) = torch.autograd.grad(loss, logits)
    assert gradient.flatten().tolist() == pytest.approx([-0.75, 0.75, 1.2, -1.2])


def test_mixers_baseline_fits_each_step_and_leaves_the_policy_alone():
    baseline, features = StepRegressors(2), torch.ones(1, 2, 2, requires_grad=True)
    optimiser, scores = torch.optim.SGD(baseline.parameters(), 10), torch.tensor([[[1.0], [-3.0]]])
    for _ in range(30):
        optimiser.zero_grad()
        (baseline(features) - scores).square().sum().backward()
        optimiser.step()
    torch.testing.assert_close(baseline(features), scores)
    assert features.grad is None
