"""A day's table of stops for `vrp`: places with loads, time windows and service times."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..problem import Instance, Problem
from ..problems.vrp.vrp import VRP
from .base import FileError, Source
from .clock_cells import CLOCK
from .depot_row import LIKE_A_DEPOT, depot_among, with_first
from .places_csv import CITIES_IF_ASKED, Places
from .request_table import has_requests
from .roads import Roads, name_key
from .stop_columns import columns_for, find_columns, is_known, is_sure, refuse_other_rules
from .stop_times import Windows, may_be_hours, read_service, read_windows
from .table import NUMERAL
from .units import DISTANCES, MINUTES_IN, TIMES, unit_in

_DEPOT_NAME = re.compile(r"d[eé]p[oô]t\b.{0,12}|d[eé]p[oô]t_?\d+", re.IGNORECASE)
_PICKUP = re.compile(r"pick[- ]?up|collect(ion)?|backhaul", re.IGNORECASE)
_MAY_PAIR = re.compile("pick|collect|deliver|drop|^(from|to)$")
_YES, _NO = ("1", "yes", "y", "true", "x"), ("", "0", "no", "n", "false")
_NOT_MODELLED = "which co-gym does not model"


class _Day:
    """The table's rows in the file's order, until `keywords` moves the depot to the front."""

    def __init__(self, source: Source, problem: VRP) -> None:
        self.source, self.problem, self.stops = source, problem, Places(source, is_known)
        self.table = self.stops.table
        refuse_other_rules(self.table)
        self.columns = find_columns(self.table)
        self.places = self.stops.read(problem.max_size + 1)
        self.rows, self.labels = list(self.table), self.places["labels"]
        if len(self.rows) == 1:
            raise source.error("a day needs a depot and at least one stop", self.rows[0][0])
        self._refuse_pairs()
        ends = [at for at, name in enumerate(self.labels) if str(name) == str(problem.end)]
        self.end = ends[0] if ends else None

    def keywords(self) -> dict[str, Any]:
        source, columns = self.source, self.columns
        marked, collecting = self._kinds()
        loads = self._loads(collecting)
        windows, service = read_windows(self.table, self.rows, columns), [0.0] * len(self.rows)
        if "service" in columns:
            service = read_service(self.table, self.rows, columns["service"])
        fleet = {name: self._setting(name) for name in ("speed", "capacity", "vehicles")}
        self.stops.describe("a day's stops", **columns)

        busy = [any(amounts) for amounts in zip(*loads.values(), strict=True)]
        depot = self._depot(marked, busy)
        self._check_loads(depot, busy, fleet["capacity"])
        if windows.kind == "clock" and not windows.pairs[depot, 0]:
            say = source.note if (windows.pairs[:, 0] == 0).sum() == 1 else source.warn
            say("the depot has no opening time, so vans may leave from 00:00")
        if self.problem.rounding == "dimacs":
            if self.places.get("metric") != "euclidean":
                raise source.error("rounding=dimacs applies only to distances between x and y")
            self.places["metric"] = "dimacs"
        times = {"windows": windows.pairs, "service": service, "clock": windows.kind == "clock"}
        travel = self._travel(windows, fleet["speed"])
        return with_first(depot, self.places | loads | times | fleet | travel)

    def _cells(self, use: str) -> list[tuple[int, str]]:
        column = self.columns.get(use)
        return [(line, row[column] if column else "") for line, row in self.rows]

    def _refuse_pairs(self) -> None:
        """A column such as `deliver to` may hold times, or the names of other stops."""
        names = {name_key(name) for name in self.labels if not NUMERAL.fullmatch(str(name))}
        columns = [heading for heading in self.table.header if _MAY_PAIR.search(heading)]
        for (line, row), label in zip(self.rows, self.labels, strict=True):
            for column in columns:
                if name_key(label) != name_key(row[column]) in names:
                    found = f"the column {column!r} names the stop {row[column][:40]!r}"
                    rule = f"paired pickups and deliveries, {_NOT_MODELLED}"
                    raise self.source.error(f"{found}, and so asks for {rule}", line)

    def _kinds(self) -> tuple[list[int], list[int]]:
        """The rows that a column such as `type` marks as depots, and as pickups."""
        cells = [cell.lower() for _, cell in self._cells("kinds")]
        if is_sure("kinds", self.columns.get("kinds", "")):  # a column headed `depot`
            homes = list(dict.fromkeys(cell for cell in cells if cell not in (*_YES, *_NO)))
            if len(homes) > 1:
                fault = f"{homes[1][:40]!r} is a second depot, {_NOT_MODELLED}"
                raise self.source.error(fault, self.rows[cells.index(homes[1])][0])
            named = zip(cells, map(name_key, self.labels), strict=True)
            cells = ["depot" * (cell in _YES or name in homes) for cell, name in named]
        depots = [at for at, cell in enumerate(cells) if cell in ("depot", "dépôt")]
        pickups = [at for at, cell in enumerate(cells) if _PICKUP.fullmatch(cell)]
        if not depots and not pickups:
            self.columns.pop("kinds", None)
        return depots, pickups

    def _loads(self, collecting: list[int]) -> dict[str, list[float]]:
        loads: dict[str, list[float]] = {"demands": [], "pickups": []}
        for use, amounts in loads.items():
            for line, cell in self._cells(use):
                amounts.append(self.table.number(cell or "0", line, f"the {use[:-1]}"))
                if amounts[-1] < 0:
                    fix = "; put what a van collects in a column called pickup" * (use == "demands")
                    raise self.source.error(f"the {use[:-1]} is {cell[:40]}, below 0{fix}", line)
        demands, pickups = loads.values()
        for at, (line, _) in enumerate(self.rows):
            if demands[at] and pickups[at]:
                fault = f"{self.labels[at]!r} has simultaneous pickup and delivery, {_NOT_MODELLED}"
                raise self.source.error(fault, line)
        for at in collecting:
            demands[at], pickups[at] = 0, demands[at] + pickups[at]
        return loads

    def _setting(self, name: str) -> Any:
        """What holds for all vans may be an option, or a column with one value."""
        if (option := getattr(self.problem, name)) is not None:
            if self.columns.pop(name, None):
                self.source.note(f"the option {name} takes the place of its column")
            return option
        value = None
        for line, cell in (one for one in self._cells(name) if one[1]):
            if name == "vehicles":
                given: float = self.source.whole(cell, line, name, 1, 10**9)
            elif (given := self.table.number(cell, line, f"the {name}")) <= 0:
                raise self.source.error(f"the {name} must be above 0, not {cell[:40]}", line)
            if value not in (None, given):
                found = f"{self.columns[name]!r} holds both {value:g} and {given:g}"
                raise self.source.error(f"{found}: that is a mixed fleet, {_NOT_MODELLED}", line)
            value = given
        return value

    def _depot(self, marked: list[int], busy: list[bool]) -> int:
        source, labels = self.source, self.labels
        depot, taken = depot_among(labels)
        if marked:
            depot = next((at for at in marked if at != self.end), marked[0])
            taken = f"the row marked as one, {labels[depot]!r},"
        if busy[depot]:
            fault = f"{taken} was taken for the depot, and has a demand or a pickup"
            fix = "the depot's row must be named depot or come first"
            raise source.error(f"{fault}; {fix}", self.rows[depot][0])
        source.note(f"took {taken} for the depot")
        for at, name in enumerate(map(str, labels)):
            if at in (depot, self.end) or (busy[at] and at not in marked):
                continue
            second = _DEPOT_NAME.fullmatch(name) and LIKE_A_DEPOT.search(str(labels[depot]))
            if second or at in marked:
                fix = "if routes finish there, name it with --option end=NAME"
                fault = f"{name!r} is a second depot, {_NOT_MODELLED}; {fix}"
                raise source.error(fault, self.rows[at][0])
            if LIKE_A_DEPOT.search(name):
                fix = "to start there, name it depot"
                source.warn(f"{name!r} looks like a depot, but was read as a customer; {fix}")
        return depot

    def _check_loads(self, depot: int, busy: list[bool], capacity: float | None) -> None:
        source = self.source
        if capacity is None:
            if any(busy):
                source.note("vans hold any load; to limit it, give --option capacity=NUMBER")
        elif not self.columns.keys() & {"demands", "pickups"}:
            message = "a capacity needs a column called demand or pickup"
            raise source.error(message, self.table.header_line)
        elif "demands" in self.columns:
            cells = enumerate(self._cells("demands"))
            blank = [line for at, (line, cell) in cells if not (cell or busy[at] or at == depot)]
            blank = [line for line in blank if self.end is None or line != self.rows[self.end][0]]
            for line in blank[:1]:
                source.warn(f"blank demands, as on {source.at(line)}, were read as 0")

    def _travel(self, windows: Windows, speed: float | None) -> dict[str, Any]:
        """The keywords that say how long a leg takes. Times are minutes and a speed is per hour,
        unless the windows are plain numbers and nothing else has a unit."""
        source, roads = self.source, self.source.roads
        on_globe = self.places.get("metric") == "great-circle"
        unit = roads.unit if roads else "km" * on_globe
        units = {unit, unit_in(self.columns.get("service", ""))} - {"", "times", "distances"}
        in_minutes = windows.kind != "numbers" or bool(units)
        if windows.kind == "numbers" and (in_minutes or roads) and may_be_hours(windows):
            source.warn("the windows were not read as times of day; for those, write 09:00")
        elif windows.kind == "numbers" and in_minutes:
            source.note("the windows are plain numbers, and were read as minutes")
        found = {} if roads is None else self._roads(roads, speed, in_minutes)
        if "times" in found or (roads and not _holds_distances(roads, speed)):
            return found
        if speed is not None:
            per = "an hour" if in_minutes else "for each unit of time"
            length = {"km": "km", "metres": "km", "miles": "miles"}.get(unit, "units of distance")
            source.note(f"vans drive {speed:g} {length} {per}{', in straight lines' * (not roads)}")
            return found | {
                "speed": speed / 60 if in_minutes and windows.kind != "clock" else speed
            }
        timed = bool(windows.kind) or self.problem.max_duration is not None
        if timed and (unit or windows.kind in ("clock", "minutes")):
            lines = [line for at, (line, _) in enumerate(self.rows) if _is_set(windows, at)]
            other = "the matrix holds distances" if roads else "or road times with --matrix FILE"
            what = "time windows need" if lines else "max_duration needs"
            fix = f"give --option speed=NUMBER, in distance an hour{';' if roads else ','} {other}"
            raise source.error(f"{what} a speed or road times: {fix}", min(lines, default=None))
        if timed or "service" in self.columns:
            source.note("no speed is given, so a unit of distance takes a unit of time")
        return found

    def _roads(self, roads: Roads, speed: float | None, in_minutes: bool) -> dict[str, Any]:
        source, costs, unit = self.source, self.places["costs"], roads.unit
        if speed is not None and (unit in TIMES or roads.minutes is not None):
            raise source.error(f"{roads.path} holds road times, so a speed does not apply")
        if not _holds_distances(roads, speed):
            why = "as its header says" if unit else "since it names no unit and no speed is given"
            scale = f" in {unit if unit in MINUTES_IN else 'minutes'}" * in_minutes
            misnamed = not unit and re.search("dist|km|mile", Path(roads.path).stem.lower())
            (source.warn if misnamed else source.note)(f"took the matrix for times{scale}, {why}")
            return {"costs": costs * MINUTES_IN.get(unit, 1), "unit": "min" * in_minutes}
        why = "as its header says" if unit else "since a speed is given"
        scale = f" in {unit}" * (unit not in ("", "distances"))
        source.note(f"took the matrix for distances{scale}, {why}")
        found = {
            "costs": costs / 1000 if unit == "metres" else costs,
            "unit": "km" * (unit in ("km", "metres")),
        }
        if roads.minutes is not None:
            source.note("routes are made short in distance, and timed by the road times")
            found["times"] = self.stops.among(roads.minutes)
        return found


def _holds_distances(roads: Roads, speed: float | None) -> bool:
    return roads.unit in DISTANCES or speed is not None


def _is_set(windows: Windows, row: int) -> bool:
    return windows.pairs[row].tolist() != [0, float("inf")]


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, VRP)
    # The keywords hold the option's speed already, in the unit that `build` expects.
    return problem.adopt(replace(problem, speed=None).build(**_Day(source, problem).keywords()))


def _has_windows(source: Source) -> bool:
    """A column of dates, or one of numbers that is headed `end`, leaves the table a tour."""
    if has_requests(source):
        return False
    try:
        table = Places(source, is_known).table
        opens, closes, both = (columns_for(table, use) for use in ("opens", "closes", "windows"))
        sure = bool(both or (opens and closes and _surely_windows(opens[0], closes[0])))
        columns = opens + closes + both
        cells = (row[column] for _, row in (table if columns else ()) for column in columns)
        return any(
            CLOCK.search(cell[:60]) or (sure and re.fullmatch(r"[\d.,]+( ?- ?[\d.,]+)?", cell))
            for cell in cells
        )
    except FileError:
        return False


def _surely_windows(opens: str, closes: str) -> bool:
    return is_sure("opens", opens) or is_sure("closes", closes) or bool(re.match("t[wi]|w", opens))


STOPS = replace(CITIES_IF_ASKED, name="CSV stops", read=_read, insists=_has_windows)
