"""The errors that co-gym raises on purpose."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TypeVar

T = TypeVar("T")


class InputError(ValueError):
    """A user's mistake. The message is one line that names the cause."""


class InvalidSolution(InputError):
    """A solution that breaks its problem's rules."""


class InputWarning(UserWarning):
    """A file was read, but may not mean what it was read as."""


def unknown(kind: str, name: object, valid: Iterable[object]) -> InputError:
    return InputError(f"unknown {kind} {name!r}; choose from: {', '.join(map(str, valid))}")


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """`value` as an int, if it is one from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)
