"""A day's roads as dense matrices (n + 1, n + 1). Row 0 leaves the depot, and column 0 finishes a
route, wherever routes end."""

import numpy as np

from ...arrays import Arrays
from ...problems.routing.distances import distance_matrix


def plain_costs(data: Arrays) -> np.ndarray:
    """As the user gave them, with the depot in column 0."""
    return distance_matrix(int(data.metric), data.geometry)


def with_ends(data: Arrays, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `plain_costs`, changed in place, and the times. Both are inf where there is no road."""
    times = data.times.copy() if hasattr(data, "times") else data.pace * costs
    costs[1:, 0], times[1:, 0] = data.home[1:], data.home_time[1:]
    times[costs == np.inf] = np.inf
    return costs, times


def close_backhaul_roads(data: Arrays, costs: np.ndarray) -> None:
    """No van drives from a pickup to a delivery, nor straight to a pickup where it must deliver."""
    delivers = ~data.collects
    delivers[0] = False
    costs[np.ix_(data.collects, delivers)] = np.inf
    if not data.lone_pickups:
        costs[0, data.collects] = np.inf


def is_timed(data: Arrays) -> bool:
    """Whether time can rule a route out."""
    return bool(min(data.closes.min(), data.max_duration) < np.inf)
