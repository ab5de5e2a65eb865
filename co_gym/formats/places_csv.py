"""Cities and distance matrices from spreadsheets."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import InputError
from ..problem import Instance, Problem
from ..problems.routing.distances import MAX_MATRIX_SIZE
from .base import Format, Source
from .table import (
    SEPARATORS,
    SUFFIXES,
    Row,
    Table,
    as_ids,
    has_header,
    is_summary,
    number,
    opening_rows,
    rows,
    without_unit,
)

_ROLES = {
    "x": "x",
    "y": "y",
    **dict.fromkeys(("lat", "latitude"), "latitude"),
    **dict.fromkeys(("lon", "lng", "long", "longitude"), "longitude"),
    **dict.fromkeys(("name", "city", "place", "stop", "label"), "name"),
    "id": "id",
}
_AXES = (("x", "y"), ("latitude", "longitude"))
_NUMERAL = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_PARSED: WeakKeyDictionary[Source, tuple[np.ndarray, list[str] | None]] = WeakKeyDictionary()
_LIMITS = {"latitude": 90, "longitude": 360}


def _role(heading: str) -> str | None:
    return _ROLES.get(without_unit(heading))


def _has_axes(header: Sequence[str]) -> bool:
    roles = set(map(_role, header))
    return any(roles.issuperset(axes) for axes in _AXES)


def _looks_like_cities(source: Source) -> bool:
    return has_header(source, _has_axes)


def _read_cities(source: Source, problem: Problem) -> Instance:
    return problem.build(**read_points(places_table(source), problem.max_size))


def places_table(source: Source) -> Table:
    return Table(source, _has_axes, "x and y, or lat and lon")


def read_points(table: Table, most: int, others: Sequence[str] = ()) -> dict[str, Any]:
    """The keywords `coordinates`, `metric` and `labels` of `Problem.build`. The `others` are
    columns that hold no names."""
    source = table.source
    columns = {_role(heading): heading for heading in reversed(table.header)}
    found = [heading for heading in table.header if _role(heading) in {*chain(*_AXES)}]
    if len(found) > 2:
        message = f"keep one pair of the coordinate columns {', '.join(found)}"
        raise source.error(message, table.header_line)
    axes = _AXES["x" not in columns]
    naming = columns.get("name") or columns.get("id") or table.first_column()

    points: list[list[float]] = []
    lines: dict[str | int, int] = {}
    for line, row in table:
        if len(points) == most:
            raise source.error(f"there are more cities than the limit of {most:,}", line)
        cells = {axis: row[columns[axis]] for axis in axes}
        if axes[0] == "x":
            points.append([table.number(cells[axis], line, axis) for axis in axes])
        else:  # degrees never run into thousands
            plain = str.maketrans(",−", ".-")
            points.append([source.number(cells[one].translate(plain), line, one) for one in axes])
        for axis, value in zip(axes, points[-1], strict=True):
            if abs(value) > _LIMITS.get(axis, np.inf):
                raise source.error(f"{value:g} is not a {axis} in degrees", line)
        name = (
            _checked_name(source, row[naming], line)
            if naming not in (*found, *others)
            else len(points)
        )
        if lines.setdefault(name, line) != line:
            raise source.error(f"the name {name!r} is on line {lines[name]} too", line)
    if not points:
        raise source.error("there are no cities under the header", table.header_line)
    metric = "euclidean" if axes[0] == "x" else "great-circle"
    return {"coordinates": points, "metric": metric, "labels": list(as_ids(list(lines)))}


def _checked_name(source: Source, name: str, line: int) -> str:
    if not name:
        raise source.error("this row has no name", line)
    if is_summary(name):
        raise source.error(f"the row {name!r} looks like a summary; remove or rename it", line)
    if "\ufffd" in name:
        raise source.error(f"the name {name!r} is not UTF-8; save the file as CSV UTF-8", line)
    return name


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells = cells[:-1]
    return cells


def _find_matrix(source: Source) -> tuple[str, list[str] | None, Iterator[Row]] | None:
    """The separator, the names if there are any, and the rows of distances."""
    for separator in SEPARATORS:
        opening = list(opening_rows(rows(source, separator)))
        for index, (_, cells) in enumerate(opening[:-1]):
            top, below = _trimmed(cells), [row for _, row in opening[index + 1 : index + 4]]
            if _is_bare_matrix(top, below):
                return separator, None, islice(rows(source, separator), index, None)
            side = {row[0].casefold() for row in below}
            named = len(side) == len(below) > 1 and side <= set(map(str.casefold, top[1:]))
            if named and not _NUMERAL.fullmatch(top[0]):
                return separator, top[1:], islice(rows(source, separator), index + 1, None)
    return None


def _is_bare_matrix(top: list[str], below: list[list[str]]) -> bool:
    """A symmetric matrix's first row and column agree as names would, so look at its diagonal."""
    if len(top) < 2 or not all(map(_NUMERAL.fullmatch, top[1:])):
        return False
    diagonal = {
        row[at] if at < len(row) else "" for at, row in enumerate([top, *below][: len(top)])
    }
    if all(re.fullmatch(r"0([.,]0*)?", cell) for cell in diagonal):
        return True
    numbered = any(top[1:] == [str(first + at) for at in range(len(top) - 1)] for first in (0, 1))
    return len(diagonal) == 1 and not numbered


