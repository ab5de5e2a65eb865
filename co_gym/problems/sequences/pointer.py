"""What the pointer-network tasks share.

Each asks for a collection of parts: adjacent pairs, edges, triangles or runs. Its mask enforces
only the syntax of an answer. The true parts decide the reward, and never enter an observation.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import whole_number
from ...problem import Problem, Structure
from ...support.kernels import kernel
from ..inputs import numbers, present_rows


@dataclass(frozen=True)
class PointerTask(Problem):
    """The objective is the overlap with the true parts, and a reward is its change."""

    maximize = True
    objective_name = "overlap"
    graded_by_key = True

    def prepare_nodes(self, batch: Arrays, inputs: np.ndarray) -> None:
        """The nodes are the `inputs` (B, N, D) alone, moved and scaled into the unit box."""
        batch.present = present_rows(batch.size, inputs.shape[1])
        batch.nodes = _unit_box(inputs, batch.size)
        batch.worst = np.full(len(batch), -1.0)


@dataclass(frozen=True)
class PlaneTask(PointerTask):
    """A task on points. Its parts have no direction, so mirroring changes no objective."""

    def structure(self, batch: Arrays) -> Structure:
        return "plane"

    def checked_points(self, coordinates: Any) -> np.ndarray:
        points = numbers("coordinates", coordinates, (None, 2))
        whole_number("the number of points", len(points), 1, self.max_size)
        return points


def overlap(given: Iterable[Hashable], true: Iterable[Hashable]) -> float:
    """Intersection over union, with repeats counted. Two empty collections agree."""
    ours, theirs = Counter(given), Counter(true)
    common = (ours & theirs).total()
    union = ours.total() + theirs.total() - common
    return common / union if union else 1.0


@kernel(error_model="numpy")
def _unit_box(inputs: np.ndarray, size: np.ndarray) -> np.ndarray:
    nodes = np.zeros(inputs.shape, np.float32)
    lows = np.empty(inputs.shape[2])
    for row in range(len(inputs)):
        span = 0.0
        for axis in range(len(lows)):
            low = high = inputs[row, 0, axis]
            for node in range(size[row]):
                low, high = min(low, inputs[row, node, axis]), max(high, inputs[row, node, axis])
            lows[axis], span = low, max(span, high - low)
        if span > 0:
            for axis in range(len(lows)):
                for node in range(size[row]):
                    nodes[row, node, axis] = (inputs[row, node, axis] - lows[axis]) / span
    return nodes
