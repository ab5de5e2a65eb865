"""Distances between places.

An instance holds a `metric` code and a `geometry` array: points (n, 2), or for MATRIX the costs
(n, n), which are `inf` where there is no road. Distances are computed when needed, so points never
become a matrix unasked.
"""

import math
from typing import Any

import numpy as np

from ...errors import InputError, look_up, whole_number
from ...support.kernels import PLAIN, kernel
from ..inputs import MAX_EXACT, numbers

EUCLIDEAN, ROUNDED, CEILING, ATT, GEO, GREAT_CIRCLE, MATRIX, DIMACS = range(8)
"""DIMACS cuts a distance to one decimal. Only `vrp` offers it."""
METRICS = {
    "euclidean": EUCLIDEAN,
    "rounded": ROUNDED,
    "ceiling": CEILING,
    "att": ATT,
    "geo": GEO,
    "great-circle": GREAT_CIRCLE,
}
EARTH_RADIUS_KM = 6371.0088
MAX_MATRIX_SIZE = 5_000
MAX_COST = 1e150
"""Sums and squares of such costs are still finite."""


def checked_geometry(
    coordinates: Any, costs: Any, metric: str, max_size: int
) -> tuple[np.ndarray, np.int64]:
    """A user's points or cost matrix, with its metric code. A matrix's diagonal is ignored."""
    if (coordinates is None) == (costs is None):
        raise InputError("give either coordinates or costs")
    if coordinates is not None:
        code = look_up("metric", metric, METRICS)
        points = numbers("coordinates", coordinates, (None, 2))
        whole_number("the number of places", len(points), 1, max_size)
        if code == GREAT_CIRCLE and np.abs(points[:, 0]).max() > 90:
            raise InputError("a latitude lies outside -90 to 90; give (latitude, longitude) pairs")
        return points, np.int64(code)
    try:
        whole_number("the number of places", len(costs), 1, min(max_size, MAX_MATRIX_SIZE))
        off_diagonal = np.where(np.eye(len(costs), dtype=bool), 0, costs)
    except InputError:
        raise
    except (TypeError, ValueError):
        raise InputError("costs must be a square matrix of numbers") from None
    if np.ndim(costs) != 2 or np.shape(costs) != off_diagonal.shape:
        raise InputError("costs must be a square matrix of numbers")
    return _checked_costs(off_diagonal), np.int64(MATRIX)


def _checked_costs(values: np.ndarray) -> np.ndarray:
    try:
        costs = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError("costs must be an array of numbers") from None
    if not costs.min() > -np.inf:
        raise InputError("costs must be finite, or inf where there is no road; not NaN or -inf")
    if costs.min() <= -MAX_EXACT:
        raise InputError("costs must be above -2^53, to be added up exactly")
    if costs.max(where=costs < np.inf, initial=0) > MAX_COST:
        raise InputError(f"costs must be at most {MAX_COST:g}; write inf where there is no road")
    return costs


@kernel(**PLAIN, forceinline=True)  # by LLVM, which is far quicker at it than Numba
def distance(metric: int, geometry: np.ndarray, a: int, b: int) -> float:
    if metric == MATRIX:
        return geometry[a, b]
    return between(metric, geometry[a, 0], geometry[a, 1], geometry[b, 0], geometry[b, 1], a == b)


@kernel(inline="always")
def between(metric: int, xa: float, ya: float, xb: float, yb: float, same: bool) -> float:
    squared = (xa - xb) * (xa - xb) + (ya - yb) * (ya - yb)
    if metric == EUCLIDEAN:
        return math.sqrt(squared)
    if metric == ROUNDED:
        return np.floor(math.sqrt(squared) + 0.5)  # half up: np.round goes to even
    if metric == CEILING:
        return np.ceil(math.sqrt(squared))
    if metric == ATT:
        return np.ceil(math.sqrt(squared / 10))
    if metric == DIMACS:
        return np.floor(10 * math.sqrt(squared)) / 10
    return 0.0 if same else _on_globe(metric, xa, ya, xb, yb)


