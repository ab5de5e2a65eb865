"""Find a distance matrix in a table: where it starts, and whether its top and side hold names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from .base import Source
from .road_costs import NO_ROAD
from .table import HEADER_WITHIN_ROWS, NUMERAL, Row, opening_rows, rows, separators

MOST_LABEL_COLUMNS = 3
ROWS_COMPARED = 3

_THOUSANDS_GAP = re.compile(r"(?<=\d)[\s'](?=\d{3})")
_ZERO = re.compile(r"0([.,]0*)?([eE][+-]?0+)?")

Cells = list[str]


@dataclass(frozen=True)
class Layout:
    size: int
    top: Cells | None = None
    """The names across the top."""
    side: int | None = None
    """The column of names down the side."""
    start: int = 0
    """The first column of distances."""
    first_row: int = 0
    """Of distances, among the rows that hold anything."""
    separator: str = ","
    indent: int = 0
    """Empty columns at the left, which the other fields do not count."""

    def body(self, source: Source) -> Iterator[Row]:
        for line, cells in islice(rows(source, self.separator), self.first_row, None):
            yield line, _without_indent(cells, self.indent)


def find_layout(source: Source) -> Layout | None:
    for separator in separators(source):
        within = HEADER_WITHIN_ROWS + ROWS_COMPARED + 1
        opening = [_trimmed(cells) for _, cells in opening_rows(rows(source, separator), within)]
        wide = [cells for cells in opening if sum(map(bool, cells)) > 1]
        margins = sorted(list(map(bool, cells)).index(True) for cells in wide)
        indent = margins[0] if margins[:1] == margins[1:2] != [] else 0  # not an upper triangle
        opening = [_without_indent(cells, indent) for cells in opening]
        for index in range(min(len(opening) - 1, HEADER_WITHIN_ROWS)):
            if found := _layout_at(opening[:index], opening[index], opening[index + 1 :]):
                first_row = index + found.first_row
                return replace(found, first_row=first_row, separator=separator, indent=indent)
    return None


def _layout_at(above: list[Cells], row: Cells, below: list[Cells]) -> Layout | None:
    """The matrix whose header or first row is `row`, from which `first_row` then counts."""
    near = below[:ROWS_COMPARED]
    if _is_bare_matrix(row, near):
        return _under_any_header(above, row, below)
    if NUMERAL.fullmatch(row[0]):
        return None
    if found := _named(row, near):
        return found
    subheader = not any(map(_is_distance, near[0])) and near[0][0] not in filter(None, row)
    if subheader and (found := _named(row, below[1 : 1 + ROWS_COMPARED])):
        return replace(found, first_row=2)
    return _misnamed(row, near) or _named_at_side(above, row, near)


def _is_bare_matrix(top: Cells, below: list[Cells]) -> bool:
    """A symmetric matrix's first row and column agree as names would, so look at its diagonal."""
    if len(top) < 2 or not all(map(_is_distance, top[1:])):
        return False
    diagonal = _diagonal([top, *below][: len(top)], 0)
    if all(map(_ZERO.fullmatch, diagonal)):
        return True
    return len(diagonal) == 1 and not _counts_up(top[1:])


def _under_any_header(above: list[Cells], top: Cells, below: list[Cells]) -> Layout | None:
    """None where the square is only a part of a longer table of numbers, such as points."""
    size = len(top)

    def alike(cells: Cells) -> bool:
        return len(cells) == size and all(map(_is_distance, cells))

    numbers_above = sum(map(alike, above))
    headers = list(takewhile(lambda cells: len(cells) == size and all(cells), reversed(above)))
    distinct = [cells for cells in headers if len(set(cells)) == size]  # not a row of units
    header = next(iter(distinct or headers), None)
    spare_rows = sum(map(alike, below)) + 1 - size
    if spare_rows > (size > 2) or numbers_above > 1:
        return None
    if numbers_above and size == 2 and not (header and _counts_up(header)):
        return None
    return Layout(size, header)


def _named(header: Cells, below: list[Cells]) -> Layout | None:
    """The same names on the top and side, perhaps beside further labels such as addresses."""
    for side in range(MOST_LABEL_COLUMNS):
        names = {_cell(row, side).casefold() for row in below}
        if "" in names or not len(names) == len(below) > 1:
            continue
        if side and any(map(_is_distance, names)):  # a symmetric matrix's first row and column
            continue
        if names <= set(map(str.casefold, header[side + 1 :])):
            start = side + 1
            while header[start].casefold() not in names and _holds_labels(header, below, start):
                start += 1
            return Layout(len(header) - start, header[start:], side, start, first_row=1)
        # R writes no cell above the names. The rows of a lower triangle are shorter.
        wider = max(map(len, below)) == len(header) + 1
        cornerless = side == 0 and (wider or below[0] in ([header[0]], [header[0], "0"]))
        if cornerless and names <= set(map(str.casefold, header)):
            return Layout(len(header), header, side, 1, first_row=1)
    return None


def _holds_labels(header: Cells, below: list[Cells], column: int) -> bool:
    cells = [cell for row in below if (cell := _cell(row, column))]
    return not header[column] or (len(set(cells)) > 1 and not any(map(_is_distance, cells)))


def _misnamed(header: Cells, below: list[Cells]) -> Layout | None:
    """A matrix whose names do not quite agree. It is found so that reading can name the fault."""
    top, near = header[1:], below[: len(header) - 1]
    off_diagonal = [
        cell for at, row in enumerate(near) for cell in row[1 : at + 1] + row[at + 2 :] if cell
    ]
    if len(near) < 2 or not off_diagonal or not all(map(_is_distance, off_diagonal)):
        return None
    if not all(top) or not all(row[0] for row in near):
        return None
    shared = {row[0].casefold() for row in near} & set(map(str.casefold, top))
    hollow = len(near) == ROWS_COMPARED and all(map(_ZERO.fullmatch, _diagonal(near, 1)))
    fits = max(map(len, near)) <= len(header)
    return Layout(len(top), top, 0, 1, first_row=1) if fits and (shared or hollow) else None


def _named_at_side(above: list[Cells], first: Cells, below: list[Cells]) -> Layout | None:
    near = [first, *below][: len(first) - 1]
    if len(near) < ROWS_COMPARED or any(len(cells) >= len(first) - 1 for cells in above):
        return None
    numbers = all(len(row) == len(first) and all(map(_is_distance, row[1:])) for row in near)
    hollow = all(map(_ZERO.fullmatch, _diagonal(near, 1)))
    return Layout(len(first) - 1, None, 0, 1) if numbers and hollow else None


def _is_distance(cell: str) -> bool:
    return bool(NUMERAL.fullmatch(_THOUSANDS_GAP.sub("", cell)) or NO_ROAD.fullmatch(cell))


def _counts_up(cells: Cells) -> bool:
    return any(cells == [str(first + at) for at in range(len(cells))] for first in (0, 1))


def _diagonal(matrix: list[Cells], start: int) -> set[str]:
    return {_cell(row, start + at) for at, row in enumerate(matrix)}


def _cell(cells: Cells, column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _trimmed(cells: Cells) -> Cells:
    return cells[: len(cells) - list(map(bool, reversed(cells))).index(True)]


def _without_indent(cells: Cells, indent: int) -> Cells:
    return cells if any(cells[:indent]) else cells[indent:]
