"""The windows and service times in a day's table of stops."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from .clock_cells import CLOCK, DAY, Time, read_time, split_window
from .table import NUMERAL, Table
from .units import MINUTES_IN, unit_in

LONGEST_USUAL_SERVICE = 180
_WITH_UNIT = re.compile(r"([\d.,]+)\s*(m|mins?|minutes?)\.?", re.IGNORECASE)
_ENDS = ("the window's start", "the window's end")

Rows = Sequence[tuple[int, Mapping[str, str]]]


class Windows(NamedTuple):
    pairs: np.ndarray
    """(n, 2), from 0 to `inf` where a stop has none."""
    kind: str
    """`clock`; `minutes` or, with no unit, `numbers`; or "" if no stop has a window."""


def read_windows(table: Table, rows: Rows, columns: Mapping[str, str]) -> Windows:
    headings = [columns.get(use) or columns.get("windows", "") for use in ("opens", "closes")]
    unit = _unit(" ".join(one for one in headings if not one.endswith(" hours")))
    written = [_cells(table, row, line, columns) for line, row in rows]
    times = {
        (at, end): time
        for at, (line, _) in enumerate(rows)
        for end in range(2)
        if (time := read_time(table, written[at][end], line, _ENDS[end]))
    }
    clock = any(time.on_clock for time in times.values())
    days = sorted({time.day for time in times.values() if time.day is not None})
    pairs = np.tile([0, np.inf], (len(rows), 1))
    for (at, end), time in times.items():
        if fault := _mismatch(time, clock, days):
            raise table.source.error(
                f"{_ENDS[end]}, {written[at][end][:40]!r}, {fault}", rows[at][0]
            )
        later = DAY * (time.day - days[0]) if time.day else 0
        pairs[at, end] = later + time.value * (1 if clock else MINUTES_IN.get(unit, 1))
    if clock:
        pairs[(pairs[:, 1] == 0) & (pairs[:, 0] > 0), 1] = DAY  # as in 18:00-00:00
    for at in np.flatnonzero(pairs[:, 0] > pairs[:, 1]).tolist():
        opens, closes = (cell[:40] for cell in written[at])
        fault = f"the window closes at {closes}, before it opens at {opens}"
        raise table.source.error(fault, rows[at][0])
    if len(days) > 1:
        table.source.warn(f"the windows lie on {len(days)} dates, but were planned as one long day")
    kind = "clock" if clock or unit == "hours" else "minutes" if unit else "numbers"
    return Windows(pairs, kind if times else "")


def _cells(
    table: Table, row: Mapping[str, str], line: int, columns: Mapping[str, str]
) -> list[str]:
    if "windows" in columns:
        return split_window(table, row[columns["windows"]], line)
    return [row[columns[use]] if use in columns else "" for use in ("opens", "closes")]


def _mismatch(time: Time, clock: bool, days: Sequence[int]) -> str:
    if clock and not time.on_clock and time.value:
        return "is a plain number, but other windows are clock times; write it as HH:MM"
    if len(days) > 1 and time.day is None:
        return "has no date, but other windows lie on several dates"
    return ""


def _unit(heading: str) -> str:
    unit = unit_in(heading)
    return unit if unit in MINUTES_IN else ""


def may_be_hours(windows: Windows) -> bool:
    """Whether plain numbers look like times of day, as 9.5 and 1730 do."""
    times = windows.pairs[np.isfinite(windows.pairs)]
    return bool(times.max() <= 24 or (DAY < times.max() <= 2400 and (times % 100 < 60).all()))


def read_service(table: Table, rows: Rows, column: str) -> list[float]:
    """In minutes, where the heading or the cell has a unit."""
    service, factor = [], MINUTES_IN.get(_unit(column), 1)
    for line, row in rows:
        cell, what = row[column].strip("-") and row[column], "the service time"
        if match := _WITH_UNIT.fullmatch(cell):
            service.append(table.number(match[1], line, what))
        elif CLOCK.fullmatch(cell) and (time := read_time(table, cell, line, what)):
            service.append(time.value)
            if time.value > LONGEST_USUAL_SERVICE:
                table.source.warn(f"the service time {cell} was read as hours and minutes")
        elif NUMERAL.fullmatch(cell or "0") and not cell.startswith("-"):
            service.append(table.number(cell or "0", line, what) * factor)
        else:
            wanted = f"minutes, 0 or more, not {cell[:40]!r}"
            raise table.source.error(f"{what} must be a number of {wanted}", line)
    return service
