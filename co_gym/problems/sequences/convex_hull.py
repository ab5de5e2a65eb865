"""The convex hull: point at the corners of the smallest convex polygon round the points."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import checked_labels, distinct_indices
from .geometry import hulls, turn
from .pointer import PlaneTask, overlap


@dataclass(frozen=True)
class ConvexHull(PlaneTask):
    """An action picks an unused point, or the first again to close the polygon. The parts are its
    edges, so it may start at any corner and run either way.

    Data: `points` (n, 2), and the true hull. A solution lists the vertices in order, each once.
    """

    name = "convex-hull"

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return hulls(rng.random((count, size, 2)))

    def build(self, coordinates: Any, labels: Sequence[Hashable] | None = None) -> Instance:
        points = self.checked_points(coordinates)
        data = self.unstack(hulls(points[None], exact=True), len(points))[0].data
        return Instance(self, len(points), data, labels=checked_labels(labels, len(points)))

    def prepare(self, batch: Arrays) -> None:
        self.prepare_nodes(batch, batch.points)
        batch.corners = ((batch.successor >= 0) & batch.present).sum(axis=1)

    def start(self, batch: Arrays) -> Arrays:
        count = len(batch)
        return Arrays(
            mask=batch.present.copy(),
            context=np.zeros((count, 1), np.float32),  # the share of points used
            focus=np.full((count, 3), -1),  # the first vertex, the previous and the current one
            edge_count=np.zeros(count, np.int64),
            hits=np.zeros(count, np.int64),
            found=np.zeros_like(batch.present),  # by corner: its edge onwards has been paid
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.same, batch.successor, batch.corners, batch.size, state.instance, state.mask,
            state.context, state.focus, state.edge_count, state.hits, state.found, state.total,
            state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        polygon = distinct_indices(solution, instance.size, "points")
        if not len(polygon):
            raise InvalidSolution("the polygon has no vertex")
        places = instance.data.same[polygon].tolist()
        return overlap(polygon_edges(places), polygon_edges(hull_corners(instance.data.successor)))

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return list(dict.fromkeys(actions))

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return [*solution, solution[0]]

    def metrics(self, instance: Instance, solution: Solution) -> dict[str, float | None]:
        """Only a simple polygon has an area. Being made of the points, it lies within the hull."""
        if self.check(instance, solution) == 1:
            return {"accuracy": 1.0, "area_covered": 1.0, "simple_polygons": 1.0}
        points = instance.data.points
        area, whole = _area(points[solution]), _area(points[hull_corners(instance.data.successor)])
        simple = min(area, whole) > 0 and not _touches_itself(points[solution])
        covered = area / whole if simple else None
        return {"accuracy": 0.0, "area_covered": covered, "simple_polygons": float(simple)}


def hull_corners(successor: np.ndarray) -> list[int]:
    """Anticlockwise from the corner of lowest index, as Vinyals et al. (2015) list them."""
    corners = [int(np.argmax(successor >= 0))]
    while (corner := int(successor[corners[-1]])) != corners[0]:
        corners.append(corner)
    return corners


def polygon_edges(polygon: list[int]) -> list[frozenset[int]]:
    return list(map(frozenset, pairwise(polygon + polygon[:1])))


def _area(polygon: np.ndarray) -> float:
    x, y = (polygon - polygon[0]).T
    return abs(float(x[:-1] @ y[1:] - y[:-1] @ x[1:])) / 2


@kernel()
def _touches_itself(polygon: np.ndarray) -> bool:
    """Whether two edges meet that are not neighbours."""
    count = len(polygon)
    for a in range(count):
        for c in range(a + 2, count - (a == 0)):
            b, d = a + 1, (c + 1) % count
            meet = turn(polygon, a, b, c) * turn(polygon, a, b, d) <= 0
            meet &= turn(polygon, c, d, a) * turn(polygon, c, d, b) <= 0
            for along in polygon.T:  # edges on one line pass the tests above even when far apart
                meet &= min(along[a], along[b]) <= max(along[c], along[d])
                meet &= min(along[c], along[d]) <= max(along[a], along[b])
            if meet:
                return True
    return False


@kernel(error_model="numpy")
def _step(
    same: np.ndarray, successor: np.ndarray, corners: np.ndarray, size: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, context: np.ndarray, focus: np.ndarray,
    edge_count: np.ndarray, hits: np.ndarray, found: np.ndarray, total: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, point, last = instance[row], actions[row], focus[row, 2]
        if last < 0:
            focus[row, 0] = point
        else:
            a, b = same[own, last], same[own, point]
            for tail, head in ((a, b), (b, a)):
                if successor[own, tail] == head and not found[row, tail]:
                    found[row, tail] = True
                    hits[row] += 1
                    break
            edge_count[row] += 1
            reward[row] = hits[row] / (edge_count[row] + corners[own] - hits[row]) - total[row]
            mask[row, point] = False
            done[row] = point == focus[row, 0]
        focus[row, 1], focus[row, 2] = last, point
        context[row, 0] = (edge_count[row] + (not done[row])) / size[own]
