"""The conformance suite must fail on broken problems, and say why."""

from dataclasses import dataclass

import numpy as np
import pytest

import co_gym
from co_gym.problems.routing.tsp import TSP


@dataclass(frozen=True)
class BestFew(co_gym.Problem):
    """A sound problem, for the others to break: pick the highest few numbers."""

    name = "best-few"
    maximize = True

    picks: int = 3

    def generate(self, rng, count, size):
        return co_gym.Arrays(values=rng.random((count, size)))

    def prepare(self, batch):
        batch.nodes = batch.values[:, :, None].astype(np.float32)
        batch.present = np.arange(batch.values.shape[1]) < batch.size[:, None]
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch):
        return co_gym.Arrays(
            mask=batch.present.copy(),
            context=np.ones((len(batch), 1), np.float32),
            focus=np.full((len(batch), 1), -1),
            left=np.minimum(batch.size, self.picks),
        )

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        state.reward[rows] = batch.values[state.instance[rows], actions[rows]]
        state.mask[rows, actions[rows]] = False
        state.focus[rows, 0] = actions[rows]
        state.left[rows] -= 1
        state.context[rows, 0] = state.left[rows] / self.picks
        state.done[rows] = state.left[rows] == 0

    def check(self, instance, solution):
        if len(set(solution) & set(range(instance.size))) != len(solution):
            raise co_gym.InvalidSolution("a number is repeated or unknown")
        if len(solution) > self.picks:
            raise co_gym.InvalidSolution(f"more than {self.picks} numbers")
        return float(instance.data.values[solution].sum())


class AllowsRepeats(BestFew):
    def step(self, batch, state, actions):
        super().step(batch, state, actions)
        state.mask[:] = batch.present[state.instance]


class HidesTheFirstNumber(BestFew):
    def start(self, batch):
        state = super().start(batch)
        state.mask[:, 0] = batch.size <= self.picks
        return state


class RewardsDistance(TSP):
    def step(self, batch, state, actions):
        super().step(batch, state, actions)
        state.reward *= -1


class NeverEnds(BestFew):
    def step(self, batch, state, actions):
        state.mask[:, 1:] = False


class GetsStuck(BestFew):
    def step(self, batch, state, actions):
        state.mask[:] = False


class PaysForQuitting(BestFew):
    def prepare(self, batch):
        super().prepare(batch)
        batch.worst[:] = 1


class Unnormalised(BestFew):
    def prepare(self, batch):
        super().prepare(batch)
        batch.nodes *= 100


class PlaysPadding(BestFew):
    def start(self, batch):
        state = super().start(batch)
        state.mask[:] = True
        return state


class IgnoresItsSeed(BestFew):
    def generate(self, rng, count, size):
        return super().generate(np.random.default_rng(), count, size)


class WritesToTheBatch(BestFew):
    def step(self, batch, state, actions):
        super().step(batch, state, actions)
        batch.nodes *= 0.5


class GivesNoActions(BestFew):
    def actions(self, instance, solution):
        return []


class GivesTooFewActions(BestFew):
    def actions(self, instance, solution):
        return solution[:1]


def test_a_sound_problem_in_plain_numpy_passes_with_its_options():
    assert co_gym.check_problem(BestFew, picks=2) is None


@pytest.mark.parametrize(
    ("problem", "fault"),
    [
        (AllowsRepeats, "the mask allows .* repeated"),
        (HidesTheFirstNumber, "optimum is unreachable"),
        (RewardsDistance, "rewards of .* add up to"),
        (NeverEnds, "still running"),
        (GetsStuck, "no legal action"),
        (PaysForQuitting, "not below the feasible return"),
        (Unnormalised, "`nodes` must be float32 from -1 to 1"),
        (PlaysPadding, "padding changes the legal actions"),
        (IgnoresItsSeed, "only from its `rng`"),
        (WritesToTheBatch, "changed the batch"),
        (GivesNoActions, r"`actions` gives \[\], which does not build"),
        (GivesTooFewActions, "`actions` gives .*, which does not build"),
    ],
)
def test_a_broken_problem_fails(problem, fault):
    with pytest.raises(AssertionError, match=fault):
        co_gym.check_problem(problem)
