"""The table behind a day of online matching: a row for each type, with its rate, and a column for
each slot, with the type's weight there."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..problems.online.matching_data import MAX_SLOTS, MAX_TYPES
from .base import Source
from .items import amount
from .roads import name_key
from .sum_rows import is_summary
from .table import Table, checked_name, columns_named, has_header, rows
from .units import MINUTES_IN

TYPE = ("type", "types", "kind", "category", "class")
_RATE = re.compile(
    r"(?:rates?|(?:expected )?arrivals|expected|(?=per))[ _(\[]*"
    r"(?:(?:per|an?|/)[ _]?(?:day|(?P<hours>hour|hr?)|(?P<minutes>min|minute))[)\]]?)?"
)
_NO_SLOT = re.compile(r"#|id|no\.?|number|index|(?:note|remark|comment|description)s?")
_NO_FIT = re.compile(r"[-–—]?|n/?a|no|none", re.IGNORECASE)


class WeightTable(NamedTuple):
    slots: list[str]
    names: list[str]
    """Of the types."""
    types: dict[str, int]
    """Each type's row, by `name_key`."""
    rates: np.ndarray  # (K,): arrivals a day
    weights: np.ndarray  # (K, n)


def read_weights(path: str, day: Source, minutes: float | None) -> WeightTable:
    """Its notes go to the `day`, whose length in `minutes` is known if its times are a clock's."""
    whole = Source(path)
    sheets = map(whole.on_sheet, whole.workbook.sheets) if whole.workbook else ()
    source = next((one for one in sheets if has_header(one, _is_header)), whole)
    table = Table(source, _is_header, "type and rate, and one for each slot")
    kind, (rate, *others) = table.column(TYPE) or "", filter(_RATE.fullmatch, table.header)
    if others:
        raise source.error(f"{rate!r} and {others[0]!r} are both rates", table.header_line)
    slots = _slots(table, (kind, rate))
    names, types, rates, weights = list[str](), dict[str, int](), [], []
    for line, row in islice(table, MAX_TYPES + 1):
        name = checked_name(source, row[kind], line)
        if types.setdefault(name_key(name), len(names)) != len(names):
            raise source.error(f"the type {name[:40]!r} has a row already", line)
        if not row[rate]:
            raise source.error(f"the rates do not fit the types: {name[:40]!r} has no rate", line)
        names.append(name)
        rates.append(amount(source, row[rate], line, "a rate", table))
        weights.append([_weight(table, row[column], line, slot) for column, slot in slots.items()])
    if not 0 < len(names) <= MAX_TYPES:
        raise source.error(f"there must be from 1 to {MAX_TYPES:,} types under the header")
    table.describe("types", {"names": kind, "rates": rate, "weights": list(slots)})
    factor = _rates_a_day(table, rate, minutes)
    for doubt in whole.workbook.doubts if whole.workbook else ():
        source.warn(doubt)
    day.notes += [type(note)(f"in {source.path.name}: {note}") for note in source.notes]
    return WeightTable(
        list(slots.values()), names, types, factor * np.array(rates), np.array(weights)
    )


def _is_header(cells: Sequence[str]) -> bool:
    return bool(columns_named(cells, TYPE)) and any(map(_RATE.fullmatch, cells))


def _slots(table: Table, others: Sequence[str]) -> dict[str, str]:
    """Each slot's name as it is written, by its column."""
    source, line = table.source, table.header_line
    written = next(cells for at, cells in rows(source, table.separator) if at == line)
    pairs = zip(table.header, written, strict=True)
    others = ["", *others, *filter(_NO_SLOT.fullmatch, table.header)]
    slots = {column: name for column, name in pairs if column not in others}
    if not 0 < len(slots) <= MAX_SLOTS:
        raise source.error(f"there must be a column for each of 1 to {MAX_SLOTS:,} slots", line)
    for name in slots.values():
        source.check_decoded(name, line)
        if is_summary(name):
            raise source.error(f"the column {name!r} looks like a summary; remove it", line)
    return slots


def _weight(table: Table, cell: str, line: int, slot: str) -> float:
    if _NO_FIT.fullmatch(cell):
        return 0.0
    return amount(table.source, cell, line, f"the weight in the slot {slot[:40]!r}", table)


def _rates_a_day(table: Table, heading: str, minutes: float | None) -> float:
    """What the rates under this heading must be multiplied by."""
    match = _RATE.fullmatch(heading)
    if match is None or match.lastgroup is None:
        table.source.note("took each rate for the arrivals expected in a day")
        return 1.0
    if minutes is None:
        message = f"{heading!r} needs times on a clock; give the arrivals expected in a day instead"
        raise table.source.error(message, table.header_line)
    return minutes / MINUTES_IN[match.lastgroup]
