"""A day of deliveries: the arrays of a `vrp` instance, and how a user's data becomes them.

With n customers, and the depot in row 0:

- `geometry` and `metric`, as in `routing/distances.py`, and optionally `display`.
- `pace`, the time that one unit of cost takes; or the optional matrix `times`, which then holds.
- `demands` (n + 1,), which a van picks up where `collects` (n + 1,) is set, and else delivers.
  `lone_pickups` says whether a route may consist of pickups alone.
- `opens`, `closes` and `service` (n + 1,). Vans leave from `opens[0]`, and finish by `closes[0]`.
- `home` and `home_time` (n + 1,): the cost and time of finishing a route from each place.
- `end`, one of AT_DEPOT, OPEN and ELSEWHERE. An end elsewhere is drawn at `end_x`, `end_y`, and
  its name is one more label, the last.
- `capacity`, `limit` (the capacity with its rounding allowance), `vehicles`, `max_duration` and
  `max_length`. A limit that does not apply is `inf`.
- For display: `clock`, whether times are minutes after midnight, and `cost_unit`, in COST_UNITS.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, look_up, whole_number
from ...problem import Instance
from ..inputs import MAX_EXACT, allowance, numbers
from ..routing.distances import MATRIX, checked_geometry, leg_lengths

AT_DEPOT, OPEN, ELSEWHERE = range(3)
COST_UNITS = ("", "km", "min")


def add_loads(instance: Instance, demands: Any, pickups: Any, capacity: float | None) -> None:
    data = instance.data
    demands, pickups = (
        _amounts("demands", demands, instance),
        _amounts("pickups", pickups, instance),
    )
    if demands[0] or pickups[0]:
        raise InputError(f"the depot, {name_of(instance, 0)}, must have no demand")
    for place in np.flatnonzero((demands > 0) & (pickups > 0)):
        raise InputError(
            f"{name_of(instance, place)} has both a delivery and a pickup; simultaneous pickup "
            "and delivery is not modelled"
        )
    data.demands, data.collects = demands + pickups, pickups > 0
    if data.demands.sum() >= MAX_EXACT:
        raise InputError("demands must add up to less than 2^53")
    data.capacity = checked_limit("capacity", capacity)
    data.limit = np.asarray(data.capacity * (1 + allowance(data.demands)))


def add_times(instance: Instance, windows: Any, service: Any, times: Any) -> Instance:
    data, count = instance.data, instance.size + 1
    if np.ndim(service) == 0 and service is not None:
        service = [0, *[service] * instance.size]
    data.service = _amounts("service", service, instance)
    try:
        pairs = np.array([(0, np.inf)] * count if windows is None else windows, np.float64)
    except (TypeError, ValueError):
        raise InputError("windows must be pairs of numbers") from None
    finite = numbers("windows", np.where(pairs == np.inf, 0, pairs), (count, 2), low=0)
    data.opens, data.closes = finite[:, 0].copy(), pairs[:, 1].copy()
    for place in np.flatnonzero((pairs[:, 0] > data.closes) | (pairs[:, 0] == np.inf)):
        opens, closes = (show_time(data, one) for one in pairs[place])
        raise InputError(
            f"the window of {name_of(instance, place)} closes at {closes}, "
            f"before it opens at {opens}"
        )
    if times is not None:
        data.times, _ = checked_geometry(None, times, "", count)
        if len(data.times) != count or data.times.min() < 0 or data.times.max() == np.inf:
            raise InputError(f"times must be {count} rows of finite numbers, each 0 or more")
    if not (loading := data.service[0]):
        return instance
    data.opens[0], data.service[0] = data.opens[0] + loading, 0
    note = f"the depot's service time of {loading:g} is spent loading, before the vans leave"
    return replace(instance, notes=(*instance.notes, note))


def with_end(instance: Instance, end: Hashable | None, is_open: bool) -> Instance:
    """Add where routes finish. A place that is only their end stops being a customer."""
    data, count = instance.data, instance.size + 1
    labels: Sequence[Hashable] = instance.labels or range(count)
    rows = {str(label): row for row, label in enumerate(labels)}
    row = 0 if end is None else look_up("end", str(end), rows)
    if is_open and end is not None:
        raise InputError("open routes finish at their last stop, so they cannot also have an end")
    data.home = leg_lengths(int(data.metric), data.geometry, np.arange(count), np.full(count, row))
    data.home_time = data.times[:, row].copy() if hasattr(data, "times") else data.pace * data.home
    if is_open:
        data.home, data.home_time = np.zeros(count), np.zeros(count)
    data.end = np.asarray(OPEN if is_open else ELSEWHERE if row else AT_DEPOT)
    points = getattr(data, "display", None if data.metric == MATRIX else data.geometry)
    data.end_x, data.end_y = map(
        np.asarray, points[row] if row and points is not None else (0.0, 0.0)
    )
    if not row:
        return instance
    if data.demands[row] or data.service[row]:
        note = f"{name_of(instance, row)} is served as a stop, and is also where the routes end"
        names = [*labels, f"{labels[row]} (end)"]
        return replace(instance, labels=names, notes=(*instance.notes, note))
    if instance.size == 1:
        raise InputError("there is no stop between the depot and the end")
    if data.closes[row] < np.inf:
        data.closes[0] = data.closes[row]
    kept = np.delete(np.arange(count), row)
    arrays = {name: one[kept] if one.ndim else one for name, one in vars(data).items()}
    for name in ["geometry"] * int(data.metric == MATRIX) + ["times"] * hasattr(data, "times"):
        arrays[name] = np.ascontiguousarray(arrays[name][:, kept])
    names = [labels[one] for one in (*kept, row)]
    return replace(instance, size=count - 2, data=Arrays(**arrays), labels=names)


def checked_limit(name: str, value: float | None) -> np.ndarray:
    if value is None or value == np.inf:
        return np.asarray(np.inf)
    if numbers(name, value, ()) <= 0:
        raise InputError(f"{name} must be above 0, not {value:g}")
    return np.asarray(float(value))


def checked_fleet(vehicles: int | None) -> np.ndarray:
    count = np.inf if vehicles is None else whole_number("vehicles", vehicles, 1, 10**9)
    return np.asarray(float(count))


def name_of(instance: Instance, place: Any) -> str:
    """For messages: 'Bakery', or customer 7."""
    label = instance.problem.to_labels(instance, int(place))
    return repr(label) if isinstance(label, str) else f"{'customer' if place else 'place'} {label}"


def show_time(data: Arrays, time: float) -> str:
    """A moment, as HH:MM where the day has a clock. Past midnight the hours go on counting."""
    if not data.clock or not np.isfinite(time):
        return f"{time:.10g}"
    return clock_text(time)


def clock_text(minutes: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(minutes), 60))


def has_times(instance: Instance) -> bool:
    """Whether the day says how long driving takes. If not, its times merely repeat its costs."""
    data = instance.data
    limited = data.opens.any() or min(data.closes.min(), data.max_duration) < np.inf
    paced = data.pace != 1 or getattr(instance.problem, "speed", None) is not None
    return bool(limited or paced or hasattr(data, "times") or COST_UNITS[data.cost_unit] == "min")


def show_span(data: Arrays, time: float) -> str:
    return f"{round(float(time), 1):.10g} min" if data.clock else f"{time:.10g}"


def _amounts(name: str, values: Any, instance: Instance) -> np.ndarray:
    count = instance.size + 1
    amounts = np.zeros(count) if values is None else numbers(name, values, (None,), low=0)
    if len(amounts) != count:
        raise InputError(f"{name} must be {count} numbers, one a place, with the depot's first")
    return amounts
