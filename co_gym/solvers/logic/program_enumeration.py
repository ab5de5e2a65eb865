"""A small integer program by depth-first search, with the transition's own propagation.

It takes no tolerance from HiGHS, so it also decides the models on which HiGHS cannot be trusted.
"""

import numpy as np

from ...problems.logic.bound_propagation import Program, Ranges, narrow
from ...rollouts import Rollouts
from ...support.kernels import kernel
from ..base import Budget

WORK_BETWEEN_CLOCKS = 2_000_000
MOST_CELLS = 1_000_000
"""The search keeps a state of all variables and rows for each of its levels."""


def halvings(rollouts: Rollouts) -> int:
    """The most that it takes to fix every variable."""
    return int(np.ceil(np.log2(rollouts.state.high - rollouts.state.low + 1)).sum())


def enumerate_points(
    rollouts: Rollouts, known: np.ndarray | None, budget: Budget, work: float
) -> tuple[np.ndarray | None, bool]:
    """The best point (n,) from the opening state of `rollouts`, or `known` if none beats it, and
    whether the search finished. `work` counts the variables and coefficients of each state seen."""
    levels, program = halvings(rollouts) + 2, Program.of(rollouts.batch)
    if levels * rollouts.batch.present.size > MOST_CELLS:
        return known, False
    ranges = Ranges.of(rollouts.state.take(np.zeros(levels, np.int64)))
    # A variable that is fixed from the start adds the same to every point, and is left out.
    gains = np.where(ranges.low[0] < ranges.high[0], program.gains[0], 0.0)
    inside = known is not None and ((ranges.low[0] <= known) & (known <= ranges.high[0])).all()
    record = np.array([gains @ known if known is not None and inside else -np.inf])
    best, before = np.empty(len(gains)), record[0]
    order = np.argsort(-np.abs(gains), kind="stable")
    steps = 1 + WORK_BETWEEN_CLOCKS // (len(gains) + program.variables.size + program.spans.size)
    tried, depth = np.zeros(levels, np.int64), 0
    while depth >= 0 and work > 0 and not budget.spent:
        depth = _descend(program, ranges, gains, order, tried, depth, best, record, steps)
        work -= WORK_BETWEEN_CLOCKS
    return best if record[0] > before else known, depth < 0


@kernel(nogil=True, error_model="numpy")
def _descend(
    program: Program, ranges: Ranges, gains: np.ndarray, order: np.ndarray, tried: np.ndarray,
    depth: int, best: np.ndarray, record: np.ndarray, steps: int,
) -> int:  # fmt: skip
    """Go on from `depth` for some steps, and return the new depth, which is -1 at the end.

    Row d of `ranges` is the state at depth d, and `tried` counts the halves of it that are done.
    """
    only = np.int64(0)  # for a literal, Numba would compile `narrow` again
    for _ in range(steps):
        while depth >= 0 and tried[depth] == 2:
            depth -= 1
        if depth < 0:
            break
        ceiling, variable = 0.0, np.int64(-1)
        for other in order:
            low, high = ranges.low[depth, other], ranges.high[depth, other]
            ceiling += max(gains[other] * low, gains[other] * high)
            if variable < 0 and low < high:
                variable = other
        if ceiling <= record[0]:
            depth -= 1
            continue
        below = depth + 1
        for other in range(len(gains)):
            ranges.low[below, other] = ranges.low[depth, other]
            ranges.high[below, other] = ranges.high[depth, other]
        for row in range(ranges.least.shape[1]):
            ranges.least[below, row] = ranges.least[depth, row]
            ranges.most[below, row] = ranges.most[depth, row]
            ranges.widest[below, row], ranges.queued[below, row] = ranges.widest[depth, row], False
        if variable < 0:
            # Look at every row afresh, so that the sums are the checker's own.
            if narrow(program, ranges, only, below, variable, 0.0, 0.0):
                record[0] = ceiling
                for other in range(len(gains)):
                    best[other] = ranges.low[depth, other]
            depth -= 1
            continue
        low, high = ranges.low[depth, variable], ranges.high[depth, variable]
        middle = np.floor((low + high) / 2)
        upwards = (gains[variable] > 0) == (tried[depth] == 0)
        low, high = (middle + 1, high) if upwards else (low, middle)
        tried[depth] += 1
        if narrow(program, ranges, only, below, variable, low, high):
            depth, tried[below] = below, 0
    return depth
