"""The integer program's transition: narrow one range, then all that the rows rule out.

A row's least and most activity follow each change, but only to tell when the row needs a look.
The look adds them up afresh, so that no decision rests on rounding errors that have piled up.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Arrays
from ...support.kernels import PLAIN, kernel
from .bipartite import Whole

MOST_SWEEPS = 50
"""Rows such as x < y < x shave wide ranges one value at a time. After this many times the matrix's
entries, a step only checks rows and narrows no more."""
DRIFT = 1000.0
"""In allowances: how far a running activity may stray from the true one."""


class Program(NamedTuple):
    """A prepared batch, as the kernels take it."""

    size: np.ndarray
    row_count: np.ndarray
    starts: np.ndarray
    variables: np.ndarray
    coefficients: np.ndarray
    use_starts: np.ndarray
    use_rows: np.ndarray
    use_coefficients: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    row_lower: np.ndarray
    row_upper: np.ndarray
    allowance: np.ndarray
    gains: np.ndarray
    spans: np.ndarray

    @staticmethod
    def of(batch: Arrays) -> "Program":
        return Program(*(getattr(batch, name) for name in Program._fields))


class Ranges(NamedTuple):
    """The states of rollouts, likewise."""

    low: np.ndarray  # (R, W)
    high: np.ndarray
    least: np.ndarray  # (R, M)
    most: np.ndarray
    widest: np.ndarray  # (R, M): no one variable can move the row's activity by more
    queued: np.ndarray  # (R, M), false between steps
    queue: np.ndarray  # (R, M), a ring
    unfixed: np.ndarray  # (R,)
    owed: np.ndarray  # (R,): reward earned and not yet paid
    mask: np.ndarray
    marks: np.ndarray

    @staticmethod
    def of(state: Arrays) -> "Ranges":
        return Ranges(*(getattr(state, name) for name in Ranges._fields))


@kernel(**PLAIN)
def narrow(
    program: Program, ranges: Ranges, own: Whole, at: Whole, variable: Whole, low: float,
    high: float,
) -> bool:  # fmt: skip
    """Narrow a variable of rollout `at` and propagate; with variable -1, look at every row.
    Returns false at a dead end."""
    rows, head, count = program.row_count[own], 0, 0
    if variable >= 0:
        count = _set_range(program, ranges, own, at, variable, low, high, head, count)
    else:
        for row in range(rows):
            ranges.queue[at, row], ranges.queued[at, row] = row, True
        count = rows
    work = MOST_SWEEPS * (program.starts[own, rows] + 100)
    while count:
        row = ranges.queue[at, head]
        ranges.queued[at, row] = False
        head, count = (head + 1) % rows, count - 1
        first, end = program.starts[own, row], program.starts[own, row + 1]
        least = most = widest = 0.0
        for entry in range(first, end):
            factor, other = program.coefficients[own, entry], program.variables[own, entry]
            a, b = factor * ranges.low[at, other], factor * ranges.high[at, other]
            least, most, widest = least + min(a, b), most + max(a, b), max(widest, abs(b - a))
        ranges.least[at, row], ranges.most[at, row], ranges.widest[at, row] = least, most, widest
        above, below = _mark_slack(program, ranges, own, at, row)
        if min(above, below) < 0:
            return False
        work -= end - first
        if work < 0 or min(above, below) >= widest:
            continue
        # Division may round a whole quotient down, so real rows get their allowance once more.
        above, below = above + program.allowance[own, row], below + program.allowance[own, row]
        for entry in range(first, end):
            factor, other = program.coefficients[own, entry], program.variables[own, entry]
            rise, fall = (above, below) if factor > 0 else (below, above)
            old_low, old_high = ranges.low[at, other], ranges.high[at, other]
            high = min(old_high, old_low + np.floor(rise / abs(factor)))
            low = max(old_low, old_high - np.floor(fall / abs(factor)))
            if low > high:
                return False
            if low > old_low or high < old_high:
                count = _set_range(program, ranges, own, at, other, low, high, head, count)
    return True


@kernel(error_model="numpy", inline="always")
def _set_range(
    program: Program, ranges: Ranges, own: Whole, at: Whole, variable: Whole, low: float,
    high: float, head: int, count: int,
) -> int:  # fmt: skip
    """Queue the rows that may now narrow something, and return the queue's new length."""
    old_low, old_high = ranges.low[at, variable], ranges.high[at, variable]
    ranges.low[at, variable], ranges.high[at, variable] = low, high
    # A variable counts at its value nearest zero, so huge bounds never enter the rewards.
    moved = min(max(low, 0.0), high) - min(max(old_low, 0.0), old_high)
    ranges.owed[at] += program.gains[own, variable] * moved
    floor, top = program.lower[own, variable], program.upper[own, variable]
    ranges.marks[at, variable, 0] = (low - floor) / (top - floor)
    ranges.marks[at, variable, 1] = (high - floor) / (top - floor)
    if low == high:
        ranges.unfixed[at] -= 1
        ranges.mask[at, variable] = ranges.mask[at, ranges.low.shape[1] + variable] = False
    for use in range(program.use_starts[own, variable], program.use_starts[own, variable + 1]):
        row, factor = program.use_rows[own, use], program.use_coefficients[own, use]
        a, b = factor * (low - old_low), factor * (high - old_high)
        ranges.least[at, row] += max(a, b)
        ranges.most[at, row] += min(a, b)
        above, below = _mark_slack(program, ranges, own, at, row)
        needed = ranges.widest[at, row] + DRIFT * program.allowance[own, row]
        if min(above, below) < needed and not ranges.queued[at, row]:
            ranges.queued[at, row] = True
            ranges.queue[at, (head + count) % program.row_count[own]] = row
            count += 1
    return count


