"""Text with one instance a line, cut into the sections that its keywords begin.

Such files run to gigabytes, so they are read a piece at a time and not as a `Source`.
"""

import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..support.output import PathLike
from .base import MAX_BYTES, FileError

MAX_FILE_BYTES = 4_000_000_000
LINES_SEARCHED = 5
"""For the first instance, which may have a title above it."""
LETTERS_A_PIECE = 4_000_000

_NUMBER = r"(?:[-+.\d][-+.,\de]*+|inf|nan)\s++"
_INSTANCE = re.compile(
    rf"depots\s++(?:{_NUMBER}){{2}}points\s"
    rf"|(?:{_NUMBER}){{3,}}+output(\s++\d|$)"
    rf"|(?:{_NUMBER}){{2,}}+(weights\s++(?:{_NUMBER})++)?label\s++{_NUMBER}\d"
)
_DAMAGED_INSTANCE = re.compile(r"^depots\s|^\S*\d\s+[-+.\d]|\d(\s++[-+.\d]++){2}")
"""A title has no such run of numbers."""
_KEYWORD = re.compile(r"(?<!\S)(?!infinity)[a-z_]{4,}(?!\S)")


class Line(NamedTuple):
    number: int
    sections: dict[str, str]
    """By keyword. The text before any keyword is under the empty one."""


def has_instance_lines(path: PathLike) -> bool:
    """It never raises, and leaves a pipe unread."""
    try:
        return os.path.isfile(path) and _first_instance(path) is not None
    except FileError:
        return False


class LineText:
    def __init__(self, path: PathLike, notes: list[str]) -> None:
        self.path, self.notes = path, notes
        if os.path.getsize(path) > MAX_FILE_BYTES:
            raise _too_large(path)
        self.start, text = _first_instance(path) or (0, "")
        self.keywords: list[str] = _KEYWORD.findall(text)

    def pieces(self) -> Iterator[list[Line]]:
        piece, letters = [], 0
        for number, text in _lines(self.path):
            if number < self.start and not _DAMAGED_INSTANCE.search(text):
                self.notes.append(f"line {number} was skipped as a title")
                continue
            piece.append(self._cut(number, text))
            letters += len(text)
            if letters >= LETTERS_A_PIECE:
                yield piece
                piece, letters = [], 0
        if piece:
            yield piece

    def numbers(self, lines: Sequence[Line], keyword: str) -> np.ndarray:
        """(lines, count), from sections that hold equally many."""
        if not lines[0].sections[keyword].strip():
            return np.zeros((len(lines), 0))
        try:
            return np.loadtxt([one.sections[keyword] for one in lines], comments=None, ndmin=2)
        except ValueError:
            if len(lines) > 1:
                return np.vstack([self.numbers([line], keyword) for line in lines])
            tokens = lines[0].sections[keyword].split()
            token = next((one for one in tokens if not _is_number(one)), tokens[0])
            hint = " (write decimals with a point, and spaces between numbers)" * ("," in token)
            raise self.error(f"expected a number, not {token[:40]!r}{hint}", lines[0]) from None

    def whole_numbers(self, line: Line, keyword: str) -> list[int]:
        try:
            return list(map(int, line.sections[keyword].split()))
        except ValueError:
            values = self.numbers([line], keyword)[0].tolist()
        for value in values:
            if not value.is_integer():
                raise self.error(f"whole numbers must follow {keyword}, not {value}", line)
        return list(map(int, values))

    def error(self, message: str, line: Line | None = None) -> FileError:
        return FileError(f"{self.path}{f', line {line.number}' if line else ''}: {message}")

    def _cut(self, number: int, text: str) -> Line:
        line, previous = Line(number, {}), ""
        for keyword in self.keywords:
            line.sections[previous], found, text = text.partition(keyword)
            if not found:
                raise self.error(f"the word {keyword} is missing; line {self.start} has it", line)
            previous = keyword
        line.sections[previous] = text
        return line


def _is_number(token: str) -> bool:
    try:
        np.loadtxt([token], comments=None)
    except ValueError:
        return False
    return True


def _first_instance(path: PathLike) -> tuple[int, str] | None:
    return next(
        (line for line in islice(_lines(path), LINES_SEARCHED) if _INSTANCE.match(line[1])), None
    )


def _too_large(path: PathLike) -> FileError:
    return FileError(f"{path}: the file is larger than the limit of {MAX_FILE_BYTES // 10**9} GB")


def _lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Those that hold anything but a comment, in lower case, each after its number."""
    opened = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    letters = 0
    try:
        with opened(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES), ""), 1):
                letters += len(line)
                if len(line) == MAX_BYTES:
                    raise FileError(f"{path}, line {number}: over {MAX_BYTES // 10**6} MB long")
                if letters > MAX_FILE_BYTES:
                    raise _too_large(path)
                if (text := line.strip()) and not text.startswith("#"):
                    yield number, text.lower()
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
