"""Belief propagation on an integer program, which guesses where each open variable belongs.

A variable's *lean* is positive for the top of its range and negative for the bottom. It is the
variable's gain, plus a *pull* from each of its rows: how much better the row's other variables can
do with this one at the top than at the bottom.
"""

import math

import numpy as np

from ...support.kernels import kernel
from .bound_propagation import Program

MOST_TRIED = 9
"""A row with up to this many open variables, each of two values, tries all their combinations."""
HARDEST_PULL = 60.0
NEW_SHARE = 0.4
"""Of a pull, at each sweep. With more, the pulls swing."""
RISE, LEAN, WANTED = range(3)
"""Of an open variable in a row: what its range adds to the activity, its lean without this row,
and the pull that the row would now give it."""


@kernel(nogil=True, error_model="numpy")
def pull(
    program: Program, own: int, row: int, low: np.ndarray, high: np.ndarray, leans: np.ndarray,
    pulls: np.ndarray, entries: np.ndarray, terms: np.ndarray, trials: np.ndarray,
) -> None:  # fmt: skip
    """Renew one row's `pulls` (E,), and the `leans` (W,) with them. The rest is room to work in."""
    bottom, count, binary = 0.0, 0, True
    for entry in range(program.starts[own, row], program.starts[own, row + 1]):
        variable, factor = program.variables[own, entry], program.coefficients[own, entry]
        bottom, span = bottom + factor * low[variable], high[variable] - low[variable]
        if span:
            terms[RISE, count], terms[LEAN, count] = factor * span, leans[variable] - pulls[entry]
            entries[count], count, binary = entry, count + 1, binary and span == 1
    lower = program.row_lower[own, row] - program.allowance[own, row] - bottom
    upper = program.row_upper[own, row] + program.allowance[own, row] - bottom
    if binary and count <= MOST_TRIED:
        _by_trying(terms, count, lower, upper, trials)
    else:
        _by_normal_sum(terms, count, lower, upper)
    for term in range(count):
        entry, wanted = entries[term], min(max(terms[WANTED, term], -HARDEST_PULL), HARDEST_PULL)
        change = NEW_SHARE * (wanted - pulls[entry])
        pulls[entry] += change
        leans[program.variables[own, entry]] += change


@kernel(nogil=True, fastmath={"nnan", "nsz", "reassoc"})
def _by_trying(
    terms: np.ndarray, count: int, lower: float, upper: float, trials: np.ndarray
) -> None:
    """`trials` (2, ·) gets the activity and the summed leans of each combination."""
    trials[0, 0] = trials[1, 0] = 0
    for term in range(count):
        half, rise, lean = np.uint64(1 << term), terms[RISE, term], terms[LEAN, term]
        for at in range(half):
            trials[0, half + at], trials[1, half + at] = trials[0, at] + rise, trials[1, at] + lean
    for at in range(np.uint64(1 << count)):
        if not lower <= trials[0, at] <= upper:
            trials[1, at] = -1e9
    for term in range(count - 1, -1, -1):
        half, at_bottom, at_top = np.uint64(1 << term), -1e9, -1e9
        for at in range(half):
            one, other = trials[1, at], trials[1, half + at]
            at_bottom, at_top, trials[1, at] = (
                max(at_bottom, one),
                max(at_top, other),
                max(one, other),
            )
        terms[WANTED, term] = at_top - at_bottom - terms[LEAN, term]


@kernel(nogil=True, error_model="numpy")
def _by_normal_sum(terms: np.ndarray, count: int, lower: float, upper: float) -> None:
    """A lean is taken as log-odds, so the other variables' sum is roughly normal."""
    mean = variance = largest = 0.0
    for term in range(count):
        rise, chance = terms[RISE, term], 1 / (1 + math.exp(-0.5 * terms[LEAN, term]))
        mean, variance = mean + rise * chance, variance + rise**2 * chance * (1 - chance)
        terms[WANTED, term], largest = chance, max(largest, abs(rise))
    for term in range(count):
        rise, chance = terms[RISE, term], terms[WANTED, term]
        others = max(0.0, variance - rise**2 * chance * (1 - chance)) + 0.05 * largest**2
        scale, rest = 1 / math.sqrt(others), mean - rise * chance
        at_top = _log_chance(scale * (upper - rest - rise)) + _log_chance(
            scale * (rest + rise - lower)
        )
        at_bottom = _log_chance(scale * (upper - rest)) + _log_chance(scale * (rest - lower))
        terms[WANTED, term] = 2 * (at_top - at_bottom)


@kernel(inline="always")
def _log_chance(deviations: float) -> float:
    """Roughly the log of the chance that a standard normal number lies below `deviations`."""
    return -0.35 * max(0.0, 1.4 - deviations) ** 2
