"""Rules that choose a vehicle's next move from what has been released, and play a day with one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...problem import Instance
from ...problems.online.day import (
    CLOSES,
    CLUSTERING,
    IDLE,
    RECENT,
    RELEASE,
    SIDE,
    SPOT_MEMORY,
    STANDS,
    UNIT,
    X,
    Y,
    length,
    mean_gap,
    stand_place,
)
from ...problems.online.day_routes import WORTH
from ...problems.online.driving import NOW
from ...problems.online.open_requests import enter, most_promising
from ...rollouts import Rollouts
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME
from .exact_route import exact_route

MOST_PLANNED, MOST_LABELS = 24, 3000
BUSY_GAP = 0.2
"""Between releases, in the survey's units of time."""
CLUSTERED_RELIEF = 0.7
"""Where requests cluster, serving one also leads to the next, so `least` falls by this share of
the clustering."""


class Situation(NamedTuple):
    """All that a rule gets to see."""

    released: np.ndarray  # (k, 5)
    setting: np.ndarray
    survey: np.ndarray
    vehicle: np.ndarray
    open: np.ndarray  # the legal actions that serve a request

    @classmethod
    def of(cls, rollouts: Rollouts) -> "Situation":
        batch, state, known = rollouts.batch, rollouts.state, rollouts.state.known[0]
        legal = IDLE + state.mask[0, IDLE:].nonzero()[0]
        survey = batch.surveys[0, known - 1]
        return cls(batch.requests[0, :known], batch.setting[0], survey, state.vehicle[0], legal)

    @property
    def shows_a_stream(self) -> bool:
        """Whether requests have kept coming. Until then, to wait for better ones is a blind bet,
        which loses the open ones if no more come."""
        releases = self.released[:, RELEASE]
        later = releases.searchsorted(releases[0], "right")
        return bool(later < len(releases) and releases[later] < releases[-1])


Rule = Callable[[Rollouts, np.random.Generator], int]


@dataclass(frozen=True)
class Playing:
    """A rule as a solver's `run`. Once time is up, it drives to the nearest request instead."""

    rule: Rule

    def __call__(self, instance: Instance, budget: Budget) -> Answer:
        rollouts, rng = Rollouts.of([instance]), np.random.default_rng(budget.seed)
        actions, hurried = list[int](), False
        while not rollouts.state.done[0]:
            hurried = budget.spent and self.rule is not nearest
            actions.append((nearest if hurried else self.rule)(rollouts, rng))
            rollouts.step(np.array(actions[-1:]))
        solution = instance.problem.solution(instance, actions)
        return Answer(solution, actions=actions, reason=OUT_OF_TIME * hurried)


def nearest(rollouts: Rollouts, rng: np.random.Generator) -> int:
    """The nearest request in reach or, if there is none, the best stand."""
    seen = Situation.of(rollouts)
    if not len(seen.open):
        return best_stand(*seen[:3])
    offsets = seen.released[seen.open - IDLE, :2] - seen.vehicle[:2]
    return int(seen.open[np.hypot(*offsets.T).argmin()])


@dataclass(frozen=True)
class Replanning:
    """The first stop of the best route through the open requests, found anew at every step."""

    rate: float = 1.7
    """Later prizes are discounted at this rate, for each of the survey's units of time."""
    least: float = 0.55
    """On a busy day, a route must be worth this many mean prizes, or it drives to a stand."""

    def __call__(self, rollouts: Rollouts, rng: np.random.Generator) -> int:
        seen, most = Situation.of(rollouts), MOST_PLANNED
        while True:
            table, planned = _open_table(*seen, most)
            value, first = exact_route(table, self.rate, MOST_LABELS)
            if value >= 0:
                break
            most = len(planned) - 2
        least = self.least * seen.shows_a_stream * _busyness(*seen[:4])
        least *= 1 - CLUSTERED_RELIEF * seen.survey[CLUSTERING]
        return int(planned[first]) if value > least else best_stand(*seen[:3])


@dataclass(frozen=True)
class Guarded:
    """An agent takes for granted that more requests will come, so it acts only once they have."""

    agent: Rule

    def __call__(self, rollouts: Rollouts, rng: np.random.Generator) -> int:
        rule = self.agent if Situation.of(rollouts).shows_a_stream else Replanning()
        return rule(rollouts, rng)


@kernel(error_model="numpy")
def _busyness(
    released: np.ndarray, setting: np.ndarray, survey: np.ndarray, vehicle: np.ndarray
) -> float:
    """From 0 to 1. Holding out for better requests pays only if more are likely to come soon."""
    known, now, unit = len(released), vehicle[NOW], survey[UNIT]
    evidence, pace = (known - 1) / 4, BUSY_GAP * unit / mean_gap(released, known, now, unit)
    return max(0.0, min(1.0, evidence, pace, (setting[CLOSES] - now) / unit - 0.5))


@kernel()
def _open_table(
    released: np.ndarray, setting: np.ndarray, survey: np.ndarray, vehicle: np.ndarray,
    actions: np.ndarray, most: int,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    planned = most_promising(released, setting, survey, vehicle, actions, most)
    table = np.empty((WORTH + 2, len(planned)))
    for column, action in enumerate(planned):
        enter(table, column, released[action - IDLE], setting, survey, vehicle)
    return table, planned


@kernel(error_model="numpy")
def best_stand(released: np.ndarray, setting: np.ndarray, survey: np.ndarray) -> int:
    """The stand that is nearest, on average, to where the next request is expected."""
    centre_x, centre_y = stand_place(survey, 1)
    best, least = 0, np.inf
    for action in range(1, int(setting[STANDS]) + 1):
        (x, y), apart, total = stand_place(survey, action), 0.0, 0.0
        for request in released[-RECENT:]:
            age = released[-1, RELEASE] - request[RELEASE]
            weight = np.exp(-age / (SPOT_MEMORY * survey[UNIT]))
            apart, total = apart + weight * length(request[X] - x, request[Y] - y), total + weight
        anywhere = length(0.38 * survey[SIDE], length(x - centre_x, y - centre_y))
        expected = survey[CLUSTERING] * apart / total + (1 - survey[CLUSTERING]) * anywhere
        if expected < least:
            best, least = action, expected
    return best
