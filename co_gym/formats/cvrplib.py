"""CVRPLIB `.vrp` files: TSPLIB with a capacity, demands and a depot."""

import re

from ..problem import Instance, Problem
from ..problems.routing.cvrp import CVRP
from .base import Format, Source
from .depot_row import with_first
from .tsplib import PLACE_KEYS, PLACE_SECTIONS, node_rows, read_places
from .tsplib_text import Document, declared_type, refuse_foreign
from .vrplib_words import KEYS, refuse_limits, refuse_other_rules

WHOLE_DELIVERY_TYPES = ("CVRP", "ACVRP", "VRP")
_LOOSE_SETTING = re.compile(
    r"((?:[a-z]+[ _])*?(?:distance|duration|vehicles|trucks|time|scale))[\s:=]+[\d.]+",
    re.IGNORECASE,
)


def _read(source: Source, problem: Problem) -> Instance:
    refuse_foreign(source, "CVRPLIB")
    document = Document(source)
    refuse_other_rules(document)
    refuse_limits(document, problem.name)
    document.word("TYPE", [*WHOLE_DELIVERY_TYPES, "SDVRP"], default="CVRP")
    document.refuse_others(
        (*PLACE_KEYS, "CAPACITY"), (*PLACE_SECTIONS, "DEMAND_SECTION", "DEPOT_SECTION")
    )
    refuse_loose_settings(source)
    count = document.whole("DIMENSION", 2, problem.max_size)
    assert isinstance(problem, CVRP)
    capacity = problem.capacity or positive(document, "CAPACITY")
    places = read_places(document, problem)
    ids, demands = node_rows(document, "DEMAND_SECTION", count, ("demand",))
    if ids != places["labels"] and places.keys() & {"coordinates", "display"}:
        message = f"DEMAND_SECTION counts from {ids[0]}, and the coordinates do not"
        raise source.error(message, document.first_lines["DEMAND_SECTION"])
    depot = depot_of(document, ids)
    _check_demands(document, capacity, depot)

    places |= {"labels": ids, "demands": demands[:, 0]}
    return problem.build(capacity=capacity, **with_first(ids.index(depot), places))


def refuse_loose_settings(source: Source) -> None:
    """A limit typed without its colon, or with spaces in its name, would pass for a title."""
    for line, text in source.lines():
        match = _LOOSE_SETTING.fullmatch(text[:200])
        if not match or text.upper().startswith(("NAME", "COMMENT")):
            continue
        if (key := match[1].upper()) not in KEYS:
            raise source.error(f"{key} is not something that co-gym models", line)
        if not re.search("[:=]", text):
            raise source.error(f"{key} is not followed by a colon", line)


def positive(document: Document, key: str) -> float:
    if key not in document.header:
        raise document.source.error(f"the header has no {key}")
    line, text = document.header[key]
    if (value := document.source.number(text, line, key)) <= 0:
        raise document.source.error(f"{key} must be above 0, not {text[:40]}", line)
    return value


def depot_of(document: Document, ids: list[int]) -> int:
    source = document.source
    named = [(line, token) for line, token in document.tokens("DEPOT_SECTION") if token != "-1"]
    if not named:
        raise source.error("DEPOT_SECTION names no depot", document.last_line("DEPOT_SECTION"))
    depots = [source.whole(token, line, "the depot", ids[0], ids[-1]) for line, token in named]
    if len(depots) > 1:
        raise source.error("a second depot is not something that co-gym models", named[1][0])
    return depots[0]


def _check_demands(document: Document, capacity: float, depot: int) -> None:
    for line, text in document.rows("DEMAND_SECTION"):
        node, demand = map(float, text.split())
        if node == depot and demand != 0:
            fault = "but it is the depot"
        elif demand < 0:
            fault = "below 0"
        elif demand > capacity:
            fault = f"above the CAPACITY of {capacity:.15g}"
        else:
            continue
        raise document.source.error(f"node {node:.0f} has a demand of {demand:.15g}, {fault}", line)


def _is_cvrp(source: Source) -> bool:
    """Other kinds of `.vrp` file are claimed too, so that they are refused for their true cause."""
    kind = declared_type(source)
    return kind in WHOLE_DELIVERY_TYPES or (
        source.suffix == ".vrp" and kind not in ("TSP", "ATSP", "SDVRP")
    )


CVRP_FILE = Format("CVRPLIB .vrp", _is_cvrp, _read)
SDVRP_FILE = Format("CVRPLIB .vrp", lambda source: declared_type(source) == "SDVRP", _read)
