"""Cities from spreadsheets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from typing import Any

import numpy as np

from ..problem import Instance, Problem
from ..problems.routing.distances import GREAT_CIRCLE, project
from .base import Format, Source
from .matrix_layout import find_layout
from .position_cells import position_header, split_position
from .road_costs import WRITE_INF
from .roads import Roads, name_key
from .stop_columns import is_known
from .sum_rows import hints_at_summary, is_total
from .table import SUFFIXES, Table, as_ids, checked_name, has_header, is_table, without_unit
from .unused_columns import listed

_ROLES = {
    **dict.fromkeys(("x", "xcoord", "xcoord."), "x"),
    **dict.fromkeys(("y", "ycoord", "ycoord."), "y"),
    **dict.fromkeys(("lat", "latitude"), "latitude"),
    **dict.fromkeys(("lon", "lng", "long", "longitude"), "longitude"),
    **dict.fromkeys(("name", "city", "place", "stop", "label"), "name"),
    "id": "id",
}
_OTHER_NAMES = ("customer", "client", "shop", "store", "site", "location", "address", "code")
_AXES = (("x", "y"), ("latitude", "longitude"))
_LIMITS = {"latitude": 90, "longitude": 360}


def _role(heading: str) -> str | None:
    return _ROLES.get(without_unit(heading))


def _has_axes(header: Sequence[str]) -> bool:
    roles = set(map(_role, header))
    return any(roles.issuperset(axes) for axes in _AXES)


def _may_name(heading: str) -> bool:
    return _role(heading) in ("name", "id") or without_unit(heading) in _OTHER_NAMES


def _has_names(header: Sequence[str]) -> bool:
    """With a road matrix, a table needs no coordinates."""
    return any(map(_may_name, header)) or (all(header[:2]) and any(map(is_known, header[1:])))


class Places:
    """A table with a place in each row: its coordinates, its name in the source's roads, or both.
    `is_other` knows the headings of columns that hold no names."""

    def __init__(self, source: Source, is_other: Callable[[str], bool] = lambda _: False) -> None:
        self.source = source
        joined = None if has_header(source, _has_axes) else position_header(source)
        is_header = _has_axes if joined is None else joined[0].__eq__
        wanted = "x and y, or lat and lon; a table of names alone needs --matrix"
        if source.roads and not has_header(source, is_header):
            is_header, wanted = _has_names, "name, and optionally x and y or lat and lon"
        self.table = table = Table(source, is_header, wanted)
        self.axes: Sequence[str]
        if joined is None:
            self.columns = [name for name in table.header if _role(name) in {*chain(*_AXES)}]
            self.axes = [_role(name) or "" for name in self.columns]
        else:
            self.columns, self.axes = list(joined[1]), next(iter(joined[1].values()))
        if is_header is _has_names:
            self.columns, self.axes = [], []
        if len(self.columns) > (2 if joined is None else 1):
            message = f"keep one pair of the coordinate columns {', '.join(self.columns)}"
            raise source.error(message, table.header_line)
        roles = {_role(heading): heading for heading in reversed(table.header)}
        naming = roles.get("name") or roles.get("id") or table.first_column()
        self.naming = None if naming in self.columns or is_other(naming) else naming
        self._key_column: str | None = None
        self._matrix_rows: list[int] = []

    def read(self, most: int) -> dict[str, Any]:
        """The keywords `coordinates`, `metric` and `labels` of `Problem.build`; or with roads,
        `costs`, `labels` and perhaps `display`."""
        source, points = self.source, list[list[float]]()
        lines: dict[str | int, int] = {}
        for line, row in self.table:
            if len(points) == most:
                raise source.error(f"there are more cities than the limit of {most:,}", line)
            name = checked_name(source, row[self.naming], line) if self.naming else len(points) + 1
            unplaced = source.roads and not any(row[column] for column in self.columns)
            points.append([] if unplaced else self.point(row, line))
            if lines.setdefault(name, line) != line:
                raise source.error(f"the name {name!r} is on {source.at(lines[name])} too", line)
        if not points:
            raise source.error(
                "there are no cities or stops under the header", self.table.header_line
            )
        labels = list(as_ids(list(lines)))
        if source.roads:
            costs = self._costs(source.roads, labels)
            return {"costs": costs, "labels": labels, "display": self._display(points)}
        # The last corner of a rectangle can be the sum of the other three.
        telling = len(points) > 4 or hints_at_summary(str(name))
        if telling and is_total(points[-1], np.sum(points, axis=0) - points[-1]):
            source.warn(f"{source.at(line)} is the sum of the rows above, but was read as a place")
        metric = "euclidean" if "x" in self.axes else "great-circle"
        return {"coordinates": points, "metric": metric, "labels": labels}

    def among(self, matrix: np.ndarray) -> np.ndarray:
        """The part of a matrix of the roads that lies between the places read."""
        return matrix[np.ix_(self._matrix_rows, self._matrix_rows)]

    def describe(self, kind: str, **uses: str) -> None:
        where = {" and ".join(self.axes): self.columns, "names": self.naming}
        if self._key_column not in (None, self.naming):
            where["names in the matrix"] = self._key_column
        self.table.describe(kind, where | uses, amounts_matter=bool(uses))

    def _costs(self, roads: Roads, labels: Sequence[str | int]) -> np.ndarray:
        source, rows = self.source, list(self.table)
        source.notes += roads.notes
        if roads.rows:
            self._matrix_rows = self._look_up(roads, rows)
        elif len(roads.costs) == len(rows):
            self._matrix_rows = list(range(len(rows)))
            source.warn("the matrix has no names, so its rows were taken in the table's order")
        else:
            sizes = f"{len(roads.costs):,} rows for {len(rows):,} places"
            raise source.error(f"{roads.path} has no names, and {sizes}; name its rows and columns")
        costs = self.among(roads.costs)
        for start, end in np.argwhere(np.isnan(costs))[:1].tolist():
            fault = f"{roads.path} is blank from {labels[start]!r} to {labels[end]!r}"
            raise source.error(f"{fault}; {WRITE_INF}", rows[start][0])
        return costs

    def _look_up(self, roads: Roads, rows: Sequence[tuple[int, dict[str, str]]]) -> list[int]:
        """The matrix may go by the stops' names, or by another column, such as their addresses."""
        columns = [*filter(None, [self.naming]), *filter(_may_name, self.table.header)]
        if not columns:
            message = f"the table needs a column called name, to find its places in {roads.path}"
            raise self.source.error(message, self.table.header_line)
        self._key_column = column = max(
            columns, key=lambda one: sum(name_key(row[one]) in roads.rows for _, row in rows)
        )
        missing = [
            (line, row[column]) for line, row in rows if name_key(row[column]) not in roads.rows
        ]
        for line, name in missing[:1]:
            close = get_close_matches(name_key(name)[:100], roads.rows, 1, 0.8)
            hint = f", which has {close[0][:40]!r}" if close else ""
            more = f"; {len(missing):,} stops are missing in all" * (len(missing) > 1)
            raise self.source.error(f"{name[:40]!r} is not in {roads.path}{hint}{more}", line)
        return [roads.rows[name_key(row[column])] for _, row in rows]

    def _display(self, points: list[list[float]]) -> np.ndarray | None:
        """Points to draw the places at, with north up."""
        if not all(points):
            if any(points):
                self.source.note("some places have no coordinates, so none were used")
            return None
        return np.array(points) if "x" in self.axes else project(GREAT_CIRCLE, np.array(points))

    def point(self, row: dict[str, str], line: int) -> list[float]:
        source, cells = self.source, [row[column] for column in self.columns]
        if len(cells) == 1:
            if (parts := split_position(cells[0])) is None:
                wanted = f"{listed(self.columns)} must hold {' and '.join(self.axes)}"
                raise source.error(f"{wanted}, not {cells[0][:40]!r}", line)
            cells = parts
        point = {}
        for axis, cell in zip(self.axes, cells, strict=True):
            if axis in _LIMITS or len(self.columns) == 1:  # these never mark thousands
                point[axis] = source.number(cell.replace(",", ".").replace("−", "-"), line, axis)
            else:
                point[axis] = self.table.number(cell, line, axis)
            if abs(point[axis]) > _LIMITS.get(axis, np.inf):
                raise source.error(f"{point[axis]:g} is not a {axis} in degrees", line)
        return [point[axis] for axis in _AXES["x" not in point]]


def _read(source: Source, problem: Problem) -> Instance:
    places = Places(source)
    keywords = places.read(problem.max_size)
    if problem.name == "tsp" and source.roads and (keywords["costs"] != keywords["costs"].T).any():
        raise source.error(
            f"the roads of {source.roads.path} differ by direction; use --problem atsp"
        )
    instance = problem.build(**keywords)
    places.describe("cities to tour")
    return instance


def _has_positions(source: Source) -> bool:
    return is_table(source) and position_header(source) is not None


def _recognises(source: Source) -> bool:
    if has_header(source, _has_axes):
        return True
    return bool(source.roads) and has_header(source, _has_names) and not find_layout(source)


CITIES = Format(
    "CSV cities", _recognises, _read, SUFFIXES, resembles=_has_positions, takes_roads=True
)
CITIES_IF_ASKED = replace(CITIES, only_if_asked=True)
