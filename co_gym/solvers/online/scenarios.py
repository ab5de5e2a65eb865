"""Planning over sampled futures, after Bent and Van Hentenryck (2004).

Each move is scored by the best route that follows it in each future, and the best mean wins. All
moves meet the same futures, and the worse half is dropped after each round.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...problems.online.day import (
    BOTTOM,
    CLOSES,
    CLUSTERING,
    DEADLINE,
    IDLE,
    LEFT,
    PRIZE,
    RECENT,
    RELEASE,
    RIGHT,
    SIDE,
    SPEED,
    SPOT_MEMORY,
    SPOT_WIDTH,
    STANDS,
    TOP,
    UNIT,
    X,
    Y,
    length,
    mean_gap,
    stand_place,
    towards,
)
from ...problems.online.day_routes import (
    AT_X,
    AT_Y,
    FROM,
    MOST,
    WORTH,
    WORTH_FROM,
    decayed,
    measure_legs,
    new_search,
    search,
)
from ...problems.online.driving import NOW
from ...problems.online.open_requests import enter, most_promising
from ...problems.online.random_days import Cities
from ...rollouts import Rollouts
from ...support.kernels import kernel
from .dispatching import Situation

MOST_KNOWN, MOST_SAMPLED = 20, MOST - 20
ROUNDS = 4
PROHIBITIVE = 1e6


@dataclass(frozen=True)
class Scenarios:
    futures: int = 160
    rate: float = 0.65
    """As in `Replanning`."""
    horizon: float = 1.1
    """How far ahead requests are sampled, in the survey's units of time."""
    width: int = 3
    hope: float = 4.0
    idle_cost: float = 0.22
    """In mean prizes. Routes planned with hindsight flatter a move that keeps all options open,
    and the more so the less is known of where requests will come."""

    def __call__(self, rollouts: Rollouts, rng: np.random.Generator) -> int:
        seen = Situation.of(rollouts)
        futures = sample_futures(seen, rollouts.problem, self.futures, rng)
        idle_cost = self.idle_cost * (1 - seen.survey[CLUSTERING])
        if len(seen.open) and not seen.shows_a_stream:
            idle_cost = PROHIBITIVE
        return _best_move(*seen, futures, self.rate, self.horizon, self.width, self.hope, idle_cost)


def sample_futures(
    seen: Situation, problem: Any, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The next requests (count, MOST_SAMPLED, 5), at the rate so far, with the windows and prizes
    of earlier ones. Their places follow the city's true hot spots, if it is a named one. Otherwise
    they lie near recent requests, as often as the day's have so far, or else anywhere."""
    released, survey, now = seen.released, seen.survey, seen.vehicle[NOW]
    shape, recent = (count, MOST_SAMPLED), released[-RECENT:]
    gaps = rng.exponential(mean_gap(released, len(released), now, survey[UNIT]), shape)
    futures = np.empty((*shape, 5))
    futures[..., RELEASE] = times = now + gaps.cumsum(axis=1)
    windows, prizes = rng.integers(len(released), size=(2, *shape))
    futures[..., DEADLINE] = times + (released[:, DEADLINE] - released[:, RELEASE])[windows]
    futures[..., PRIZE] = released[prizes, PRIZE]
    if problem.city is not None:
        futures[..., :2] = Cities.named(problem.city).places(rng, times)
        return futures
    low, high = survey[[LEFT, BOTTOM]], survey[[RIGHT, TOP]]
    futures[..., :2] = low + (high - low) * rng.random((*shape, 2))
    near = rng.random(shape) < survey[CLUSTERING]
    ages = (recent[-1, RELEASE] - recent[:, RELEASE]) / (SPOT_MEMORY * survey[UNIT])
    weights = np.exp(-ages).cumsum()
    centres = recent[weights.searchsorted(weights[-1] * rng.random(near.sum())), :2]
    futures[near, :2] = rng.normal(centres, 0.7 * SPOT_WIDTH * survey[SIDE]).clip(low, high)
    return futures


@kernel(nogil=True, error_model="numpy")
def _best_move(
    released: np.ndarray, setting: np.ndarray, survey: np.ndarray, vehicle: np.ndarray,
    actions: np.ndarray, futures: np.ndarray, rate: float, horizon: float, width: int, hope: float,
    idle_cost: float,
) -> int:  # fmt: skip
    table, legs, numbers, sets = new_search()
    planned = most_promising(released, setting, survey, vehicle, actions, MOST_KNOWN)
    known, unit, now = len(planned), survey[UNIT], vehicle[NOW]
    for at in range(known):
        enter(table, at, released[planned[at] - IDLE], setting, survey, vehicle)
        measure_legs(table, legs, at, at + 1, rate)
    # The requests come first, and so win a tie.
    scores = np.zeros(known + 1 + int(setting[STANDS]))
    running, cut_at = len(scores), max(4, len(futures) >> ROUNDS)
    for done, future in enumerate(futures):
        if done == cut_at:
            for _ in range(min(running // 2, running - 2)):
                worst = -1
                for move in range(len(scores)):
                    if scores[move] > -np.inf and (worst < 0 or scores[move] <= scores[worst]):
                        worst = move
                scores[worst], running = -np.inf, running - 1
            cut_at *= 2
        count = known
        for request in future:
            if request[RELEASE] > min(now + horizon * unit, setting[CLOSES]):
                break
            enter(table, count, request, setting, survey, vehicle)
            table[FROM, count] = (request[RELEASE] - now) / unit
            table[WORTH_FROM, count] = decayed(rate * table[FROM, count])
            measure_legs(table, legs, count, count + 1, rate)
            count += 1
        for move in range(len(scores)):
            if scores[move] == -np.inf:
                continue
            if move < known:
                place, time = move, length(table[AT_X, move], table[AT_Y, move])
                scores[move] += table[WORTH, move] * decayed(rate * time)
            else:
                place, time, x, y = MOST, (future[0, RELEASE] - now) / unit, 0.0, 0.0
                if move > known:
                    x, y = stand_place(survey, move - known)
                    reach = unit * setting[SPEED]
                    x, y = towards(
                        0.0, 0.0, (x - vehicle[X]) / reach, (y - vehicle[Y]) / reach, time
                    )
                table[AT_X, place], table[AT_Y, place] = x, y
                measure_legs(table, legs, place, count, rate)
                scores[move] -= idle_cost
            scores[move] += search(
                table, legs, numbers, sets, count, place, time, decayed(rate * time), width, hope
            )[0]
    best = int(scores.argmax())
    return planned[best] if best < known else best - known
