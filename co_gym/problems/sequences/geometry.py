"""True hulls and Delaunay triangulations of batches of points (B, n, 2), by a sweep along x.

Random points are never within rounding of a tie, so float64 decides for them. Users' points often
are, as on a grid: with `exact`, the same kernels run on integers of any length.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numba.extending import register_jitable

from ...arrays import Arrays
from ...support.kernels import kernel

KEY_BASE = 2**20
EXACT_IN_FLOAT64 = 2**12
"""Whole coordinates below this keep the circle test, which has degree four, below 2^53."""


def hulls(points: np.ndarray, exact: bool = False) -> Arrays:
    """`points`; `same` (B, n), the first index at each point's place; and `successor` (B, n), the
    next corner anticlockwise, or -1 where the point is no corner."""
    same, successor = _sweep(_hulls, points, exact)
    return Arrays(points=points, same=same, successor=successor)


def triangulations(points: np.ndarray, exact: bool = False) -> Arrays:
    """`points`; `same`; and `keys` (B, 2n - 5), whose first `triangles` (B,) rise."""
    same, (keys, triangles) = _sweep(_triangulations, points, exact)
    keys = np.sort(keys[:, : most_triangles(points.shape[1])], axis=1)
    return Arrays(points=points, same=same, keys=keys, triangles=triangles)


@register_jitable
def most_triangles(size: int) -> int:
    return max(2 * size - 5, 0)


@register_jitable
def triangle_key(a: int, b: int, c: int) -> int:
    """One number for three corners in any order."""
    low, high = min(a, b, c), max(a, b, c)
    return (low * KEY_BASE + (a + b + c - low - high)) * KEY_BASE + high


def key_corners(keys: np.ndarray) -> np.ndarray:
    """(T, 3), each row rising."""
    return np.stack([keys // KEY_BASE**2, keys // KEY_BASE % KEY_BASE, keys % KEY_BASE], axis=1)


@register_jitable
def turn(points: np.ndarray, a: int, b: int, c: int) -> Any:
    """Positive where a, b and c run anticlockwise, and zero where they are in line."""
    x, y = points[a, 0], points[a, 1]
    return (points[b, 0] - x) * (points[c, 1] - y) - (points[b, 1] - y) * (points[c, 0] - x)


def _sweep(sweep: Any, points: np.ndarray, exact: bool) -> tuple[np.ndarray, Any]:
    order = np.lexsort((points[..., 1], points[..., 0]))
    same, counts = _drop_duplicates(points, order)
    if exact:
        points = _as_integers(points)
        if points.max() >= EXACT_IN_FLOAT64:
            return same, sweep.py_func(points, order, counts)
    return same, sweep(np.asarray(points, np.float64), order, counts)


def _as_integers(points: np.ndarray) -> np.ndarray:
    """Coordinates are taken as they print, so that steps of 0.1 are equal steps."""
    fractions = [Fraction(repr(value)) for value in points.ravel().tolist()]
    scale = math.lcm(*{one.denominator for one in fractions})
    whole = np.array([int(one * scale) for one in fractions], object).reshape(points.shape)
    return whole - whole.min(axis=1, keepdims=True)


@kernel()
def _drop_duplicates(points: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move the first index at each place to the front of `order`. Returns `same`, and how many."""
    same, counts = np.empty(order.shape, np.int32), np.ones(len(order), np.int64)
    for row in range(len(order)):
        kept = order[row, 0]
        for point in order[row]:
            x, y = points[row, point, 0], points[row, point, 1]
            if x != points[row, kept, 0] or y != points[row, kept, 1]:
                kept = order[row, counts[row]] = point
                counts[row] += 1
            same[row, point] = kept
    return same, counts


