"""What the tours and the problems with a depot share: places, as points or as a matrix of costs."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Problem, Solution, Structure
from ..inputs import numbers, present_rows
from .augmenting import AugmentsPlaces
from .distances import EUCLIDEAN, MATRIX, cycle_length, unit_square
from .roads import keep_to_roads, longest_ordinary, mask_first_moves, restore_masks
from .sketch import sketch

LONGEST_GENERATED = 10.0
"""No generated matrix has a cost above this, so those need no search for prohibitive roads."""


class MissingRoad(InvalidSolution):
    """A solution drives between two places that no road joins."""


@dataclass(frozen=True)
class PlaceProblem(Problem, AugmentsPlaces):
    """The places are in the array `geometry`: as points (n, 2), which all generated instances but
    ATSP's have, or as a matrix of costs (n, n), with `inf` where there is no road."""

    # `metric` says which (see `distances`). A matrix may come with `display`, points to draw it by,
    # and with a `sketch`, points that are observed in its place.

    @abstractmethod
    def set_out(self, batch: Arrays) -> Arrays:
        """As `start`, as if every road existed. The missing ones are masked afterwards."""

    @abstractmethod
    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        """As `step`, likewise. A reward of -inf fails the episode."""

    def start(self, batch: Arrays) -> Arrays:
        state = self.set_out(batch)
        if batch.metric[0] == MATRIX:
            mask_first_moves(batch, state)
        return state

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        if not (hasattr(state, "allowed") and batch.blocked.any()):
            return self.drive(batch, state, actions)
        moving = ~state.done
        restore_masks(batch, state)
        self.drive(batch, state, actions)
        return keep_to_roads(batch, state, moving)

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        """As for any problem, but without a call for each of what may be 100,000 places."""
        if not isinstance(solution, list) or not solution or isinstance(solution[0], list | tuple):
            return super().to_labels(instance, solution)
        names = instance.labels
        return list(map(int, solution)) if names is None else [names[one] for one in solution]

    def structure(self, batch: Arrays) -> Structure:
        return "edges" if shows_matrix(batch) else "plane"

    def guarded(self, instance: Instance, always: bool = False) -> Instance:
        """For an agent: the instance with its prohibitive roads masked too, while there is any
        other move. No network has learned how much worse than a long road they are."""
        costs, avoided = instance.data.geometry, np.inf
        if instance.data.metric != MATRIX or hasattr(instance.data, "avoided"):
            return instance
        if costs.max() > LONGEST_GENERATED:
            avoided = 2 * longest_ordinary(costs) or np.inf
        if costs.max() < avoided and not always:
            return instance
        return replace(instance, data=Arrays(**vars(instance.data), avoided=np.asarray(avoided)))

    def sketched(self, instance: Instance) -> Instance:
        """For an agent that reads points: a matrix instance with points that mimic its costs, if
        there are any. Rewards and masks still follow the costs."""
        points = sketch(instance.data.geometry) if instance.data.metric == MATRIX else None
        if points is None:
            return instance
        return replace(instance, data=Arrays(**vars(instance.data), sketch=points))

    def edges(self, batch: Arrays) -> np.ndarray:
        return _shown_costs(batch)

    def sparse_edges(self, batch: Arrays) -> Arrays | None:
        """None, since a route may go from any place to any other."""
        return None


def shows_matrix(batch: Arrays) -> bool:
    return batch.metric[0] == MATRIX and not hasattr(batch, "sketch")


def place_data(geometry: np.ndarray, metric: np.int64, display: Any) -> Arrays:
    data = Arrays(geometry=geometry, metric=np.asarray(metric))
    if display is not None:
        data.display = numbers("display", display, (len(geometry), 2))
    return data


def checked_length(instance: Instance, cycle: np.ndarray) -> float:
    """The length of a round trip through the places of `cycle`, which must keep to the roads."""
    data = instance.data
    length = cycle_length(int(data.metric), data.geometry, cycle)
    if length == np.inf:
        legs = np.stack([cycle, np.roll(cycle, -1)])
        missing = legs[:, data.geometry[legs[0], legs[1]].argmax()]
        start, end = (instance.problem.to_labels(instance, place) for place in missing)
        raise MissingRoad(f"there is no road from {start!r} to {end!r}")
    return length


def place_features(batch: Arrays, counts: np.ndarray) -> np.ndarray:
    """The features (B, N, F) of `counts` (B,) places. Also adds to the batch `present`, and
    `longest` (B,), which no road exceeds."""
    batch.present = present_rows(counts, batch.geometry.shape[1])
    if batch.metric[0] == MATRIX:
        _measure_roads(batch, counts)
        if not shows_matrix(batch):
            return unit_square(np.full(len(batch), EUCLIDEAN), batch.sketch, counts)[0]
        return _matrix_features(_shown_costs(batch), batch.present)
    points, batch.longest = unit_square(batch.metric, batch.geometry, counts)
    return points


def _measure_roads(batch: Arrays, counts: np.ndarray) -> None:
    """Add, each (B,): `longest`; `ordinary`, the longest ordinary road; `unit`, the cost that
    observations show as 1; and `blocked`, whether any road is missing or costs `avoided`."""
    largest = np.maximum(batch.geometry.max(axis=(1, 2)), -batch.geometry.min(axis=(1, 2)))
    batch.longest, batch.ordinary, batch.unit = largest.copy(), largest.copy(), largest.copy()
    for row in np.flatnonzero(largest > LONGEST_GENERATED):
        count = counts[row]
        costs = np.ascontiguousarray(batch.geometry[row, :count, :count])
        ordinary = batch.ordinary[row] = longest_ordinary(costs)
        batch.longest[row] = costs.max(where=costs < np.inf, initial=ordinary)
        # The fewer the roads, the more of the scale is left to tell them from those that are not.
        batch.unit[row] = ordinary * min(3, count / np.count_nonzero(costs <= ordinary) ** 0.5)
    if not hasattr(batch, "avoided"):
        batch.avoided = np.full(len(batch), np.inf)
    batch.blocked = largest >= batch.avoided


def _shown_costs(batch: Arrays) -> np.ndarray:
    """(B, N, N), in which a missing or prohibitive road is 1."""
    unit = np.where(batch.unit > 0, batch.unit, 1)[:, None, None]
    with np.errstate(over="ignore"):
        shown = np.divide(batch.geometry, unit, out=np.empty(batch.geometry.shape, np.float32))
    return np.minimum(shown, 1, out=shown)


def _matrix_features(costs: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(B, N, 4): each city's mean and least cost, leaving and arriving."""
    others = present[:, :, None] & present[:, None, :] & ~np.eye(costs.shape[1], dtype=bool)
    counts = np.maximum(present.sum(axis=1, keepdims=True) - 1, 1)
    capped = np.where(others, costs, np.float32(1))
    means = [costs.sum(axis=axis, dtype=np.float64) / counts for axis in (2, 1)]
    features = np.stack([*means, capped.min(axis=2), capped.min(axis=1)], axis=2)
    return (features * present[:, :, None]).astype(np.float32)