@kernel(**PLAIN, forceinline=True)
def detour_by(metric: int, geometry: np.ndarray, a: int, place: int, b: int) -> float:
    """How much longer the way from a to b is through `place`."""
    through = distance(metric, geometry, a, place) + distance(metric, geometry, place, b)
    return through - distance(metric, geometry, a, b)


@kernel()
def _on_globe(metric: int, lat_a: float, lon_a: float, lat_b: float, lon_b: float) -> float:
    lat_a, lon_a = radians(metric, lat_a), radians(metric, lon_a)
    lat_b, lon_b = radians(metric, lat_b), radians(metric, lon_b)
    if metric == GEO:
        q1, q2, q3 = math.cos(lon_a - lon_b), math.cos(lat_a - lat_b), math.cos(lat_a + lat_b)
        cosine = min(1.0, max(-1.0, ((1 + q1) * q2 - (1 - q1) * q3) / 2))
        return np.floor(6378.388 * math.acos(cosine) + 1)
    haversine = math.sin((lat_a - lat_b) / 2) ** 2
    haversine += math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_a - lon_b) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * math.asin(min(1.0, math.sqrt(haversine)))


@kernel()
def radians(metric: int, angle: Any) -> Any:
    if metric == GEO:  # TSPLIB writes degrees.minutes, and its lengths assume this value of pi
        degrees = np.trunc(angle)
        return 3.141592 * (degrees + 5 * (angle - degrees) / 3) / 180
    return angle * (math.pi / 180)


@kernel(nogil=True)
def distance_matrix(metric: int, geometry: np.ndarray) -> np.ndarray:
    count = len(geometry)
    matrix = np.empty((count, count))
    for a in range(count):
        for b in range(count):
            matrix[a, b] = distance(metric, geometry, a, b)
    return matrix


@kernel(nogil=True)
def leg_lengths(
    metric: int, geometry: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    lengths = np.empty(len(starts))
    for leg in range(len(starts)):
        lengths[leg] = distance(metric, geometry, starts[leg], ends[leg])
    return lengths


@kernel(nogil=True)
def cycle_length(metric: int, geometry: np.ndarray, order: np.ndarray) -> float:
    length = 0.0
    for position in range(len(order)):
        length += distance(metric, geometry, order[position - 1], order[position])
    return length


@kernel()
def project(metric: int, points: np.ndarray) -> np.ndarray:
    """Latitudes and longitudes as east and north, seen from above their middle."""
    latitude, longitude = radians(metric, points[:, 0]), radians(metric, points[:, 1])
    middle = math.atan2(np.sin(longitude).sum(), np.cos(longitude).sum())
    flat = np.empty((len(points), 2))
    flat[:, 0] = ((longitude - middle + math.pi) % (2 * math.pi)) * math.cos(latitude.mean())
    flat[:, 1] = latitude
    return flat


@kernel()
def unit_square(
    metric: np.ndarray, geometry: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points (B, N, 2) shifted and scaled alike on both axes to fill the unit square, as float32,
    and for each instance (B,) a length that none of its distances exceeds."""
    points = np.empty(geometry.shape, np.float32)
    longest = np.empty(len(geometry))
    for row in range(len(geometry)):
        own = geometry[row, : counts[row]]
        on_globe = metric[row] == GEO or metric[row] == GREAT_CIRCLE
        if on_globe:
            own = project(metric[row], own)
        left = right = own[0, 0]
        bottom = top = own[0, 1]
        for place in range(len(own)):
            left, right = min(left, own[place, 0]), max(right, own[place, 0])
            bottom, top = min(bottom, own[place, 1]), max(top, own[place, 1])
        extent = max(right - left, top - bottom)
        factor = 1 / extent if extent > 1e-300 else 0.0
        for place in range(len(own)):
            points[row, place, 0] = (own[place, 0] - left) * factor
            points[row, place, 1] = (own[place, 1] - bottom) * factor
        points[row, len(own) :] = 0
        longest[row] = 20_040 if on_globe else math.sqrt(2) * extent + (metric[row] != EUCLIDEAN)
    return points, longest
