"""Vehicle routing with limits that combine: capacity, time windows, shifts, open routes or another
end, backhauls, and a fleet. `day.py` describes an instance's arrays."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, look_up
from ...problem import Instance, Solution
from ..inputs import numbers
from ..routing import cvrp
from ..routing.depot import instance_of_places
from ..routing.distances import (
    DIMACS,
    EUCLIDEAN,
    GEO,
    GREAT_CIRCLE,
    MATRIX,
    MAX_MATRIX_SIZE,
    METRICS,
    leg_lengths,
    project,
)
from ..routing.places import PlaceProblem
from ..routing.sketch import sketch
from . import day, driving, moves
from .random_days import random_days
from .tables import prepare_tables
from .timetable import timetable

Variant = Literal[
    "all", "cvrp", "vrpb", "vrpl", "vrptw", "vrpbl", "vrpbtw", "vrpltw", "vrpbltw",
    "ovrp", "ovrpb", "ovrpl", "ovrptw", "ovrpbl", "ovrpbtw", "ovrpltw", "ovrpbltw",
]  # fmt: skip


@dataclass(frozen=True)
class VRP(PlaceProblem):
    """An action drives to a customer that the van can still serve, or ends the route so that the
    next van sets out. The step to the last customer includes the way home.

    A solution is a list of routes, each a list of customers. An option that is set takes the place
    of the value in a file or in `make_instance`.
    """

    name = "vrp"
    maximize = False
    objective_name = "length"
    max_size = MAX_MATRIX_SIZE - 1
    vocabulary = 1
    place_arrays = ("demands", "collects", "opens", "closes", "service", "home", "home_time")
    move_feature_count = moves.FEATURE_COUNT
    needs_attention = True
    """The features of its moves say too little of the map for the scorer to be the default."""
    generator_options = (
        "variant", "distribution", "capacity", "vehicles", "max_duration", "max_length", "open",
        "end", "speed", "rounding", "tight_fleets",
    )  # fmt: skip
    reader_options = ("vehicles", "max_duration", "max_length", "open", "end", "speed")

    variant: Variant = "all"
    """Of generated days: O is open routes, B backhauls, L a limit on length, and TW windows."""
    distribution: Literal["uniform", "mixed"] = "uniform"
    """With `mixed`, some days have maps, windows, shifts and ends that are more like real ones."""
    tight_fleets: float = 0.0
    """The share of generated days that get barely enough vans, or too few. They have dead ends."""
    capacity: float | None = None
    vehicles: int | None = None
    max_duration: float | None = None
    """From leaving the depot to the route's end, with service and waiting."""
    max_length: float | None = None
    open: bool | None = None
    """Whether routes finish at their last stop."""
    end: int | str | None = None
    """The name of the place where routes finish."""
    speed: float | None = None
    """Distance per hour where times are on a clock, and otherwise per unit of time."""
    rounding: Literal["file", "none", "dimacs"] | None = None
    """Of a file's distances: `file` does as the file says, and `dimacs` cuts each to one decimal.
    By default they are rounded as in the published values for that kind of file."""

    def __post_init__(self) -> None:
        for name in ("capacity", "max_duration", "max_length", "speed"):
            day.checked_limit(name, getattr(self, name))
        day.checked_fleet(self.vehicles)
        if not 0 <= self.tight_fleets <= 1 or (self.tight_fleets and self.vehicles):
            raise InputError("tight_fleets must be from 0 to 1, and cannot go with vehicles")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return random_days(self, rng, count, size)

    def build(
        self, coordinates: Any = None, costs: Any = None, *, demands: Any = None,
        pickups: Any = None, capacity: float | None = None, windows: Any = None,
        service: Any = None, speed: float | None = None, times: Any = None,
        vehicles: int | None = None, max_duration: float | None = None,
        max_length: float | None = None, open: bool = False, end: Hashable | None = None,
        lone_pickups: bool = True, clock: bool = False, unit: str | None = None,
        metric: str = "euclidean", labels: Sequence[Hashable] | None = None, display: Any = None,
    ) -> Instance:  # fmt: skip
        if coordinates is not None and costs is not None:  # the roads count; the points are drawn
            coordinates, display = None, _drawn(coordinates, metric)
        in_tenths = costs is None and metric == "dimacs"
        metric = "euclidean" if in_tenths else metric
        instance = instance_of_places(self, coordinates, costs, metric, labels, display)
        data = instance.data
        if in_tenths:
            data.metric = np.asarray(DIMACS)
        unit = ("km" if data.metric == GREAT_CIRCLE else "") if unit is None else unit
        units = {name: code for code, name in enumerate(day.COST_UNITS)}
        data.cost_unit, data.clock = (
            np.asarray(look_up("unit", unit, units)),
            np.asarray(bool(clock)),
        )
        data.lone_pickups = np.asarray(bool(lone_pickups))
        data.vehicles = day.checked_fleet(self.vehicles or vehicles)
        data.max_duration = day.checked_limit("max_duration", self.max_duration or max_duration)
        data.max_length = day.checked_limit("max_length", self.max_length or max_length)
        day.add_loads(instance, demands, pickups, self.capacity or capacity)
        instance = day.add_times(instance, windows, service, times)
        data.pace = np.asarray(_pace(data, self.speed or speed))
        if self.end is not None or self.open is not None:
            open, end = bool(self.open), self.end if self.open or self.end is not None else end
        return day.with_end(instance, end, open)

    def prepare(self, batch: Arrays) -> None:
        prepare_tables(batch)

    def set_out(self, batch: Arrays) -> Arrays:
        return driving.first_state(batch)

    def drive(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        driving.drive(batch, state, actions)

    def start(self, batch: Arrays) -> Arrays:
        return self.set_out(batch)  # these rules know of missing roads themselves

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return moves.move_features(batch, state, rows, actions)

    def guarded(self, instance: Instance, always: bool = False) -> Instance:
        """Also masks a stop from which only a detour gets home in time, while there is any other
        move. Agents learn on straight lines, where that never happens."""
        instance = super().guarded(instance, always)
        if instance.data.metric == EUCLIDEAN and not (always or hasattr(instance.data, "times")):
            return instance
        return replace(
            instance, data=Arrays(**vars(instance.data) | {"cautious": np.asarray(True)})
        )

    def sketched(self, instance: Instance) -> Instance:
        """Any matrix gets points, however poorly they fit: the moves' features hold true costs."""
        if instance.data.metric != MATRIX:
            return instance
        points = sketch(instance.data.geometry, least_correlation=-1.0)
        if points is None:
            points = np.linspace((0.0, 0.0), (1.0, 0.0), instance.size + 1)
        return replace(instance, data=Arrays(**vars(instance.data), sketch=points))

    def check(self, instance: Instance, solution: Solution) -> float:
        stops, _ = cvrp.checked_visits(instance, solution)
        routes = [(number, route) for number, route in enumerate(solution, 1) if len(route)]
        length = sum(timetable(instance, route, number).distance[-1] for number, route in routes)
        cvrp.check_each_served_once(instance, stops)
        if len(routes) > instance.data.vehicles:
            raise InvalidSolution(
                f"the plan has {len(routes)} routes; the fleet has {instance.data.vehicles:g}"
            )
        return float(length)

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return cvrp.routes_of(actions)

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return cvrp.stops_of(solution)

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        return cvrp.all_routes(instance.size)


def _drawn(coordinates: Any, metric: str) -> Any:
    """Latitudes and longitudes become east and north."""
    if (code := METRICS.get(metric)) not in (GEO, GREAT_CIRCLE):
        return coordinates
    return project(code, numbers("coordinates", coordinates, (None, 2)))


def _pace(data: Arrays, speed: float | None) -> float:
    """The time that a unit of cost takes; with a matrix of times, a typical one."""
    if hasattr(data, "times"):
        if speed is not None:
            raise InputError("give either road times or a speed, not both")
        count = len(data.times)
        costs = leg_lengths(
            int(data.metric), data.geometry, np.zeros(count, np.int64), np.arange(count)
        )
        usable = (costs > 0) & (costs < np.inf)
        return float(np.median(data.times[0, usable] / costs[usable])) if usable.any() else 1.0
    if day.COST_UNITS[data.cost_unit] == "min":
        if speed is not None:
            raise InputError("the costs are road times, so a speed does not apply")
        return 1.0
    if speed is not None:
        return (60.0 if data.clock else 1.0) / float(day.checked_limit("speed", speed))
    timed = data.opens.any() or min(data.closes.min(), data.max_duration) < np.inf
    if timed and (data.clock or data.metric == GREAT_CIRCLE):
        raise InputError("time windows and shifts need a speed or road times")
    return 1.0