def _matrix(source: Source) -> tuple[np.ndarray, list[str] | None]:
    """Parsed once, though recognising it as each problem needs it too."""
    if source not in _PARSED:
        _PARSED[source] = _parse_matrix(source)
    return _PARSED[source]


def _parse_matrix(source: Source) -> tuple[np.ndarray, list[str] | None]:
    found = _find_matrix(source)
    if found is None:
        raise source.error("found no distance matrix with the same names on its top and side")
    separator, names, body = found
    line, cells = first = next(body)
    size = len(_trimmed(cells) if names is None else names)
    if size > MAX_MATRIX_SIZE:
        raise source.error(f"a matrix may have {MAX_MATRIX_SIZE:,} cities, not {size:,}", line)
    waiting = {
        _checked_name(source, name, line).casefold(): at for at, name in enumerate(names or ())
    }
    if names is not None and len(waiting) < size:
        raise source.error("the header above this row repeats a name", line)

    costs, lines = np.full((size, size), np.nan), {}
    for count, (line, cells) in enumerate(chain([first], body)):
        if count == size or (names is not None and cells[0].casefold() not in waiting):
            raise source.error(f"the row {cells[0]!r} has no column of its own", line)
        city, cells = (
            (count, cells) if names is None else (waiting.pop(cells[0].casefold()), cells[1:])
        )
        if any(cells[size:]):
            raise source.error(f"the row has more than {size} distances", line)
        lines[city] = line
        for other, cell in enumerate(cells[:size]):
            if cell and other != city:
                costs[city, other] = number(source, separator, cell, line, "a distance")
        costs[city, city] = 0
    if len(lines) < size:
        raise source.error(f"the matrix has {size} columns but {len(lines)} rows", line)
    blank = np.isnan(costs)
    for half in (np.tri(size, k=-1, dtype=bool), ~np.tri(size, dtype=bool)):
        if (blank == half).all():  # a mileage chart gives each distance once
            return np.where(blank, costs.T, costs), names
    for city, other in np.argwhere(blank)[:1].tolist():
        raise source.error(f"distance number {other + 1} of this row is missing", lines[city])
    return costs, names


def _matrix_problem(source: Source) -> str | None:
    """A faulty matrix counts as a TSP, so that reading it names the fault."""
    kind = None
    with suppress(InputError):
        if source.suffix in SUFFIXES and not _looks_like_cities(source) and _find_matrix(source):
            kind = "tsp"
            costs, _ = _matrix(source)
            return "tsp" if (costs == costs.T).all() else "atsp"
    return kind


def _read_matrix(source: Source, problem: Problem) -> Instance:
    costs, names = _matrix(source)
    return problem.build(costs=costs, labels=as_ids(names) if names else range(1, len(costs) + 1))


CITIES = Format("CSV cities", _looks_like_cities, _read_cities, SUFFIXES)
CITIES_IF_ASKED = replace(CITIES, only_if_asked=True)
MATRIX = Format("CSV matrix", lambda source: _matrix_problem(source) == "tsp", _read_matrix)
ONE_WAY_MATRIX = Format(
    "CSV matrix", lambda source: _matrix_problem(source) == "atsp", _read_matrix
)
