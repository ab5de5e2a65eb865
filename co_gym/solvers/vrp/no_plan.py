"""Why a day has no plan, in the user's own names and times."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.routing.distances import EUCLIDEAN, GREAT_CIRCLE, leg_lengths
from ...problems.routing.roads import shortest_paths
from ...problems.vrp.day import COST_UNITS, name_of, show_span, show_time
from ..base import Answer, Budget
from .insertion import first_routes, serves_all
from .network import plain_costs, with_ends

SURELY = 1 - 1e-11
"""A proof must hold beyond the checker's allowance, and the rounding of a long route's sums."""
EXPLAINING_SECONDS = 0.3
MOST_NAMED = 3


class Trips(NamedTuple):
    """For each place (n + 1,): the least length and time out to it, and from it to the end."""

    out: np.ndarray
    back: np.ndarray
    out_time: np.ndarray
    back_time: np.ndarray


def explained(instance: Instance, answer: Answer) -> Answer:
    """Any solver's failure, with what can be said of it quickly."""
    if answer.reason:
        return answer
    if why := obstacle(instance):
        return replace(answer, proved=True, reason=why)
    routes = first_routes(instance, Budget(EXPLAINING_SECONDS))
    reason = "the default solver may find a plan"
    if serves_all(instance, routes) and len(routes) <= instance.data.vehicles:
        reason = "there is a plan, which the default solver finds"
    elif serves_all(instance, routes):
        reason = (
            f"the fleet has {vans(instance.data.vehicles)}, and the insertion rule needs "
            f"{len(routes)}; the default solver may need fewer"
        )
    return replace(answer, reason=reason)


def obstacle(instance: Instance) -> str:
    """What proves that there is no plan, if a single stop or a plain sum does."""
    return stop_obstacle(instance) or shortage(instance)[0]


def shortage(instance: Instance) -> tuple[str, int]:
    """The sum furthest beyond the fleet, and the vans that it needs; or "" and the fleet."""
    fleet = int(min(instance.data.vehicles, instance.size))
    return max(_shortages(instance), key=lambda one: one[1], default=("", fleet))


def too_few_vans(instance: Instance, why: str, found: int | None) -> str:
    """After a search. `found` is the fewest vans for which it had a plan."""
    if found is None:
        return why or "no plan was found with any number of vans; more time may find one"
    why = why or f"no plan was found for {vans(instance.data.vehicles)}"
    return f"{why}; the fewest vans for which a plan was found is {found}"


def vans(count: float | np.ndarray) -> str:
    return f"{count:.0f} van{'s' * int(count != 1)}"


def stop_obstacle(instance: Instance) -> str:
    """The stops that no van can serve, however large the fleet."""
    data = instance.data
    if not data.lone_pickups and data.collects[1:].all():
        return "every stop is a pickup, and each route must deliver something"
    faults = _faults(instance, _direct_trips(data))
    if faults and (data.metric not in (EUCLIDEAN, GREAT_CIRCLE) or hasattr(data, "times")):
        faults = _faults(instance, _shortest_trips(data))
    if not faults:
        return ""
    first, *others = sorted(faults)
    if not others:
        return faults[first]
    names = [name_of(instance, place) for place in others[:MOST_NAMED]]
    more = f" and {len(others) - MOST_NAMED} more" * (len(others) > MOST_NAMED)
    return f"{faults[first]}; {', '.join(names)}{more} cannot be served either"


def _direct_trips(data: Arrays) -> Trips:
    places = np.arange(len(data.home))
    out = leg_lengths(int(data.metric), data.geometry, 0 * places, places)
    out_time = data.times[0] if hasattr(data, "times") else data.pace * out
    return Trips(out, data.home, out_time, data.home_time)


def _shortest_trips(data: Arrays) -> Trips:
    """By way of other stops, each of which must then be served."""
    costs, times = with_ends(data, plain_costs(data))
    times += data.service
    out, back, out_time, back_time = (
        shortest_paths(np.ascontiguousarray(way), 0) for way in (costs, costs.T, times, times.T)
    )
    return Trips(out, back, out_time - data.service, back_time)


def _faults(instance: Instance, trips: Trips) -> dict[int, str]:
    data = instance.data
    arrival = data.opens[0] + trips.out_time
    finish = np.maximum(arrival, data.opens) + data.service + trips.back_time
    shift, length = trips.out_time + data.service + trips.back_time, trips.out + trips.back
    unit = f" {COST_UNITS[data.cost_unit]}".rstrip()

    def moment(time: float) -> str:  # rounded up, so that it does not look in time
        return show_time(data, np.ceil(time * SURELY) if data.clock else time)

    def fault(place: int) -> str:
        name = name_of(instance, place)
        if data.demands[place] > data.limit:
            return (
                f"{name} has a load of {data.demands[place]:.15g}, and a van carries "
                f"{data.capacity:.15g}"
            )
        if trips.out[place] == np.inf:
            return f"no road leads from the depot to {name}"
        if trips.back[place] == np.inf:
            return f"no road leads from {name} to where the routes end"
        if arrival[place] * SURELY > data.closes[place]:
            return (
                f"{name} cannot be reached before {moment(arrival[place])}, and its window closes "
                f"at {show_time(data, data.closes[place])}"
            )
        if finish[place] * SURELY > data.closes[0]:
            return (
                f"a van that serves {name} cannot finish before {moment(finish[place])}, and "
                f"routes must end by {show_time(data, data.closes[0])}"
            )
        if shift[place] > data.max_duration + (1 - SURELY) * finish[place]:
            return (
                f"a route to {name} takes at least {show_span(data, shift[place])}, and a shift "
                f"is {show_span(data, data.max_duration)}"
            )
        if length[place] * SURELY > data.max_length:
            return (
                f"a route to {name} is at least {length[place]:.10g}{unit} long, and the limit is "
                f"{data.max_length:.10g}{unit}"
            )
        return ""

    return {place: why for place in range(1, instance.size + 1) if (why := fault(place))}


def _shortages(instance: Instance) -> Iterator[tuple[str, int]]:
    """The sums that are beyond the fleet, each with the number of vans that it needs."""
    data = instance.data
    fleet = vans(data.vehicles)
    for noun, kind in ("deliveries", ~data.collects), ("pickups", data.collects):
        total = data.demands[kind].sum()
        if (needed := math.ceil(total * SURELY / data.limit)) > data.vehicles:
            carried = f"{fleet} of {data.capacity:.15g} can carry"
            yield (
                f"the {noun} add up to {total:.15g}, and {carried} "
                f"{data.vehicles * data.capacity:.15g}",
                needed,
            )
    work, day = data.service.sum(), min(data.max_duration, data.closes[0] - data.opens[0])
    leeway = (1 - SURELY) * (data.opens.max() + work)
    if work and day > 0 and (needed := math.ceil(work * SURELY / (day + leeway))) > data.vehicles:
        yield (
            f"service alone takes {show_span(data, work)}, and {fleet} can work "
            f"{show_span(data, data.vehicles * day)}",
            needed,
        )
