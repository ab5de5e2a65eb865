"""VRPLIB files with windows, limits on routes, a fleet or backhauls, from PyVRP or LKH."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..problem import Instance, Problem
from ..problems.routing.distances import EUCLIDEAN, distance_matrix
from ..problems.vrp.vrp import VRP
from .base import Format, Source
from .cvrplib import CVRP_FILE, WHOLE_DELIVERY_TYPES, depot_of, positive, refuse_loose_settings
from .depot_row import with_first
from .solomon import DIMACS_NOTE
from .tsplib import PLACE_KEYS, PLACE_SECTIONS, node_rows, read_places
from .tsplib_text import Document, declared_type, refuse_foreign
from .vrplib_words import KEYS, SECTIONS, TYPES, has_limits, refuse_other_rules

_TOURS = ("TSP", "ATSP", "TSPTW", "ATSPTW")
_ROUNDINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "EUC_2D": lambda d: np.floor(d + 0.5),
    "FLOOR_2D": np.floor,
    "CEIL_2D": np.ceil,
}


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, VRP)
    refuse_foreign(source, "VRPLIB")
    document = Document(source)
    refuse_other_rules(document)
    kind = document.word("TYPE", [*WHOLE_DELIVERY_TYPES, *TYPES, "TSP", "ATSP"], default="VRP")
    document.refuse_others(
        (*PLACE_KEYS, "CAPACITY", *KEYS),
        (*PLACE_SECTIONS, "DEMAND_SECTION", "DEPOT_SECTION", *SECTIONS),
    )
    refuse_loose_settings(source)
    places = read_places(document, problem, {"FLOOR_2D": "euclidean", "EXACT_2D": "euclidean"})
    nodes = _Nodes(document, kind, places)
    keywords = places | nodes.loads(problem) | nodes.times() | _limits(document, kind)
    if keywords.get("metric") in ("rounded", "ceiling", "euclidean"):
        keywords |= _rounded(document, problem, places["coordinates"])
    elif problem.rounding == "dimacs":
        source.note("rounding=dimacs does not apply to this file's kind of distances")
    return problem.build(**with_first(nodes.depot, keywords))


class _Nodes:
    """The sections that have a row a node."""

    def __init__(self, document: Document, kind: str, places: dict[str, Any]) -> None:
        self.document, self.source, self.kind = document, document.source, kind
        self.count = len(places["labels"])
        own = [one for one in ("DEMAND_SECTION", "TIME_WINDOW_SECTION") if one in document.sections]
        if own and not places.keys() & {"coordinates", "display"}:  # a matrix has no ids of its own
            columns = ("demand",) if own[0] == "DEMAND_SECTION" else ("opens", "closes")
            places["labels"], _ = node_rows(document, own[0], self.count, columns)
        self.ids: list[int] = places["labels"]
        unsaid = kind in _TOURS and "DEPOT_SECTION" not in document.sections
        self.depot = 0 if unsaid else self.ids.index(depot_of(document, self.ids))
        if unsaid:
            self.source.note(f"took node {self.ids[0]} for the depot")

    def loads(self, problem: VRP) -> dict[str, Any]:
        document = self.document
        if self.kind in _TOURS and "DEMAND_SECTION" not in document.sections:
            return {}
        demands, pickups = self._values("DEMAND_SECTION", "demand")[:, 0], np.zeros(self.count)
        if demands[self.depot]:
            raise self._error("DEMAND_SECTION", self.depot, "has a demand, but it is the depot")
        classical = self.kind in ("VRPB", "VRPBTW")
        if classical or "BACKHAUL_SECTION" in document.sections:
            demands, pickups = self._backhauls(demands)
            rule = ", and must deliver something" * (self.kind == "VRPB")
            say = self.source.note if classical else self.source.warn
            say(f"each route delivers before it collects{rule}")
        capacity = problem.capacity
        if capacity is None and (self.kind not in _TOURS or "CAPACITY" in document.header):
            capacity = positive(document, "CAPACITY")
        lone = self.kind != "VRPB"
        return {"demands": demands, "pickups": pickups, "capacity": capacity, "lone_pickups": lone}

    def _backhauls(self, demands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """PyVRP gives each node's amount. LKH lists the nodes whose demand is a pickup."""
        document, section = self.document, "BACKHAUL_SECTION"
        rows = document.rows(section)
        closed = bool(rows) and rows[-1][1].split()[-1] == "-1"
        pairs = [row for row in rows if len(row[1].split()) == 2]
        if len(pairs) >= self.count or (pairs == rows and not closed):
            document.sections[section] = [row for row in rows if row[1] != "-1"]
            pickups = self._values(section, "pickup")[:, 0]
            for row in np.flatnonzero((demands > 0) & (pickups > 0)):
                fault = "has simultaneous pickup and delivery, which co-gym does not model"
                raise self._error(section, row, fault)
            return demands, pickups
        listed = np.zeros(self.count, np.bool_)
        for line, token in list(document.tokens(section))[: -1 if closed else None]:
            node = self.source.whole(token, line, "a backhaul node", self.ids[0], self.ids[-1])
            listed[node - self.ids[0]] = True
        return demands * ~listed, demands * listed

    def times(self) -> dict[str, Any]:
        document, found = self.document, dict[str, Any]()
        if self.kind.endswith("TW") or "TIME_WINDOW_SECTION" in document.sections:
            windows = found["windows"] = self._values("TIME_WINDOW_SECTION", "opening", "closing")
            for row in np.flatnonzero(windows[:, 0] > windows[:, 1]):
                opens, closes = windows[row]
                fault = (
                    f"has a window that closes at {closes:.15g}, before it opens at {opens:.15g}"
                )
                raise self._error("TIME_WINDOW_SECTION", row, fault)
        if "SERVICE_TIME_SECTION" in document.sections:
            found["service"] = self._values("SERVICE_TIME_SECTION", "service time")[:, 0]
            if "SERVICE_TIME" in document.header:
                self.source.note("SERVICE_TIME_SECTION takes the place of SERVICE_TIME")
        else:
            found["service"] = _unless_zero(document, "SERVICE_TIME")
        return found

    def _values(self, section: str, *columns: str) -> np.ndarray:
        ids, values = node_rows(self.document, section, self.count, columns)
        if ids != self.ids:
            message = f"{section} counts from {ids[0]}, and the other sections do not"
            raise self.source.error(message, self.document.first_lines[section])
        for row, column in np.argwhere(values < 0):
            fault = f"has the {columns[column]} {values[row, column]:.15g}, below 0"
            raise self._error(section, row, fault)
        return values

    def _error(self, section: str, row: Any, fault: str) -> Exception:
        node = self.ids[row]
        rows = self.document.rows(section)
        line = next(line for line, text in rows if float(text.split()[0]) == node)
        return self.source.error(f"node {node} {fault}", line)


