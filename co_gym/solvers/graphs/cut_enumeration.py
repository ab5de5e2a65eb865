"""The heaviest cut of a small graph, by Russian-doll enumeration.

Sides are spins of 1 or -1, and the score of a cut is the weight that it cuts less the weight that
it does not. The graphs on the last 1, 2, 3 and more nodes are solved in turn, and each optimum
prunes the searches that follow.
"""

import numpy as np

from ...support.kernels import kernel
from ..base import Budget

STEPS_BETWEEN_CLOCKS = 500_000


def enumerate_cuts(
    ends: np.ndarray, weights: np.ndarray, known: np.ndarray, budget: Budget
) -> tuple[np.ndarray, float | None]:
    """The best cut (n,); or out of time, `known` (n,) and a bound."""
    size = len(known)
    pulls = np.zeros((size, size))
    pulls[ends[:, 0], ends[:, 1]] = pulls[ends[:, 1], ends[:, 0]] = -weights
    order = _heaviest_first(np.abs(pulls))
    pulls = np.triu(pulls[np.ix_(order, order)])
    optima, best = np.zeros(size + 1), np.zeros(size)

    for first in reversed(range(size)):
        field = pulls[first] @ best
        best[first], record = 1 if field >= 0 else -1, optima[first + 1] + abs(field)
        # One row a depth: the pull of the nodes placed on each of the others, and their score.
        fields, scores = np.zeros((size + 1, size)), np.zeros(size + 1)
        spins, tried, depth = np.zeros(size), np.zeros(size + 1, np.int64), first
        tried[first] = 1  # mirroring a cut changes nothing, so one side is enough
        while depth >= first:
            if budget.spent:
                ceiling = optima[first + 1] + np.abs(pulls[: first + 1]).sum()
                return known, float(weights.sum() / 2 + ceiling / 2)
            depth, record = _search(
                pulls, optima, fields, scores, spins, tried, best, first, depth, record
            )
        optima[first] = record
    return best[np.argsort(order)] > 0, None


def _heaviest_first(strengths: np.ndarray) -> np.ndarray:
    """Each node in turn has the most weight of edges to those after it."""
    remaining, order = strengths.sum(axis=1), []
    for _ in strengths:
        order.append(node := int(remaining.argmax()))
        remaining -= strengths[node]
        remaining[node] = -np.inf
    return np.array(order)


@kernel(fastmath={"reassoc"})
def _search(
    pulls: np.ndarray, optima: np.ndarray, fields: np.ndarray, scores: np.ndarray,
    spins: np.ndarray, tried: np.ndarray, best: np.ndarray, first: int, depth: int, record: float,
) -> tuple[int, float]:  # fmt: skip
    """Go on from node `depth` for a while. The search is over when that falls below `first`."""
    size = len(pulls)
    for _ in range(STEPS_BETWEEN_CLOCKS):
        while depth >= first and tried[depth] == 2:
            depth -= 1
        if depth < first:
            break
        spin = 1.0 if (fields[depth, depth] >= 0) == (tried[depth] == 0) else -1.0
        tried[depth] += 1
        spins[depth] = spin
        score, slack = scores[depth] + spin * fields[depth, depth], 0.0
        here, below = np.uint64(depth), np.uint64(depth + 1)  # unsigned, so the loop vectorises
        for node in range(below, np.uint64(size)):
            fields[below, node] = fields[here, node] + spin * pulls[here, node]
            slack += abs(fields[below, node])
        if score + slack + optima[depth + 1] <= record:
            continue
        if depth == size - 1:
            record = score
            for node in range(first, size):
                best[node] = spins[node]
        else:
            depth += 1
            scores[depth], tried[depth] = score, 0
    return depth, record
