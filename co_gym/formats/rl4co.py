"""RL4CO's `.npz`: one array a field, with a row an instance."""

from collections.abc import Mapping

import numpy as np

from ..errors import InputError
from ..support.notes import Suspicion
from .stacked import Fields, whole_demands

_POINTS = {"locs": "coordinates"}
_PLACES = {"depot": "depot", **_POINTS}
_DELIVERIES = _PLACES | {"demand": "demands", "capacity": "capacity"}
_PRIZES = _PLACES | {"penalty": "penalties", "deterministic_prize": "prizes"}
KEYS = {
    "tsp": _POINTS,
    "convex-hull": _POINTS,
    "delaunay": _POINTS,
    "atsp": {"cost_matrix": "costs"},
    "cvrp": _DELIVERIES,
    "sdvrp": _DELIVERIES,
    "op": _PLACES | {"prize": "prizes", "max_length": "max_length"},
    "pctsp": _PRIZES,
    "spctsp": _PRIZES | {"stochastic_prize": "true_prizes"},
}
"""For each problem, RL4CO's arrays with our names for them, in the order of Kool et al.'s tuples.
Where problems share their arrays, the first is assumed."""
_OPTIONAL = {"capacity"}


def problem_of(arrays: Mapping[str, np.ndarray], named: str | None, notes: list[str]) -> str:
    keys = set(arrays)
    fitting = [name for name, own in KEYS.items() if own.keys() ^ keys <= _OPTIONAL - keys]
    if fitting == ["spctsp"]:  # RL4CO writes one file for both
        fitting.insert(0, "pctsp")
        if named is None:
            notes.append("read as pctsp; to use stochastic_prize, name the problem spctsp")
    if named in fitting or (named is None and fitting):
        return named or fitting[0]
    if fitting:
        raise InputError(f"this looks like a file for {fitting[0]}, not for {named}")
    held = f"it holds the arrays {', '.join(sorted(keys))}" if keys else "it holds no array"
    if named is None or named not in KEYS:
        wanted = f"for {named}" if named else "for a problem that co-gym has"
        raise InputError(f"{held}, so it is neither a co-gym dataset nor RL4CO's file {wanted}")
    if missing := KEYS[named].keys() - keys - _OPTIONAL:
        raise InputError(f"{held}, and {named} needs {', '.join(sorted(missing))}")
    unused = ", ".join(sorted(keys - KEYS[named].keys()))
    notes.append(Suspicion(f"{named} has no use for the arrays {unused}, which were left out"))
    return named


def fields_of(arrays: Mapping[str, np.ndarray], problem: str, notes: list[str]) -> Fields:
    main = "cost_matrix" if problem == "atsp" else "locs"
    if arrays[main].ndim != 3 or not arrays[main].size:
        shape = f"(instances, n, {'n' if problem == 'atsp' else 2})"
        raise InputError(f"{main} must have shape {shape}, not {arrays[main].shape}")
    count, size = arrays[main].shape[:2]
    shapes = {"locs": (size, 2), "cost_matrix": (size, size), "depot": (2,)}
    shapes_of_one: dict[str, tuple[int, ...]] = {"capacity": (), "max_length": (), **shapes}
    fields = {
        name: shaped(key, arrays[key], (count, *shapes_of_one.get(key, (size,))))
        for key, name in KEYS[problem].items()
        if key in arrays
    }
    if "penalties" in fields:
        fields["quota"] = np.ones(count)
    if "demands" in fields:
        demands, capacity = fields["demands"], fields.setdefault("capacity", np.ones(count))
        if _are_shares(demands, arrays.get("capacity", capacity)):
            fields["demands"], fields["capacity"] = whole_demands(demands, capacity)
            notes.append("the demands were read as shares of the capacity")
    return fields


def shaped(key: str, array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.dtype.kind not in "iuf":
        raise InputError(f"{key} must hold numbers, not {array.dtype}")
    if array.shape not in (shape, (shape[0], 1, *shape[1:])):
        raise InputError(f"{key} must have shape {shape}, not {array.shape}")
    return array.reshape(shape)


def _are_shares(demands: np.ndarray, capacity: np.ndarray) -> bool:
    """RL4CO's data files hold amounts. Its envs divide them by the capacity, and their generators
    then give that as a column. Otherwise shares show in that one van would carry everything."""
    if not (demands.max() <= 1 and (demands != demands.round()).any()):
        return False
    return capacity.ndim == 2 or bool(((capacity == 1) | (demands.sum(axis=1) <= capacity)).all())
