"""Times as people type them in a cell: 9:00, 9:30 AM, 09:00-12:00, a date and time, or a number."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from .table import NUMERAL, Table

DAY = 24 * 60
CLOCK = re.compile(
    r"(?:(?P<date>\d{4}-\d\d-\d\d)[ t])?(?P<hour>\d\d?)(?=[:h]|[.\d]*\s*[ap])"
    r"(?:[:h.](?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?)?(?:\s*h|\s*(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_NONE = re.compile(r"[-–—]?|any ?(time)?|all day|none|n/?a|\+?inf(inity)?", re.IGNORECASE)
_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}
_SPREADSHEET_DAY_ONE = ("1899-12-31", "1900-01-01")
"""How a workbook's time cell of 24:00 comes to us."""
_DASH = re.compile(r"[-–—~]|\b(?:to|until|till|before|by)\b", re.IGNORECASE)
_AFTER = re.compile(r"^(?:from|after)\s", re.IGNORECASE)


class Time(NamedTuple):
    value: float
    """Minutes after midnight if it is `on_clock`, and otherwise the number as written."""
    on_clock: bool
    day: int | None = None


def read_time(table: Table, cell: str, line: int, what: str) -> Time | None:
    """None for a cell that sets no time."""
    if _NONE.fullmatch(cell):
        return None
    if cell in _SPREADSHEET_DAY_ONE:
        return Time(DAY, True)
    if NUMERAL.fullmatch(cell) and (value := table.number(cell, line, what)) >= 0:
        return Time(value, False)
    match = CLOCK.fullmatch(_WORDS.get(cell.lower(), cell))
    if match and (minutes := _minutes(match)) is not None:
        with suppress(ValueError):  # a date that does not exist
            day = date.fromisoformat(match["date"]).toordinal() if match["date"] else None
            return Time(minutes, True, day)
    wanted = "a time from 00:00 to 24:00, or a number of 0 or more"
    raise table.source.error(f"{what} must be {wanted}, not {cell[:40]!r}", line)


def _minutes(match: re.Match[str]) -> float | None:
    hour, minute, second = (float(match[part] or 0) for part in ("hour", "minute", "second"))
    if minute >= 60 or second >= 60 or (match["half"] and hour > 12):
        return None
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    minutes = 60 * hour + minute + second / 60
    return minutes if minutes <= DAY else None


def split_window(table: Table, cell: str, line: int) -> list[str]:
    """A window in one cell as two cells. It may lack an end, as `before 12:00` does."""
    if _NONE.fullmatch(cell):
        return ["", ""]
    ends = [part.strip() for part in _DASH.split(_AFTER.sub("", cell))]
    if len(ends) == 1 and _AFTER.match(cell):
        ends.append("")
    if len(ends) > 2 and re.search(r"[,;/&+|]|\b(and|or)\b|\d\s+\d", ends[1]):
        fault = f"{cell[:40]!r} holds several windows for one stop, which co-gym does not model"
        raise table.source.error(fault, line)
    if len(ends) != 2:
        raise table.source.error(f"write a window as 09:00-12:00, not {cell[:40]!r}", line)
    last = CLOCK.fullmatch(ends[1])
    if last and last["half"] and re.fullmatch(r"(0?[1-9]|1[012])([:.]\d\d)?", ends[0]):
        # In 1-3 pm both times are in the afternoon, and in 9-1 pm they are not.
        same_half = int(re.split("[:.]", ends[0])[0]) % 12 <= int(last["hour"]) % 12
        ends[0] += "pm" if same_half == (last["half"].lower() == "p") else "am"
    return ends
