"""The releases and deadlines in a table of requests: plain numbers, or clock times."""

from collections.abc import Sequence

from .clock_cells import DAY, Time, read_time
from .table import NUMERAL, Table


def read_times(
    table: Table, rows: Sequence[tuple[int, dict[str, str]]], releasing: str, expiring: str
) -> tuple[list[list[float | None]], bool]:
    """Each row's release and deadline, and whether they were clock times. Those become hours after
    the first date's midnight."""
    cells = [
        (line, _time(table, row[column], line, what))
        for line, row in rows
        for column, what in ((releasing, "the release"), (expiring, "the deadline"))
    ]
    given = [(line, time) for line, time in cells if time is not None]
    on_clock = any(time.on_clock for _, time in given)
    days = {time.day for _, time in given if time.day is not None}
    first_day = min(days, default=0)
    for line, time in given:
        if on_clock and not time.on_clock:
            fault = f"{time.value:g} is a plain number among clock times; write it as HH:MM"
            raise table.source.error(fault, line)
        if len(days) > 1 and time.day is None:
            raise table.source.error("the table spans several dates, so this time needs one", line)
        if time.day is not None and time.day > first_day + 1:
            raise table.source.error("the table spans over two dates; give each day a file", line)

    def value(time: Time) -> float:
        later = 0 if time.day is None else time.day - first_day
        return (time.value + later * DAY) / 60 if on_clock else time.value

    values = [None if time is None else value(time) for _, time in cells]
    return [values[at : at + 2] for at in range(0, len(values), 2)], on_clock


def _time(table: Table, cell: str, line: int, what: str) -> Time | None:
    if NUMERAL.fullmatch(cell.replace("−", "-")):  # a request may come in before time 0
        return Time(table.number(cell, line, what), False)
    return read_time(table, cell, line, what)
