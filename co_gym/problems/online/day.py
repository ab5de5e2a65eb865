"""The arrays of a day of requests, and what its first requests tell about it.

An instance holds `requests` (n, 5), in the order of release, and a `setting` (10,), which is all
that is known before the day begins. The constants here name their columns.
"""

import math

import numpy as np

from ...support.kernels import kernel

X, Y, RELEASE, DEADLINE, PRIZE = range(5)
LEFT, BOTTOM, RIGHT, TOP, START_X, START_Y, OPENS, CLOSES, SPEED, STANDS = range(10)
"""Of the setting. The first four bound the area, and STANDS counts the stands that are in use."""

SIDE, UNIT, MEAN_PRIZE, MEAN_WINDOW, CLUSTERING, SOME_FIT, MOST_FIT = range(4, 11)
SURVEYED = 11
"""A survey's columns. The first four are the area again, grown to hold the requests so far."""

IDLE_NAMES = (
    "wait", "centre", "north", "north-east", "east", "south-east", "south", "south-west", "west",
    "north-west",
)  # fmt: skip
IDLE = len(IDLE_NAMES)
"""The first actions: to wait in place, or to drive towards a stand. The requests follow."""
STAND_X = (0.0, 0.5, 0.5, 0.8, 0.8, 0.8, 0.5, 0.2, 0.2, 0.2)
STAND_Y = (0.0, 0.5, 0.8, 0.8, 0.5, 0.2, 0.2, 0.2, 0.5, 0.8)
"""By action, as shares of the area."""

NO_END = 1e15
"""The closing time of a day that has none."""
GRACE = 1e-9
"""An arrival may be this late, so that rounding does not decide a tie."""

RECENT = 24
"""The latest requests, which show where demand is now."""
SPOT_WIDTH, SPOT_MEMORY = 0.1, 0.8
"""How far round a request, and for how long after it, more are expected if demand is clustered.
They are shares of the area's side and of the unit of time."""
SOME, MOST = 0.35, 0.7
"""Two guesses at the share of requests that come near recent ones. A third is that none do."""


@kernel(inline="always")
def length(across: float, up: float) -> float:
    return math.sqrt(across * across + up * up)


@kernel(inline="always")
def stand_place(survey: np.ndarray, action: int) -> tuple[float, float]:
    return (
        survey[LEFT] + STAND_X[action] * (survey[RIGHT] - survey[LEFT]),
        survey[BOTTOM] + STAND_Y[action] * (survey[TOP] - survey[BOTTOM]),
    )


@kernel(inline="always")
def towards(x: float, y: float, goal_x: float, goal_y: float, reach: float) -> tuple[float, float]:
    """Where a drive of length `reach` ends, if it stops at the goal."""
    distance = length(goal_x - x, goal_y - y)
    if distance <= reach:
        return goal_x, goal_y
    return x + (goal_x - x) * (reach / distance), y + (goal_y - y) * (reach / distance)


@kernel(inline="always")
def mean_gap(requests: np.ndarray, known: int, now: float, unit: float) -> float:
    """The time between releases, estimated from the recent ones."""
    first = max(0, known - 2 * RECENT)
    return (now - requests[first, RELEASE] + 0.3 * unit) / (known - first + 2)


@kernel(nogil=True, error_model="numpy")
def survey_days(
    requests: np.ndarray, settings: np.ndarray, size: np.ndarray, first: int, surveys: np.ndarray
) -> None:
    """Fill `surveys` (B, n, SURVEYED) from the row `first` on. Row k comes from the setting and the
    requests up to k alone. All scales are taken from it, so none can give away the future."""
    for own in range(len(size)):
        setting = settings[own]
        for at in range(first, size[own]):
            request, survey = requests[own, at], surveys[own, at]
            for column in range(SURVEYED):
                opening = setting[column] if column <= TOP else 0.0
                survey[column] = surveys[own, at - 1, column] if at else opening
            if at:
                fit = _fit(requests[own], at, survey[SIDE], survey[UNIT])
                survey[SOME_FIT] += math.log(1 - SOME + SOME * fit)
                survey[MOST_FIT] += math.log(1 - MOST + MOST * fit)
            highest = max(0.0, survey[SOME_FIT], survey[MOST_FIT])
            some, most = math.exp(survey[SOME_FIT] - highest), math.exp(survey[MOST_FIT] - highest)
            none = 2 * math.exp(-highest)
            survey[CLUSTERING] = (SOME * some + MOST * most) / (none + some + most)

            for low, high, value in (LEFT, RIGHT, request[X]), (BOTTOM, TOP, request[Y]):
                survey[low], survey[high] = min(survey[low], value), max(survey[high], value)
            window = min(request[DEADLINE], setting[CLOSES]) - request[RELEASE]
            survey[MEAN_WINDOW] += (window - survey[MEAN_WINDOW]) / (at + 1)
            survey[MEAN_PRIZE] += (request[PRIZE] - survey[MEAN_PRIZE]) / (at + 1)
            window = survey[MEAN_WINDOW] if survey[MEAN_WINDOW] > 0 else 1.0
            side = max(survey[RIGHT] - survey[LEFT], survey[TOP] - survey[BOTTOM])
            survey[SIDE] = side if side > 0 else window * setting[SPEED]
            # Plans go stale over a time between a request's window and a drive across the area.
            survey[UNIT] = math.sqrt(window * survey[SIDE] / setting[SPEED])


@kernel(inline="always")
def _fit(requests: np.ndarray, at: int, side: float, unit: float) -> float:
    """How much likelier a request's place is if it follows recent ones, than if it is uniform."""
    near = total = 0.0
    for other in range(max(0, at - RECENT), at):
        age = (requests[at - 1, RELEASE] - requests[other, RELEASE]) / (SPOT_MEMORY * unit)
        apart = length(requests[at, X] - requests[other, X], requests[at, Y] - requests[other, Y])
        weight = math.exp(-age)
        near += weight * math.exp(-0.5 * min(apart / (SPOT_WIDTH * side), 10.0) ** 2)
        total += weight
    return near / (total * 2 * math.pi * SPOT_WIDTH**2)
