"""Spanning trees that are pushed towards being paths, by the ascent of Held and Karp.

Each city has a *penalty* on all its edges. A step of the ascent grows the cheapest tree, raises the
penalties of the cities with more than two edges, and lowers those of the leaves.

An edge is one int32, with its cost in the high bits and a city in the low ones, so that the loops
over cities vectorise. Shapes: B instances, N cities, and P is N rounded up for those loops.
"""

from typing import Any

import numpy as np

from co_gym.support.kernels import kernel

CITY_BITS = 12
CITY = (1 << CITY_BITS) - 1
NEVER = 2**31 - 1
PER_SIDE, MOST_PENALTY = 150_000, 0.5
"""Whole units in a side of the unit square. With two penalties, a cost then fits its 19 bits."""
FIRST_STEPS, LONGEST_STRIDE, SHORTEST_STRIDE = 60, 0.3, 0.02
"""Of the ascent on a whole instance. Strides are in units of the tree's mean edge."""

# The rows of a tree's table (7, P). A tag is the city itself, or NEVER if it is left out.
TAG, SHIFT, ORDER, PARENT, KEY, EXCESS, TREND = range(7)


@kernel(nogil=True, error_model="numpy")
def first_ascent(points: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, ...]:
    """For `points` (B, N, 2) in the unit square: the edges (B, N, P), the penalties (B, N) for a
    round trip, and the length (B,) of the first tree's mean edge."""
    count, size, width = len(points), points.shape[1], -(-points.shape[1] // 32) * 32
    edges, penalties = np.zeros((count, size, width), np.int32), np.zeros((count, size), np.float32)
    units = np.ones(count, np.float32)
    for own in range(count):
        for a in range(size):
            for b in range(size):
                edges[own, a, b] = int(PER_SIDE * apart(points, own, a, b)) << CITY_BITS | a
        tree = new_tree(width)
        for step in range(FIRST_STEPS):
            cities = tag(tree, present[own], penalties[own])
            if cities < 3:
                break
            # One more edge, from a leaf to its next best city, closes the round.
            grow(tree, edges, own, cheapest(tree, edges, own, 0, -1) & CITY, cities)
            leaf = tree[ORDER, cities - 1]
            tag(tree, present[own], penalties[own])
            tree[TAG, leaf] = tree[TAG, tree[PARENT, leaf]] = NEVER
            tree[EXCESS, leaf] += 1
            tree[EXCESS, cheapest(tree, edges, own, leaf, -1) & CITY] += 1
            if not step:
                length = 1e-6
                for city in tree[ORDER, 1:cities]:
                    length += apart(points, own, city, tree[PARENT, city])
                units[own] = length / cities
            stride = LONGEST_STRIDE * (SHORTEST_STRIDE / LONGEST_STRIDE) ** (step / FIRST_STEPS)
            ascend(tree, penalties[own], stride * units[own])
    return edges, penalties, units


@kernel(inline="always")
def new_tree(width: int) -> np.ndarray:
    tree = np.zeros((7, width), np.int32)
    tree[TAG] = NEVER
    return tree


@kernel(nogil=True, fastmath=True)
def tag(tree: np.ndarray, members: np.ndarray, penalties: np.ndarray) -> int:
    """Make the tree ready to grow over the `members` (N,), and count them."""
    count = 0
    for city in range(len(members)):
        tree[TAG, city] = np.int32(city) if members[city] else np.int32(NEVER)
        shift = np.float32(PER_SIDE) * (penalties[city] + np.float32(MOST_PENALTY))
        tree[SHIFT, city] = np.int32(shift) << CITY_BITS
        count += members[city]
    return count


@kernel(nogil=True)
def cheapest(tree: np.ndarray, edges: np.ndarray, own: int, city: int, after: int) -> int:
    """The edge from `city` to a tagged one that comes next `after` that edge."""
    best, row, low = np.int32(NEVER), np.uint64(city), np.int32(after)
    for other in range(tree.shape[1]):
        key = np.int32((edges[own, row, other] + tree[SHIFT, other]) & ~CITY | tree[TAG, other])
        best = min(best, key if key > low else np.int32(NEVER))
    return int(best)


@kernel(nogil=True)
def grow(tree: np.ndarray, edges: np.ndarray, own: int, top: int, count: int) -> None:
    """Prim's algorithm, from `top` over the `count` tagged cities. It uses up their tags, and
    leaves their order of joining, their parents, and how far their edges exceed two."""
    for other in range(tree.shape[1]):
        tree[KEY, other], tree[EXCESS, other] = NEVER, 0
    city = np.uint64(top)
    tree[ORDER, 0], tree[EXCESS, city] = top, -2
    for place in range(1, count):
        tree[TAG, city] = NEVER
        best, shift = np.int32(NEVER), tree[SHIFT, city]
        for other in range(tree.shape[1]):
            through = np.int32(edges[own, city, other] + tree[SHIFT, other] + shift)
            key = min(tree[KEY, other], through)
            tree[KEY, other] = key
            best = min(best, np.int32(key & ~CITY | tree[TAG, other]))
        city = np.uint64(best & CITY)
        parent = np.uint64(tree[KEY, city] & CITY)
        tree[ORDER, place], tree[PARENT, city], tree[EXCESS, city] = city, parent, -1
        tree[EXCESS, parent] += 1


@kernel(nogil=True, fastmath=True)
def ascend(tree: np.ndarray, penalties: np.ndarray, stride: float) -> None:
    """One step. Part of the last one is repeated, which damps zigzags."""
    most = np.float32(MOST_PENALTY)
    for city in range(len(penalties)):
        push = np.float32(np.int32(7 * tree[EXCESS, city] + 3 * tree[TREND, city]))
        penalties[city] = min(max(penalties[city] + np.float32(stride / 10) * push, -most), most)
        tree[TREND, city] = tree[EXCESS, city]


@kernel(inline="always")
def apart(points: np.ndarray, own: int, a: Any, b: Any) -> float:
    x, y = points[own, a, 0] - points[own, b, 0], points[own, a, 1] - points[own, b, 1]
    return np.sqrt(x * x + y * y)
