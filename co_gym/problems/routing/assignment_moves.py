"""Features of an asymmetric tour's legal moves, from its assignment relaxation.

The relaxation gives each city that must still be left a successor, as cheaply as possible, and so
allows subtours. A move's *regret* is how much dearer that assignment gets if it must hold the move.
Each rollout keeps its assignment and its prices, since a step spoils only one or two pairs.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

COUNT = 10
TRACED = 6
"""For this many moves, those of least regret, the subtours that would result are counted."""
MOST_SCANS = 60
"""Of cities, in a search for regrets. Farther moves get a lower bound."""
REPAIR_SCANS = 20
"""For each city, in one step. A matrix that needs more stays partly assigned for a while."""


@kernel(nogil=True, error_model="numpy")
def move_features(
    geometry: np.ndarray, unit: np.ndarray, instance: np.ndarray, waiting: np.ndarray,
    focus: np.ndarray, successors: np.ndarray, prices: np.ndarray, rows: np.ndarray,
    cities: np.ndarray, starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `cities` (L,) of the rollouts `rows` (L,). It brings up to date the
    `successors` (R, N), which are -1 where there is none, and the `prices` (R, N) of leaving."""
    found, width = np.zeros((len(rows), COUNT), np.float32), waiting.shape[1]
    before, sources, via, forced = np.empty((4, width), np.int64)
    reach, regrets = np.empty((2, width))
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        row = rows[first]
        home, here, after = focus[row, 0], focus[row, 1], successors[row]
        if here < 0:
            continue
        roads, count = (
            (geometry[instance[row]], 1 / max(unit[instance[row]], 1e-300), here, home),
            0,
        )
        before[:] = -1
        for city in range(width):
            if waiting[row, city] or city == here:
                sources[count], count, to = city, count + 1, after[city]
                if to >= 0 and (waiting[row, to] or (to == home and city != here)):
                    before[to] = city
                else:
                    after[city] = -1
        leaving, scans = sources[:count], REPAIR_SCANS * count
        for city in range(width):
            if (waiting[row, city] or city == home) and before[city] < 0 and scans > 0:
                scans -= _search(
                    roads, leaving, city, count, after, before, prices[row], via, reach
                )

        typical = 1e-12
        for city in leaving:
            typical += abs(_cost(roads, city, after[city])) / count if after[city] >= 0 else 0
        for move in range(first, end):
            found[move, 0] = squashed(_cost(roads, here, cities[move]) / typical / 2)
            found[move, 1] = squashed(count / 10)
        if (after[leaving] < 0).any():
            continue

        # If `here` goes elsewhere, someone else must take its successor, and so on.
        freed = after[here]
        _search(roads, leaving, freed, MOST_SCANS, after, before, prices[row], via, reach)
        for move in range(first, end):
            city, rival = cities[move], before[cities[move]]
            extra = _cost(roads, here, city) - prices[row, here] + reach[rival]
            regrets[move - first] = max(0, extra - _cost(roads, rival, city) + prices[row, rival])
        traced, edge = 0, np.sort(regrets[: end - first])[min(TRACED, end - first) - 1]
        _, subtours = _pieces(after.astype(np.int64), leaving, here, home)
        for move in range(first, end):
            city, regret = cities[move], regrets[move - first]
            found[move, 2] = squashed(2 * regret / typical)
            found[move, 3] = squashed(regret / (edge + 1e-3 * typical))
            found[move, 4] = city == freed
            found[move, 5] = squashed(subtours / 2)
            if regret <= edge and traced < 2 * TRACED:
                forced[:], rival, traced = after, before[city], traced + 1
                while rival != here:
                    forced[rival], rival = via[rival], before[via[rival]]
                forced[here] = city
                on_path, left = _pieces(forced, leaving, here, home)
                found[move, 6], found[move, 7] = on_path / count, squashed(left - subtours)
                found[move, 8], found[move, 9] = 1 / (1 + left), squashed(on_path / 3)
    return found


@kernel(inline="always")
def _cost(roads: tuple, a: int, b: int) -> float:
    """As an agent sees it, at most 1. No city follows itself, and the way home comes last."""
    costs, scale, here, home = roads
    return 1e6 if a == b or (a == here and b == home) else min(costs[a, b] * scale, 1.0)


@kernel(nogil=True)
def _search(
    roads: tuple, leaving: np.ndarray, target: int, most: int, after: np.ndarray,
    before: np.ndarray, prices: np.ndarray, via: np.ndarray, reach: np.ndarray,
) -> int:  # fmt: skip
    """Dijkstra's algorithm for who should go to `target`, with the number of cities it scanned.

    `reach` (N,) gets the reduced cost of moving each city to its `via` (N,), whose own predecessor
    moves on in turn, up to the target. If a city without a successor is reached, they all move.
    """
    unsettled, holder = leaving.copy(), before[target]
    left, goal, so_far = len(leaving), target, 0.0
    for place, city in enumerate(leaving):
        reach[city] = np.inf
        if city == holder:
            left -= 1
            unsettled[place], unsettled[left], reach[city] = unsettled[left], city, 0
    for scan in range(min(most, left)):
        base = so_far - (_cost(roads, holder, goal) - prices[holder] if holder >= 0 else 0)
        nearest, so_far = 0, np.inf
        for place in range(left):
            city = unsettled[place]
            length = base + _cost(roads, city, goal) - prices[city]
            if length < reach[city]:
                reach[city], via[city] = length, goal
            if reach[city] < so_far:
                nearest, so_far = place, reach[city]
        holder, left = unsettled[nearest], left - 1
        unsettled[nearest], unsettled[left] = unsettled[left], holder
        goal = after[holder]
        if goal < 0:
            for city in unsettled[left:]:
                prices[city] += reach[city] - so_far
            while holder >= 0:
                goal = after[holder] = via[holder]
                before[goal], holder = holder, before[goal]
            return scan + 1
    return most


@kernel(nogil=True)
def _pieces(after: np.ndarray, leaving: np.ndarray, here: int, home: int) -> tuple[int, int]:
    """The cities on the way from `here` to `home`, and the subtours. It wipes `after` (N,)."""
    on_path, subtours, city = 0, 0, here
    while city != home or not on_path:
        after[city], city, on_path = -1, after[city], on_path + 1
    for city in leaving:
        subtours += after[city] >= 0
        while after[city] >= 0:
            after[city], city = -1, after[city]
    return on_path, subtours
