"""What every reader shares: a file's text, its numbers, and errors that name the line."""

import copy
import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import InputError
from ..problem import Instance, Problem, Solution
from ..support.notes import Suspicion
from ..support.output import PathLike
from .roads import Roads
from .workbook import Workbook, is_workbook, read_workbook

MAX_BYTES = 200_000_000
"""Of a file, after any gzip is undone."""

_LINE = re.compile(r"([^\r\n]*)(?:\r*\n|\r|\Z)")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class FileError(InputError):
    """A mistake in a file, whose message already names it."""


class Source:
    """The text of a file, plain or gzipped. That of a workbook is its first sheet, as CSV."""

    def __init__(self, path: PathLike, roads: Roads | None = None) -> None:
        self.path = Path(path)
        self.roads = roads
        """The road matrix that goes with a table of places."""
        self.zipped = self.path.suffix.lower() == ".gz"
        self.notes: list[str] = []
        self.workbook: Workbook | None = None
        self.sheet: str | None = None
        too_large = self.error(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB")
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise too_large
            with gzip.open(path) if self.zipped else open(path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(getattr(error, "strerror", None) or str(error)) from None
        if len(data) > MAX_BYTES:
            raise too_large
        if is_workbook(data):
            try:
                self.workbook = read_workbook(data, MAX_BYTES)
            except InputError as error:
                raise self.error(str(error)) from None
            self.sheet, self.text = next(iter(self.workbook.sheets.items()))
            return
        self.text = data.decode("utf-8-sig", errors="replace")
        if "\0" in self.text:
            raise self.error("this is not UTF-8 text; save it as UTF-8, or name a gzip file .gz")
        if not self.text or self.text.isspace():
            raise self.error("the file is empty")

    def on_sheet(self, name: str) -> "Source":
        assert self.workbook is not None
        other = copy.copy(self)
        other.sheet, other.text, other.notes = name, self.workbook.sheets[name], []
        return other

    @property
    def plain_path(self) -> Path:
        return self.path.with_suffix("") if self.zipped else self.path

    @property
    def suffix(self) -> str:
        return self.plain_path.suffix.lower()

    @cached_property
    def decimal_marks(self) -> set[str]:
        """Which of the point and the comma appear in a number where they cannot mark thousands."""
        forms = r"(?<![\d.,])((0|\d{4,20})M\d{3}|\d{1,20}M(\d\d?|\d{4,30}))(?![\d.,])"
        return {mark for mark in ".," if re.search(forms.replace("M", f"[{mark}]"), self.text)}

    def raw_lines(self) -> Iterator[str]:
        return (match[1] + "\n" for match in _LINE.finditer(self.text))

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that hold anything, stripped, each after its number."""
        for number, match in enumerate(_LINE.finditer(self.text), 1):
            if line := match[1].strip():
                yield number, line

    def at(self, line: int) -> str:
        return f"{'line' if self.sheet is None else 'row'} {line}"

    def error(self, message: str, line: int | None = None) -> FileError:
        sheet = "" if self.sheet is None else f", sheet {self.sheet!r}"
        place = "" if line is None else f", {self.at(line)}"
        return FileError(f"{self.path}{sheet}{place}: {message}")

    def note(self, message: str) -> None:
        """Say what was assumed or left unused."""
        self.notes.append(message)

    def warn(self, message: str) -> None:
        """Say why the file may not mean what it was read as."""
        self.notes.append(Suspicion(message))

    def check_decoded(self, name: str, line: int | None) -> None:
        """Other text may be in any encoding, but a garbled name would spoil the answer."""
        if "\ufffd" in name:
            raise self.error(f"the name {name[:40]!r} is not UTF-8; save the file as UTF-8", line)

    def number(self, token: str, line: int | None, what: str) -> float:
        if _NUMBER.fullmatch(token) and math.isfinite(value := float(token)):
            return value
        hint = " (write decimals with a point)" if re.fullmatch(r"[+-]?\d+,\d+", token) else ""
        raise self.error(f"{what} must be a finite number, not {token[:40]!r}{hint}", line)

    def whole(self, token: str, line: int, what: str, low: int, high: int) -> int:
        value = self.number(token, line, what)
        if not value.is_integer() or not low <= value <= high:
            wanted = f"a whole number from {low:,} to {high:,}"
            raise self.error(f"{what} must be {wanted}, not {token[:40]}", line)
        return int(value)


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Source], bool]
    """Whether the file looks like this format. It is cheap, and never raises."""
    read: Callable[[Source, Problem], Instance]
    suffixes: tuple[str, ...] = ()
    """Where no format recognises a file, the one with its suffix gets to name the fault. Only
    a format that lists `.xlsx` is offered a workbook's sheets."""
    only_if_asked: bool = False
    """Such a file is another problem's, unless this one is named."""
    resembles: Callable[[Source], bool] = lambda source: False
    """A weaker sign than `recognises`, which counts only if no format recognises the file."""
    insists: Callable[[Source], bool] = lambda source: False
    """Whether the file has rules that only this problem heeds. It then comes before other formats
    that recognise the file, and reading the file as another problem gets a note."""
    takes_roads: bool = False


@dataclass(frozen=True)
class SolutionFormat:
    """Solutions in and out of these functions are in the instance's own ids."""

    read: Callable[[Source, Instance], Solution]
    write: Callable[[Instance, Solution, float], str]
    """The text for a solution and its objective."""
