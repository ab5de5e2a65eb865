"""The words of VRPLIB's dialects that go beyond CVRPLIB: those that `vrp` reads, and the others."""

import re

from .base import Source
from .tsplib_text import Document, declared_type

TYPES = (
    "VRPTW", "CVRPTW", "DCVRP", "ADCVRP", "OVRP", "OVRPTW", "VRPB", "VRPBTW", "TSPTW", "ATSPTW",
)  # fmt: skip
KEYS = (
    "VEHICLES", "DISTANCE", "SERVICE_TIME", "VEHICLES_MAX_DISTANCE", "VEHICLES_MAX_DURATION",
    "SCALE",
)  # fmt: skip
SECTIONS = ("TIME_WINDOW_SECTION", "SERVICE_TIME_SECTION", "BACKHAUL_SECTION")

_NOT_MODELLED = {
    "several depots": "MDVRP.*|(VEHICLES_)?DEPOTS|VEHICLES_DEPOT_SECTION|NUM_DEPOTS",
    "paired pickups and deliveries": "PDP(TW)?|PDTSP.?|PICKUP_AND_DELIVERY_SECTION",
    "simultaneous pickup and delivery": "VRPSPD(TW)?|VRPSDP",
    "pickups before deliveries": "VRPMPD(TW)?",
    "release times": "RELEASE_TIME_SECTION",
    "several trips by one vehicle": "MTVRPTWR?|VEHICLES_(MAX_RELOADS|RELOAD_DEPOT).*",
    "a mixed fleet": "HF?VRP.*|SDVRPTW|CAPACITY_SECTION|VEHICLES_.*_SECTION",
    "optional stops with prizes": "PCVRP.*|TOP(TW)?|PRIZE_SECTION",
    "a choice among stops": "GVRP|MUTUALLY_EXCLUSIVE_GROUP_SECTION",
    "a cost for each vehicle": "VEHICLES_(FIXED|UNIT_DISTANCE)_COST",
}
_FIRST_LIMIT = re.compile(
    rf"(?:^|[\r\n])[ \t]*(?:(EOF)\b|(?:{'|'.join(KEYS)})[ \t]*[:=]|(?:{'|'.join(SECTIONS)})\b)",
    re.IGNORECASE,
)


def has_limits(source: Source) -> bool:
    """Whether this is a VRPLIB file that asks for more than a capacity."""
    kind = declared_type(source)
    if kind is None or kind == "SDVRP":
        return False
    first = _FIRST_LIMIT.search(source.text)
    return kind in TYPES or bool(_rule(kind)) or bool(first and not first[1])


def refuse_other_rules(document: Document) -> None:
    words = dict(document.first_lines)
    if "TYPE" in document.header:
        line, text = document.header["TYPE"]
        words = {f"TYPE {word.upper()}": line for word in text.split()[:1]} | words
    for word, line in words.items():
        if rule := _rule(word.removeprefix("TYPE ")):
            fault = f"{word[:60]} asks for {rule}, which co-gym does not model"
            raise document.source.error(fault, line)


def refuse_limits(document: Document, problem: str) -> None:
    """For the problems that model less than `vrp`."""
    line, text = document.header.get("TYPE", (0, ""))
    found = [(f"TYPE {kind}", line) for kind in text.upper().split()[:1] if kind in TYPES]
    found += [(key, at) for key, at in document.first_lines.items() if key in (*KEYS, *SECTIONS)]
    for word, at in found[:1]:
        raise document.source.error(f"{word} is not part of {problem}", at)


def _rule(word: str) -> str:
    return next((rule for rule, words in _NOT_MODELLED.items() if re.fullmatch(words, word)), "")
