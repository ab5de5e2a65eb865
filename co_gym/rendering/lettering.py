"""The pictures' font, and which texts can be drawn readably in it."""

import re
import unicodedata
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_RIGHT_TO_LEFT = {
    "Hebr": "\u0590-\u05ff\ufb1d-\ufb4f",
    "Arab": "\u0600-\u06ff\ufb50-\ufdff\ufe70-\ufefc",
    "Nkoo": "\u07c0-\u07ff",
}
_RUN = re.compile(
    "|".join(
        f"(?P<{script}>[{letters}]+(?:[ '\".-]+[{letters}]+)*)"
        for script, letters in _RIGHT_TO_LEFT.items()
    )
)


@cache
def font_file(bold: bool) -> Path:
    """Matplotlib's DejaVu, which covers far more scripts than pygame's own font."""
    spec: Any = find_spec("matplotlib")
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name


@cache
def _letters() -> set[str]:
    from matplotlib.ft2font import FT2Font

    plain, bold = (FT2Font(str(font_file(bold))).get_charmap() for bold in (False, True))
    return set(map(chr, plain.keys() & bold.keys()))


def _in_font(letter: str) -> bool:
    return letter.isascii() or not letter.isprintable() or letter in _letters()


def printable(text: str) -> str:
    """One line, with a question mark for each letter that the font lacks."""
    text = unicodedata.normalize("NFC", text[:200])
    return "".join(" " if not one.isprintable() else one if _in_font(one) else "?" for one in text)


def is_readable(name: str) -> bool:
    """False if the font lacks a letter, or if right-to-left words are mixed with digits or other
    words, which would be drawn in the wrong order."""
    name = unicodedata.normalize("NFC", name[:200])
    if _RUN.search(name) and (any(map(str.isdigit, name)) or not _RUN.fullmatch(name.strip(" ."))):
        return False
    return all(map(_in_font, name))


def runs(text: str) -> list[tuple[str, str | None]]:
    """The text in pieces, each with its script's ISO 15924 code if it runs from right to left."""
    pieces: list[tuple[str, str | None]] = []
    end = 0
    for match in _RUN.finditer(text):
        pieces += [(text[end : match.start()], None), (match[0], match.lastgroup)]
        end = match.end()
    return [piece for piece in [*pieces, (text[end:], None)] if piece[0]]
