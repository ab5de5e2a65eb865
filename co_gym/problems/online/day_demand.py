"""Features of the three places that a move leads to: at its end, soon, and later.

Some say how central the places are, and how near to the day's recent requests. The rest locate
them on a grid over the area and the hours, so that an agent can learn one city's demand by heart.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed
from .day import (
    BOTTOM,
    CLOSES,
    CLUSTERING,
    LEFT,
    MEAN_PRIZE,
    OPENS,
    PRIZE,
    RECENT,
    RELEASE,
    RIGHT,
    SIDE,
    SPEED,
    TOP,
    UNIT,
    X,
    Y,
)
from .day_routes import FAST, decayed
from .driving import NOW

KNOTS, HOURS = 4, 6
"""The grid's points along a side of the area, and through the day."""
EACH, GRID = 4, HOURS * KNOTS * KNOTS
COUNT = 3 * EACH + GRID
FRESH, OLDER = 2, 3


@kernel()
def new_table() -> np.ndarray:
    """Rows of x, y, and two weights that fade with age."""
    return np.zeros((4, RECENT), np.float32)


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def recall(
    recent: np.ndarray, day: np.ndarray, known: int, survey: np.ndarray, vehicle: np.ndarray
) -> None:
    """Fill the table with the latest requests, in sides of the area from the vehicle."""
    fresh = older = 1.0
    for column in range(RECENT):
        at = max(0, known - 1 - column)
        age = (vehicle[NOW] - day[at, RELEASE]) / survey[UNIT]
        prize = day[at, PRIZE] / survey[MEAN_PRIZE] if day[at, PRIZE] else 0.0
        weight = (column < known) * (0.75 + 0.25 * min(prize, 4.0))
        recent[X, column] = (day[at, X] - vehicle[X]) / survey[SIDE]
        recent[Y, column] = (day[at, Y] - vehicle[Y]) / survey[SIDE]
        recent[FRESH, column] = weight * decayed(3 * age)
        recent[OLDER, column] = weight * decayed(age)
        fresh, older = fresh + recent[FRESH, column], older + recent[OLDER, column]
    for column in range(RECENT):
        recent[FRESH, column] /= fresh
        recent[OLDER, column] /= older


@kernel(fastmath=FAST, error_model="numpy", _nrt=False)
def describe(
    features: np.ndarray, places: np.ndarray, recent: np.ndarray, setting: np.ndarray,
    survey: np.ndarray, vehicle: np.ndarray, mapped: bool,
) -> None:  # fmt: skip
    """Write `features` (COUNT,) for `places` (3, 2), which are travel times from the vehicle."""
    reach, one = survey[UNIT] * setting[SPEED], np.float32(1)
    hour = (HOURS - 1) * (vehicle[NOW] - setting[OPENS]) / (setting[CLOSES] - setting[OPENS])
    for at in range(3):
        x, y = places[at, 0] * reach / survey[SIDE], places[at, 1] * reach / survey[SIDE]
        close = around = lasting = np.float32(0)
        for column in range(RECENT):
            across, up = recent[X, column] - np.float32(x), recent[Y, column] - np.float32(y)
            square = across * across + up * up
            narrow, wide = (
                one / (one + np.float32(40) * square),
                one / (one + np.float32(6) * square),
            )
            close += recent[FRESH, column] * narrow
            around += recent[FRESH, column] * wide
            lasting += recent[OLDER, column] * narrow
        x += (vehicle[X] - (survey[LEFT] + survey[RIGHT]) / 2) / survey[SIDE]
        y += (vehicle[Y] - (survey[BOTTOM] + survey[TOP]) / 2) / survey[SIDE]
        features[EACH * at] = squashed(5 * (x * x + y * y))
        features[EACH * at + 1] = squashed(4 * survey[CLUSTERING] * close)
        features[EACH * at + 2] = squashed(3 * survey[CLUSTERING] * around)
        features[EACH * at + 3] = squashed(4 * survey[CLUSTERING] * lasting)
        if mapped:
            _spread(features[3 * EACH :], hour, _knot(x), _knot(y))


@kernel(inline="always")
def _knot(offset: float) -> float:
    """The outer knots lie a tenth of the side in from its ends."""
    return (KNOTS - 1) * (0.5 + offset / 0.8)


@kernel(fastmath=FAST, _nrt=False)
def _spread(grid: np.ndarray, hour: float, across: float, up: float) -> None:
    """Share a third among the eight points of the grid round a place and time."""
    (early, late), (west, east) = _between(hour, HOURS), _between(across, KNOTS)
    south, north = _between(up, KNOTS)
    for corner in range(8):
        later, right, above = corner >> 2, corner >> 1 & 1, corner & 1
        share = (late if later else 1 - late) * (east if right else 1 - east)
        share *= north if above else 1 - north
        grid[((early + later) * KNOTS + west + right) * KNOTS + south + above] += 0.333 * share


@kernel(inline="always")
def _between(value: float, knots: int) -> tuple[int, float]:
    """The knot below a value, and the share of the way to the next."""
    value = min(max(value, 0.0), knots - 1.0)
    below = min(int(value), knots - 2)
    return below, value - below
