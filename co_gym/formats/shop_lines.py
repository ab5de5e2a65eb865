"""What the text layouts of shops share: rows of numbers under a header, and numbered machines."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..problem import Problem
from ..problems.scheduling.shop_data import MAX_MACHINES, MAX_OPTIONS
from .base import Source
from .items import amount
from .table import HEADER_WITHIN_ROWS, NUMERAL, Row


class Opening(NamedTuple):
    header: Row | None
    """The first row that holds only numbers."""
    titles: int
    rest: Iterator[Row]


def opening(source: Source) -> Opening:
    """Comments, from `#` on, are left out."""
    fields = (
        (at, text.partition("#")[0].split(None, 4 * MAX_OPTIONS)) for at, text in source.lines()
    )
    rows = (row for row in fields if row[1])
    for titles, row in enumerate(islice(rows, HEADER_WITHIN_ROWS)):
        if all(map(NUMERAL.fullmatch, row[1])):
            return Opening(row, titles, rows)
    return Opening(None, 0, rows)


class ShopLines:
    """A file whose header has been read. It checks each machine and duration as it comes."""

    def __init__(self, source: Source, problem: Problem, widest: int, expected: str) -> None:
        header, titles, self.rows = opening(source)
        if header is None or not 2 <= len(header[1]) <= widest:
            line = None if header is None else header[0]
            raise source.error(f"expected a header of {expected}, separated by spaces", line)
        self.source, (self.line, fields) = source, header
        self.jobs = source.whole(fields[0], self.line, "the number of jobs", 1, problem.max_size)
        self.machines = source.whole(
            fields[1], self.line, "the number of machines", 1, MAX_MACHINES
        )
        if titles:
            source.note(f"skipped {titles} line{'s' * (titles > 1)} above the header")
        self._uses: Counter[int] = Counter()
        self._first_lines: dict[int, int] = {}
        self._options = 0

    def job_rows(self) -> Iterator[Row]:
        """One for each job."""
        count = 0
        for count, row in enumerate(islice(self.rows, self.jobs), 1):  # noqa: B007
            self.line = row[0]
            yield row
        if count < self.jobs:
            message = f"the header says {self.jobs:,} jobs, but the file ends after {count:,}"
            raise self.source.error(message, self.line)

    def check_end(self) -> None:
        for line, _ in self.rows:
            raise self.source.error(f"the header says {self.jobs:,} jobs, but more follows", line)

    def machine(self, token: str, line: int) -> int:
        number = self.source.number(token, line, "a machine")
        if not number.is_integer() or not 0 <= number <= self.machines:
            message = (
                f"there is no machine {token[:40]}; the header says {self.machines:,} machines"
            )
            raise self.source.error(message, line)
        self._uses[int(number)] += 1
        self._first_lines.setdefault(int(number), line)
        return int(number)

    def duration(self, token: str, line: int) -> float:
        self._options += 1
        if self._options > MAX_OPTIONS:
            raise self.source.error(f"a shop may have at most {MAX_OPTIONS:,} durations", line)
        return amount(self.source, token, line, "a duration")

    def check_numbering(self, usual: int) -> None:
        """Machines count from 0 or from 1, whatever is `usual`, but not from both."""
        ends, uses = (0, self.machines), self._uses
        first = usual if uses[ends[usual]] >= uses[ends[1 - usual]] else 1 - usual
        if uses[stray := ends[1 - first]]:
            message = (
                f"there is no machine {stray}; the header says {self.machines:,} machines, "
                f"and they count from {first}"
            )
            raise self.source.error(message, self._first_lines[stray])
        if first != usual:
            self.source.note(f"took the machines to count from {first}")
