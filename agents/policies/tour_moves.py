"""Features of a round trip's next cities, from a spanning tree over the cities that are left.

The tree hangs from the city nearest to the first, where the tour must end. It shows what a move
would strand: a good next city is a leaf, far out on its branch. Each rollout keeps its own
`held_karp` penalties, and adjusts them a little at every step.
"""

from typing import NamedTuple

import numpy as np

from co_gym.problems.features import squashed
from co_gym.support.kernels import kernel

from . import held_karp
from .held_karp import CITY, EXCESS, NEVER, ORDER, PARENT, TAG, TREND, apart, cheapest

CANDIDATES, COUNT = 6, 15
"""The nearest open cities, counting penalties, get this many features each."""
STRIDES = (0.12, 0.1, 0.08, 0.06)
"""Of the ascent at each step, in units of the instance's mean edge."""
MOST_ADJUSTED = 300
"""While more cities than this are left, only the last stride is taken, to save time."""


class Map(NamedTuple):
    """The points, and what `held_karp.first_ascent` makes of them."""

    points: np.ndarray
    edges: np.ndarray
    penalties: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray, present: np.ndarray) -> "Map":
        points = np.ascontiguousarray(points)
        return cls(points, *held_karp.first_ascent(points, np.ascontiguousarray(present)))


@kernel(nogil=True, error_model="numpy", fastmath=True)
def candidates(
    points: np.ndarray, edges: np.ndarray, units: np.ndarray, mask: np.ndarray, focus: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(B, Q, CANDIDATES, COUNT + 1), whose last column is the candidate's city, or -1 for none.

    `focus` (B, Q, 2) holds the first city and the current one. `penalties` (B, Q, N) are updated.
    """
    found = np.zeros((*mask.shape[:2], CANDIDATES, COUNT + 1), np.float32)
    tree, nearest = held_karp.new_tree(edges.shape[2]), np.empty(CANDIDATES, np.int64)
    # Of each city: its edge upwards, its way to the top, what hangs below it, and its last penalty.
    legs, depths, heights, sizes, children, shortcuts, before = np.empty(
        (7, mask.shape[2]), np.float32
    )
    for own in range(mask.shape[0]):
        scale = np.float32(1) / units[own]
        for query in range(mask.shape[1]):
            first, here = focus[own, query, 0], focus[own, query, 1]
            members, penalty = mask[own, query], penalties[own, query]
            for rank in range(CANDIDATES):
                found[own, query, rank, COUNT] = -1
            left = held_karp.tag(tree, members, penalty)
            if here < 0 or left < 2:
                continue
            for each in range(len(before)):
                before[each], tree[TREND, each] = penalty[each], 0
            for turn in range(0 if left <= MOST_ADJUSTED else len(STRIDES) - 1, len(STRIDES)):
                top = cheapest(tree, edges, own, first, -1) & CITY
                tree[TAG, top] = NEVER
                start = cheapest(tree, edges, own, here, -1) & CITY
                held_karp.grow(tree, edges, own, top, left)
                tree[EXCESS, top] += 1
                tree[EXCESS, start] += 1
                held_karp.ascend(tree, penalty, STRIDES[turn] * units[own])
                held_karp.tag(tree, members, penalty)

            top = tree[ORDER, 0]
            tree[PARENT, top], depths[first], deepest = first, 0, np.float32(0)
            for place in range(left):
                city = np.uint32(tree[ORDER, place])
                parent = np.uint32(tree[PARENT, city])
                legs[city] = scale * apart(points, own, city, parent)
                depths[city], shortcuts[city] = depths[parent] + legs[city], -legs[city]
                deepest = max(deepest, depths[city])
                heights[city] = sizes[city] = children[city] = 0
            for place in range(left - 1, 0, -1):
                city = np.uint32(tree[ORDER, place])
                parent = np.uint32(tree[PARENT, city])
                heights[parent] = max(heights[parent], heights[city] + legs[city])
                sizes[parent] += sizes[city] + np.float32(1)
                children[parent] += np.float32(1)
                past = scale * apart(points, own, city, np.uint32(tree[PARENT, parent]))
                shortcuts[parent] += past - legs[city]

            for rank in range(min(CANDIDATES, left)):
                nearest[rank] = cheapest(tree, edges, own, here, nearest[rank - 1] if rank else -1)
            best, home = nearest[0] & CITY, apart(points, own, here, first)
            shortest = apart(points, own, here, best)
            for rank in range(min(CANDIDATES, left)):
                city = np.uint32(nearest[rank] & CITY)
                leg, dearer = apart(points, own, here, city), penalty[city] - penalty[best]
                values = (
                    scale * leg, scale * (leg - shortest + dearer) * np.float32(1.5),
                    scale * dearer, scale * (penalty[city] - before[city]) * np.float32(8),
                    children[city], sizes[city] / np.float32(4), heights[city] / np.float32(3),
                    legs[city], shortcuts[city], (deepest - depths[city]) / np.float32(6),
                    (depths[city] - depths[best]) / np.float32(4),
                    scale * (apart(points, own, city, first) - home),
                    np.float32(left / 10), np.float32(rank), np.float32(city == top),
                )  # fmt: skip
                for column in range(COUNT):
                    found[own, query, rank, column] = squashed(values[column])
                found[own, query, rank, COUNT] = city
    return found
