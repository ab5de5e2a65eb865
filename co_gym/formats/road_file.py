"""Read the file behind `--matrix`: a square matrix, or a table with a row for each road."""

import os
import re
from array import array
from collections.abc import Sequence
from itertools import islice

import numpy as np

from ..errors import InputError
from ..problems.routing.distances import MAX_MATRIX_SIZE
from ..support.notes import Suspicion
from ..support.output import PathLike
from .base import FileError, Source
from .matrix_csv import mirrored_if_half_blank, parsed_matrix, warn_of_odd_costs
from .matrix_layout import find_layout
from .road_costs import NO_ROAD, WRITE_INF, zero_half
from .roads import Roads, name_key
from .table import Table, checked_name, has_header, rows
from .units import DISTANCES, MINUTES_IN, TIMES, unit_in

_FROM = re.compile(r"(from|origin|source|start)[ _]?(id|name|stop|place|location)?")
_TO = re.compile(r"(to|destination|dest|target|end)[ _]?(id|name|stop|place|location)?")


def read_roads(path: PathLike | Roads | None) -> Roads | None:
    """Roads that have been read already are passed on."""
    if path is None or isinstance(path, Roads):
        return path
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"matrix must be the name of a file, not {type(path).__name__}")
    source = _sheet_of_roads(Source(path))
    try:
        return _from_list(source) if has_header(source, _lists_roads) else _from_square(source)
    except InputError as error:
        raise error if isinstance(error, FileError) else source.error(str(error)) from None


def _sheet_of_roads(source: Source) -> Source:
    """The matrix may share a workbook with the stops."""
    if source.workbook is None:
        return source
    sheets = map(source.on_sheet, source.workbook.sheets)
    fitting = [one for one in sheets if find_layout(one) or _has_list(one)]
    chosen, *rivals = fitting or [source]
    if len(source.workbook.sheets) > 1:
        say = chosen.warn if rivals else chosen.note
        say(f"read the sheet {chosen.sheet!r}, the first that holds roads")
    for doubt in source.workbook.doubts:
        chosen.warn(doubt)
    return chosen


def _from_square(source: Source) -> Roads:
    matrix = parsed_matrix(source)
    layout, (costs, mirrored) = matrix.layout, mirrored_if_half_blank(matrix)
    for row, column in np.argwhere(costs < 0)[:1].tolist():
        found = (
            f"from {matrix.labels[row]!r} to {matrix.labels[column]!r} is {costs[row, column]:g}"
        )
        raise source.error(f"the road {found}, below 0; {WRITE_INF}", matrix.lines[row])
    if half := zero_half(costs):
        costs = costs + costs.T
        source.warn(f"its {half} half is all zeros, so the other was mirrored")
    if mirrored:
        source.note("one half is blank, so the other was mirrored")
    warn_of_odd_costs(source, matrix, costs)

    above = [cells for _, cells in islice(rows(source, layout.separator), layout.first_row)]
    names = {name.lower() for name in layout.top or ()}
    headings = [cell for cells in above[::-1] for cell in cells if cell.lower() not in names]
    unit = next(filter(None, map(unit_in, [*headings, source.sheet or ""])), "")
    index: dict[str, int] = {}
    for row, name in enumerate(() if isinstance(matrix.labels, range) else matrix.labels):
        if index.setdefault(name_key(name), row) != row:
            raise source.error(f"the name {name!r} is there twice", matrix.lines[row])
    return _roads(source, index, costs, unit)


def _lists_roads(header: Sequence[str]) -> bool:
    return len(header) > 2 and all(any(map(end.fullmatch, header)) for end in (_FROM, _TO))


def _has_list(source: Source) -> bool:
    """Not a table of stops whose windows are headed `from` and `to`."""
    return has_header(source, lambda header: _lists_roads(header) and "name" not in header)


def _value_columns(table: Table, ends: Sequence[str]) -> list[str]:
    """The column of costs and, where those are distances, any column of times."""
    others = [heading for heading in table.header if heading and heading not in ends]
    kinds = [[one for one in others if unit_in(one) in kind] for kind in (DISTANCES, TIMES)]
    plain = [one for one in others if one in ("value", "cost", "weight")]
    found = [one for kind in kinds for one in kind] or plain or others
    if not found or len(found) > max(1, sum(map(bool, kinds))):
        message = "beside from and to, keep one column such as minutes, one such as km, or both"
        raise table.source.error(message, table.header_line)
    return found


def _from_list(source: Source) -> Roads:
    table = Table(source, _lists_roads, "from and to")
    ends = [next(filter(end.fullmatch, table.header)) for end in (_FROM, _TO)]
    columns, index = _value_columns(table, ends), dict[str, int]()
    found = array("d")  # millions of tuples would take gigabytes
    for line, row in table:
        keys = [name_key(checked_name(source, row[end], line)) for end in ends]
        pair = [index.setdefault(key, len(index)) for key in keys]
        if len(index) > MAX_MATRIX_SIZE:
            raise source.error(f"a matrix may have {MAX_MATRIX_SIZE:,} places", line)
        if pair[0] != pair[1]:
            found.extend(
                [line, *pair, *(_road_value(table, row[one], line, one) for one in columns)]
            )
    if not found:
        raise source.error("there are no roads under the header", table.header_line)

    records = np.frombuffer(found).reshape(-1, 3 + len(columns)).T
    (lines, starts, stops), values = records[:3].astype(np.int64), records[3:]
    values_of = np.full((len(columns), len(index), len(index)), np.inf)
    _, first = np.unique(starts * len(index) + stops, return_index=True)
    values_of[:, starts[first], stops[first]] = values[:, first]
    for line in lines[(values_of[:, starts, stops] != values).any(axis=0)][:1].tolist():
        raise source.error("an earlier row gives the road another value", line)
    np.einsum("kii->ki", values_of)[:] = 0
    table.describe("roads", {"places": ends, "values": columns})
    listed = np.zeros(values_of.shape[1:], np.bool_)
    listed[starts, stops] = True
    if not (listed & listed.T).any():
        values_of, listed = np.minimum(values_of, values_of.transpose(0, 2, 1)), listed | listed.T
        source.note("no road is listed in both directions, so each was taken to run both ways")
    if missing := len(index) * (len(index) - 1) - listed.sum():
        source.warn(f"{missing:,} of the trips between its places have no row, and so no road")
    costs, minutes = values_of[0], None
    if len(columns) > 1:
        costs = np.where(values_of[1] == np.inf, np.inf, costs)
        minutes = np.where(costs < np.inf, values_of[1], 0) * MINUTES_IN.get(unit_in(columns[1]), 1)
    return _roads(source, index, costs, unit_in(columns[0]), minutes)


def _road_value(table: Table, cell: str, line: int, column: str) -> float:
    if NO_ROAD.fullmatch(cell):
        return np.inf
    if not any(map(str.isdigit, cell)) or (value := table.number(cell, line, repr(column))) < 0:
        wanted = f"{column!r} must be a number of 0 or more, not {cell[:40]!r}"
        raise table.source.error(f"{wanted}; {WRITE_INF}", line)
    return value


def _roads(
    source: Source, index: dict[str, int], costs: np.ndarray, unit: str,
    minutes: np.ndarray | None = None,
) -> Roads:  # fmt: skip
    notes = [
        (Suspicion if isinstance(note, Suspicion) else str)(f"in the matrix: {note}")
        for note in source.notes
    ]
    return Roads(str(source.path), index, costs, unit, minutes, tuple(notes))
