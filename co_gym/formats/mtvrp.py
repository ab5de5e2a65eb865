"""The `.npz` of RL4CO's MTVRP and of RouteFinder. A file leaves out the arrays of unused rules."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..errors import InputError
from ..problem import Instance, Problem
from .rl4co import shaped
from .stacked import RowError, whole_demands

_OF_A_DAY = {
    "vehicle_capacity": 1, "capacity_original": 1, "distance_limit": np.inf, "open_route": 0,
    "speed": 1, "num_depots": 1, "backhaul_class": 1,
}  # fmt: skip
"""With the value that holds where the array is left out."""
_OF_A_PLACE = ("demand_linehaul", "demand_backhaul", "service_time")
_NOT_MODELLED = {"num_depots": "several depots", "backhaul_class": "pickups before deliveries"}


def is_mtvrp(arrays: Mapping[str, np.ndarray]) -> bool:
    return {"locs", "demand_linehaul"} <= arrays.keys()


def days_of(arrays: Mapping[str, np.ndarray], problem: Problem) -> Iterator[Instance]:
    fields = _fields(arrays)
    loads = np.hstack([fields["demand_linehaul"], fields["demand_backhaul"]])
    capacity = fields["vehicle_capacity"]
    if (capacity == 1).all():
        if getattr(problem, "capacity", None) and (fields["capacity_original"] == 1).all():
            raise InputError("the option capacity cannot apply: the file's demands have no unit")
        loads, capacity = whole_demands(loads, fields["capacity_original"])
    demands, pickups = np.hsplit(loads, 2)
    is_open, windows = fields["open_route"] != 0, fields["time_windows"]
    windows[is_open, 0, 1] = np.inf  # there, the depot's closing binds only a van that returns
    for row, points in enumerate(fields["locs"]):
        try:
            yield problem.build(
                points, demands=demands[row], pickups=pickups[row], capacity=capacity[row],
                windows=windows[row], service=fields["service_time"][row], open=is_open[row],
                speed=fields["speed"][row], max_length=fields["distance_limit"][row],
            )  # fmt: skip
        except InputError as error:
            raise RowError(row, str(error)) from None


def _fields(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Every array, as float64, and with a row for the depot."""
    for key in sorted(arrays.keys() - {"locs", "time_windows", *_OF_A_DAY, *_OF_A_PLACE}):
        raise InputError(f"the array {key} is not something that co-gym models")
    if arrays["locs"].ndim != 3 or not arrays["locs"].size:
        raise InputError(f"locs must have shape (instances, n, 2), not {arrays['locs'].shape}")
    count, places = arrays["locs"].shape[:2]

    def field(key: str, shape: tuple[int, ...], default: object) -> np.ndarray:
        array = arrays.get(key, np.full(shape, default))
        array = array.astype(np.uint8) if array.dtype == np.bool_ else array
        if key in _OF_A_PLACE and array.shape == (count, places - 1):
            array = np.pad(array, ((0, 0), (1, 0)))
        if len(shape) == 1 and array.size == 1:
            array = np.repeat(array, count)
        return shaped(key, array, shape).astype(np.float64)

    fields = {key: field(key, (count,), default) for key, default in _OF_A_DAY.items()}
    fields |= {key: field(key, (count, places), 0) for key in _OF_A_PLACE}
    fields |= {key: field(key, (count, places, 2), (0, np.inf)) for key in ("locs", "time_windows")}
    for key, rule in _NOT_MODELLED.items():
        if (fields[key] != 1).any():
            raise InputError(f"the array {key} asks for {rule}, which co-gym does not model")
    return fields
