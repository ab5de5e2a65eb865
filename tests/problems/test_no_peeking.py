"""Nobody may see hidden outcomes, or pick among finished episodes where there are any."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import co_gym
import co_gym_agents as agents
from co_gym import peeking
from co_gym.catalog import CATALOG
from co_gym.rendering.frame import draw_scene
from co_gym.rendering.scene import Scene
from co_gym.rollouts import Rollouts
from co_gym_agents.decoding.play import play
from co_gym_agents.policies.decider import MASKED, Decider, Judgement
from co_gym_agents.registry import BUILT_IN, recipe_of
from co_gym_agents.sb3 import NodePolicy, ProblemVecEnv

HIDING = [name for name, entry in CATALOG.items() if entry.problem.hides_outcomes]


@dataclass(frozen=True)
class Boxes(co_gym.Problem):
    """Open boxes, or stop. A box pays its label and some luck, which shows once it is open."""

    name = "boxes"
    maximize = True
    hides_outcomes = True
    has_stop = True
    move_feature_count = 1

    def generate(self, rng, count, size):
        labels, luck = rng.uniform(-0.5, 0.5, (2, count, size))
        return co_gym.Arrays(labels=labels, luck=luck)

    def other_future(self, instance, actions, rng):
        luck, opened = rng.uniform(-0.5, 0.5, instance.size), self.solution(instance, actions)
        luck[opened] = instance.data.luck[opened]
        return replace(instance, data=co_gym.Arrays(labels=instance.data.labels, luck=luck))

    def prepare(self, batch):
        batch.nodes = batch.labels[:, :, None].astype(np.float32)
        batch.present = np.arange(batch.labels.shape[1]) < batch.size[:, None]
        batch.worst = -1.0 - batch.size

    def start(self, batch):
        return co_gym.Arrays(
            mask=np.column_stack([batch.present, np.ones(len(batch), bool)]),
            context=np.zeros((len(batch), 1), np.float32),
            focus=np.full((len(batch), 1), -1),
        )

    def step(self, batch, state, actions):
        state.done |= actions == state.mask.shape[1] - 1
        rows = np.flatnonzero(~state.done)
        boxes = state.instance[rows], actions[rows]
        state.reward[rows] = batch.labels[boxes] + batch.luck[boxes]
        state.context[rows, 0] = batch.luck[boxes]
        state.mask[rows, actions[rows]] = False

    def move_features(self, batch, state, rows, actions):
        return self.of_moves(batch.labels, state, rows, actions)

    def of_moves(self, values, state, rows, actions):
        return np.pad(values, [(0, 0), (0, 1)])[state.instance[rows], actions, None].astype("f")

    def actions(self, instance, solution):
        return [*solution, instance.size]

    def check(self, instance, solution):
        return float((instance.data.labels + instance.data.luck)[solution].sum())


class BoxesInARow(Boxes):
    """With edges, for S2V-DQN."""

    name = "boxes-in-a-row"

    def structure(self, batch):
        return "edges"

    def edges(self, batch):
        pairs = batch.present[:, :, None] & batch.present[:, None]
        return pairs * np.eye(pairs.shape[1], k=1, dtype=np.float32)


def by_label(instance):
    return np.flatnonzero(instance.data.labels > 0)


def by_content(instance):
    return np.flatnonzero(instance.data.labels + instance.data.luck > 0)


class ShowsLuck(Boxes):
    def prepare(self, batch):
        super().prepare(batch)
        batch.nodes[:, :, 0] = batch.labels + batch.luck


class ShowsLuckLate(Boxes):
    def step(self, batch, state, actions):
        super().step(batch, state, actions)
        late = np.count_nonzero(batch.present[state.instance] & ~state.mask[:, :-1], axis=1) == 3
        state.context[late, 0] = batch.luck[state.instance[late], 0]


class MasksLosses(Boxes):
    def start(self, batch):
        state = super().start(batch)
        state.mask[:, :-1] &= batch.labels + batch.luck > 0
        return state


class DescribesLuck(Boxes):
    def move_features(self, batch, state, rows, actions):
        return self.of_moves(batch.luck, state, rows, actions)


class PaysInAdvance(Boxes):
    """The first step lends the luck of box 0, and stop takes it back."""

    def step(self, batch, state, actions):
        running, first = ~state.done, (state.mask[:, :-1] == batch.present[state.instance]).all(1)
        super().step(batch, state, actions)
        state.reward += running * (1 * first - state.done) * batch.luck[state.instance, 0]


class DrawsNothing(Boxes):
    def other_future(self, instance, actions, rng):
        return instance


class CannotDraw(ShowsLuck):
    other_future = None


@pytest.mark.parametrize(
    ("problem", "fault"),
    [
        (ShowsLuck, r"`nodes` peeks: after \[\]"),
        (ShowsLuckLate, r"`context` peeks: after \[\d+, \d+, \d+\]"),
        (MasksLosses, "`action_mask` peeks"),
        (DescribesLuck, "`move_features` peeks"),
        (PaysInAdvance, "`reward` peeks"),
        (DrawsNothing, "never draws anything anew"),
    ],
)
def test_a_leaky_problem_is_caught(problem, fault):
    with pytest.raises(AssertionError, match=fault):
        co_gym.check_problem(problem, sizes=(1, 2))


def test_an_honest_rival_passes_and_one_that_peeks_is_caught(caplog):
    co_gym.register(Boxes, heuristics={"by-label": by_label})
    co_gym.check_problem("boxes", sizes=(1, 2))
    assert not caplog.text
    co_gym.register(Boxes, heuristics={"by-label": by_label, "by-content": by_content})
    with pytest.raises(AssertionError, match="by-content peeks"):
        co_gym.check_problem(Boxes, sizes=(1, 2))


def test_what_cannot_be_checked_passes_and_is_named(caplog):
    co_gym.check_problem(CannotDraw, sizes=(1, 2))
    assert "boxes has no `other_future`" in caplog.text
    calls = itertools.count()
    co_gym.register(Boxes, heuristics={"moody": lambda instance: [next(calls) % 2]})
    co_gym.check_problem(Boxes, sizes=(1, 2))
    assert "moody does not play the same instance the same way twice" in caplog.text


def test_a_registered_exact_solver_gives_only_a_bound():
    co_gym.register(Boxes, heuristics={"by-label": by_label}, exact=by_content)
    data = co_gym.Dataset.generate("boxes", 8, 5)
    with pytest.raises(co_gym.InputError, match="would have to see the future"):
        co_gym.solve(data[0], "exact")
    result = co_gym.solve(data[0])
    assert (result.solver, result.status) == ("by-label", "feasible")
    for instance, row in zip(
        data, co_gym.evaluate(["heuristic"], instances=data).instances, strict=True
    ):
        assert row["reference_status"] == "bound"
        assert row["reference"] == pytest.approx(instance.score(by_content(instance)))
    with pytest.raises(co_gym.InputError, match="no `polish`"):
        co_gym.register(Boxes, polish=lambda instance, solution: solution)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def forward(self, seen):
        actions = torch.arange(seen["action_mask"].shape[1])
        return self.weight * torch.sin(actions * (1 + 99 * seen["context"].sum(1, keepdim=True)))


@pytest.mark.parametrize("name", ["boxes-in-a-row", *HIDING])
def test_no_kind_of_agent_peeks_or_gets_a_second_try(name, tmp_path):
    co_gym.register(BoxesInARow)
    instances = CATALOG[name].problem().test_instances(0, 1, 6)
    kinds = [kind for kind in BUILT_IN if not recipe_of(kind).refuse(Rollouts.of(instances))]
    envs = ProblemVecEnv(CATALOG[name].env_id, 1, size=6)
    solvers = {kind: f"untrained:{kind}" for kind in kinds} | {
        "network": Network(),
        "model": MaskablePPO(NodePolicy, envs, seed=0),
    }
    if name in HIDING:
        solvers["pretrained"] = "pretrained"
    peeking.check_decisions(instances, solvers)

    for solver in solvers.values():
        assert co_gym.solve(instances[0], solver).status == "feasible"
        for decode in ("sample", "beam", "multistart", "active-search", "rebuild"):
            with pytest.raises(co_gym.InputError, match="hindsight"):
                co_gym.solve(instances[0], solver, decode=decode)
        with pytest.raises(co_gym.InputError, match="polish"):
            co_gym.solve(instances[0], solver, polish=True)
    for seed in (0, 1):
        agents.train(name, size=4, steps=1, batch=2, seed=seed, out=tmp_path / str(seed))
    with pytest.raises(co_gym.InputError, match="hindsight"):
        co_gym.solve(instances[0], agents.load([tmp_path / "0", tmp_path / "1"]))


class ValuesLabels(Decider):
    """Like S2V-DQN, it ranks stop last, and leaves to the decoder when to stop."""

    gives_values = True

    def judge(self, encoding, rollouts, memory=None, record=None):
        mask = rollouts.state.mask
        values = np.where(mask, np.append(rollouts.batch.labels, MASKED / 2), MASKED)
        return Judgement(values.copy(), values=values)


class OpenBoxes(Boxes):
    hides_outcomes = False


@pytest.mark.parametrize(("problem", "actions"), [(Boxes, [0, 1, 3]), (OpenBoxes, [0, 3])])
def test_an_agent_goes_back_to_its_best_prefix_only_where_nothing_is_hidden(problem, actions):
    data = co_gym.Arrays(labels=np.array([0.3, 0.1, -0.1]), luck=np.array([0, -0.4, 0.3]))
    episodes = play(ValuesLabels(), None, Rollouts.of([co_gym.Instance(problem(), 3, data)]))
    assert episodes.actions[: episodes.lengths[0, 0], 0, 0].tolist() == actions


@pytest.mark.parametrize("name", HIDING)
def test_the_picture_does_not_peek(name):
    (instance,) = CATALOG[name].problem().test_instances(0, 1, 8)
    actions = co_gym.solve(instance, "heuristic").actions
    actions = actions[: len(actions) // 2]
    other = instance.problem.other_future(instance, actions, np.random.default_rng(0))
    pictures = []
    for scene in map(Scene, (instance, other)):
        for action in actions:
            scene.play(action)
        pictures.append(draw_scene(scene, CATALOG[name].view, "").pixels())
    assert np.array_equal(*pictures)