@kernel()
def _hulls(points: np.ndarray, order: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Andrew's monotone chain: rightwards along the bottom, then back along the top."""
    successor = np.full(order.shape, -1, np.int32)
    chain = np.empty(2 * order.shape[1], np.int64)
    for row in range(len(order)):
        own, count, length, fixed = points[row], counts[row], 0, 1
        for visit in range(2 * count - 1):
            point = order[row, min(visit, 2 * count - 2 - visit)]
            if visit == count:
                fixed = length
            while length > fixed and turn(own, chain[length - 2], chain[length - 1], point) <= 0:
                length -= 1
            chain[length] = point
            length += 1
        for place in range(max(length - 1, 1)):
            successor[row, chain[place]] = chain[min(place + 1, length - 1)]
    return successor


@kernel()
def _triangulations(
    points: np.ndarray, order: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join each point to the hull edges that it sees, and flip what is then not Delaunay.

    Side `3t + i` of triangle t runs anticlockwise from `corners[3t + i]`, and `twins` pairs it with
    the other side of its edge. The lower and upper hull are the two `chains`. The outer side of the
    edge that leads to a point on chain k is numbered `outside + 2 * point + k`.
    """
    size = order.shape[1]
    keys = np.full((len(order), 2 * size), KEY_BASE**3)
    triangles, outside = np.zeros(len(order), np.int64), 6 * size
    corners, twins = np.empty(outside, np.int64), np.empty(outside + 2 * size, np.int64)
    chains, lengths = np.empty((2, size), np.int64), np.empty(2, np.int64)
    pending = np.empty(2 * size, np.int64)
    for row in range(len(order)):
        own, new = points[row], 0
        chains[:, 0], lengths[:] = order[row, 0], 1
        for point in order[row, 1 : counts[row]]:
            _pair(twins, outside + 2 * point, outside + 2 * point + 1)
            for upper in range(2):
                length, outer = lengths[upper], outside + 2 * point + upper
                while length > 1:
                    far, near = chains[upper, length - 2], chains[upper, length - 1]
                    left, right = (far, near) if upper else (near, far)
                    if turn(own, point, left, right) <= 0:
                        break
                    corners[new], corners[new + 1], corners[new + 2] = point, left, right
                    _pair(twins, new + 1, twins[outside + 2 * near + upper])
                    _pair(twins, new + 2 * upper, twins[outer])
                    _pair(twins, new + 2 - 2 * upper, outer)
                    _flip_around(own, corners, twins, pending, new)
                    new, length = new + 3, length - 1
                chains[upper, length], lengths[upper] = point, length + 1
        triangles[row] = new // 3
        for side in range(0, new, 3):
            keys[row, side // 3] = triangle_key(corners[side], corners[side + 1], corners[side + 2])
    return keys, triangles


@register_jitable
def _flip_around(
    points: np.ndarray, corners: np.ndarray, twins: np.ndarray, pending: np.ndarray, new: int
) -> None:
    """Lawson's flips. Every pending triangle has the newest point as its first corner."""
    pending[0], waiting = new, 1
    while waiting:
        waiting -= 1
        first = pending[waiting]
        across = twins[first + 1]
        if across >= len(corners):
            continue
        second = across - across % 3
        onward, back = second + (across + 1) % 3, second + (across + 2) % 3
        point, left, right = corners[first], corners[first + 1], corners[first + 2]
        apex = corners[back]
        inside = _in_circle(points, point, left, right, apex)
        # On one circle either diagonal is Delaunay. The lowest index decides, which makes a fan.
        if inside < 0 or (inside == 0 and min(left, right) < min(point, apex)):
            continue
        beyond_left, beyond_right, beside = twins[onward], twins[back], twins[first + 2]
        corners[first + 2] = apex
        corners[second], corners[second + 1], corners[second + 2] = point, apex, right
        _pair(twins, first + 1, beyond_left)
        _pair(twins, first + 2, second)
        _pair(twins, second + 1, beyond_right)
        _pair(twins, second + 2, beside)
        pending[waiting + 1] = second
        waiting += 2


@register_jitable
def _pair(twins: np.ndarray, one: int, other: int) -> None:
    twins[one], twins[other] = other, one


@register_jitable
def _in_circle(points: np.ndarray, a: int, b: int, c: int, d: int) -> Any:
    """Positive where d lies inside the circle through a, b and c, which run anticlockwise."""
    x, y = points[d, 0], points[d, 1]
    ax, bx, cx = points[a, 0] - x, points[b, 0] - x, points[c, 0] - x
    ay, by, cy = points[a, 1] - y, points[b, 1] - y, points[c, 1] - y
    return (
        (ax * ax + ay * ay) * (bx * cy - by * cx)
        + (bx * bx + by * by) * (cx * ay - cy * ax)
        + (cx * cx + cy * cy) * (ax * by - ay * bx)
    )
