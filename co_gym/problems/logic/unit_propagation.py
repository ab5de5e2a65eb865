"""MaxSAT's transition. Hard clauses force literals, and the mask forbids their opposites."""

from typing import NamedTuple

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel
from .bipartite import Whole


class Clauses(NamedTuple):
    """A prepared batch, as the kernels take it. A coefficient is a literal's sign."""

    size: np.ndarray
    row_count: np.ndarray
    starts: np.ndarray
    variables: np.ndarray
    coefficients: np.ndarray
    weights: np.ndarray
    hard: np.ndarray
    use_starts: np.ndarray
    use_rows: np.ndarray
    use_coefficients: np.ndarray

    @staticmethod
    def of(batch: Arrays) -> "Clauses":
        return Clauses(*(getattr(batch, name) for name in Clauses._fields))


@kernel()
def imply(
    clauses: Clauses, own: Whole, values: np.ndarray, alive: np.ndarray, trail: np.ndarray,
    variable: Whole, sign: Whole,
) -> int:  # fmt: skip
    """Set a variable in `values` (W,), of -1, 0 and 1, with all that the hard clauses then force.

    `alive` (M,) counts each hard clause's literals that are not false. Returns how many variables
    were set, which `trail` lists, or -1 if a hard clause has become false.
    """
    values[variable], trail[0] = sign, variable
    head, count = 0, 1
    while head < count:
        variable = trail[head]
        head += 1
        for use in range(clauses.use_starts[own, variable], clauses.use_starts[own, variable + 1]):
            clause = clauses.use_rows[own, use]
            if not clauses.hard[own, clause] or (
                clauses.use_coefficients[own, use] == values[variable]
            ):
                continue
            alive[clause] -= 1
            if alive[clause] > 1:
                continue
            for entry in range(clauses.starts[own, clause], clauses.starts[own, clause + 1]):
                other, wanted = clauses.variables[own, entry], clauses.coefficients[own, entry]
                if values[other] == 0:
                    values[other], trail[count] = wanted, other
                    count += 1
                if values[other] == wanted:
                    break
            else:
                return -1
    return count


@kernel()
def imply_units(clauses: Clauses, values: np.ndarray, alive: np.ndarray) -> np.ndarray:
    """Set what is forced before any move. Returns (B,), true where hard clauses contradict."""
    trail, conflict = np.empty(values.shape[1], np.int64), np.zeros(len(values), np.bool_)
    for own in range(len(values)):
        for clause in range(clauses.row_count[own]):
            first, end = clauses.starts[own, clause], clauses.starts[own, clause + 1]
            if not clauses.hard[own, clause] or end - first > 1:
                continue
            if first == end:
                conflict[own] = True
            elif values[own, clauses.variables[own, first]] == 0:
                variable = np.int64(clauses.variables[own, first])  # so that imply compiles once
                sign = np.int64(clauses.coefficients[own, first])
                if imply(clauses, own, values[own], alive[own], trail, variable, sign) < 0:
                    conflict[own] = True
    return conflict


@kernel()
def literal_weights(clauses: Clauses, weights: np.ndarray) -> np.ndarray:
    """(B, W, 2): the `weights` (B, M) that each variable satisfies if false, and if true."""
    totals = np.zeros((len(weights), clauses.use_starts.shape[1] - 1, 2))
    for own in range(len(weights)):
        for clause in range(clauses.row_count[own]):
            for entry in range(clauses.starts[own, clause], clauses.starts[own, clause + 1]):
                move = int(clauses.coefficients[own, entry] > 0)
                totals[own, clauses.variables[own, entry], move] += weights[own, clause]
    return totals


@kernel(error_model="numpy")
def step(
    clauses: Clauses, shares: np.ndarray, soft_total: np.ndarray, instance: np.ndarray,
    mask: np.ndarray, marks: np.ndarray, context: np.ndarray, focus: np.ndarray,
    values: np.ndarray, alive: np.ndarray, unplayed: np.ndarray, conflict: np.ndarray,
    played: np.ndarray, total: np.ndarray, reward: np.ndarray, done: np.ndarray,
    failed: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    width = values.shape[1]
    trail = np.empty(width, np.int64)
    for row in range(len(actions)):
        if done[row]:
            continue
        own, variable = instance[row], actions[row] % width
        sign = 1 if actions[row] >= width else -1
        if values[row, variable] == 0:
            count = imply(clauses, own, values[row], alive[row], trail, variable, sign)
            conflict[row] |= count < 0
            for place in range(count):
                other = trail[place]
                mask[row, other + width * (values[row, other] < 0)] = False
                marks[row, other, 0] = values[row, other]
        mask[row, actions[row]] = False
        focus[row, 0] = variable

        for use in range(clauses.use_starts[own, variable], clauses.use_starts[own, variable + 1]):
            clause = clauses.use_rows[own, use]
            node = width + clause
            if marks[row, node, 0] > 0:
                continue
            first, end = clauses.starts[own, clause], clauses.starts[own, clause + 1]
            if clauses.use_coefficients[own, use] != sign:
                unplayed[row, clause] -= 1
                marks[row, node, 0] = -1 if unplayed[row, clause] == 0 else 0
                marks[row, node, 1] = unplayed[row, clause] / (end - first)
                continue
            reward[row] += clauses.weights[own, clause]
            marks[row, node, 0], marks[row, node, 1] = 1, 0
            for entry in range(first, end):
                other = clauses.variables[own, entry]
                column = 2 if clauses.coefficients[own, entry] > 0 else 1
                marks[row, other, column] = max(marks[row, other, column] - shares[own, clause], 0)
        marks[row, variable, 1] = marks[row, variable, 2] = 0

        played[row] += 1
        context[row, 0] = min((total[row] + reward[row]) / max(soft_total[own], 1e-300), 1)
        context[row, 1] = played[row] / clauses.size[own]
        failed[row] = conflict[row]
        done[row] = conflict[row] or played[row] == clauses.size[own]
