"""The matrix `edges` as a padded list of its non-zero entries, for `edges="sparse"`.

Shapes: B instances, N node rows, and E slots in each list. A list runs through the matrix row by
row, as `np.argwhere` does, and is padded with zeros.
"""

import math

import numpy as np

from .arrays import Arrays
from .capabilities import ListsEdges
from .errors import InputError
from .problem import Problem
from .support.kernels import kernel

DENSE_ENTRIES_AT_ONCE = 4_000_000
RARITY = 30.0
"""A random count exceeds its `rare_bound` with a chance below e^-30, about 10^-13."""


def edge_lists(problem: Problem, batch: Arrays, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Links (B, E, 2) and weights (B, E) of a prepared batch. No list is ever cut short."""
    links, weights, counts = _listed(problem, batch, slots)
    check_edges_fit(int(counts.max()), slots)
    return links, weights


def edge_counts(problem: Problem, batch: Arrays) -> np.ndarray:
    """(B,): the slots that each instance of a prepared batch needs."""
    return _listed(problem, batch, 0)[2]


def check_edges_fit(count: int, slots: int) -> None:
    if count > slots:
        raise InputError(
            f"an instance has {count:,} edges, counting each direction, and the edge list has room "
            f"for {slots:,}; make the env with a larger max_edges"
        )


def rare_bound(trials: int, chance: float) -> int:
    """A number of successes that is practically never exceeded, by Bernstein's inequality."""
    mean, variance = trials * chance, trials * chance * (1 - chance)
    margin = RARITY / 3 + math.sqrt(RARITY**2 / 9 + 2 * RARITY * variance) if variance else 0
    return min(trials, math.ceil(mean + margin))


def as_matrices(links: np.ndarray, weights: np.ndarray, rows: int) -> np.ndarray:
    """The (B, N, N) matrices that the lists stand for."""
    dense = np.zeros((len(links), rows, rows), np.float32)
    own, slot = np.nonzero(weights)
    dense[own, links[own, slot, 0], links[own, slot, 1]] = weights[own, slot]
    return dense


def _listed(
    problem: Problem, batch: Arrays, slots: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Links, weights and counts. What does not fit is counted, but not listed."""
    count, rows = batch.present.shape
    links, weights = np.empty((count, slots, 2), np.int32), np.empty((count, slots), np.float32)
    counts = np.empty(count, np.int64)
    if isinstance(problem, ListsEdges):
        listed = problem.edge_rows(batch)
        if listed.first_row == listed.first_member:
            _from_graphs(*listed[:4], links, weights, counts)
        else:
            _from_two_sides(*listed, rows, links, weights, counts)
        return links, weights, counts
    links[:] = weights[:] = 0
    at_once = max(1, DENSE_ENTRIES_AT_ONCE // rows**2)
    for first in range(0, count, at_once):
        part = batch.take(np.arange(first, min(count, first + at_once)))
        for own, matrix in enumerate(problem.edges(part), first):
            found = np.argwhere(matrix)
            counts[own] = len(found)
            if len(found) <= slots:
                links[own, : len(found)] = found
                weights[own, : len(found)] = matrix[found[:, 0], found[:, 1]]
    return links, weights, counts


@kernel()
def _from_two_sides(
    starts: np.ndarray, row_counts: np.ndarray, members: np.ndarray, values: np.ndarray,
    first_row: int, first_member: int, rows: int, links: np.ndarray, weights: np.ndarray,
    counts: np.ndarray,
) -> None:  # fmt: skip
    """Each edge is given once. Handing the entries over, and then back, sorts both sides."""
    slots = np.uint64(weights.shape[1])
    room = 2 * members.shape[1] + 1
    nodes, others = np.empty(room, np.int32), np.empty(room, np.int32)
    shown = np.empty(room, np.float32)
    begins, ends = np.empty(rows, np.int64), np.empty(rows, np.int64)
    for own in range(len(starts)):
        for node in range(rows):
            ends[node] = 0
        for entry in range(starts[own, row_counts[own]]):
            ends[np.uint64(first_member + members[own, entry])] += 1
        for row in range(row_counts[own]):
            ends[first_row + row] = starts[own, row + 1] - starts[own, row]
        total = 0
        for node in range(rows):
            begins[node] = total
            total += ends[node]
            ends[node] = begins[node]

        for row in range(row_counts[own]):
            for place in range(np.uint64(starts[own, row]), np.uint64(starts[own, row + 1])):
                head = np.uint64(first_member + members[own, place])
                at = np.uint64(ends[head])
                nodes[at], others[at], shown[at] = head, first_row + row, values[own, place]
                ends[head] += 1
        for node in range(first_member, first_row if first_member < first_row else rows):
            for place in range(np.uint64(begins[node]), np.uint64(ends[node])):
                head = np.uint64(others[place])
                at = np.uint64(ends[head])
                nodes[at], others[at], shown[at] = head, node, shown[place]
                ends[head] += 1

        used, nodes[total] = np.uint64(0), -1
        for place in range(np.uint64(total)):
            after = place + np.uint64(1)
            if (nodes[after] ^ nodes[place]) | (others[after] ^ others[place]) == 0:
                shown[after] += shown[place]  # x and not x in one clause
            elif shown[place] != 0:
                if used < slots:
                    links[own, used, 0], links[own, used, 1] = nodes[place], others[place]
                    weights[own, used] = shown[place]
                used += np.uint64(1)
        counts[own] = used
        for place in range(used, slots):
            links[own, place, 0] = links[own, place, 1] = weights[own, place] = 0


@kernel()
def _from_graphs(
    starts: np.ndarray, row_counts: np.ndarray, members: np.ndarray, values: np.ndarray,
    links: np.ndarray, weights: np.ndarray, counts: np.ndarray,
) -> None:  # fmt: skip
    """Handing each entry to its other end, row after row, sorts each node's entries for free."""
    slots = np.uint64(weights.shape[1])
    ends, tails = np.empty(starts.shape[1], np.uint32), np.empty(members.shape[1] + 1, np.int32)
    for own in range(len(starts)):
        total = np.uint64(starts[own, row_counts[own]])
        tails[:] = 0  # how many rows end at each entry: one flat loop beats a loop for each row
        for row in range(row_counts[own]):
            ends[row] = starts[own, row]
            tails[np.uint64(starts[own, row + 1])] += 1
        zeros = 0
        for place in range(total):
            zeros += values[own, place] == 0
        if zeros:  # they are left out, so the rows begin earlier
            ends[:] = 0
            for place in range(total):
                ends[members[own, place] + 1] += values[own, place] != 0
            ends[:] = np.cumsum(ends)
        counts[own] = used = total - np.uint64(zeros)
        if used > slots:
            continue
        tail = 0
        for place in range(total):
            tail += tails[place]
            if values[own, place] != 0:
                head = np.uint32(members[own, place])
                at = ends[head]
                links[own, at, 0], links[own, at, 1] = head, tail
                weights[own, at] = values[own, place]
                ends[head] = at + 1
        for place in range(used, slots):
            links[own, place, 0] = links[own, place, 1] = weights[own, place] = 0
