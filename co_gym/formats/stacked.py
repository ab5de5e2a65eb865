"""Build many instances of one size at once, from arrays with a row an instance."""

import numpy as np

from ..arrays import Arrays
from ..errors import InputError
from ..problem import Problem
from ..problems.inputs import MAX_EXACT, ROUNDING_ALLOWANCE
from ..problems.routing.depot import with_depot
from ..problems.routing.distances import EUCLIDEAN, MATRIX
from ..problems.sequences.geometry import hulls, triangulations

Fields = dict[str, np.ndarray]
"""The keywords of a problem's `build`, each with a leading axis of B instances. Here the depot is
apart, as `depot` (B, 2), and has no entry among the customers' amounts."""

AMOUNTS = ("demands", "prizes", "true_prizes", "penalties")
FLOAT32_ERROR = 2.0**-22
"""The share by which a float32, or a quotient of two, may miss the number that it stands for."""
LARGEST_DIVISOR = 1000
_POINT_TASKS = {"convex-hull": hulls, "delaunay": triangulations}


class RowError(InputError):
    """A mistake in one instance of many."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def stacked(problem: Problem, fields: Fields) -> tuple[int, Arrays]:
    """The size, and the arrays that `problem.build` would give row by row. Only a CVRP's `limit`
    may be wider, since such files hold their demands as float32."""
    given = _as_keywords(fields)
    for row in (0, *_doubtful_rows(given).tolist()):  # the problem itself judges those
        try:
            size = problem.build(**{name: array[row] for name, array in given.items()}).size
        except InputError as error:
            raise RowError(row, str(error)) from None
    if problem.name in _POINT_TASKS:
        return size, _POINT_TASKS[problem.name](given["coordinates"], exact=True)
    geometry = given["costs" if "costs" in given else "coordinates"]
    metric = np.full(len(geometry), MATRIX if "costs" in given else EUCLIDEAN)
    arrays = Arrays(geometry=geometry, metric=metric)
    vars(arrays).update({name: given[name] for name in AMOUNTS if name in given})
    if "capacity" in given:
        arrays.capacity = given["capacity"]
        arrays.limit = arrays.capacity * (1 + FLOAT32_ERROR * _fractional(arrays.demands))
    if "max_length" in given:
        arrays.limit = given["max_length"] * (1 + ROUNDING_ALLOWANCE)
    if "quota" in given:
        paid = given.get("true_prizes", arrays.prizes)
        arrays.quota = given["quota"] * (1 - ROUNDING_ALLOWANCE * _fractional(paid))
    return size, arrays


def whole_demands(shares: np.ndarray, capacity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Demands (B, n) and capacities (B,), from demands given as shares of the capacity.

    Ten float32 tenths add up to more than 1, so the whole numbers behind the shares are restored
    where there are any. A capacity of 1 says nothing of them, and the least that fits is taken.
    """
    shares = shares.astype(np.float64)
    if (capacity == 1).all() and len(values := np.unique(shares)) <= LARGEST_DIVISOR + 1:
        fitting = (one for one in range(1, LARGEST_DIVISOR + 1) if _nearly_whole(values * one))
        capacity = capacity * next(fitting, 1)
    demands = shares * capacity[:, None]
    return demands.round() if _nearly_whole(demands) else demands, capacity


def _nearly_whole(values: np.ndarray) -> bool:
    return np.allclose(values, values.round(), rtol=FLOAT32_ERROR, atol=0)


def _fractional(amounts: np.ndarray) -> np.ndarray:
    return (amounts != amounts.round()).any(axis=1)


def _as_keywords(fields: Fields) -> Fields:
    given = {
        name: with_depot(array) if name in AMOUNTS else np.ascontiguousarray(array, np.float64)
        for name, array in fields.items()
    }
    if "depot" in given:
        given["coordinates"] = np.hstack([given.pop("depot")[:, None], given["coordinates"]])
    if "costs" in given:
        np.einsum("bii->bi", given["costs"])[:] = 0
    return given


def _doubtful_rows(given: Fields) -> np.ndarray:
    """All rows that `build` could refuse, and perhaps a few more."""
    sound = []
    for name, array in given.items():
        rows = array.reshape(len(array), -1)
        bound = MAX_EXACT / max(1, rows.shape[1])
        lowest = -bound if name in ("coordinates", "costs") else 0
        sound.append(
            (rows.min(axis=1, initial=0) >= lowest) & (rows.max(axis=1, initial=0) < bound)
        )
    if "capacity" in given:
        sound += [given["capacity"] > 0, given["demands"].max(axis=1) <= given["capacity"]]
    return np.flatnonzero(~np.all(sound, axis=0))
