"""What stays fixed in a `vrp` episode, packed into two tables so that kernels take few arguments:
`stops` (B, N, ·) with a row a place, and `rules` (B, ·). The constants here name their columns."""

from typing import Any

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel
from ..routing.depot import prepare_places, ways_home
from ..routing.distances import EUCLIDEAN, GREAT_CIRCLE, distance_matrix
from ..routing.roads import shortest_paths
from .day import OPEN

DEMAND, COLLECTS, OPENS, CLOSES, SERVICE, HOME, HOME_TIME, LEAST_HOME, LEAST_HOME_TIME = range(9)
"""The least ways home may pass through other stops, where a detour can beat the direct road."""

LIMIT, VEHICLES, MAX_DURATION, MAX_LENGTH, PACE, LONE_PICKUPS, AVOIDED = range(7)
PER_LENGTH, PER_TIME, IS_OPEN, HAS_WINDOWS, TRAVEL_SHARE = range(7, 12)
"""Observations multiply lengths and times by the first two, so that units make no difference."""

LONGEST_DAY = 20.0
"""A window that closes over so many round trips after the last one opens is shown as having no
end. People write a huge number to mean that."""
_NO_TIMES = np.zeros((0, 0, 0))


def prepare_tables(batch: Arrays) -> None:
    own_features = prepare_places(batch, 6)
    batch.stops = stops = np.empty((*batch.demands.shape, 9))
    batch.rules = rules = np.zeros((len(batch), 12))
    limits = batch.limit, batch.vehicles, batch.max_duration, batch.max_length, batch.pace
    for column, values in enumerate(
        (*limits, batch.lone_pickups, getattr(batch, "avoided", np.inf))
    ):
        rules[:, column] = values
    rules[:, PER_LENGTH], rules[:, IS_OPEN] = 1 / ways_home(batch)[1], batch.end == OPEN
    longest_home = _fill(
        batch.size, batch.demands, batch.collects, batch.opens, batch.closes, batch.service,
        batch.home, batch.home_time, stops, rules, own_features,
    )  # fmt: skip
    straight = (batch.metric == EUCLIDEAN) | (batch.metric == GREAT_CIRCLE)
    for row in np.flatnonzero(~straight | hasattr(batch, "times")).tolist():
        _allow_detours(batch, row)
    # A plan has at most 2n legs. Failures lie between `worst` and half of it.
    batch.worst = -2 - 4 * batch.size * np.maximum(batch.longest, longest_home)


def road_times(batch: Arrays) -> np.ndarray:
    """(B, N, N), or empty where times follow from costs."""
    return getattr(batch, "times", _NO_TIMES)


@kernel(inline="always")
def drive_time(
    times: np.ndarray, rules: np.ndarray, own: Any, a: Any, b: Any, cost: float
) -> float:
    return times[own, a, b] if len(times) else rules[own, PACE] * cost


def _allow_detours(batch: Arrays, row: int) -> None:
    count = batch.size[row] + 1
    stops = batch.stops[row, :count]
    costs = distance_matrix(int(batch.metric[row]), batch.geometry[row])[:count, :count]
    times = batch.times[row, :count, :count] if hasattr(batch, "times") else batch.pace[row] * costs
    ways = (LEAST_HOME, HOME, costs), (LEAST_HOME_TIME, HOME_TIME, times + stops[:, SERVICE])
    for least, direct, matrix in ways:
        backwards = np.ascontiguousarray(matrix.T)
        backwards[0] = stops[:, direct]  # row 0 now stands for the end
        backwards[0, 0] = 0
        stops[1:, least] = shortest_paths(backwards, 0)[1:]


@kernel(error_model="numpy")
def _fill(
    size: np.ndarray, demands: np.ndarray, collects: np.ndarray, opens: np.ndarray,
    closes: np.ndarray, service: np.ndarray, home: np.ndarray, home_time: np.ndarray,
    stops: np.ndarray, rules: np.ndarray, features: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Write `stops`, the rest of `rules`, and the customers' `features` (B, N - 1, 6). Returns
    each instance's longest way home (B,)."""
    longest = np.zeros(len(size))
    for row in range(len(size)):
        dawn, last_opening, last_closing, travel, work = opens[row, 0], 0.0, 0.0, 0.0, 0.0
        for place in range(stops.shape[1]):
            stops[row, place, DEMAND] = demands[row, place]
            stops[row, place, COLLECTS] = collects[row, place]
            stops[row, place, OPENS] = opens[row, place]
            stops[row, place, CLOSES] = closes[row, place]
            stops[row, place, SERVICE] = service[row, place]
            stops[row, place, HOME] = stops[row, place, LEAST_HOME] = home[row, place]
            stops[row, place, HOME_TIME] = home_time[row, place]
            stops[row, place, LEAST_HOME_TIME] = home_time[row, place]
            if home[row, place] < np.inf:
                longest[row] = max(longest[row], home[row, place])
            if 0 < place <= size[row]:
                last_opening = max(last_opening, opens[row, place] - dawn)
                if closes[row, place] < np.inf:
                    last_closing = max(last_closing, closes[row, place] - dawn)
                work += service[row, place] / size[row]
        travel = rules[row, PACE] / rules[row, PER_LENGTH]  # the time to cross the map
        day = min(closes[row, 0] - dawn, rules[row, MAX_DURATION])
        if max(last_opening, last_closing) > 0:
            rules[row, HAS_WINDOWS] = 1
            day = min(closes[row, 0] - dawn, max(last_opening, last_closing) + work + travel / 2)
        if 0 < day < np.inf:
            rules[row, PER_TIME] = 1 / min(
                day, last_opening + LONGEST_DAY * (travel + work) + 1e-300
            )
        per_time = rules[row, PER_TIME]
        rules[row, TRAVEL_SHARE] = min(1.0, 2 * travel * per_time)

        features[row] = 0
        for place in range(1, size[row] + 1):
            at, closing = place - 1, closes[row, place] - dawn
            share = min(1.0, 3 * demands[row, place] / rules[row, LIMIT])
            features[row, at, int(collects[row, place])] = share
            features[row, at, 2] = min(1.0, max(0.0, opens[row, place] - dawn) * per_time)
            features[row, at, 3] = min(1.0, max(0.0, closing) * per_time) if closing < np.inf else 1
            features[row, at, 4] = min(1.0, 5 * service[row, place] * per_time)
            features[row, at, 5] = min(1.0, home[row, place] * rules[row, PER_LENGTH] / 1.5)
    return longest
