"""Knapsack items in a table: a name, a weight and a value a row, and a capacity somewhere."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import takewhile

from ..problem import Instance, Problem
from .base import Format, Source
from .sum_rows import hints_at_summary, is_summary, sum_rows
from .table import SUFFIXES, Table, as_ids, columns_named, has_header, rows, without_unit

# The names of each column, the most telling first.
WEIGHT = ("weight", "weights", "mass", "cost")
VALUE = ("value", "values", "profit", "profits")
NAME = ("name", "item name", "item", "items", "label", "product", "id")
CAPACITY = ("capacity",)
QUANTITY = ("quantity", "qty", "count", "copies")

_CAPACITY_LABEL = re.compile(r"capacity\s*(?:[(\[].*[)\]])?\s*(?:[:=]\s*(.*))?", re.IGNORECASE)


def amount(source: Source, token: str, line: int, what: str, table: Table | None = None) -> float:
    value = (table or source).number(token, line, what)
    if value < 0:
        raise source.error(f"{what} must be 0 or more, not {token[:40]}", line)
    return value


def given_capacity(problem: Problem, in_file: float | None) -> float | None:
    """The option overrides the file."""
    option = getattr(problem, "capacity", None)
    return in_file if option is None else option


def _is_header(cells: Sequence[str]) -> bool:
    return bool(columns_named(cells, WEIGHT) and columns_named(cells, VALUE))


def _capacity_row(table: Table, line: int, cells: Iterable[str]) -> str | None:
    """The number in a row such as `capacity,50` or `Capacity: 50`. None for any other row."""
    first, *rest = [cell for cell in cells if cell] or [""]
    if not (match := _CAPACITY_LABEL.fullmatch(first)):
        return None
    given = [match[1], *rest] if match[1] else rest
    if len(given) != 1:
        raise table.source.error("a capacity row holds one number and nothing else", line)
    return given[0]


def _capacity(table: Table, stated: list[tuple[int, str]]) -> float | None:
    values = [amount(table.source, cell, line, "the capacity", table) for line, cell in stated]
    for (line, cell), value in zip(stated, values, strict=True):
        if value != values[0]:
            first = table.source.at(stated[0][0])
            message = f"the capacity is {cell} here, but {stated[0][1]} on {first}"
            raise table.source.error(message, line)
    return values[0] if values else None


def _labels(source: Source, names: list[tuple[int, str]]) -> Sequence[Hashable]:
    lines: dict[str, int] = {}
    for line, name in names:
        if not name:
            raise source.error("the item has no name", line)
        if is_summary(name):
            raise source.error(f"the row {name!r} looks like a sum, not an item; remove it", line)
        source.check_decoded(name, line)
        if lines.setdefault(name, line) != line:
            first = source.at(lines[name])
            raise source.error(f"the item {name[:40]!r} is already on {first}", line)
    return as_ids(list(lines))


def _check_sums(
    source: Source, names: list[tuple[int, str]], amounts: Sequence[Sequence[float]]
) -> None:
    """An item can equal the sum of others by chance, so only its name makes that certain."""
    sums = set(sum_rows(amounts))
    doubts = []
    for index, (line, name) in enumerate(names):
        named_so = hints_at_summary(name)
        if index in sums and (named_so or not name):
            raise source.error(f"the row {name!r} looks like a sum, not an item; remove it", line)
        if index in sums or named_so:
            sign = "is the sum of other rows" if index in sums else "is named like a sum"
            doubts.append(f"{source.at(line)} ({name[:40]!r}) {sign}")
    if doubts:
        more = f", and {len(doubts) - 3:,} more" if len(doubts) > 3 else ""
        source.warn(f"{', '.join(doubts[:3])}{more}; remove any total, as it was read as an item")


def _read(source: Source, problem: Problem) -> Instance:
    table = Table(source, _is_header, "weight and value")
    used = [table.column(names) for names in (WEIGHT, VALUE, CAPACITY, QUANTITY)]
    weight, value, capacity, quantity = used
    for other in filter(re.compile("weight|mass").search, table.header):
        if without_unit(weight or "") == "cost":
            message = f"either {other!r} or {weight!r} could be the weight; call that column weight"
            raise source.error(message, table.header_line)
    name = table.column(NAME) or table.first_column()
    above = takewhile(lambda row: row[0] < table.header_line, rows(source, table.separator))
    stated = [(line, cell) for line, cells in above if (cell := _capacity_row(table, line, cells))]
    names: list[tuple[int, str]] = []
    weights, values = [], []
    for line, row in table:
        if cell := _capacity_row(table, line, row.values()):
            stated.append((line, cell))
            continue
        if capacity and row[capacity]:
            stated.append((line, row[capacity]))
            if sum(map(bool, row.values())) == 1:
                continue
        if quantity and table.number(row[quantity], line, f"the {quantity}") != 1:
            raise source.error(f"the {quantity} must be 1; give each copy a row of its own", line)
        if len(names) == problem.max_size:
            raise source.error(f"there are more than {problem.max_size:,} items", line)
        names.append((line, str(len(names) + 1) if name in used else row[name]))
        weights.append(amount(source, row[weight or ""], line, "a weight", table))
        values.append(amount(source, row[value or ""], line, "a value", table))
    if not names:
        raise source.error("there are no items under the header", table.header_line)
    uses = {"weights": weight, "values": value, "names": None if name in used else name}
    uses |= {"the capacity": capacity, "quantities": quantity}
    table.describe("items to pack", uses, amounts_matter=True, used_lines=dict(stated))
    _check_sums(source, names, list(zip(weights, values, strict=True)))
    labels, limit = _labels(source, names), given_capacity(problem, _capacity(table, stated))
    if limit is None:
        raise source.error(
            "the table gives no capacity; add a capacity column or row, or pass "
            "--option capacity=NUMBER"
        )
    if stated and limit != _capacity(table, stated):
        source.note("the capacity option replaced the table's own")
    return problem.build(weights=weights, values=values, capacity=limit, labels=labels)


def _recognises(source: Source) -> bool:
    if not re.search("|".join(VALUE), source.text[:20_000], re.IGNORECASE):
        return False
    return has_header(source, _is_header)


ITEM_TABLE = Format("CSV items", _recognises, _read, SUFFIXES)
