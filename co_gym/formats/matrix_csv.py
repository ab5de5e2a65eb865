"""Distance matrices from spreadsheets."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import InputError
from ..problem import Instance, Problem
from ..problems.routing.distances import MAX_MATRIX_SIZE
from .base import FileError, Format, Source
from .matrix_layout import Layout, find_layout
from .places_csv import CITIES
from .road_costs import NO_ROAD, WRITE_INF, check_negative_costs, zero_half
from .sum_rows import is_total
from .table import NUMERAL, SUFFIXES, as_ids, checked_name, is_table, note_title, number
from .unused_columns import listed

_NEEDS_HEADER = "if this is no distance matrix, add a header such as name,x,y or name,weight,value"


class Matrix(NamedTuple):
    layout: Layout
    costs: np.ndarray
    """(n, n) as written, with NaN for a blank cell and for a diagonal that is no number."""
    labels: Sequence[Hashable]
    lines: dict[int, int]
    """Of each place's row."""


_PARSED: WeakKeyDictionary[Source, Matrix] = WeakKeyDictionary()


def parsed_matrix(source: Source) -> Matrix:
    """Parsed once, though recognising it as each problem needs it too."""
    if source not in _PARSED:
        if (layout := find_layout(source)) is None:
            raise source.error("found no distance matrix with the same names on its top and side")
        _PARSED[source] = _parse(source, layout)
    return _PARSED[source]


def _parse(source: Source, layout: Layout) -> Matrix:
    size, (line, _) = layout.size, next(layout.body(source))
    if size > MAX_MATRIX_SIZE:
        raise source.error(f"a matrix may have {MAX_MATRIX_SIZE:,} cities, not {size:,}", line)
    names, places = _names(source, layout, line)
    costs, lines = np.full((size, size), np.nan), {}
    for city, (line, cells) in zip(places, layout.body(source), strict=True):
        cells, lines[city] = cells[layout.start :], line
        if any(cells[size:]):
            raise source.error(f"the row has more than {size} distances", line)
        for other, cell in enumerate(cells[:size]):
            try:
                costs[city, other] = _distance(source, layout, cell, line)
            except FileError:
                if other != city:
                    raise
    return Matrix(layout, costs, as_ids(names) if names else range(1, size + 1), lines)


def _distance(source: Source, layout: Layout, cell: str, line: int) -> float:
    if not cell:
        return np.nan
    if NO_ROAD.fullmatch(cell):
        return np.inf
    if not any(map(str.isdigit, cell)):
        raise source.error(f"a distance must be a number, not {cell[:40]!r}; {WRITE_INF}", line)
    return number(source, layout.separator, cell, line, "a distance")


def _names(source: Source, layout: Layout, first_line: int) -> tuple[list[str], Sequence[int]]:
    """The places' names if they have any, and the place that each row is for."""
    size, top, column = layout.size, layout.top or [], layout.side or 0
    side = [(line, "".join(cells[column : column + 1])) for line, cells in layout.body(source)]
    shape = f"the matrix has {size} columns but {len(side)} rows"
    if layout.side is None or not top:
        if len(side) != size:
            raise source.error(f"{shape}; {_NEEDS_HEADER}", side[: size + 1][-1][0])
        if layout.side is None and len(set(top)) < len(top):
            return [], range(size)  # no names after all, but a row of units or the like
        named = side if layout.side is not None else [(first_line, name) for name in top]
        _index(source, named, "the side", fold=False)
        return [name for _, name in named], range(size)

    columns = _index(source, [(first_line, name) for name in top], "the header above this row")
    known = [(line, name) for line, name in side if name.casefold() in columns]
    rows = _index(source, known, "the side")
    spare = [name for name in top if name.casefold() not in rows]
    for line, name in side:
        if name.casefold() not in columns:
            rowless = f", and there is no row for {listed(spare)}; make the names agree"
            fault = f"the row {name[:40]!r} has no column of its own{rowless if spare else ''}"
            if all(map(NUMERAL.fullmatch, top)):
                fault += ", or if the first row holds distances, put 0 in its first cell"
            raise source.error(fault, line)
    if spare:
        raise source.error(f"{shape}: there is no row for {listed(spare)}", side[-1][0])
    return top, [columns[name.casefold()] for _, name in side]


def _index(
    source: Source, names: list[tuple[int, str]], where: str, fold: bool = True
) -> dict[str, int]:
    positions: dict[str, int] = {}
    for at, (line, name) in enumerate(names):
        checked_name(source, name, line)
        if positions.setdefault(name.casefold() if fold else name, at) != at:
            raise source.error(f"{where} repeats a name, {name[:40]!r}; names must differ", line)
    return positions


