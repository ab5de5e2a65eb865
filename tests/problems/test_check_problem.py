"""The conformance suite must fail on broken problems, and say why."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import co_gym
from co_gym.problems.routing.tsp import TSP

BestFew = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "own_problem.py"))["BestFew"]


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
    ],
)
def test_a_broken_problem_fails(problem, fault):
    with pytest.raises(AssertionError, match=fault):
        co_gym.check_problem(problem)
