"""Both coordinates in one cell, as a map gives them to copy: `52.01, 5.01`."""

import re
from itertools import pairwise

from .base import Source
from .table import opening_rows, rows, separators

_POINTED, _WITH_COMMA = r"[+-]?\d+(?:\.\d+)?", r"[+-]?\d+,\d+"
_PAIR = re.compile(
    rf"(?:point\s*)?[(\[]?\s*(?:({_WITH_COMMA})(?:\s*[;/]\s*|,?\s+)({_WITH_COMMA})"
    rf"|({_POINTED})(?:\s*[,;/]\s*|\s+)({_POINTED}))\s*[)\]]?",
    re.IGNORECASE,
)
_PLANE = re.compile(r"(?<![a-z])x[\W_]*y(?![a-z])")


def split_position(cell: str) -> list[str] | None:
    match = _PAIR.fullmatch(cell[:200].replace("−", "-").replace("°", ""))
    return [part.replace(",", ".") for part in match.groups() if part] if match else None


def position_axes(heading: str, cell: str) -> tuple[str, str] | None:
    """What the two numbers of this cell are, in order, or None if it is no position."""
    if not (parts := split_position(cell)) or re.fullmatch(_WITH_COMMA, cell):
        return None
    if _PLANE.search(heading):
        return "x", "y"
    if re.search("(lon|lng).*lat", heading) or cell.lower().startswith("point"):
        return "longitude", "latitude"
    degrees = re.search("lat.*(lon|lng)", heading) or all("." in part for part in parts)
    return ("latitude", "longitude") if degrees else None


def position_header(source: Source) -> tuple[list[str], dict[str, tuple[str, str]]] | None:
    """The first header, in lower case, that has positions under it, and those columns' axes."""
    for separator in separators(source):
        for (_, above), (_, cells) in pairwise(opening_rows(rows(source, separator))):
            header = [cell.lower() for cell in above]
            if any(position_axes("", cell) for cell in above):
                break
            found = {
                heading: axes
                for heading, cell in zip(header, cells, strict=False)
                if heading and (axes := position_axes(heading, cell))
            }
            if found:
                return header, found
    return None
