"""The shortest valid route through every subset of a day's customers. Bit k of a subset stands for
customer k + 1.

A *label* is one way to serve a subset and stop at a given customer. With time limits the shortest
way may not be the one that can go on, so all are kept that no other beats in every respect.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Arrays
from ...problems.inputs import ROUNDING_ALLOWANCE
from ...support.kernels import kernel
from ..base import Budget
from ..routing.subsets import subset_sums
from .network import close_backhaul_roads, is_timed, plain_costs, with_ends

LENGTH, CLOCK, BUSY, LATEST, PLACE, PARENT = range(6)
"""Of a label. The times are as in `problems/vrp/driving.py`."""
MOST_LABELS = 2**23
"""They then take 400 MB; rows that stay unused take no memory."""
SUBSETS_BETWEEN_CLOCK_READS = 256
_SHADE = 1 - 1.02 * ROUNDING_ALLOWANCE
"""A hair more lenient than the checker, which adds up in another order, so no plan is missed."""


@dataclass(frozen=True)
class BestRoutes:
    lengths: np.ndarray
    """(2^n,), with inf where no one route serves the subset."""
    ends: np.ndarray
    """(2^n,): each best route's last label."""
    labels: np.ndarray

    def route(self, subset: int) -> list[int]:
        label, backwards = self.ends[subset], []
        while label:
            backwards.append(int(self.labels[label, PLACE]))
            label = int(self.labels[label, PARENT])
        return backwards[::-1]


def best_routes(data: Arrays, budget: Budget) -> BestRoutes | None:
    """None if time or the room for labels runs out."""
    costs, times = with_ends(data, plain_costs(data))
    close_backhaul_roads(data, costs)
    timed, size = is_timed(data), len(costs) - 1
    times, opens, service = (
        one if timed else np.zeros_like(one) for one in (times, data.opens, data.service)
    )
    loads = (subset_sums((data.demands * kind)[1:]) for kind in (data.collects, ~data.collects))
    fits = np.maximum(*loads) <= data.limit * (1 + 1e-14 * (data.limit > data.capacity))
    lengths, ends = np.full(2**size, np.inf), np.zeros(2**size, np.int64)
    labels = np.empty((min(MOST_LABELS, 3 * math.factorial(size)), 6))
    labels[0] = 0, opens[0], 0, np.inf, 0, 0
    firsts = np.ones(size * 2**size + 1, np.int64)
    for start in range(1, 2**size, SUBSETS_BETWEEN_CLOCK_READS):
        if start > 1 and budget.spent:
            return None
        if not _extend(
            costs, times, opens, data.closes, service, float(data.max_length),
            float(data.max_duration), fits, labels, firsts, lengths, ends, start,
            min(start + SUBSETS_BETWEEN_CLOCK_READS, 2**size),
        ):  # fmt: skip
            return None
    return BestRoutes(lengths, ends, labels)


@kernel(inline="always")
def _in_time(clock: float, busy: float, latest: float, dusk: float, shift: float) -> bool:
    return clock * _SHADE <= min(dusk, min(latest, clock - busy) + shift)


@kernel(nogil=True)
def _extend(
    costs: np.ndarray, times: np.ndarray, opens: np.ndarray, closes: np.ndarray,
    service: np.ndarray, max_length: float, shift: float, fits: np.ndarray, labels: np.ndarray,
    firsts: np.ndarray, lengths: np.ndarray, ends: np.ndarray, start: int, stop: int,
) -> bool:  # fmt: skip
    """Make the labels of the subsets from `start` to `stop`, and say whether they had room.
    Those of subset s that end at bit k begin at `firsts[s * n + k]`."""
    size, max_length = len(costs) - 1, min(max_length, 1e300)
    last_opening = opens.max()  # to leave later than this saves no waiting
    for subset in range(start, stop):
        for bit in range(size):
            first = top = firsts[subset * size + bit]
            place, rest = bit + 1, subset ^ 1 << bit
            since, until = (firsts[rest * size], firsts[(rest + 1) * size]) if rest else (0, 1)
            for parent in range(since, until if fits[subset] and rest < subset else since):
                last = int(labels[parent, PLACE])
                length, drive = labels[parent, LENGTH] + costs[last, place], times[last, place]
                clock = max(labels[parent, CLOCK] + drive, opens[place])
                if length * _SHADE > max_length or clock * _SHADE > closes[place]:
                    continue
                clock, busy, latest = clock + service[place], 0.0, np.inf
                if shift < np.inf:  # otherwise these two would only tell equal labels apart
                    busy = labels[parent, BUSY] + drive
                    latest = min(labels[parent, LATEST], closes[place] - busy, last_opening)
                    busy += service[place]
                if not _in_time(clock, busy, latest, closes[0], shift):
                    continue
                if top == len(labels):
                    return False
                kept = _make_room(labels, first, top, length, clock, busy, latest)
                if kept >= 0:
                    labels[kept, LENGTH], labels[kept, CLOCK] = length, clock
                    labels[kept, BUSY], labels[kept, LATEST] = busy, latest
                    labels[kept, PLACE], labels[kept, PARENT] = place, parent
                    top = kept + 1
            firsts[subset * size + bit + 1] = top

        for label in range(firsts[subset * size], firsts[(subset + 1) * size]):
            last = int(labels[label, PLACE])
            length, drive = labels[label, LENGTH] + costs[last, 0], times[last, 0]
            clock, busy = labels[label, CLOCK] + drive, labels[label, BUSY] + drive
            in_time = _in_time(clock, busy, labels[label, LATEST], closes[0], shift)
            if in_time and length * _SHADE <= max_length and length < lengths[subset]:
                lengths[subset], ends[subset] = length, label
    return True


@kernel(inline="always")
def _make_room(
    labels: np.ndarray, first: int, top: int, length: float, clock: float, busy: float,
    latest: float,
) -> int:  # fmt: skip
    """Drop the labels from `first` to `top` that a new one beats, and return its row; or -1 if one
    of them is as good."""
    row = first
    while row < top:
        a, b = labels[row, LENGTH] - length, labels[row, CLOCK] - clock
        c, d = labels[row, BUSY] - busy, labels[row, LATEST]
        if max(a, b, c) <= 0 and d >= latest:
            return -1  # nothing was dropped before this, since no kept label beats another
        if min(a, b, c) >= 0 and d <= latest:
            top -= 1
            for column in range(6):
                labels[row, column] = labels[top, column]
        else:
            row += 1
    return top
