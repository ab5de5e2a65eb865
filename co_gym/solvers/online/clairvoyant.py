"""The most that a vehicle could collect if it knew the whole day beforehand: a bound on all."""

import numpy as np

from ...problem import Instance
from ...problems.online.day import (
    CLOSES,
    DEADLINE,
    GRACE,
    OPENS,
    PRIZE,
    RELEASE,
    SPEED,
    START_X,
    START_Y,
    X,
    Y,
)
from ...problems.online.day_routes import WORTH
from ..base import Answer, Budget
from .exact_route import MOST_REQUESTS, exact_route

MOST_LABELS = 100_000
ROUNDING = 1e-12
"""Deadlines and the sum are raised by this share, so that rounding cannot lower the bound."""


def clairvoyant(instance: Instance, budget: Budget) -> Answer:
    """The optimum itself, where that can be proved. Otherwise the day is cut into parts, each with
    a vehicle of its own, and their optima are added up."""
    return Answer(None, bound=_bound(clairvoyant_table(instance), budget) * (1 + ROUNDING))


def clairvoyant_table(instance: Instance) -> np.ndarray:
    requests, setting = instance.data.requests, instance.data.setting
    deadlines = np.minimum(requests[:, DEADLINE], setting[CLOSES])
    deadlines += (
        GRACE + ROUNDING * np.abs([*requests[:, RELEASE], *deadlines, setting[OPENS]]).max()
    )
    places = (requests[:, [X, Y]] - setting[[START_X, START_Y]]) / setting[SPEED]
    times = requests[:, RELEASE] - setting[OPENS], deadlines - setting[OPENS]
    return np.array([*places.T, *times, requests[:, PRIZE]])


def _bound(table: np.ndarray, budget: Budget) -> float:
    if budget.spent:
        return float(table[WORTH].sum())
    if table.shape[1] <= MOST_REQUESTS:
        value, _ = exact_route(np.ascontiguousarray(table), 0.0, MOST_LABELS)
        if value >= 0:
            return value
    return sum(_bound(part, budget) for part in np.array_split(table, 2, axis=1))
