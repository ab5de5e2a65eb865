"""What the tours and the problems with a depot share: places, as points or as a matrix of costs."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Problem, Structure
from ..inputs import numbers, present_rows, scaled
from .distances import EUCLIDEAN, MATRIX, cycle_length, unit_square
from .sketch import sketch


@dataclass(frozen=True)
class PlaceProblem(Problem):
    """Data: `geometry` and `metric` (see `distances`), and optionally `display`, points to draw a
    matrix instance by. A matrix that has a `sketch` is observed as those points."""

    def structure(self, batch: Arrays) -> Structure:
        return "edges" if shows_matrix(batch) else "plane"

    def sketched(self, instance: Instance) -> Instance:
        """For an agent that reads points: a matrix instance with points that mimic its costs, if
        there are any. Rewards and masks still follow the costs."""
        points = sketch(instance.data.geometry) if instance.data.metric == MATRIX else None
        if points is None:
            return instance
        return replace(instance, data=Arrays(**vars(instance.data), sketch=points))

    def edges(self, batch: Arrays) -> np.ndarray:
        return scaled(batch.geometry)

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
        raise InvalidSolution(f"there is no road from {start!r} to {end!r}")
    return length


def place_features(batch: Arrays, counts: np.ndarray) -> np.ndarray:
    """The features (B, N, F) of `counts` (B,) places. Also adds to the batch `present`, and
    `longest` (B,), which no distance exceeds."""
    batch.present = present_rows(counts, batch.geometry.shape[1])
    if batch.metric[0] == MATRIX:
        batch.longest = np.abs(batch.geometry).max(axis=(1, 2))
        if not shows_matrix(batch):
            return unit_square(np.full(len(batch), EUCLIDEAN), batch.sketch, counts)[0]
        return _matrix_features(scaled(batch.geometry), batch.present)
    points, batch.longest = unit_square(batch.metric, batch.geometry, counts)
    return points


def _matrix_features(costs: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(B, N, 4): each city's mean and least cost, leaving and arriving."""
    others = present[:, :, None] & present[:, None, :] & ~np.eye(costs.shape[1], dtype=bool)
    counts = np.maximum(present.sum(axis=1, keepdims=True) - 1, 1)
    capped = np.where(others, costs, np.float32(1))
    means = [costs.sum(axis=axis, dtype=np.float64) / counts for axis in (2, 1)]
    features = np.stack([*means, capped.min(axis=2), capped.min(axis=1)], axis=2)
    return (features * present[:, :, None]).astype(np.float32)