@kernel(error_model="numpy", inline="always")
def _mark_slack(
    program: Program, ranges: Ranges, own: Whole, at: Whole, row: int
) -> tuple[float, float]:
    """How far the row's least activity may rise, and how far its most may fall."""
    above = program.row_upper[own, row] + program.allowance[own, row] - ranges.least[at, row]
    below = ranges.most[at, row] - (program.row_lower[own, row] - program.allowance[own, row])
    node, span = ranges.low.shape[1] + row, program.spans[own, row]
    ranges.marks[at, node, 0] = min(max(above / span, -1.0), 1.0)
    ranges.marks[at, node, 1] = min(max(below / span, -1.0), 1.0)
    return above, below


@kernel()
def first_look(program: Program, ranges: Ranges, conflict: np.ndarray) -> None:
    """Propagate before any move, and set `conflict` (B,) where that proves there is no solution."""
    none = np.int64(-1)  # for a literal, Numba would compile `narrow` again
    for own in range(len(conflict)):
        conflict[own] = conflict[own] or not narrow(program, ranges, own, own, none, 0.0, 0.0)


@kernel(**PLAIN)
def step(
    program: Program, ranges: Ranges, instance: np.ndarray, context: np.ndarray,
    focus: np.ndarray, conflict: np.ndarray, reward: np.ndarray, done: np.ndarray,
    failed: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    width = ranges.low.shape[1]
    for at in range(len(actions)):
        if done[at]:
            continue
        own, variable = instance[at], actions[at] % width
        if actions[at] < 2 * width:
            low, high = ranges.low[at, variable], ranges.high[at, variable]
            middle = np.floor((low + high) / 2)
            low, high = (low, middle) if actions[at] < width else (middle + 1, high)
            conflict[at] = not narrow(program, ranges, own, at, variable, low, high)
            focus[at, 0] = variable
        reward[at], ranges.owed[at] = ranges.owed[at], 0.0
        context[at, 0] = 1 - ranges.unfixed[at] / program.size[own]
        failed[at] = conflict[at]
        done[at] = conflict[at] or ranges.unfixed[at] == 0


def halvings_to(
    program: Program, ranges: Ranges, variables: np.ndarray, values: np.ndarray
) -> list[int]:
    """Play the actions that give `variables` their `values` in turn, and return them."""
    _, bits = np.frexp(ranges.high[0] - ranges.low[0])  # each action halves a range
    played = np.empty(bits.sum(), np.int64)
    return played[: _halve(program, ranges, variables, values, played)].tolist()


@kernel(**PLAIN)
def _halve(
    program: Program, ranges: Ranges, variables: np.ndarray, values: np.ndarray, played: np.ndarray
) -> int:
    """Write the actions into `played`, and return their number."""
    only, count = np.int64(0), 0
    for place, variable in enumerate(variables):
        while ranges.low[0, variable] < ranges.high[0, variable]:
            low, high = ranges.low[0, variable], ranges.high[0, variable]
            middle = np.floor((low + high) / 2)
            upwards = values[place] > middle
            played[count], count = variable + ranges.low.shape[1] * upwards, count + 1
            low, high = (middle + 1, high) if upwards else (low, middle)
            if not narrow(program, ranges, only, only, variable, low, high):
                return count
    return count


@kernel(error_model="numpy")
def strengths(
    starts: np.ndarray, variables: np.ndarray, coefficients: np.ndarray, row_count: np.ndarray,
    widths: np.ndarray, directions: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """How far each variable's range of `widths` (B, W) moves each row.

    Returns that by entry (B, E), over the row's largest and times its direction (B, M); by row
    (B, M), its span; and by variable (B, W), the sum of its signed shares of those spans.
    """
    edges, spans = np.zeros(coefficients.shape), np.full(directions.shape, 1e-300)
    pressure = np.zeros(widths.shape)
    for own in range(len(starts)):
        for row in range(row_count[own]):
            largest = 1e-300
            for entry in range(starts[own, row], starts[own, row + 1]):
                move = coefficients[own, entry] * widths[own, variables[own, entry]]
                edges[own, entry] = move * directions[own, row]
                spans[own, row] += abs(move)
                largest = max(largest, abs(move))
            for entry in range(starts[own, row], starts[own, row + 1]):
                pressure[own, variables[own, entry]] += edges[own, entry] / spans[own, row]
                edges[own, entry] /= largest
    return edges, spans, pressure
