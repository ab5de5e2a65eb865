"""The syntax that TSPLIB's kinds of file share: `KEY : value` lines, then sections of numbers."""

import re
from collections.abc import Collection, Iterator

from .base import Source

_KEYWORD = re.compile(r"([A-Za-z][A-Za-z_0-9]*)\s*([:=]?)\s*(.*)")
_NOT_KEYWORDS = {"NAN", "INF", "INFINITY"}
_SIGNS = re.compile(r"DIMENSION[\s:=]+\d|EDGE_WEIGHT_TYPE|[A-Z]_SECTION", re.IGNORECASE)
_KEYS = {
    "NAME", "TYPE", "COMMENT", "DIMENSION", "CAPACITY", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT",
    "EDGE_DATA_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE",
}  # fmt: skip


def declared_type(source: Source) -> str | None:
    """The file's TYPE, "" if it has a TSPLIB section and no TYPE, and None if it is not TSPLIB."""
    head = source.text[:20_000]
    if kind := re.search(r"(?:^|[\r\n])[ \t]*TYPE[ \t:=]+(\w+)", head, re.IGNORECASE):
        return kind[1].upper() if re.search("DIMENSION|_SECTION", head, re.IGNORECASE) else None
    return "" if re.search("(NODE_COORD|EDGE_WEIGHT)_SECTION", head, re.IGNORECASE) else None


def refuse_foreign(source: Source, family: str) -> None:
    """Many programs name a layout of their own `.tsp` or `.vrp`."""
    if not _SIGNS.search(source.text):
        signs = "it has no DIMENSION line and no section such as NODE_COORD_SECTION"
        fix = "a table of places needs a header such as name,x,y and the suffix .csv"
        raise source.error(f"this is not {family}: {signs}; {fix}")


class Document:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.header: dict[str, tuple[int, str]] = {}
        self.sections: dict[str, list[tuple[int, str]]] = {}
        self.first_lines: dict[str, int] = {}
        rows, ended = None, False
        for line, text in source.lines():
            if text.startswith("#"):
                continue
            match = _KEYWORD.match(text)
            key, colon, rest = (match[1].upper(), match[2], match[3]) if match else ("", "", "")
            if ended and not key and text[0].isdigit():
                raise source.error("there are more numbers after EOF", line)
            if key == "EOF":
                ended = True
            elif key.endswith("_SECTION"):
                self._note(key, line)
                rows = self.sections[key] = [(line, rest)] if rest else []
            elif key == "COMMENT" or ended:
                continue
            elif key in _KEYS or (colon and key not in _NOT_KEYWORDS):
                self._note(key, line)
                self.header[key], rows = (line, rest), None
            elif rows is not None:
                rows.append((line, text))
            elif self.header and not key and text[0].isdigit():
                raise source.error("these numbers belong to no section; is its name missing?", line)
            # What remains is a title or a comment that runs on.

    def _note(self, key: str, line: int) -> None:
        if self.first_lines.setdefault(key, line) != line:
            raise self.source.error(f"{key} is given twice", line)

    def refuse_others(self, keys: Collection[str], sections: Collection[str]) -> None:
        """Anything else could change the problem, so it is never ignored."""
        for key, line in self.first_lines.items():
            if key not in keys and key not in sections:
                raise self.source.error(f"{key} is not something that co-gym models", line)

    def word(self, key: str, choices: Collection[str], default: str | None = None) -> str:
        """The first word of a value, in upper case: real files put remarks after it."""
        if key not in self.header and default is not None:
            return default
        line, word = self._first_word(key)
        if word.upper() not in choices:
            message = f"{key} {word[:40]} is not supported; use one of {', '.join(choices)}"
            raise self.source.error(message, line)
        return word.upper()

    def whole(self, key: str, low: int, high: int) -> int:
        line, word = self._first_word(key)
        return self.source.whole(word, line, key, low, high)

    def _first_word(self, key: str) -> tuple[int, str]:
        if key not in self.header:
            raise self.source.error(f"the header has no {key}")
        line, value = self.header[key]
        return line, (value.split() or ["(empty)"])[0]

    def rows(self, section: str) -> list[tuple[int, str]]:
        if section not in self.sections:
            raise self.source.error(f"the file has no {section}; is it cut short?")
        return self.sections[section]

    def tokens(self, section: str) -> Iterator[tuple[int, str]]:
        return ((line, token) for line, text in self.rows(section) for token in text.split())

    def last_line(self, section: str) -> int:
        rows = self.sections[section]
        return rows[-1][0] if rows else self.first_lines[section]