def _unless_zero(document: Document, key: str) -> float | None:
    """Files write 0 for a limit that does not apply."""
    line, text = document.header.get(key, (0, "0"))
    return positive(document, key) if document.source.number(text, line, key) else None


def _limits(document: Document, kind: str) -> dict[str, Any]:
    limits: dict[str, Any] = {
        "max_length": _unless_zero(document, "VEHICLES_MAX_DISTANCE"),
        "max_duration": _unless_zero(document, "VEHICLES_MAX_DURATION"),
        "vehicles": 1 if kind in _TOURS else None,
        "open": kind.startswith("O"),
    }
    if "VEHICLES" in document.header:
        limits["vehicles"] = document.whole("VEHICLES", 1, 10**9)
    if distance := _unless_zero(document, "DISTANCE"):
        timed = "TIME_WINDOW_SECTION" in document.sections
        name, what = ("max_length", "length") if timed else ("max_duration", "travel plus service")
        limits[name] = min(distance, limits[name] or distance)
        document.source.note(f"took DISTANCE for a limit on each route's {what}")
    return limits


def _rounded(document: Document, problem: VRP, points: np.ndarray) -> dict[str, Any]:
    """The keywords for distances in the plane. Two families say EUC_2D and mean something else."""
    source, rounding = document.source, problem.rounding
    kind = document.word("EDGE_WEIGHT_TYPE", [*_ROUNDINGS, "EXACT_2D"])
    scale = document.whole("SCALE", 1, 10**9) if "SCALE" in document.header else None
    if rounding is None and kind == "EUC_2D" and scale is None:
        literal = "for whole numbers, as EUC_2D says, give --option rounding=file"
        if "TIME_WINDOW_SECTION" in document.sections:
            rounding = "dimacs"
            source.note(f"{DIMACS_NOTE}; {literal}")
        elif "DISTANCE" in document.header:
            rounding = "none"
            source.note(
                f"left distances unrounded, as published values with DISTANCE do; {literal}"
            )
    if rounding == "none" or (kind == "EXACT_2D" and rounding != "dimacs"):
        return {"metric": "euclidean"}
    if rounding == "dimacs" or (kind, scale) == ("FLOOR_2D", 10):
        return {"metric": "dimacs"}
    if kind != "FLOOR_2D" and scale in (None, 1):
        return {}
    exact = distance_matrix(EUCLIDEAN, points)
    return {"costs": _ROUNDINGS[kind](exact * (scale or 1)) / (scale or 1)}


VRPLIB = Format(
    "VRPLIB .vrp", lambda source: CVRP_FILE.recognises(source) or has_limits(source), _read,
    (".vrp", ".vrptw"), only_if_asked=True, insists=has_limits,
    resembles=lambda source: declared_type(source) in (*_TOURS, ""),
)  # fmt: skip
