"""A day of online matching: a table with a time and a type for each arrival.

The slots, weights and rates are the same from day to day, so they have a table of their own.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..problem import Instance, Problem
from ..problems.online.matching import OnlineMatching
from ..problems.online.matching_data import MAX_ARRIVALS
from .base import FileError, Format, Source
from .clock_cells import Time, read_time, split_window
from .roads import name_key
from .table import SUFFIXES, Table, as_ids, checked_name, columns_named, has_header
from .weight_table import TYPE, WeightTable, read_weights

TIME = ("time", "arrival time", "arrival_time", "timestamp", "arrived", "arrival")
NAME = ("name", "id", "request", "booking", "customer")
SURPRISE = 5
"""A day's number of arrivals this many standard deviations from the rates' sum is suspect."""


def _is_header(cells: Sequence[str]) -> bool:
    return bool(columns_named(cells, TIME) and columns_named(cells, TYPE))


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, OnlineMatching)
    table = Table(source, _is_header, "time and type")
    if problem.weights is None or problem.hours is None:
        raise source.error(
            "a day of arrivals needs the table of its types and its hours, as in "
            "--option weights=weights.csv --option hours=08:00-18:00"
        )
    start, end = _hours(table, problem.hours)
    known = read_weights(problem.weights, source, end.value - start.value if end.on_clock else None)
    time, kind, name = (table.column(names) or "" for names in (TIME, TYPE, NAME))
    arrivals, lines, dates = [], dict[str, int](), set[int]()
    for count, (line, row) in enumerate(table, 1):
        if count > MAX_ARRIVALS:
            raise source.error(f"there are more than {MAX_ARRIVALS:,} arrivals", line)
        when = read_time(table, row[time], line, "the time")
        if when is None or not row[kind]:
            raise source.error(f"the row has no {time if when is None else kind}", line)
        if when.on_clock != end.on_clock or not start.value <= when.value <= end.value:
            raise source.error(f"{row[time]} is not within the hours {problem.hours}", line)
        dates |= {when.day} if when.day else set()
        if len(dates) > 1:
            raise source.error("this row has another date; give each day a file of its own", line)
        if (index := known.types.get(name_key(row[kind]))) is None:
            raise source.error(f"the type {row[kind][:40]!r} is not in {problem.weights}", line)
        own = checked_name(source, row[name], line) if name else str(count)
        if lines.setdefault(own, line) != line:
            raise source.error(f"{own[:40]!r} is already on {source.at(lines[own])}", line)
        arrivals.append((when.value, index))
    table.describe("a day of arrivals", {"times": time, "types": kind, "names": name})
    return _instance(source, problem, known, arrivals, list(lines), (start, end))


def _hours(table: Table, text: str) -> tuple[Time, Time]:
    """They are not taken from the day's own arrivals, since that would give away the last one."""
    try:
        start, end = (read_time(table, one, 0, "") for one in split_window(table, text.strip(), 0))
    except FileError:
        start = end = None
    if not start or not end or start.on_clock != end.on_clock or start.value >= end.value:
        wanted = "a start and a later end, as in 08:00-18:00 or 0-600"
        raise table.source.error(f"the option hours must be {wanted}, not {text[:40]!r}")
    return start, end


def _instance(
    source: Source, problem: Problem, known: WeightTable, arrivals: list[tuple[float, int]],
    names: list[str], hours: tuple[Time, Time],
) -> Instance:  # fmt: skip
    instance = problem.build(known.weights, known.rates, arrivals, [one.value for one in hours])
    instance.data.clock = np.asarray(hours[0].on_clock)
    order = np.argsort([time for time, _ in arrivals], kind="stable").tolist()
    if order != sorted(order):
        source.note("sorted the rows by their times")
    expected = known.rates.sum()
    if abs(len(arrivals) - expected) > SURPRISE * (1 + expected) ** 0.5:
        source.warn(
            f"the rates add up to {expected:,.4g} arrivals a day, but this day has "
            f"{len(arrivals):,}; check the rates, their unit and the hours"
        )
    in_order = as_ids([names[at] for at in order])
    return replace(instance, labels=(*as_ids(known.slots), *as_ids(known.names), *in_order))


# Many other tables have a time and a type too, so this one gives way to every other format.
ARRIVALS = Format(
    "CSV arrivals", lambda source: False, _read, SUFFIXES,
    resembles=lambda source: has_header(source, _is_header),
)  # fmt: skip