def mirrored_if_half_blank(matrix: Matrix) -> tuple[np.ndarray, bool]:
    """The costs, and whether they were mirrored: a mileage chart gives each distance once."""
    costs, size = matrix.costs.copy(), len(matrix.costs)
    np.fill_diagonal(costs, 0)
    blank = np.isnan(costs)
    for half in (np.tri(size, k=-1, dtype=bool), ~np.tri(size, dtype=bool)):
        if blank.any() and (blank == half).all():
            return np.where(blank, costs.T, costs), True
    return costs, False


def _without_blanks(source: Source, matrix: Matrix) -> tuple[np.ndarray, bool]:
    costs, mirrored = mirrored_if_half_blank(matrix)
    for city, other in np.argwhere(np.isnan(costs))[:1].tolist():
        message = f"distance number {other + 1} of this row is missing; {WRITE_INF}"
        raise source.error(message, matrix.lines[city])
    return costs, mirrored


def _describe(source: Source, matrix: Matrix, costs: np.ndarray) -> None:
    layout = matrix.layout
    places = ["on its top"] * bool(layout.top) + ["at its side"] * (layout.side is not None)
    numbered = isinstance(matrix.labels, range)
    names = "no names, so places count from 1" if numbered else f"names {' and '.join(places)}"
    direction = "" if (costs == costs.T).all() else ", from row to column"
    source.note(f"took the table for a distance matrix{direction}, with {names}")
    if layout.top and numbered:
        source.warn(
            f"left the row above the matrix unused, as its names repeat: {listed(layout.top)}"
        )
    note_title(source, layout.separator, layout.first_row - bool(layout.top))
    if layout.start > 1:
        source.note(
            f"of {layout.start} columns of labels, used only number {(layout.side or 0) + 1}"
        )


def _may_be_ids(written: np.ndarray) -> bool:
    """The first row and column hold the same distinct whole numbers, and either count up or
    start from a blank corner."""
    ids = written[0, 1:]
    if len(set(ids)) < max(2, len(ids)) or (ids != written[1:, 0].round()).any():
        return False
    return bool(np.isnan(written[0, 0]) or (len(ids) > 2 and (np.diff(written[0]) == 1).all()))


def warn_of_odd_costs(source: Source, matrix: Matrix, costs: np.ndarray) -> None:
    labels, size = matrix.labels, len(costs)
    if size > 3 and is_total(costs[-1, :-1].tolist(), costs[:-1, :-1].sum(axis=0)):
        source.warn(f"the row {labels[-1]!r} is the sum of those above it, but was read as a place")
    if isinstance(labels, range) and _may_be_ids(matrix.costs):
        fix = "if they are ids, write a word in the first cell"
        source.warn(f"the first row and column were read as distances; {fix}")
    # Two rows may be one address, but then they are equally far from all the others.
    zeros = costs == 0
    for city, other in enumerate((zeros & ~np.eye(size, dtype=bool)).argmax(axis=1).tolist()):
        if zeros[city, other] and (costs[city] != costs[other]).any():
            between = f"from {labels[city]!r} to {labels[other]!r}"
            source.warn(f"zeros, as {between}, were read as roads that cost nothing; {WRITE_INF}")
            return


def _read(source: Source, problem: Problem) -> Instance:
    matrix = parsed_matrix(source)
    check_negative_costs(source, matrix.costs, matrix.labels, matrix.lines.get)
    costs, mirrored = _without_blanks(source, matrix)
    half = zero_half(costs)
    one_way = problem.name == "atsp"
    if half and not one_way:
        costs = costs + costs.T
    _describe(source, matrix, costs)
    if mirrored:
        source.note("one half of the matrix is blank, so the other was mirrored")
    if half:
        mirror = "the other was mirrored; if the zeros are true costs, use --problem atsp"
        kept = "those roads cost nothing; to mirror the other half, use --problem tsp"
        source.warn(f"the {half} half of the matrix is all zeros, so {kept if one_way else mirror}")
    if not (half and one_way):
        warn_of_odd_costs(source, matrix, costs)
    return problem.build(costs=costs, labels=matrix.labels)


def _problem_of(source: Source) -> str | None:
    """A faulty matrix counts as a TSP, so that reading it names the fault."""
    kind = None
    with suppress(InputError):
        if is_table(source) and not CITIES.recognises(source) and find_layout(source):
            kind = "tsp"
            costs, _ = _without_blanks(source, parsed_matrix(source))
            return "tsp" if (costs == costs.T).all() or zero_half(costs) else "atsp"
    return kind


MATRIX = Format("CSV matrix", lambda source: _problem_of(source) == "tsp", _read, SUFFIXES)
ONE_WAY_MATRIX = Format("CSV matrix", lambda source: _problem_of(source) == "atsp", _read, SUFFIXES)
