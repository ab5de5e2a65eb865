"""When a van reaches each stop of a route, and which rule the route breaks. It is the checker of
`vrp`, and shares no code with the transition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InvalidSolution
from ...problem import Instance
from ..inputs import ROUNDING_ALLOWANCE
from ..routing.distances import leg_lengths
from ..routing.places import MissingRoad
from .day import ELSEWHERE, name_of, show_span, show_time


class Timetable(NamedTuple):
    """Of a route with k customers. Each array (k + 2,) runs from the depot to the route's end,
    which on an open route is the last customer again."""

    arrival: np.ndarray
    start: np.ndarray
    departure: np.ndarray
    load: np.ndarray
    """What is on board on leaving."""
    distance: np.ndarray
    """The cost so far."""

    @property
    def duration(self) -> float:
        return float(self.arrival[-1] - self.departure[0])


def timetable(instance: Instance, route: Sequence[int], number: int = 1) -> Timetable:
    """Raises InvalidSolution if route `number` breaks a rule.

    The van leaves in time to reach its first stop as that opens. It leaves later only where the
    waiting further on would make its shift too long.
    """
    data, stops = instance.data, np.array([0, *route], np.int64)
    legs = leg_lengths(int(data.metric), data.geometry, stops[:-1], stops[1:])
    drives = data.times[stops[:-1], stops[1:]] if hasattr(data, "times") else data.pace * legs
    legs, drives = (
        np.append(legs, data.home[stops[-1]]),
        np.append(drives, data.home_time[stops[-1]]),
    )
    for at in np.flatnonzero(legs == np.inf):
        end = instance.size + 1 if data.end == ELSEWHERE else 0
        source, target = (name_of(instance, one) for one in np.append(stops, end)[at : at + 2])
        raise MissingRoad(f"there is no road from {source} to {target}")
    distance = np.append(0, legs.cumsum())
    if exceeds(distance[-1], data.max_length):
        raise InvalidSolution(
            f"route {number} is {distance[-1]:.10g} long; the limit is {data.max_length:.10g}"
        )
    load = _loads(instance, stops, number)

    opens, service = np.append(data.opens[stops], 0), np.append(data.service[stops], 0)
    closes = np.concatenate([[np.inf], data.closes[stops[1:]], data.closes[:1]])
    busy = np.append(0, (service[:-1] + drives).cumsum())  # on arrival, if the van never waits

    def starts(leaving: float) -> np.ndarray:
        return busy + np.maximum(leaving, np.maximum.accumulate(opens - busy))

    earliest = starts(opens[0])
    for at in np.flatnonzero(exceeds(earliest, closes)):
        time, limit = show_time(data, earliest[at]), show_time(data, closes[at])
        if at == len(stops):
            raise InvalidSolution(f"route {number} ends at {time}; it must end by {limit}")
        raise InvalidSolution(
            f"route {number} reaches {name_of(instance, stops[at])} at {time}; "
            f"its window closes at {limit}"
        )
    latest = min((closes - busy).min(), earliest[-1] - busy[-1])
    if exceeds(earliest[-1], latest + data.max_duration):
        raise InvalidSolution(
            f"route {number} takes {show_span(data, earliest[-1] - latest)}; "
            f"the limit is {show_span(data, data.max_duration)}"
        )
    start = starts(max(opens[0], opens[1] - busy[1], earliest[-1] - data.max_duration))
    departure = start + service
    arrival = np.minimum(start, np.append(start[0], departure[:-1] + drives))
    return Timetable(arrival, start, departure, load, distance)


def exceeds(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Allowing for rounding, so that legs of 0.1 and 0.2 arrive by 0.3."""
    return values * (1 - ROUNDING_ALLOWANCE) > limits


def _loads(instance: Instance, stops: np.ndarray, number: int) -> np.ndarray:
    data = instance.data
    amounts, collects = data.demands[stops], data.collects[stops]
    for at in np.flatnonzero(collects[:-1] & ~collects[1:]):
        raise InvalidSolution(
            f"route {number} collects from {name_of(instance, stops[at])} before it delivers to "
            f"{name_of(instance, stops[at + 1])}"
        )
    if collects[1] and not data.lone_pickups:
        raise InvalidSolution(f"route {number} only collects; each route must deliver something")
    delivered, collected = (amounts * ~collects).cumsum(), (amounts * collects).cumsum()
    if (most := max(delivered[-1], collected[-1])) > data.limit:
        raise InvalidSolution(
            f"route {number} carries {most:.15g}; the capacity is {data.capacity:.15g}"
        )
    load = delivered[-1] - delivered + collected
    return np.append(load, load[-1])
