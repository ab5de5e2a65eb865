"""A solution as tables to work from. Each family lays one out, and each writer takes any."""

import math
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..formats.base import Source
from ..formats.csv_solution import spellings
from ..problem import Instance, Solution
from ..problems.vrp.day import clock_text
from ..support.markup import Markup

CLOCK = "clock"
"""The unit of minutes after midnight, which are written as HH:MM."""


@dataclass(frozen=True)
class Column:
    name: str
    cells: Sequence[Any]
    """None is an empty cell."""
    unit: str = ""
    decimals: int | None = None
    """To show. With None a number is shown in full."""
    is_text: bool = False
    redundant: Container[int] = ()
    """Rows that the page leaves blank, such as the arrival at the start of a route."""
    heading: str = ""
    """On the page, where it differs from the name."""

    @property
    def is_empty(self) -> bool:
        return all(cell is None for cell in self.cells)

    def text(self, row: int) -> str:
        """For a person to read: rounded, and with its unit."""
        cell = self.cells[row]
        if cell is None or row in self.redundant:
            return ""
        if self.is_text:
            return cell if isinstance(cell, str) else str(cell)
        if self.unit == CLOCK:
            return clock_text(cell)
        number = f"{cell:,}" if self.decimals is None else f"{cell:,.{self.decimals}f}"
        return f"{number} {self.unit}".rstrip()


@dataclass(frozen=True)
class Part:
    """A van or a machine, which has a sheet of its own on the page."""

    title: str
    rows: Sequence[int]
    colour: str | None = None


@dataclass(frozen=True)
class Plan:
    summary: str
    columns: Sequence[Column]
    """With a row for each stop or operation."""
    parts: Sequence[Part]
    totals: Sequence[Column]
    """With a row for each part, and then one for all. The first column names the part, as does
    the one of that name among the `columns`."""
    overview: Callable[[], Markup]
    """Draws the whole plan."""
    detail: Callable[[int, float], Markup] | None = None
    """Draws one part, no taller than a given height."""


@dataclass(frozen=True)
class PlanFormat:
    columns: tuple[str, ...]
    """Those of a CSV file. A workbook begins with the same."""
    needed: tuple[str, ...]
    """Those that `read` uses."""
    lay_out: Callable[[Instance, Solution], Plan]
    """From a solution in indices."""
    read: Callable[[Source, Instance], Solution]
    """Back to a solution, in the instance's own ids."""

    def is_header(self, cells: Sequence[str]) -> bool:
        return set(self.needed) <= set(cells)


def plain(number: float, digits: int = 14) -> float:
    """Without the last digits, which would show 0.1 + 0.2 as 0.30000000000000004."""
    number = float(number) if float(number).is_integer() else float(f"{number:.{digits}g}")
    return int(number) if number.is_integer() else number


def decimals_for(numbers: Iterable[float | None]) -> int:
    """None for whole numbers; otherwise at least one, and three digits of the largest."""
    known = [abs(one) for one in numbers if one is not None]
    if all(float(one).is_integer() for one in known):
        return 0
    return min(12, max(1, 2 - math.floor(math.log10(max(known)))))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def name_index(names: Iterable[Hashable]) -> dict[str, int]:
    """From each way that a cell may spell a name, to the name's position."""
    return {cell: at for at, name in enumerate(names) for cell in spellings(name)}
