"""A spreadsheet of one day's requests, for dynamic routing."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..errors import InputError
from ..problem import Instance, Problem
from ..problems.online.day import NO_END
from ..problems.online.day_data import Map, request_fault
from ..problems.online.dynamic_routing import DynamicRouting
from .base import FileError, Source
from .depot_row import LIKE_A_DEPOT
from .places_csv import CITIES_IF_ASKED, Places
from .request_times import read_times
from .stop_columns import columns_for
from .table import as_ids, checked_name, columns_named, without_unit


def _spellings(*names: str) -> tuple[str, ...]:
    endings = ("", " time", "_time", " at", "_at")
    return tuple(name + ending for name in names for ending in endings)


_RELEASES = _spellings("release", "released", "requested", "received", "ordered", "created")
_DEADLINES = (*_spellings("deadline", "due", "latest"), "due by", "expires")
_HEADINGS = {
    "releases": (*_RELEASES, "request time", "request_time", "order time", "order_time", "time"),
    "deadlines": _DEADLINES,
    "prizes": ("prize", "reward", "value", "fare", "fee", "revenue", "profit"),
}
_DEPOT = re.compile("d[eé]p[oôó]t|start", re.IGNORECASE)
_NAME_THE_DEPOT = "if it is the vehicle's start, name it depot"


class _Row(NamedTuple):
    line: int
    cells: dict[str, str]
    name: str
    point: list[float]
    release: float | None
    deadline: float | None


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, DynamicRouting)
    places = Places(source, _is_ours)
    table, degrees = places.table, "x" not in places.axes
    columns = {use: table.column(names) for use, names in _HEADINGS.items()}
    releasing, expiring, paying = columns.values()
    if releasing is None or expiring is None:
        missing = "release" if releasing is None else "deadline"
        raise source.error(f"a day of requests needs a column called {missing}", table.header_line)
    rows, on_clock = _rows(places, releasing, expiring, problem.max_size)
    depot = _take_depot(source, rows)
    if not 0 < len(rows) <= problem.max_size:
        count = f"more requests than the limit of {problem.max_size:,}" if rows else "no requests"
        raise source.error(f"there are {count} under the header", table.header_line)
    if problem.speed is None and (on_clock or degrees):
        unit = f"{'km' if degrees else 'distance'} {'an hour' if on_clock else 'a unit of time'}"
        raise source.error(f"say how fast the vehicle drives, in {unit}: --option speed=NUMBER")
    start, opens, closes = (depot.point, depot.release, depot.deadline) if depot else [None] * 3

    requests = []
    for line, cells, _, point, release, deadline in rows:
        deadline = closes if deadline is None else deadline
        if release is None or deadline is None:
            lacking = "release" if release is None else "deadline"
            raise source.error(f"this request has no {lacking}", line)
        if paying and not cells[paying]:
            raise source.error("this row has no prize" + f"; {_NAME_THE_DEPOT}" * (not depot), line)
        prize = table.number(cells[paying], line, "the prize") if paying else 1.0
        if fault := request_fault(release, deadline, prize, NO_END if closes is None else closes):
            shown = f" (released {cells[releasing][:30]}, due {cells[expiring][:30]})" * (
                prize >= 0
            )
            hint = "; past midnight, write times as 2024-05-31 00:15" * (
                on_clock and release - deadline > 12
            )
            raise source.error(f"this request {fault}{shown}{hint}", line)
        try:
            Map.of(start or rows[0].point, degrees).flat(*point)
        except InputError as error:
            raise source.error(str(error), line) from None
        requests.append((point, release, deadline, prize))

    where = {" and ".join(places.axes): places.columns, "names": places.naming}
    table.describe("a day of requests", where | columns)
    _note_defaults(source, problem, depot is not None, paying is not None, on_clock)
    points, releases, deadlines, prizes = zip(*requests, strict=True)
    names = as_ids(_distinct_names(source, rows))
    return problem.build(points, releases, deadlines, prizes, start, opens, closes, degrees, names)


def _rows(places: Places, releasing: str, expiring: str, most: int) -> tuple[list[_Row], bool]:
    """No more than it takes to see that there are too many; and whether times are clock times."""
    lines, rows = list(islice(places.table, most + 2)), []
    times, on_clock = read_times(places.table, lines, releasing, expiring)
    for number, ((line, cells), (release, deadline)) in enumerate(zip(lines, times, strict=True)):
        name = cells[places.naming] if places.naming else str(number + 1)
        name = checked_name(places.source, name, line)
        rows.append(_Row(line, cells, name, places.point(cells, line), release, deadline))
    return rows, on_clock


def _take_depot(source: Source, rows: list[_Row]) -> _Row | None:
    """The row with the vehicle's start and its working hours."""
    depots = [row for row in rows if _DEPOT.fullmatch(row.name)]
    if not depots:
        for row in [row for row in rows if LIKE_A_DEPOT.search(row.name)][:1]:
            source.warn(f"read {row.name!r} as a request; {_NAME_THE_DEPOT}")
        return None
    depot, *others = depots
    if others:
        raise source.error("this is a second row for the vehicle's start", others[0].line)
    if depot.release is not None and depot.deadline is not None and depot.deadline <= depot.release:
        raise source.error("the day closes before it opens", depot.line)
    source.note(f"took the row {depot.name!r} for the vehicle's start and working hours")
    rows.remove(depot)
    return depot


def _distinct_names(source: Source, rows: list[_Row]) -> list[str]:
    """A customer may order again. The requests are then numbered in the order of release."""
    names, counts = {}, Counter[str]()
    seen: dict[tuple[str, ...], int] = {}
    for row in sorted(rows, key=lambda row: (row.release, row.line)):
        if (first := seen.setdefault(tuple(row.cells.values()), row.line)) != row.line:
            source.warn(f"{source.at(row.line)} repeats {source.at(first)}, and both were read")
        counts[row.name] += 1
        names[row.line] = row.name + f" #{counts[row.name]}" * (counts[row.name] > 1)
    if len(counts) < len(rows):
        source.note("some names come again, so their later requests end in #2, #3 and so on")
    return [names[row.line] for row in rows]


def _note_defaults(
    source: Source, problem: DynamicRouting, has_start: bool, has_prizes: bool, on_clock: bool
) -> None:
    if not has_start:
        source.note("no row is named depot, so the vehicle starts at the first request")
    if not has_prizes:
        source.note("there is no column of prizes, so each request is worth 1")
    if problem.speed is None:
        source.note("took the speed for 1; set it with --option speed=NUMBER")
    if on_clock:
        source.note("clock times are counted in hours, and the speed is for an hour")


def _is_ours(heading: str) -> bool:
    return any(without_unit(heading) in names for names in _HEADINGS.values())


def has_requests(source: Source) -> bool:
    """Releases and deadlines, without the loads or windows of a day's deliveries. A bare `time`
    could be anything, so it counts as the release only if the problem is named."""
    try:
        table = Places(source).table
    except FileError:
        return False
    wanted = _HEADINGS["releases"][:-1], _DEADLINES
    delivers = source.roads or any(
        columns_for(table, use) for use in ("demands", "opens", "windows")
    )
    return not delivers and all(columns_named(table.header, names) for names in wanted)


REQUESTS = replace(
    CITIES_IF_ASKED, name="CSV requests", read=_read, insists=has_requests, takes_roads=False
)
