"""Tables as spreadsheets save them: any separator, a title above the header, decimal commas."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from .base import FileError, Source

SEPARATORS = (",", ";", "\t", "|")
SUFFIXES = (".csv", ".tsv")
HEADER_WITHIN_ROWS = 20

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")

Row = tuple[int, list[str]]


def rows(source: Source, separator: str) -> Iterator[Row]:
    """The rows that hold anything, with stripped cells, each after its line number."""
    record: list[str] = []

    def lines() -> Iterator[str]:
        for text in source.raw_lines():
            record.append(text)
            yield text

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if len(record) > 1:  # a stray quote would swallow the rows after it
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            record.clear()
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        line = reader.line_num - len(record) + 1
        raise source.error(f"is a quote left open in this row? ({error})", line) from None


def opening_rows(remaining: Iterator[Row]) -> Iterator[Row]:
    """The rows that may hold a header. Under the wrong separator, quotes can look unbalanced."""
    with suppress(FileError):
        yield from islice(remaining, HEADER_WITHIN_ROWS)


class Table:
    """The rows under the first row that `is_header` accepts. It sees that row in lower case."""

    def __init__(
        self, source: Source, is_header: Callable[[Sequence[str]], bool], wanted: str
    ) -> None:
        self.source = source
        for self.separator in SEPARATORS:
            self._rows = rows(source, self.separator)
            for line, cells in opening_rows(self._rows):
                self.header = [cell.lower() for cell in cells]
                if is_header(self.header):
                    self.header_line = line
                    return
        raise source.error(f"found no header row with the columns {wanted}")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line, and its cells by column name. Missing cells are empty."""
        for name in (name for name, count in Counter(self.header).items() if name and count > 1):
            raise self.source.error(f"the column {name!r} appears twice", self.header_line)
        for line, cells in self._rows:
            if any(cells[len(self.header) :]):
                message = f"the row has {len(cells)} cells, but the header has {len(self.header)}"
                raise self.source.error(message, line)
            cells += [""] * (len(self.header) - len(cells))
            yield line, dict(zip(self.header, cells, strict=False))

    def first_column(self) -> str:
        """Its heading. A filled one that has none, such as pandas' index, is given one."""
        headed = next(index for index, heading in enumerate(self.header) if heading)
        below = (row for line, row in rows(self.source, self.separator) if line > self.header_line)
        for index, cell in enumerate(next(below, [])[:headed]):
            if cell:
                self.header[index] = "first column"
                break
        return next(filter(None, self.header))

    def number(self, cell: str, line: int, what: str) -> float:
        return number(self.source, self.separator, cell, line, what)


def has_header(source: Source, is_header: Callable[[Sequence[str]], bool]) -> bool:
    try:
        Table(source, is_header, "")
    except FileError:
        return False
    return True


def without_unit(heading: str) -> str:
    """`weight (kg)` is `weight`."""
    return re.sub(r"\s*[(\[].*", "", heading)


def is_summary(name: str) -> bool:
    return name.casefold().rstrip(":") in ("total", "totals", "grand total", "sum", "average")


def as_ids(names: Sequence[str | int]) -> Sequence[str | int]:
    """Names that are all plain whole numbers are numbers."""
    plain = all(re.fullmatch("0|[1-9][0-9]{0,14}", str(name)) for name in names)
    return list(map(int, names)) if plain else names


def number(source: Source, separator: str, cell: str, line: int, what: str) -> float:
    """Decimal commas and thousands separators are accepted wherever they have one reading."""
    cell = cell.replace("−", "-")
    if match := _EITHER_WAY.fullmatch(cell):
        # Unless its other numbers show the file's decimal mark, go by its separator.
        usual = "," if separator == ";" else "."
        shown = source.decimal_marks if separator != "," else {"."}
        doubtful = (shown or {usual}) != {match[1]}
        if doubtful:
            fix = "write numbers with decimal points and no thousands separator"
            raise source.error(f"{what} {cell!r} could be a decimal or thousands; {fix}", line)
    elif match := _GROUPED.fullmatch(cell):
        cell = cell.replace(match[1], "")
    if cell.count(",") == 1 and "." not in cell:
        cell = cell.replace(",", ".")
    return source.number(cell, line, what)
