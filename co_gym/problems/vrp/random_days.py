"""Generated days: the 16 variants of Berto et al. (2024), and days that are more like real ones.

Every customer can be served by a van of its own, so with enough vans no episode has a dead end.
"""

from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from ..routing.distances import EUCLIDEAN
from ..routing.mixed_points import mixed_points
from .day import AT_DEPOT, ELSEWHERE, OPEN

LARGEST_DEMAND = 9
DAY, ROUTE_LIMIT, PICKUP_SHARE = 4.6, 3.0, 0.2
SERVICE, WIDTH = (0.15, 0.18), (0.18, 0.2)
PAPER_SHARE = 0.6
"""Of the days of `distribution=mixed`, the share that is drawn as in the papers."""


def random_days(options: Any, rng: np.random.Generator, count: int, size: int) -> Arrays:
    """`options` is the problem. Each array has a leading axis of `count`."""
    if options.capacity is not None and options.capacity < LARGEST_DEMAND:
        raise InputError(f"capacity must be {LARGEST_DEMAND} or more, the largest demand drawn")
    if options.end is not None or options.speed is not None:
        raise InputError("end and speed apply to files and your own data, not to generated days")
    is_open, backhauls, limited, timed = _features(options, rng, count)
    unusual = (rng.random(count) >= PAPER_SHARE) & (options.distribution == "mixed")
    points, shape = rng.random((count, size + 1, 2)), (count, size + 1)
    points[unusual] = mixed_points(rng, int(unusual.sum()), size + 1)
    _bring_within_reach(points, options, timed)
    customer, away = np.arange(size + 1) > 0, _apart(points, points[:, 0])
    usual = 30 + (size // 5 if size > 20 else 0)

    day = Arrays(
        geometry=points, metric=np.full(count, EUCLIDEAN), pace=np.ones(count),
        demands=rng.integers(1, LARGEST_DEMAND + 1, shape) * customer.astype(float),
        collects=(rng.random(shape) < PICKUP_SHARE) & customer & backhauls[:, None],
        lone_pickups=np.ones(count, np.bool_), capacity=np.full(count, float(usual)),
        vehicles=np.full(count, np.inf), max_duration=np.full(count, np.inf),
        max_length=np.where(limited, ROUTE_LIMIT, np.inf),
        home=away * ~is_open[:, None], end=np.where(is_open, OPEN, AT_DEPOT),
        end_x=np.zeros(count), end_y=np.zeros(count),
        clock=np.zeros(count, np.bool_), cost_unit=np.zeros(count, np.int64),
    )  # fmt: skip
    on = customer & timed[:, None]
    day.service, width = rng.uniform(*SERVICE, shape) * on, rng.uniform(*WIDTH, shape)
    day.opens = (away + rng.random(shape) * (DAY - day.service - width - 2 * away)) * on
    day.closes = np.where(on, day.opens + width, np.inf)
    day.closes[timed, 0] = DAY
    free = options.max_duration is None and options.max_length is None
    for row in np.flatnonzero(unusual).tolist():
        _vary(day, row, rng, away[row], timed[row], free)
    for name in ("capacity", "max_duration", "max_length", "vehicles"):
        if (value := getattr(options, name)) is not None:
            getattr(day, name)[:] = value
    if options.tight_fleets:
        tight = rng.random(count) < options.tight_fleets
        day.vehicles[tight] = _tight_fleets(day, rng, timed)[tight]
    day.home_time, day.limit = day.home.copy(), day.capacity.copy()
    return day


def _features(options: Any, rng: np.random.Generator, count: int) -> np.ndarray:
    """(4, B): which days have open routes, backhauls, a limit on length, and time windows."""
    features, name = rng.random((4, count)) < 0.5, options.variant
    if name != "all":
        features[:] = [[name.startswith("o")], ["b" in name], ["l" in name], ["tw" in name]]
    if options.open is not None:
        features[0] = options.open
    return features


def _bring_within_reach(points: np.ndarray, options: Any, timed: np.ndarray) -> None:
    """Shrink a map towards its depot, where a limit that the user set would strand a customer."""
    if options.max_duration is None and options.max_length is None:
        return
    trip = np.minimum(
        options.max_length or np.inf, (options.max_duration or np.inf) - SERVICE[1] * timed
    )
    if trip.min() <= 0:
        raise InputError(f"max_duration must be above {SERVICE[1]}, the longest service drawn")
    factor = np.minimum(1, 0.499 * trip / _apart(points, points[:, 0]).max(axis=1))
    points[:] = points[:, :1] + factor[:, None, None] * (points - points[:, :1])


def _vary(
    day: Arrays, row: int, rng: np.random.Generator, away: np.ndarray, timed: bool, free: bool
) -> None:
    """Give one day its own capacity and kind of windows; and if the limits are `free` to be
    chosen, perhaps an end elsewhere and a shift."""
    count = len(away)
    day.capacity[row] = max(
        LARGEST_DEMAND, round(day.capacity[row] * np.exp(rng.uniform(-0.6, 1.4)))
    )
    if rng.random() < 0.15:
        day.capacity[row] = np.inf
    if free and day.end[row] == AT_DEPOT and rng.random() < 0.25:
        day.end[row], (day.end_x[row], day.end_y[row]) = ELSEWHERE, (end := rng.random(2))
        day.home[row] = np.hypot(*(day.geometry[row] - end).T)
    trips = away + day.home[row]
    if day.max_length[row] < np.inf:
        day.max_length[row] = max(1.02 * trips.max(), rng.uniform(1, ROUTE_LIMIT))
    if timed:
        service = SERVICE[1] * (rng.uniform(0, 1) if not free else np.exp(rng.uniform(-1.5, 1.5)))
        day.service[row, 1:] = service * rng.uniform(rng.uniform(0.3, 1), 1, count - 1)
        trips = trips + day.service[row]
        length = max(1.1 * trips.max(), np.exp(rng.uniform(1, 2.7)))
        width = length * np.exp(rng.uniform(-3.2, -0.7) + rng.normal(0, 0.3 * rng.random(), count))
        middle = away + rng.random(count) * (length - trips)
        has_one = (rng.random(count) < rng.uniform(0.3, 2)) & (np.arange(count) > 0)
        day.opens[row] = np.maximum(0, middle - width / 2) * has_one
        day.closes[row] = np.where(has_one, middle + width / 2, np.inf)
        day.closes[row, 0] = length
    if free and rng.random() < 0.3:
        longest = day.closes[row, 0] if timed else ROUTE_LIMIT
        day.max_duration[row] = max(1.02 * trips.max(), longest * rng.uniform(0.4, 0.9))


def _tight_fleets(day: Arrays, rng: np.random.Generator, timed: np.ndarray) -> np.ndarray:
    """(B,): about as many vans as the loads or the working hours call for."""
    count, size = len(day), day.demands.shape[1] - 1
    loads = (day.demands * ~day.collects).sum(axis=1) / day.capacity * rng.uniform(1, 1.2, count)
    driving = np.where(timed, 1.8, 1) * size**0.5 * rng.uniform(1, 1.6, count)
    hours = (driving + day.service.sum(axis=1)) / np.minimum(day.closes[:, 0], day.max_duration)
    return np.ceil(np.max([loads, hours, driving / day.max_length, np.ones(count)], axis=0))


def _apart(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(B, N): from `points` (B, N, 2) to each day's point in `others` (B, 2)."""
    x, y = (points[..., axis] - others[:, None, axis] for axis in range(2))
    return np.sqrt(x * x + y * y)
