"""Features of an integer program's legal moves.

Most come from an approximate belief propagation. Each open variable is imagined at the top of its
range with some chance, and otherwise at the bottom, so a row's activity is roughly normal. The row
then pulls on each of its variables by how much likelier it is to hold with that variable at the
top. A variable's *lean*, the log-odds of its top, is its gain plus all those pulls.
"""

import math

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from .bound_propagation import Program

COUNT = 14
SWEEPS = 8
COLDNESS = 8.0
"""The lean that a gain of the mean size gives."""
HARDEST_PULL = 60.0


@kernel(nogil=True, error_model="numpy")
def move_features(
    program: Program, instance: np.ndarray, low: np.ndarray, high: np.ndarray, least: np.ndarray,
    most: np.ndarray, rows: np.ndarray, actions: np.ndarray, starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `actions` (L,) of the rollouts `rows` (L,). Where a feature has a
    sign, it is positive in favour of the move."""
    found, width = np.zeros((len(rows), COUNT), np.float32), low.shape[1]
    gains, leans, early, chances = (
        np.empty(width), np.empty(width), np.empty(width), np.empty(width)
    )  # fmt: skip
    pulls, strains = np.empty(program.variables.shape[1]), np.empty((width, 2, 2))
    for group in range(len(starts) - 1):
        first, end = starts[group], starts[group + 1]
        at = rows[first]
        own, unit, count = instance[at], 1e-300, max(1, (end - first) // 2)
        for variable in range(program.size[own]):
            span = high[at, variable] - low[at, variable]
            gains[variable] = program.gains[own, variable] * span
            unit += abs(gains[variable]) / count
        gains /= unit
        leans[:], strains[:] = 0, 0
        pulls[: program.starts[own, program.row_count[own]]] = 0
        for sweep in range(SWEEPS):
            if sweep < 4:  # the gains come in by degrees, so that the rows can keep up
                leans += COLDNESS / 4 * gains
            for row in range(program.row_count[own]):
                _pull(program, own, row, low[at], high[at], leans, chances, pulls)
            if sweep == 3:
                early[:] = leans

        # For each half: the largest and the summed share of a row's slack that it would use up.
        for row in range(program.row_count[own]):
            above = program.row_upper[own, row] - least[at, row]
            below = most[at, row] - program.row_lower[own, row]
            reach = most[at, row] - least[at, row]
            for entry in range(program.starts[own, row], program.starts[own, row + 1]):
                variable = program.variables[own, entry]
                rise = program.coefficients[own, entry] * (high[at, variable] - low[at, variable])
                for half in range(2):
                    slack = above if (rise > 0) == (half == 1) else below
                    share = abs(rise) / (max(slack, abs(rise)) + 1e-300) * (slack < reach)
                    strains[variable, half, 0] = max(strains[variable, half, 0], share)
                    strains[variable, half, 1] += share

        surest = 0.0
        for action in actions[first:end]:
            surest = max(surest, abs(leans[action % width]))
        for move in range(first, end):
            if actions[move] == 2 * width:
                continue
            half, variable = divmod(actions[move], width)
            sign = 2 * half - 1
            lean, gain = sign * leans[variable], sign * gains[variable]
            found[move, 0] = squashed(lean / 2)
            found[move, 1] = squashed(lean / 10)
            found[move, 2] = squashed((lean - surest) / 3)
            found[move, 3] = squashed(sign * early[variable] / 3)
            found[move, 4] = squashed(gain)
            found[move, 5] = squashed(lean / COLDNESS - gain)
            found[move, 6] = strains[variable, half, 0]
            found[move, 7] = squashed(strains[variable, half, 1])
            found[move, 8] = strains[variable, 1 - half, 0]
            found[move, 9] = squashed(strains[variable, 1 - half, 1])
            strain = strains[variable, 0, 1] + strains[variable, 1, 1]
            found[move, 10] = squashed(gain / (3 * strain + 0.01))
            found[move, 11] = 1 / (high[at, variable] - low[at, variable])
            found[move, 12] = squashed(count / 10)
            found[move, 13] = np.sign(gain)
    return found


@kernel(nogil=True, error_model="numpy")
def _pull(
    program: Program, own: int, row: int, low: np.ndarray, high: np.ndarray, leans: np.ndarray,
    chances: np.ndarray, pulls: np.ndarray,
) -> None:  # fmt: skip
    """Move one row's `pulls` half way to what the other rows' now call for."""
    first, end = program.starts[own, row], program.starts[own, row + 1]
    mean = variance = largest = 0.0
    for entry in range(first, end):
        variable, factor = program.variables[own, entry], program.coefficients[own, entry]
        rise = factor * (high[variable] - low[variable])
        mean += factor * low[variable]
        if rise:
            chance = chances[variable] = (1 + squashed(leans[variable] * 0.7)) / 2
            mean, variance = mean + rise * chance, variance + rise**2 * chance * (1 - chance)
            largest = max(largest, abs(rise))
    for entry in range(first, end):
        variable = program.variables[own, entry]
        rise = program.coefficients[own, entry] * (high[variable] - low[variable])
        if rise:
            chance = chances[variable]
            others = max(0.0, variance - rise**2 * chance * (1 - chance))
            scale, bottom = 1 / math.sqrt(others + 0.01 * largest**2), mean - rise * chance
            upper, lower = program.row_upper[own, row], program.row_lower[own, row]
            pull = _log_chance(scale * (upper - bottom - rise))
            pull += _log_chance(scale * (bottom + rise - lower))
            pull -= _log_chance(scale * (upper - bottom)) + _log_chance(scale * (bottom - lower))
            change = (min(max(pull, -HARDEST_PULL), HARDEST_PULL) - pulls[entry]) / 2
            pulls[entry] += change
            leans[variable] += change


@kernel(inline="always")
def _log_chance(deviations: float) -> float:
    """Roughly the log of the chance that a standard normal number lies below `deviations`."""
    shortfall = max(0.0, 1.4 - deviations)
    return -0.35 * shortfall**2
