"""The heaviest cut by HiGHS. The columns say which edges are cut, then which nodes are moved.

That model alone bounds nothing, so rows are first added for the cycles that its relaxation cuts an
odd number of times.
"""

from typing import Any

import numpy as np

from ...support.pauses import paused
from ..base import Budget
from ..proofs import CheckedModel

SOURCES_A_ROUND = 400
LEAST_VIOLATION = 1e-3


def cut_by_highs(
    ends: np.ndarray, weights: np.ndarray, known: np.ndarray, budget: Budget
) -> tuple[np.ndarray, float | None, str]:
    """The best cut (n,), from `known` (n,) on; if it is not proved, a bound and any reason."""
    size, count = len(known), len(ends)
    hub = np.bincount(ends.ravel()).argmax()
    known, upper = known ^ known[hub], np.ones(count + size)
    upper[count + hub] = 0  # mirroring a cut changes nothing
    model = CheckedModel(np.concatenate([-weights, np.zeros(size)]), upper=upper)

    bound, rng = float(weights[weights > 0].sum()), np.random.default_rng(0)
    relaxing = budget.share(0.5)
    while (relaxed := model.solve(relaxing)).bound is not None and relaxed.values is not None:
        bound = min(bound, -relaxed.bound)
        sources = rng.permutation(size)[:SOURCES_A_ROUND]
        rows, limits = _odd_cycles(ends, relaxed.values[:count], size, sources, relaxing)
        if not limits:
            break
        model.add_rows(rows, upper=limits)

    # An edge is cut exactly where its ends differ; only the side that its weight pushes on binds.
    columns = np.column_stack([np.arange(count), count + ends])
    gaining, losing = columns[weights > 0], columns[weights < 0]
    for edges, signs, limit in (
        (gaining, (1, -1, -1), 0), (gaining, (1, 1, 1), 2),
        (losing, (-1, 1, -1), 0), (losing, (-1, -1, 1), 0),
    ):  # fmt: skip
        starts = 3 * np.arange(len(edges) + 1)
        rows = _matrix(np.tile(signs, len(edges)), edges.ravel(), starts, count + size)
        model.add_rows(rows, upper=limit)
    model.make_integer()

    crossing = known[ends[:, 0]] != known[ends[:, 1]]
    outcome = model.solve(budget, np.concatenate([crossing, known]))
    assert outcome.values is not None  # it had a start
    known = outcome.values[count:] > 0.5
    if outcome.proved:
        return known, None, ""
    return known, bound if outcome.bound is None else min(bound, -outcome.bound), outcome.reason


def _odd_cycles(
    ends: np.ndarray, cut: np.ndarray, size: int, sources: np.ndarray, budget: Budget
) -> tuple[Any, list[int]]:
    """Rows that `cut` (m,) breaks: no cut takes just an odd number of the edges of a cycle.

    In two copies of the graph, an edge costs `cut` within a copy and `1 - cut` between them. A path
    from a node to its twin changes copy an odd number of times, and must cost at least 1.
    """
    with paused():
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra
    (a, b), cut = ends.T, cut.clip(0, 1)
    tails = np.concatenate([a, a + size, a, a + size])
    heads = np.concatenate([b, b + size, b + size, b])
    # The small charge an edge prefers short cycles, whose rows are sparse and strong.
    costs = np.concatenate([cut, cut, 1 - cut, 1 - cut]) + 1e-6
    arcs = np.concatenate([[tails, heads], [heads, tails]], axis=1).astype(np.int32)
    twins = csr_array((np.tile(costs, 2), tuple(arcs)), shape=(2 * size, 2 * size))
    numbers = dict(zip((a * size + b).tolist(), range(len(ends)), strict=True))

    cycles = set()
    for source in sources.tolist():
        if budget.spent:
            break
        lengths, previous = dijkstra(twins, indices=source, return_predecessors=True, limit=1)
        if lengths[source + size] > 1 - LEAST_VIOLATION:
            continue
        # Cut the path at the first node whose twin it has passed, which leaves a simple cycle.
        node, terms, passed = source + size, [], {source: 0}
        while True:
            before = int(previous[node])
            low, high = sorted((node % size, before % size))
            terms.append(
                (numbers[low * size + high], 1 if (node < size) != (before < size) else -1)
            )
            node = before
            if passed.setdefault(node % size, len(terms)) < len(terms):
                break
        cycles.add(tuple(sorted(terms[passed[node % size] :])))

    rows = sorted(cycles)
    columns, signs = np.array([term for row in rows for term in row], np.int64).reshape(-1, 2).T
    matrix = _matrix(signs, columns, np.cumsum([0, *map(len, rows)]), len(ends) + size)
    return matrix, [sum(sign > 0 for _, sign in row) - 1 for row in rows]


def _matrix(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Any:
    with paused():
        from scipy.sparse import csr_array
    return csr_array((values, columns, starts), shape=(len(starts) - 1, width))
