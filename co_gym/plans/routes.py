"""Routes as a plan: a row for the start of each route, for each stop, and for the route's end."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..formats.base import Source
from ..formats.table import Table
from ..problem import Instance, Solution
from ..problems.routing.distances import GEO, GREAT_CIRCLE, leg_lengths
from ..problems.routing.sdvrp import deliveries
from ..problems.vrp import day
from ..problems.vrp.timetable import exceeds, timetable
from .base import CLOCK, Column, Part, Plan, PlanFormat, counted, decimals_for, name_index, plain
from .route_map import RouteMap, colour_of

COLUMNS = ("route", "stop", "name", "arrival", "start", "departure", "load", "distance")
NEEDED = COLUMNS[:3]


class _Route(NamedTuple):
    places: list[int]
    """From its start to its end. An end elsewhere follows the last customer's index."""
    amounts: dict[str, np.ndarray]
    """By column, for each of the places. NaN is an empty cell."""


def _round_trip(instance: Instance, stops: Sequence[int], start: int = 0) -> _Route:
    data, places = instance.data, np.array([start, *stops, start], np.int64)
    legs = leg_lengths(int(data.metric), data.geometry, places[:-1], places[1:])
    return _Route(places.tolist(), {"distance": np.append(0, legs.cumsum())})


def _tour(instance: Instance, tour: Solution) -> Iterator[_Route]:
    yield _round_trip(instance, tour[1:], tour[0])


def _trip(instance: Instance, stops: Solution) -> Iterator[_Route]:
    yield _round_trip(instance, stops)


def _loaded_routes(instance: Instance, routes: Solution) -> Iterator[_Route]:
    for stops, parts in zip(routes, deliveries(instance, routes), strict=True):
        if len(stops):
            route = _round_trip(instance, stops)
            load = np.append(np.cumsum(parts[::-1])[::-1], [0, 0])
            route.amounts.update(deliver=np.array([np.nan, *parts, np.nan]), load=load)
            yield route


def _timed_routes(instance: Instance, routes: Solution) -> Iterator[_Route]:
    data = instance.data
    for stops in filter(len, routes):
        times, rows = timetable(instance, stops), np.array([0, *stops, 0])
        demands = np.where(data.demands[rows] > 0, data.demands[rows], np.nan)
        amounts = {"distance": times.distance}
        if data.demands.any():
            amounts["load"] = times.load
            amounts["deliver"] = np.where(data.collects[rows], np.nan, demands)
            amounts["collect"] = np.where(data.collects[rows], demands, np.nan)
        if day.has_times(instance):
            opens = np.where(data.opens[rows] > 0, data.opens[rows], np.nan)
            closes = np.where(data.closes[rows] < np.inf, data.closes[rows], np.nan)
            opens[-1] = closes[0] = np.nan
            # Whole minutes on a clock, so that waits and durations agree with the printed times.
            arrival, start, departure = np.round(times[:3]) if data.clock else times[:3]
            waiting = np.where(exceeds(start, arrival), start - arrival, np.nan)
            amounts |= {"arrival": arrival, "waiting": waiting, "start": start}
            amounts |= {"departure": departure, "opens": opens, "closes": closes}
        places = [0, *stops, instance.size + 1 if data.end == day.ELSEWHERE else 0]
        kept = slice(-1 if data.end == day.OPEN else None)
        yield _Route(places[kept], {name: one[kept] for name, one in amounts.items()})


def _lay_out(
    drive: Callable[[Instance, Solution], Iterator[_Route]], instance: Instance, solution: Solution
) -> Plan:
    routes, names = list(drive(instance, solution)), _names(instance)
    bounds = np.cumsum([0, *(len(route.places) for route in routes)]).tolist()
    spans = list(map(range, bounds, bounds[1:]))
    ends = [routes[0].places[0], *[instance.size + 1] * _ends_elsewhere(instance)]
    has_end_row = routes[0].places[-1] in ends

    columns = {
        "route": Column("route", [at for at, span in enumerate(spans, 1) for _ in span]),
        "stop": Column("stop", [at for span in spans for at in range(len(span))]),
        "name": Column("name", [names[at] for one in routes for at in one.places], is_text=True),
    }
    firsts, lasts = {span[0] for span in spans}, {span[-1] for span in spans if has_end_row}
    redundant = {"arrival": firsts, "start": firsts | lasts, "departure": lasts}
    for name, unit in _units(instance).items():
        cells: list[Any] = [None] * bounds[-1]
        if name in routes[0].amounts:
            numbers = np.concatenate([route.amounts[name] for route in routes]).tolist()
            cells = [None if one != one else plain(one, 10) for one in numbers]
        columns[name] = Column(name, cells, unit, redundant=redundant.get(name, ()))
    decimals = decimals_for([*columns["arrival"].cells, *columns["departure"].cells])
    for name in ("opens", "closes", "arrival", "waiting", "start", "departure"):
        columns[name] = replace(columns[name], decimals=decimals)
    distance = columns["distance"]
    heading = "driving" if distance.unit == "min" else "distance"
    columns["distance"] = replace(distance, decimals=decimals_for(distance.cells), heading=heading)

    stops = [len(span) - 1 - has_end_row for span in spans]
    totals = _totals(columns, spans, stops, "returns" if has_end_row and not ends[1:] else "ends")
    summary = f"{counted(len(routes), 'route')} with {counted(sum(stops), 'stop')}."
    if (capacity := getattr(instance.data, "capacity", np.inf)) < np.inf:
        summary += f" A van holds {plain(capacity):,}."
    parts = [Part(f"Van {at + 1}", span, colour_of(at)) for at, span in enumerate(spans)]
    picture = RouteMap(instance, [route.places for route in routes], names, ends)
    return Plan(summary, list(columns.values()), parts, totals, picture.overview, picture.detail)


