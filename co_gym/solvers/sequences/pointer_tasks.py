"""The pointer tasks by their classical algorithms, in the order of Vinyals et al. (2015).

An overlap of 1 is its own proof. Qhull, through SciPy, is the reference for the two plane tasks,
but it refuses flat inputs and breaks ties its own way; the exact sweep answers for those.
"""

from contextlib import suppress

import numpy as np

from ...errors import InvalidSolution
from ...problem import Instance
from ...problems.sequences.convex_hull import hull_corners
from ...problems.sequences.delaunay import true_triangles
from ...problems.sequences.geometry import hulls, key_corners, triangulations
from ...problems.sequences.run_length import encoded
from ...support.pauses import paused
from ..base import Answer, Budget

LARGEST_RECOMPUTED = 300
"""Making an instance has already run the sweep. Above this size its result is reused, since exact
arithmetic, and Qhull on points of one circle, can take far longer than a time limit."""


def smallest_first(instance: Instance, budget: Budget) -> Answer:
    return Answer(np.argsort(instance.data.values, kind="stable").tolist())


def exact_order(instance: Instance, budget: Budget) -> Answer:
    return Answer(smallest_first(instance, budget).solution, proved=True)


def monotone_chain(instance: Instance, budget: Budget) -> Answer:
    if instance.size > LARGEST_RECOMPUTED:
        return Answer(hull_corners(instance.data.successor))
    return Answer(hull_corners(hulls(instance.data.points[None], exact=True).successor[0]))


def exact_hull(instance: Instance, budget: Budget) -> Answer:
    with paused():
        from scipy.spatial import ConvexHull, QhullError
    if instance.size > LARGEST_RECOMPUTED:
        return Answer(monotone_chain(instance, budget).solution, proved=True)
    with suppress(QhullError):
        corners = instance.data.same[ConvexHull(instance.data.points).vertices]
        polygon = np.roll(corners, -corners.argmin()).tolist()
        if instance.problem.check(instance, polygon) == 1:
            return Answer(polygon, proved=True)
    return Answer(monotone_chain(instance, budget).solution, proved=True)


def sweep(instance: Instance, budget: Budget) -> Answer:
    if instance.size > LARGEST_RECOMPUTED:
        return Answer(_by_incentre(instance, true_triangles(instance)))
    made = triangulations(instance.data.points[None], exact=True)
    return Answer(_by_incentre(instance, key_corners(made.keys[0, : made.triangles[0]])))


def exact_triangles(instance: Instance, budget: Budget) -> Answer:
    with paused():
        from scipy.spatial import Delaunay, QhullError
    if instance.size > LARGEST_RECOMPUTED:
        return Answer(sweep(instance, budget).solution, proved=True)
    with suppress(QhullError, InvalidSolution):
        triangles = Delaunay(instance.data.points).simplices
        if instance.problem.check(instance, triangles) == 1:
            return Answer(_by_incentre(instance, instance.data.same[triangles]), proved=True)
    return Answer(sweep(instance, budget).solution, proved=True)


def scan(instance: Instance, budget: Budget) -> Answer:
    return Answer(encoded(instance))


def exact_runs(instance: Instance, budget: Budget) -> Answer:
    return Answer(encoded(instance), proved=True)


def _by_incentre(instance: Instance, triangles: np.ndarray) -> list[list[int]]:
    """Each triangle (T, 3) as a rising triple, sorted by the x and then the y of its incentre."""
    triangles = np.sort(triangles, axis=1)
    corners = instance.data.points[triangles]  # (T, 3, 2)
    facing = np.roll(corners, 1, axis=1) - np.roll(corners, 2, axis=1)
    sides = np.hypot(facing[..., :1], facing[..., 1:])
    x, y = ((sides * corners).sum(axis=1) / sides.sum(axis=1)).T
    return triangles[np.lexsort((y, x))].tolist()
