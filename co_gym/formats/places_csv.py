"""Cities from spreadsheets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ..problem import Instance, Problem
from .base import Format, Source
from .position_cells import position_header, split_position
from .sum_rows import hints_at_summary, is_total
from .table import SUFFIXES, Table, as_ids, checked_name, has_header, is_table, without_unit
from .unused_columns import listed

_ROLES = {
    "x": "x",
    "y": "y",
    **dict.fromkeys(("lat", "latitude"), "latitude"),
    **dict.fromkeys(("lon", "lng", "long", "longitude"), "longitude"),
    **dict.fromkeys(("name", "city", "place", "stop", "label"), "name"),
    "id": "id",
}
_AXES = (("x", "y"), ("latitude", "longitude"))
_LIMITS = {"latitude": 90, "longitude": 360}


def _role(heading: str) -> str | None:
    return _ROLES.get(without_unit(heading))


def _has_axes(header: Sequence[str]) -> bool:
    roles = set(map(_role, header))
    return any(roles.issuperset(axes) for axes in _AXES)


class Places:
    """A table with a place in each row: its coordinates, and perhaps its name. The `others` are
    headings, without units, of columns that hold no names."""

    def __init__(self, source: Source, others: Sequence[str] = ()) -> None:
        self.source = source
        joined = None if has_header(source, _has_axes) else position_header(source)
        is_header = _has_axes if joined is None else joined[0].__eq__
        self.table = table = Table(source, is_header, "x and y, or lat and lon")
        self.axes: Sequence[str]
        if joined is None:
            self.columns = [name for name in table.header if _role(name) in {*chain(*_AXES)}]
            self.axes = [_role(name) or "" for name in self.columns]
        else:
            self.columns, self.axes = list(joined[1]), next(iter(joined[1].values()))
        if len(self.columns) > (2 if joined is None else 1):
            message = f"keep one pair of the coordinate columns {', '.join(self.columns)}"
            raise source.error(message, table.header_line)
        roles = {_role(heading): heading for heading in reversed(table.header)}
        naming = roles.get("name") or roles.get("id") or table.first_column()
        self.naming = None if naming in self.columns or without_unit(naming) in others else naming

    def read(self, most: int) -> dict[str, Any]:
        """The keywords `coordinates`, `metric` and `labels` of `Problem.build`."""
        source, points = self.source, list[list[float]]()
        lines: dict[str | int, int] = {}
        for line, row in self.table:
            if len(points) == most:
                raise source.error(f"there are more cities than the limit of {most:,}", line)
            name = checked_name(source, row[self.naming], line) if self.naming else len(points) + 1
            points.append(self._point(row, line))
            if lines.setdefault(name, line) != line:
                raise source.error(f"the name {name!r} is on {source.at(lines[name])} too", line)
        if not points:
            raise source.error("there are no cities under the header", self.table.header_line)
        # The last corner of a rectangle can be the sum of the other three.
        telling = len(points) > 4 or hints_at_summary(str(name))
        if telling and is_total(points[-1], np.sum(points, axis=0) - points[-1]):
            source.warn(f"{source.at(line)} is the sum of the rows above, but was read as a place")
        metric = "euclidean" if "x" in self.axes else "great-circle"
        return {"coordinates": points, "metric": metric, "labels": list(as_ids(list(lines)))}

    def describe(self, kind: str, **uses: str) -> None:
        where = {" and ".join(self.axes): self.columns, "names": self.naming}
        self.table.describe(kind, where | uses, amounts_matter=bool(uses))

    def _point(self, row: dict[str, str], line: int) -> list[float]:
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
    instance = problem.build(**places.read(problem.max_size))
    places.describe("cities to tour")
    return instance


def _has_positions(source: Source) -> bool:
    return is_table(source) and position_header(source) is not None


CITIES = Format(
    "CSV cities", lambda source: has_header(source, _has_axes), _read, SUFFIXES,
    resembles=_has_positions,
)  # fmt: skip
CITIES_IF_ASKED = replace(CITIES, only_if_asked=True)
