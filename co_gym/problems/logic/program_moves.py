"""Features of an integer program's legal moves. Most come from the variables' `leans`."""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from .bound_propagation import Program
from .leans import MOST_TRIED, pull

COUNT = 14
SWEEPS = 10
COLDNESS = 8.0
"""The lean that a gain of the mean size gives."""


@kernel(nogil=True, error_model="numpy")
def move_features(
    program: Program, instance: np.ndarray, low: np.ndarray, high: np.ndarray, least: np.ndarray,
    most: np.ndarray, rows: np.ndarray, actions: np.ndarray, starts: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `actions` (L,) of the rollouts `rows` (L,). Where a feature has a
    sign, it is positive in favour of the move."""
    found, width = np.zeros((len(rows), COUNT), np.float32), low.shape[1]
    gains, leans, early = np.empty((3, width))
    entries, terms, trials = (
        np.empty(width, np.int64),
        np.empty((3, width)),
        np.empty((2, 2**MOST_TRIED)),
    )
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
        leans[:], strains[:] = COLDNESS * gains, 0
        pulls[: program.starts[own, program.row_count[own]]] = 0
        for sweep in range(SWEEPS):
            for row in range(program.row_count[own]):
                pull(program, own, row, low[at], high[at], leans, pulls, entries, terms, trials)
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
