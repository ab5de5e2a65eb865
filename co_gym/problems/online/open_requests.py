"""The open requests that are most worth planning over, as a table of `day_routes`."""

import numpy as np

from ...support.kernels import kernel
from .day import (
    CLOSES,
    DEADLINE,
    GRACE,
    IDLE,
    MEAN_PRIZE,
    PRIZE,
    SPEED,
    UNIT,
    X,
    Y,
    length,
)
from .day_routes import AT_X, AT_Y, FROM, UNTIL, WORTH, WORTH_FROM
from .driving import NOW


@kernel(error_model="numpy")
def most_promising(
    day: np.ndarray, setting: np.ndarray, survey: np.ndarray, vehicle: np.ndarray,
    actions: np.ndarray, most: int,
) -> np.ndarray:  # fmt: skip
    """Of the `actions` that serve requests, at most `most`, by prize for the drive, in order."""
    if len(actions) <= most:
        return actions
    merits, near = np.empty(len(actions)), 0.2 * survey[UNIT] * setting[SPEED]
    for move, action in enumerate(actions):
        request = day[action - IDLE]
        apart = length(request[X] - vehicle[X], request[Y] - vehicle[Y])
        merits[move] = request[PRIZE] / (near + apart)
    chosen, count = np.empty(most, np.int64), 0
    for _ in range(most):
        merits[merits.argmax()] = -1
    for move, action in enumerate(actions):
        if merits[move] < 0:
            chosen[count], count = action, count + 1
    return chosen


@kernel(error_model="numpy", _nrt=False)
def enter(
    table: np.ndarray, column: int, request: np.ndarray, setting: np.ndarray, survey: np.ndarray,
    vehicle: np.ndarray,
) -> None:  # fmt: skip
    """Write a known request as seen from the vehicle, in the survey's units of time and prize."""
    per_unit = 1 / survey[UNIT]
    table[AT_X, column] = (request[X] - vehicle[X]) * per_unit / setting[SPEED]
    table[AT_Y, column] = (request[Y] - vehicle[Y]) * per_unit / setting[SPEED]
    deadline = min(request[DEADLINE], setting[CLOSES]) + GRACE
    table[FROM, column], table[UNTIL, column] = 0.0, (deadline - vehicle[NOW]) * per_unit
    table[WORTH, column] = request[PRIZE] / survey[MEAN_PRIZE] if request[PRIZE] else 0.0
    table[WORTH_FROM, column] = 1.0
