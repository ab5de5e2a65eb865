"""Knapsack files in three layouts, told apart by how many numbers their first lines hold.

Pisinger: `n capacity`, then `profit weight` rows, and perhaps a solution of n zeros and ones.
kplib: the same, with `n` and `capacity` on separate lines.
Jooken: `n`, then `id profit weight` rows with ids from 0, then the capacity.
"""

import re
from itertools import islice

from ..problem import Instance, Problem
from .base import Format, Source
from .items import amount, given_capacity

Row = tuple[int, list[str]]

_NUMBERS = re.compile(r"[\d\s.eE+-]+")


def _read(source: Source, problem: Problem) -> Instance:
    rows = ((line, text.split()) for line, text in source.lines())
    first_line, header = next(rows)
    if len(header) > 2:
        raise source.error("expected 'n capacity', or n alone, separated by spaces", first_line)
    size = source.whole(header[0], first_line, "the number of items", 1, problem.max_size)
    body = list(islice(rows, size + 3))  # enough to see that there are too many
    numbered = len(header) == 1 and bool(body) and len(body[0][1]) == 3
    if len(header) == 2:
        capacity_row = first_line, header[1:]
    elif numbered:
        capacity_row = body.pop() if len(body[-1][1]) == 1 else (body[-1][0], [])
    else:
        capacity_row = body.pop(0) if body else (first_line, [])
    if len(body) > 1 and _is_solution(body[-1], len(body) - 1, size):
        body.pop()
    if len(body) > size:
        raise source.error(f"the header says {size:,} items, but there are more", body[size][0])

    columns = ("id", "profit", "weight") if numbered else ("profit", "weight")
    items: dict[int, tuple[float, float]] = {}
    for line, fields in body:
        if len(fields) != len(columns):
            found = " ".join(fields)[:40]
            raise source.error(f"expected '{' '.join(columns)}', not {found!r}", line)
        label = source.whole(fields[0], line, "an item id", 0, size) if numbered else len(items) + 1
        if label in items:
            raise source.error(f"item {label} is given twice", line)
        if numbered and label in (0, size) and size - label in items:
            raise source.error(f"there are both id 0 and id {size}", line)
        items[label] = (
            amount(source, fields[-2], line, "a profit"),
            amount(source, fields[-1], line, "a weight"),
        )
    if len(items) < size:
        message = f"the header says {size:,} items, but there are {len(items):,}"
        raise source.error(message, body[-1][0] if body else first_line)
    line, fields = capacity_row
    if len(fields) != 1:
        raise source.error("expected the capacity, on a line of its own", line)
    capacity = given_capacity(problem, amount(source, fields[0], line, "the capacity"))
    values, weights = zip(*items.values(), strict=True)
    return problem.build(weights=weights, values=values, capacity=capacity, labels=list(items))


def _is_solution(row: Row, items_above: int, size: int) -> bool:
    """A row as short as an item's is a solution only where the count leaves no room for it."""
    fields = row[1]
    fits = len(fields) == items_above and (items_above == size or len(fields) > 3)
    return fits and set(fields) <= {"0", "1"}


def _recognises(source: Source) -> bool:
    head = [text for _, text in islice(source.lines(), 3)]
    widths = [len(text.split(maxsplit=3)) for text in head]
    numeric = all(map(_NUMBERS.fullmatch, head)) and head[0].split(maxsplit=1)[0].isdigit()
    layouts = ([2, 2, 2], [2, 2, 1], [2, 2], [1, 1, 2], [1, 3, 3], [1, 3, 1])
    return source.suffix == ".kp" or (numeric and widths in layouts)


KNAPSACK_FILE = Format("Pisinger, kplib and Jooken text", _recognises, _read)
