"""TSPLIB `.tour` files."""

from collections.abc import Sequence
from typing import Any

from ..problem import Instance, Solution
from .base import SolutionFormat, Source
from .tsplib_text import Document


def _read(source: Source, instance: Instance) -> Solution:
    document = Document(source)
    if "DIMENSION" in document.header and document.whole("DIMENSION", 1, 10**9) != instance.size:
        line, size = document.header["DIMENSION"]
        raise source.error(f"the tour is for {size} cities; the instance has {instance.size}", line)
    ids = _file_ids(instance)
    lowest, highest = min(ids), max(ids)
    labels = dict(zip(ids, instance.labels or range(instance.size), strict=True))
    tour, ended = [], False
    for line, token in document.tokens("TOUR_SECTION"):
        if token == "-1":
            ended = True
        elif token.upper() != "EOF":
            if ended:
                raise source.error("the file holds more than one tour", line)
            city = source.whole(token, line, "a city", lowest, highest)
            if city not in labels:
                raise source.error(f"city {city} is visited twice", line)
            tour.append(labels.pop(city))
    return tour


def _write(instance: Instance, tour: Solution, length: float) -> str:
    ids = dict(zip(instance.labels or range(instance.size), _file_ids(instance), strict=True))
    lines = [
        f"NAME : {' '.join(instance.name.split()) or 'tour'}",
        f"COMMENT : length {length}",
        "TYPE : TOUR",
        f"DIMENSION : {instance.size}",
        "TOUR_SECTION",
        *(str(ids[city]) for city in tour),
        "-1",
        "EOF",
    ]
    return "\n".join(lines) + "\n"


def _file_ids(instance: Instance) -> Sequence[Any]:
    """The instance's own, if they count from 0 or 1 in any order. Otherwise its rows, from 1."""
    labels, rows = instance.labels or [], range(1, instance.size + 1)
    return labels if set(labels) in (set(rows), set(range(instance.size))) else rows


TOUR = SolutionFormat(_read, _write)
