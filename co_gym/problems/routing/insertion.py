"""TSP by insertion: an action picks a city, which joins the tour where it adds the least length.

An unfinished tour may use a missing road, since a later city can still go between its ends. Until
the last step such a road, like a prohibitive one, counts as a very long one.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel
from .distances import MATRIX, cycle_length, detour_by, distance, leg_lengths
from .neighbours import neighbour_lists
from .roads import longest_ordinary

ATTEMPTED_CITIES = 5000
MOST_DETOURS = 30_000_000
"""To work out in all attempts. One alone can take time in the cube of the size."""
NEIGHBOURS = 10


def start(batch: Arrays, state: Arrays) -> Arrays:
    """Extend the plain TSP's first state."""
    shape = batch.present.shape
    if batch.metric[0] == MATRIX:
        batch.usable = np.minimum(
            batch.geometry, _very_long(batch.size, batch.ordinary)[:, None, None]
        )
    # In the tour; the cost of inserting; the distance to the tour's nearest city.
    state.marks = np.zeros((*shape, 3), np.float32)
    state.successor = np.zeros(shape, np.int64)
    state.after = np.zeros(shape, np.int64)  # the tour city that each other city would follow
    state.detour = np.zeros(shape)
    return state


def step(batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
    moving = ~state.done
    geometry = getattr(batch, "usable", batch.geometry)
    _step(
        geometry, batch.metric, batch.size, _unit(batch), state.instance, state.mask,
        state.marks, state.context, state.focus, state.visited, state.successor, state.after,
        state.detour, state.reward, state.done, actions,
    )  # fmt: skip
    if hasattr(batch, "usable"):
        for row in np.flatnonzero(moving & state.done).tolist():
            _settle_up(batch, state, row)


def usable_costs(costs: np.ndarray) -> np.ndarray:
    return np.minimum(costs, _very_long(len(costs), longest_ordinary(costs)))


def _very_long(size: Any, ordinary: Any) -> Any:
    return 2 * size * np.where(ordinary > 0, ordinary, 1)


def _unit(batch: Arrays) -> np.ndarray:
    return getattr(batch, "unit", batch.longest)


def _settle_up(batch: Arrays, state: Arrays, row: int) -> None:
    """Make a finished tour's return its true length, or fail it for using a missing road."""
    own = state.instance[row]
    if (batch.usable[own] == batch.geometry[own]).all():
        return
    tour = np.array(tour_so_far(state.take(np.array([row]))))
    length = cycle_length(MATRIX, batch.geometry[own], tour)
    state.failed[row] = length == np.inf
    state.reward[row] = 0.0 if state.failed[row] else -length - state.total[row]


def neighbour_graph(batch: Arrays) -> Arrays:
    """An edge wherever one city is among another's nearest, weighted by its length."""
    ends, weights = [], []
    for metric, geometry, size, longest in zip(
        batch.metric, batch.geometry, batch.size, _unit(batch), strict=True
    ):
        own = np.ascontiguousarray(geometry[:size, :size] if metric == MATRIX else geometry[:size])
        near, cities = neighbour_lists(metric, own, NEIGHBOURS), np.arange(size)[:, None]
        pairs = np.unique(np.minimum(cities, near) * size + np.maximum(cities, near))
        ends.append(np.stack(np.divmod(pairs, size), axis=1))
        unit = max(longest, 1e-300)
        weights.append(np.minimum(leg_lengths(metric, own, *ends[-1].T.copy()), unit) / unit)
    return Arrays(
        instance=np.repeat(np.arange(len(ends)), list(map(len, ends))),
        ends=np.concatenate(ends),
        weights=np.concatenate(weights).astype(np.float32),
    )


def tour_so_far(state: Arrays) -> list[int]:
    tour, successor = [int(state.focus[0, 0])], state.successor[0].tolist()
    while len(tour) < state.visited[0]:
        tour.append(successor[tour[-1]])
    return tour[: state.visited[0]]


def building_order(metric: int, geometry: np.ndarray, tour: Sequence[int]) -> list[int]:
    """An order of insertion that builds the tour, or nothing if a few attempts find none."""
    rng, allowed = np.random.default_rng(0), np.array([MOST_DETOURS])
    for attempt in range(1 + ATTEMPTED_CITIES // len(tour)):
        order, jitter = np.array(tour), rng.lognormal(0, min(attempt / 10, 1), len(tour))
        if _take_apart(metric, geometry, order, jitter, allowed):
            return order.tolist()
    return []


@kernel()
def _take_apart(
    metric: int, geometry: np.ndarray, tour: np.ndarray, jitter: np.ndarray, allowed: np.ndarray
) -> bool:
    """Move cities to the end of `tour`, each one that would go back where it was, and those with
    a short edge first, as farthest insertion would have added them last. False if none would,
    or once the detours `allowed` (1,) are used up."""
    for size in range(len(tour), 3, -1):
        edges = np.empty(size)
        for at in range(size):
            edges[at] = (
                distance(metric, geometry, tour[at], tour[(at + 1) % size]) * jitter[tour[at]]
            )
        for _ in range(size):
            allowed[0] -= size
            if allowed[0] < 0:
                return False
            at = int(np.argmin(edges))
            edges[at] = np.inf
            city, before, after = tour[at], tour[(at - 1) % size], tour[(at + 1) % size]
            own = detour_by(metric, geometry, before, city, after)
            for offset in range(1, size - 1):
                a, b = tour[(at + offset) % size], tour[(at + offset + 1) % size]
                if detour_by(metric, geometry, a, city, b) < own:
                    break
            else:
                break
        else:
            return False
        for later in range(at, size - 1):
            tour[later] = tour[later + 1]
        tour[size - 1] = city
    return True


@kernel(error_model="numpy")
def _step(
    geometries: np.ndarray, metrics: np.ndarray, size: np.ndarray, longest: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, marks: np.ndarray, context: np.ndarray,
    focus: np.ndarray, visited: np.ndarray, successor: np.ndarray, after: np.ndarray,
    detour: np.ndarray, reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, city, opening = instance[row], actions[row], visited[row] == 0
        metric, geometry, unit = metrics[own], geometries[own], max(longest[own], 1e-300)
        a = city if opening else after[row, city]
        b = city if opening else successor[row, a]
        successor[row, a], successor[row, city] = city, b
        reward[row] = -detour[row, city]
        if opening:
            focus[row, 0] = city
        focus[row, 1] = city
        mask[row, city] = False
        marks[row, city, 0], marks[row, city, 1], marks[row, city, 2] = 1, 0, 0
        visited[row] += 1
        context[row, 0] = visited[row] / size[own]
        done[row] = visited[row] == size[own]

        for other in range(size[own]):
            if not mask[row, other]:
                continue
            # Only the two new edges can beat a city's best place, unless that place was just split.
            edges = 2
            if opening or after[row, other] == a:
                detour[row, other], edges = np.inf, visited[row]
            tail = a
            for _ in range(edges):
                cost = detour_by(metric, geometry, tail, other, successor[row, tail])
                if cost < detour[row, other]:
                    detour[row, other], after[row, other] = cost, tail
                tail = successor[row, tail]
            near = min(distance(metric, geometry, city, other), unit) / unit
            marks[row, other, 1] = min(1.0, max(-1.0, detour[row, other] / (2 * unit)))
            marks[row, other, 2] = near if opening else min(near, marks[row, other, 2])
