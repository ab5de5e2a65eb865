"""Tables as spreadsheets save them: any separator, a title above the header, decimal commas."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice

from .base import FileError, Source
from .sum_rows import is_summary
from .unused_columns import listed, report_unused

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".ods")
HEADER_WITHIN_ROWS = 20

NUMERAL = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")

Row = tuple[int, list[str]]


def is_table(source: Source) -> bool:
    return source.workbook is not None or source.suffix in SUFFIXES


def separators(source: Source) -> str:
    return ",;\t|" if source.workbook is None else ","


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


def opening_rows(remaining: Iterator[Row], count: int = HEADER_WITHIN_ROWS) -> Iterator[Row]:
    """The rows that may hold a header. Under the wrong separator, quotes can look unbalanced."""
    with suppress(FileError):
        yield from islice(remaining, count)


class Table:
    """The rows under the first row that `is_header` accepts. It sees that row in lower case."""

    def __init__(
        self, source: Source, is_header: Callable[[Sequence[str]], bool], wanted: str
    ) -> None:
        self.source = source
        for self.separator in separators(source):
            for above, (line, cells) in enumerate(opening_rows(rows(source, self.separator))):
                self.header = [cell.lower() for cell in cells]
                if is_header(self.header):
                    self.header_line, self._as_written, self._above = line, cells, above
                    return
        raise source.error(f"found no header row with the columns {wanted}")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line, and its cells by column name. Missing cells are empty."""
        for name in (name for name, count in Counter(self.header).items() if name and count > 1):
            raise self.source.error(f"the column {name!r} appears twice", self.header_line)
        for line, cells in self._body():
            if any(cells[len(self.header) :]):
                message = f"the row has {len(cells)} cells, but the header has {len(self.header)}"
                raise self.source.error(message, line)
            cells += [""] * (len(self.header) - len(cells))
            yield line, dict(zip(self.header, cells, strict=False))

    def _body(self) -> Iterator[Row]:
        return islice(rows(self.source, self.separator), self._above + 1, None)

    def column(self, names: Iterable[str]) -> str | None:
        """The one with the first of `names` that is there."""
        found = columns_named(self.header, names)
        if len(set(found)) > 1:
            message = f"the columns {found[0]!r} and {found[-1]!r} mean the same; keep one"
            raise self.source.error(message, self.header_line)
        return found[0] if found else None

    def first_column(self) -> str:
        """Its heading. A filled one that has none, such as pandas' index, is given one."""
        headed = next(index for index, heading in enumerate(self.header) if heading)
        for index, cell in enumerate(next(self._body(), (0, []))[1][:headed]):
            if cell:
                self.header[index] = "first column"
                break
        return next(filter(None, self.header))

    def describe(
        self,
        kind: str,
        uses: Mapping[str, str | Sequence[str] | None],
        amounts_matter: bool = False,
        used_lines: Container[int] = (),
    ) -> None:
        """Note what the table was taken for, what came from which columns, and what was left.
        Rows above the header count as left, unless they are among the `used_lines`."""
        written = {
            heading: cell or heading
            for heading, cell in zip(self.header, self._as_written, strict=True)
        }
        used = {use: [one] if isinstance(one, str) else one for use, one in uses.items() if one}
        parts = [f"{use} from {listed(map(written.__getitem__, one))}" for use, one in used.items()]
        self.source.note(f"took the table for {kind}: {'; '.join(parts)}")
        note_title(self.source, self.separator, self._above, used_lines)

        taken = set(chain(*used.values()))
        unused = [at for at, heading in enumerate(self.header) if heading not in taken]
        samples: dict[int, str] = {}
        for _, cells in self._body():
            if len(samples) == len(unused):
                break
            samples = {at: cells[at] for at in unused if at < len(cells) and cells[at]} | samples
        names = {at: self._as_written[at] or f"no heading ({at + 1})" for at in sorted(samples)}
        report_unused(self.source, {names[at]: samples[at] for at in names}, amounts_matter)

    def number(self, cell: str, line: int, what: str) -> float:
        return number(self.source, self.separator, cell, line, what)


def has_header(source: Source, is_header: Callable[[Sequence[str]], bool]) -> bool:
    try:
        Table(source, is_header, "")
    except FileError:
        return False
    return True


def columns_named(header: Sequence[str], names: Iterable[str]) -> list[str]:
    """The columns with the first of `names` that is there. A unit may follow, as in weight (kg)."""
    plain = list(map(without_unit, header))
    wanted = next((name for name in names if name in plain), None)
    return [column for column, name in zip(header, plain, strict=True) if name == wanted]


def without_unit(heading: str) -> str:
    """`weight (kg)` is `weight`."""
    return re.sub(r"\s*[(\[].*", "", heading)


def note_title(source: Source, separator: str, count: int, used: Container[int] = ()) -> None:
    """Of the first `count` rows, those whose lines were not `used` were skipped."""
    skipped = [row for row in islice(rows(source, separator), count) if row[0] not in used]
    for line, cells in skipped:
        if sum(bool(NUMERAL.fullmatch(cell)) for cell in cells) > 1:
            source.warn(f"skipped {source.at(line)} as a title, though it holds numbers")
    if skipped:
        source.note(f"skipped {len(skipped)} row{'s' * (len(skipped) > 1)} above the table")


def checked_name(source: Source, name: str, line: int) -> str:
    if not name:
        raise source.error("this row has no name", line)
    if is_summary(name):
        raise source.error(f"the row {name!r} looks like a summary; remove or rename it", line)
    source.check_decoded(name, line)
    return name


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
