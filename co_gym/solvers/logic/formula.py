"""A formula as the searches take it: without an observation's features, which on millions of
clauses take longer to make than a time limit allows."""

from typing import NamedTuple

import numpy as np

from ...problem import Instance
from ...problems.logic.bipartite import transposed
from ...problems.logic.unit_propagation import Clauses, imply_units
from ..base import Budget

LITERALS_A_SECOND = 5_000_000
"""About how fast a formula is indexed and given a first assignment, neither of which can stop."""
ALWAYS_INDEXED = 1_000_000


class Formula(NamedTuple):
    clauses: Clauses
    values: np.ndarray  # (n,): -1 or 1 where the hard clauses force it, and otherwise 0
    alive: np.ndarray  # (m,): each clause's literals that are not false
    conflict: bool


def opening(instance: Instance, budget: Budget) -> Formula | None:
    """None if there is too little time to index the clauses by variable."""
    data, size = instance.data, instance.size
    if len(data.variables) > max(ALWAYS_INDEXED, LITERALS_A_SECOND * budget.left):
        return None
    rows = data.starts[None], data.variables[None], data.coefficients[None]
    count = np.array([data.row_count])
    uses = transposed(*rows, count, size)
    clauses = Clauses(np.array([size]), count, *rows, data.weights[None], data.hard[None], *uses)
    values, alive = np.zeros((1, size), np.int8), np.diff(rows[0]).astype(np.int32)
    conflict = imply_units(clauses, values, alive)
    return Formula(clauses, values[0], alive[0], bool(conflict[0]))


def watch_size(instance: Instance) -> int:
    """What `watched` goes by: few variables can have many clauses."""
    return len(instance.data.variables) // 20
