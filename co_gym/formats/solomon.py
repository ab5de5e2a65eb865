"""Solomon's text files, and Gehring and Homberger's, which have the same layout."""

import re
from itertools import islice

from ..problem import Instance, Problem
from ..problems.vrp.vrp import VRP
from .base import Format, Source
from .table import NUMERAL

COLUMNS = (
    "the customer's number", "x", "y", "the demand", "the ready time", "the due date",
    "the service time",
)  # fmt: skip
DIMACS_NOTE = "cut each distance to one decimal, as the published values for such files do"

_FLEET = re.compile(r"(?<!\S)VEHICLES?\s+NUMBER\s", re.IGNORECASE)
_CUSTOMERS = re.compile(r"\s*CUST(OMER)?[\s_.]*(NO|NUMBER|ID)?\.?\s+X", re.IGNORECASE)


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, VRP)
    if rule := _other_rule(source):
        raise source.error(f"this file has {rule}, which co-gym does not model")
    lines, above = (one for one in source.lines() if not one[1].startswith("#")), []
    for header, text in lines:
        if _CUSTOMERS.match(text):
            break
        above.append((header, text))
    else:
        raise source.error("found no line of the form 'CUST NO.  XCOORD.  YCOORD.  DEMAND ...'")
    vehicles, capacity = _fleet(source, above, header)
    rows: dict[int, list[float]] = {}
    for line, text in lines:
        if text.upper() == "EOF":
            continue
        if len(rows) > problem.max_size:
            raise source.error(f"there are more than {problem.max_size:,} customers", line)
        customer, values = _row(source, text, line)
        if not rows and values[2]:
            raise source.error("the first row must be the depot's, with a demand of 0", line)
        if rows.setdefault(customer, values) is not values:
            raise source.error(f"customer {customer} is given twice", line)
    if len(rows) < 2:
        raise source.error("there are no customers under the header", header)
    if problem.rounding in (None, "file"):
        source.note(f"{DIMACS_NOTE}; for exact distances give --option rounding=none")
    x, y, demands, ready, due, service = zip(*rows.values(), strict=True)
    return problem.build(
        list(zip(x, y, strict=True)), demands=demands, windows=list(zip(ready, due, strict=True)),
        service=service, vehicles=vehicles, capacity=capacity, labels=list(rows),
        metric="euclidean" if problem.rounding == "none" else "dimacs",
    )  # fmt: skip


def _fleet(source: Source, lines: list[tuple[int, str]], header: int) -> tuple[int, float]:
    """The two numbers after the word VEHICLE, under their headings or beside them."""
    starts = [at for at, (_, text) in enumerate(lines) if re.match(r"(?i)VEHICLES?\b", text)]
    tokens = [
        (line, token)
        for line, text in (lines[starts[-1] :] if starts else ())
        for token in text.split()
        if any(map(str.isdigit, token))
    ]
    if len(tokens) > 2 and len(tokens) % 2 == 0:
        raise source.error("this is a mixed fleet, which co-gym does not model", tokens[2][0])
    if len(tokens) != 2:
        wanted = "VEHICLE, and then the NUMBER of vehicles and their CAPACITY"
        raise source.error(f"above the customers there must be the word {wanted}", header)
    (first, count), (second, amount) = tokens
    if (capacity := source.number(amount, second, "CAPACITY")) <= 0:
        raise source.error(f"CAPACITY must be above 0, not {amount[:40]}", second)
    return source.whole(count, first, "the NUMBER of vehicles", 1, 10**9), capacity


def _row(source: Source, text: str, line: int) -> tuple[int, list[float]]:
    fields = text.split()
    if len(fields) != len(COLUMNS):
        wanted = "number, x, y, demand, ready time, due date and service time"
        raise source.error(f"expected a customer's {wanted}, not {' '.join(fields)[:50]!r}", line)
    values = [source.number(field, line, what) for field, what in zip(fields, COLUMNS, strict=True)]
    for value, what in zip(values[3:], COLUMNS[3:], strict=True):
        if value < 0:
            raise source.error(f"{what} is {value:g}, below 0", line)
    if values[4] > values[5]:
        fault = f"the window closes at {fields[5]}, before it opens at {fields[4]}"
        raise source.error(fault, line)
    return source.whole(fields[0], line, COLUMNS[0], 0, 10**15), values[1:]


def _other_rule(source: Source) -> str:
    """Two well-known families of files are plain numbers, and are told by their rows' lengths."""
    rows = [text[:500].split() for _, text in islice(source.lines(), 4)]
    if len(rows) < 4 or not all(NUMERAL.fullmatch(field) for row in rows for field in row):
        return ""
    if list(map(len, rows)) == [3, 9, 9, 9] and [row[0] for row in rows[1:]] == ["0", "1", "2"]:
        return "paired pickups and deliveries (Li and Lim's layout)"
    if list(map(len, rows[:3])) == [4, 2, 2] and rows[0][0] in ("2", "6"):
        return "several depots (Cordeau's layout)"
    return ""


def _recognises(source: Source) -> bool:
    head = source.text[:5_000]
    return bool(_FLEET.search(head)) and any(map(_CUSTOMERS.match, head.splitlines()))


def _resembles(source: Source) -> bool:
    return bool(_FLEET.search(source.text[:5_000]) or _other_rule(source))


SOLOMON = Format(
    "Solomon's text", _recognises, _read, (".txt",), resembles=_resembles, insists=_recognises
)