def _totals(
    columns: dict[str, Column], spans: list[range], stops: list[int], ending: str
) -> list[Column]:
    def total(name: str, like: str, of_route: Callable, of_all: Callable = sum) -> Column:
        """`of_route` gets a route's cells in the column `like`."""
        column = columns[like]
        if column.is_empty:
            return Column(name, [None] * (len(spans) + 1))
        cells = [of_route(column.cells[span.start : span.stop]) for span in spans]
        cells = [plain(one, 10) for one in (*cells, of_all(cells))]
        return Column(name, cells, column.unit, column.decimals)

    # An open route is over when its last customer has been served.
    leaves = total("leaves", "departure", lambda cells: cells[0], min)
    ends = total(ending, "departure", lambda cells: cells[-1], max)
    duration = total("duration", "departure", lambda cells: cells[-1] - cells[0])
    return [
        Column("route", [*range(1, len(spans) + 1), "all"], is_text=True),
        Column("stops", [*stops, sum(stops)]),
        total("load", "load", max),
        total(columns["distance"].heading, "distance", lambda cells: cells[-1]),
        replace(duration, unit=columns["waiting"].unit),
        total("waiting", "waiting", lambda cells: sum(filter(None, cells))),
        leaves,
        ends,
    ]


def _units(instance: Instance) -> dict[str, str]:
    """Of each column of numbers, in the page's order."""
    data = instance.data
    length = "km" if data.metric in (GEO, GREAT_CIRCLE) else ""
    if hasattr(data, "cost_unit"):
        length = day.COST_UNITS[data.cost_unit]
    on_clock = getattr(data, "clock", False)
    span = "min" if on_clock or length == "min" else ""
    moment = CLOCK if on_clock else span
    return {
        "opens": moment, "closes": moment, "arrival": moment, "waiting": span, "start": moment,
        "departure": moment, "deliver": "", "collect": "", "load": "", "distance": length,
    }  # fmt: skip


def _names(instance: Instance) -> Sequence[Hashable]:
    if instance.labels is not None:
        return instance.labels
    return [*range(len(instance.data.geometry)), *["end"] * _ends_elsewhere(instance)]


def _ends_elsewhere(instance: Instance) -> bool:
    return bool(getattr(instance.data, "end", day.AT_DEPOT) == day.ELSEWHERE)


def _read_paths(source: Source, instance: Instance) -> list[list[int]]:
    """Each route's places, in the order of their `stop` numbers."""
    table = Table(source, TOUR_PLAN.is_header, ", ".join(NEEDED))
    places = name_index(_names(instance))
    routes: dict[str, dict[float, tuple[int, int]]] = {}
    for line, row in table:
        if row["name"] not in places:
            raise source.error(f"there is no stop named {row['name'][:40]!r}", line)
        if not row["route"]:
            raise source.error("this row has no route", line)
        route = routes.setdefault(row["route"], {})
        if (stop := table.number(row["stop"], line, "the stop's number")) in route:
            taken = f"route {row['route'][:40]} already has a stop {stop:g}"
            raise source.error(f"{taken}, on {source.at(route[stop][1])}; renumber one", line)
        route[stop] = places[row["name"]], line
    in_order = sorted(routes, key=lambda name: (len(name), name))  # so that 2 comes before 10
    return [[routes[name][stop][0] for stop in sorted(routes[name])] for name in in_order]


def _read_routes(source: Source, instance: Instance) -> Solution:
    """The rows for a route's start and end may be left out."""
    end = instance.size + 1 if _ends_elsewhere(instance) else 0
    paths = _read_paths(source, instance)
    routes = [path[path[0] == 0 : len(path) - (path[-1] == end)] for path in paths]
    return instance.problem.to_labels(instance, routes)


def _read_trip(source: Source, instance: Instance) -> Solution:
    return _only(source, _read_routes(source, instance))


def _read_tour(source: Source, instance: Instance) -> Solution:
    path = _only(source, _read_paths(source, instance))
    closed = len(path) > 1 and path[0] == path[-1]
    return instance.problem.to_labels(instance, path[:-1] if closed else path)


def _only(source: Source, routes: list[list[Any]]) -> list[Any]:
    if len(routes) != 1:
        raise source.error(f"the plan has {len(routes)} routes, and this problem takes one")
    return routes[0]


TOUR_PLAN = PlanFormat(COLUMNS, NEEDED, partial(_lay_out, _tour), _read_tour)
TRIP_PLAN = PlanFormat(COLUMNS, NEEDED, partial(_lay_out, _trip), _read_trip)
ROUTES_PLAN = PlanFormat(COLUMNS, NEEDED, partial(_lay_out, _loaded_routes), _read_routes)
DAY_PLAN = PlanFormat(COLUMNS, NEEDED, partial(_lay_out, _timed_routes), _read_routes)
