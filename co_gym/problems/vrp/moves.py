"""What each legal move of `vrp` would do, as numbers for a network to weigh.

A customer's *partners* are the nearest waiting customer that could come just before it, and the
nearest that could come just after. The depot can always be either. They show what is lost by
passing a customer by, and where a route could go on from it.
"""

from typing import Any

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel
from ..features import squashed
from ..routing.tsp import leg
from .driving import BUSY, CLOCK, COLLECTING, LATEST, LENGTH, LOAD, SERVED
from .tables import (
    CLOSES,
    COLLECTS,
    DEMAND,
    HOME,
    HOME_TIME,
    LIMIT,
    MAX_DURATION,
    MAX_LENGTH,
    OPENS,
    PER_LENGTH,
    PER_TIME,
    SERVICE,
    drive_time,
    road_times,
)  # fmt: skip

FEATURE_COUNT = 16
BEFORE, AFTER = range(2)


def move_features(
    batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    arrays = (
        batch.geometry, batch.metric, road_times(batch), batch.size, batch.stops, batch.rules,
        state.instance, state.van, state.partners, rows, actions,
    )  # fmt: skip
    _renew_partners(state.marks, *arrays)
    return _features(state.focus, *arrays)


@kernel(error_model="numpy")
def _squash(value: Any) -> Any:
    """For a value that may be infinite, as the room under an absent limit is."""
    return squashed(min(1e6, max(-1e6, value)))


@kernel(nogil=True, error_model="numpy")
def _features(
    focus: np.ndarray, geometry: np.ndarray, metric: np.ndarray, times: np.ndarray,
    size: np.ndarray, stops: np.ndarray, rules: np.ndarray, instance: np.ndarray, van: np.ndarray,
    partners: np.ndarray, rows: np.ndarray, actions: np.ndarray,
) -> np.ndarray:  # fmt: skip
    found, first = np.zeros((len(rows), FEATURE_COUNT), np.float32), 0
    costs, starts = np.empty(stops.shape[1]), np.empty(stops.shape[1])
    while first < len(rows):
        row, end = np.uint64(rows[first]), first
        own, here = np.uint64(instance[row]), np.uint64(focus[row, 1])
        clock, busy, length = van[row, CLOCK], van[row, BUSY], van[row, LENGTH]
        per_gap = 0.7 * rules[own, PER_LENGTH] * np.sqrt(size[own])  # neighbours lie about 1 apart
        per_time, per_load = 8 * rules[own, PER_TIME], 1 / rules[own, LIMIT]
        per_length, per_shift = 1 / rules[own, MAX_LENGTH], 1 / rules[own, MAX_DURATION]
        home_from_here, nearest, soonest = min(stops[own, here, HOME], 1e150), 1e150, 1e150
        while end < len(rows) and rows[end] == rows[first]:
            place = np.uint64(actions[end])
            if place:
                costs[place] = cost = leg(metric[own], geometry, own, here, place)
                time = drive_time(times, rules, own, here, place, cost)
                starts[place] = max(clock + time, stops[own, place, OPENS])
                nearest, soonest = min(nearest, cost), min(soonest, starts[place])
            end += 1

        for move in range(np.uint64(first), np.uint64(end)):
            place = np.uint64(actions[move])
            if place == 0:
                found[move, 0] = 1
                found[move, 1] = _squash(home_from_here * per_gap)
                found[move, 2] = _squash((home_from_here - nearest) * per_gap)
                found[move, 6] = _squash((soonest - clock) * per_time)
                found[move, 9] = 1 - van[row, LOAD] * per_load
                continue
            cost, start, home = costs[place], starts[place], min(stops[own, place, HOME], 1e150)
            time, collects = (
                drive_time(times, rules, own, here, place, cost),
                stops[own, place, COLLECTS],
            )
            leaves, closes = start + stops[own, place, SERVICE], stops[own, place, CLOSES]
            load = stops[own, place, DEMAND] + van[row, LOAD] * (collects == van[row, COLLECTING])
            worked = max(
                busy + time + stops[own, place, SERVICE],
                leaves - min(van[row, LATEST], closes - busy - time),
            )
            shift_used = (worked + min(stops[own, place, HOME_TIME], 1e150)) * per_shift
            outward = leg(metric[own], geometry, own, np.uint64(0), place)
            before, after = (
                np.uint64(partners[row, place, BEFORE]),
                np.uint64(partners[row, place, AFTER]),
            )
            other_way_in = leg(metric[own], geometry, own, before, place)
            way_on, fits = home, False
            if after:
                way_on = leg(metric[own], geometry, own, place, after)
                arrival = leaves + drive_time(times, rules, own, place, after, way_on)
                carried = stops[own, after, DEMAND] + load * (
                    collects == stops[own, after, COLLECTS]
                )
                fits = (arrival <= stops[own, after, CLOSES]) & (carried * per_load <= 1)

            found[move, 1] = _squash(cost * per_gap)
            found[move, 2] = _squash((cost - nearest) * per_gap)
            found[move, 3] = _squash((cost - outward - home_from_here) * per_gap / 3)
            found[move, 4] = _squash((home - home_from_here) * per_gap)
            found[move, 5] = _squash((start - clock - time) * per_time)
            found[move, 6] = _squash((start - clock) * per_time)
            found[move, 7] = _squash((start - soonest) * per_time)
            found[move, 8] = _squash((closes - start) * per_time) if closes < np.inf else 1
            found[move, 9] = 1 - load * per_load
            found[move, 10] = min(1.0, max((length + cost + home) * per_length, shift_used))
            found[move, 11] = collects - van[row, COLLECTING]
            found[move, 12] = _squash(other_way_in * per_gap)
            found[move, 13] = _squash((cost - other_way_in) * per_gap)
            found[move, 14] = _squash(way_on * per_gap)
            found[move, 15] = fits
        first = end
    return found


@kernel(nogil=True, error_model="numpy")
def _renew_partners(
    marks: np.ndarray, geometry: np.ndarray, metric: np.ndarray, times: np.ndarray,
    size: np.ndarray, stops: np.ndarray, rules: np.ndarray, instance: np.ndarray, van: np.ndarray,
    partners: np.ndarray, rows: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    """A partner holds until it is served, so a step seeks only a few anew."""
    for move in range(len(rows)):
        row, place = np.uint64(rows[move]), np.uint64(actions[move])
        own, above = np.uint64(instance[row]), np.uint64(max(rows[move] - 1, 0))
        for side in range(2 if place else 0):
            known = partners[row, place, side]
            if known < 0 and instance[above] == instance[row] and van[above, SERVED] == 0:
                known = partners[row, place, side] = partners[above, place, side]
            if known == 0 or (known > 0 and marks[row, np.uint64(known), 0]):
                continue
            best, least = np.uint64(0), stops[own, place, HOME]
            if side == BEFORE:
                least = leg(metric[own], geometry, own, np.uint64(0), place)
            for other in range(np.uint64(1), np.uint64(size[own] + 1)):
                if marks[row, other, 0] == 0 or other == place:
                    continue
                a, b = (other, place) if side == BEFORE else (place, other)
                cost = leg(metric[own], geometry, own, a, b)
                if cost < least and stops[own, a, COLLECTS] <= stops[own, b, COLLECTS]:
                    ready = stops[own, a, OPENS] + stops[own, a, SERVICE]
                    if ready + drive_time(times, rules, own, a, b, cost) <= stops[own, b, CLOSES]:
                        best, least = np.uint64(other), cost
            partners[row, place, side] = best
