"""Tables as spreadsheets save them: any separator, a title above the header, decimal commas."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from .base import Source

SEPARATORS = (",", ";", "\t", "|")
SUFFIXES = (".csv", ".tsv")
HEADER_WITHIN_ROWS = 20

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")

Row = tuple[int, list[str]]


def rows(source: Source, separator: str) -> Iterator[Row]:
    """The rows that hold anything, with stripped cells, each after its line number."""
    reader = csv.reader(source.raw_lines(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise source.error(f"this is not a readable table: {error}", reader.line_num) from None


class Table:
    """The rows under the first row that `is_header` accepts. It sees that row in lower case."""

    def __init__(
        self, source: Source, is_header: Callable[[Sequence[str]], bool], wanted: str
    ) -> None:
        self.source = source
        for self.separator in SEPARATORS:
            self._rows = rows(source, self.separator)
            for line, cells in islice(self._rows, HEADER_WITHIN_ROWS):
                self.header = [cell.lower() for cell in cells]
                if is_header(self.header):
                    self.header_line = line
                    return
        raise source.error(f"found no header row with the columns {wanted}")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line, and its cells by column name. Missing cells are empty."""
        named = [name for name in self.header if name]
        for name in {name for name in named if named.count(name) > 1}:
            raise self.source.error(f"the column {name!r} appears twice", self.header_line)
        for line, cells in self._rows:
            if any(cells[len(self.header) :]):
                message = f"the row has {len(cells)} cells, but the header has {len(self.header)}"
                raise self.source.error(message, line)
            cells += [""] * (len(self.header) - len(cells))
            yield line, dict(zip(self.header, cells, strict=False))

    def number(self, cell: str, line: int, what: str) -> float:
        return number(self.source, self.separator, cell, line, what)


def number(source: Source, separator: str, cell: str, line: int, what: str) -> float:
    """Decimal commas and thousands separators are accepted wherever they have one reading."""
    cell = cell.replace("−", "-")
    if match := _EITHER_WAY.fullmatch(cell):
        other = "." if match[1] == "," else ","
        # Semicolons go with decimal commas, unless the file's other numbers say otherwise.
        doubtful = other in source.decimal_marks if separator == ";" else match[1] == ","
        if doubtful:
            fix = "write numbers with decimal points and no thousands separator"
            raise source.error(f"{what} {cell!r} could be a decimal or thousands; {fix}", line)
    elif match := _GROUPED.fullmatch(cell):
        cell = cell.replace(match[1], "")
    if cell.count(",") == 1 and "." not in cell:
        cell = cell.replace(",", ".")
    return source.number(cell, line, what)
