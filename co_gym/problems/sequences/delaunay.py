"""The Delaunay triangulation: point at the triangles whose circumcircles hold no other point."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import checked_labels
from .geometry import key_corners, most_triangles, triangle_key, triangulations
from .pointer import PlaneTask, overlap

MOST_USES = 16
"""A point's mark counts its triangles up to this many."""


@dataclass(frozen=True)
class Delaunay(PlaneTask):
    """Three actions pick the corners of a triangle, and stop is legal between triangles. The parts
    are the triangles, in any order; a repeat counts as a wrong one.

    Data: `points` (n, 2), and the true triangles. A solution lists up to 2n - 5 triples.
    """

    name = "delaunay"
    default_size = 10
    max_size = 10_000
    has_stop = True

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return triangulations(rng.random((count, size, 2)))

    def build(self, coordinates: Any, labels: Sequence[Hashable] | None = None) -> Instance:
        points = self.checked_points(coordinates)
        data = self.unstack(triangulations(points[None], exact=True), len(points))[0].data
        return Instance(self, len(points), data, labels=checked_labels(labels, len(points)))

    def prepare(self, batch: Arrays) -> None:
        self.prepare_nodes(batch, batch.points)

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.present.shape
        mask = np.ones((count, width + 1), np.bool_)
        mask[:, :-1] = batch.present & (batch.size >= 3)[:, None]
        return Arrays(
            mask=mask,
            marks=np.zeros((count, width, 1), np.float32),
            # One corner is picked; two are; the share of the allowed triangles that is used.
            context=np.zeros((count, 3), np.float32),
            focus=np.full((count, 3), -1),  # the last three picks, the newest last
            picks=np.zeros(count, np.int64),
            hits=np.zeros(count, np.int64),
            found=np.zeros(batch.keys.shape, np.bool_),  # by true triangle: it has been paid
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.same, batch.keys, batch.triangles, batch.size, state.instance, state.mask,
            state.marks, state.context, state.focus, state.picks, state.hits, state.found,
            state.total, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        return overlap(*_given_and_true(instance, solution))

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return [list(actions[first : first + 3]) for first in range(0, len(actions) - 2, 3)]

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        picks = [corner for triangle in solution for corner in triangle]
        full = picks and len(solution) == most_triangles(instance.size)
        return picks if full else [*picks, instance.size]

    def tidied(self, instance: Instance, solution: Solution) -> Solution:
        """Corners from left to right, and triangles by their corners. An order by index or by
        incentre would have an agent find a whole triangle before it could name one corner."""
        x, y = instance.data.points.T
        by_rank = np.lexsort((y, x))
        ranks = np.sort(by_rank.argsort()[np.reshape(solution, (-1, 3)).astype(int)], axis=1)
        return by_rank[ranks[np.lexsort(ranks.T[::-1])]].tolist()

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        triples = list(combinations(range(instance.size), 3))
        lengths = range(most_triangles(instance.size) + 1)
        return (list(chosen) for length in lengths for chosen in combinations(triples, length))

    def metrics(self, instance: Instance, solution: Solution) -> dict[str, float | None]:
        """Coverage is the share of the true triangles that were named."""
        given, true = _given_and_true(instance, solution)
        coverage = len(set(given) & set(true)) / len(true) if true else None
        return {"accuracy": float(overlap(given, true) == 1), "triangle_coverage": coverage}


def true_triangles(instance: Instance) -> np.ndarray:
    """(T, 3), each row rising."""
    return key_corners(instance.data.keys[: instance.data.triangles])


def _given_and_true(
    instance: Instance, solution: Solution
) -> tuple[list[frozenset[int]], list[frozenset[int]]]:
    malformed = InvalidSolution("a solution is a list of triangles, each a list of three points")
    try:
        triangles = np.asarray(solution)
    except ValueError:
        raise malformed from None
    if triangles.shape == (0,):
        triangles = np.zeros((0, 3), np.int64)
    if triangles.shape[1:] != (3,) or triangles.dtype.kind not in "iu":
        raise malformed
    if len(triangles) > (most := most_triangles(instance.size)):
        raise InvalidSolution(f"{instance.size} points allow at most {most} triangles")
    for corners in triangles.tolist():
        if min(corners) < 0 or max(corners) >= instance.size:
            raise InvalidSolution("the solution names points that the instance does not have")
        if len(set(corners)) < 3:
            raise InvalidSolution("a triangle repeats a point")
    given, true = instance.data.same[triangles].tolist(), true_triangles(instance).tolist()
    return list(map(frozenset, given)), list(map(frozenset, true))


@kernel(error_model="numpy")
def _step(
    same: np.ndarray, keys: np.ndarray, triangles: np.ndarray, size: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, marks: np.ndarray, context: np.ndarray,
    focus: np.ndarray, picks: np.ndarray, hits: np.ndarray, found: np.ndarray, total: np.ndarray,
    reward: np.ndarray, done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    stop = mask.shape[1] - 1
    for row in range(len(actions)):
        if done[row]:
            continue
        own, point = instance[row], actions[row]
        if point == stop:
            reward[row] = picks[row] == 0 and triangles[own] == 0  # rightly, none was named
            done[row] = True
            continue
        a, b = focus[row, 1], focus[row, 2]
        focus[row, 0], focus[row, 1], focus[row, 2] = a, b, point
        marks[row, point, 0] = min(marks[row, point, 0] + 1 / MOST_USES, 1)
        picks[row] += 1
        named, corners = divmod(picks[row], 3)
        context[row, 0], context[row, 1] = corners == 1, corners == 2
        mask[row, point] = mask[row, stop] = corners == 0
        if corners:
            continue
        mask[row, a] = mask[row, b] = True
        key = triangle_key(same[own, a], same[own, b], same[own, point])
        place = np.searchsorted(keys[own, : triangles[own]], key)
        if place < triangles[own] and keys[own, place] == key and not found[row, place]:
            found[row, place] = True
            hits[row] += 1
        reward[row] = hits[row] / (named + triangles[own] - hits[row]) - total[row]
        context[row, 2] = named / most_triangles(size[own])
        done[row] = named == most_triangles(size[own])
