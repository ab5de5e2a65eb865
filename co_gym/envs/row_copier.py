"""Copy the same rows of many arrays in one compiled call.

A restart copies a few rows of some twenty arrays. NumPy's overhead for each array, or Numba's for
each argument, would cost more than the copying. So the kernel is handed a table of addresses.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..support.kernels import kernel
from ..support.memory import copy_bytes

LEAST_ROWS = 256
"""Fewer envs would not win back the time that compiling takes."""


class RowCopier:
    """From each of `sources` to the one of `targets` in the same place. It keeps them all alive."""

    def __init__(self, targets: Sequence[np.ndarray], sources: Sequence[np.ndarray]) -> None:
        self._targets, self._sources = targets, sources
        self._slow, table = [], []
        for target, source in zip(targets, sources, strict=True):
            if len(target) >= LEAST_ROWS and _are_plain_bytes(target, source):
                table.append((target.ctypes.data, source.ctypes.data, target[:1].nbytes))
            else:
                self._slow.append((target, source))
        self._table = np.array(table, np.uint64)
        self._lengths = min(map(len, targets)), min(map(len, sources))

    def copy(self, rows: np.ndarray, first: int) -> None:
        """To the int64 `rows`, from as many source rows in a run that begins at `first`."""
        if len(self._table) and not _copy_rows(self._table, rows, first, *self._lengths):
            raise IndexError("a row lies outside the arrays")
        for target, source in self._slow:
            target[rows] = source[first : first + len(rows)]

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy must find the addresses of its own arrays."""
        return RowCopier, (self._targets, self._sources)


def _are_plain_bytes(target: np.ndarray, source: np.ndarray) -> bool:
    alike = (target.dtype, target.shape[1:]) == (source.dtype, source.shape[1:])
    return alike and target.flags.carray and source.flags.carray and not target.dtype.hasobject


@kernel(inline="always")
def _copy_run(target: Any, source: Any, rows: np.ndarray, first: int, width: Any) -> None:
    for place in range(len(rows)):
        to, start = np.uint64(rows[place]) * width, np.uint64(first + place) * width
        copy_bytes(target + to, source + start, width)


@kernel(_nrt=False)
def _copy_rows(table: np.ndarray, rows: np.ndarray, first: int, targets: int, sources: int) -> bool:
    """Returns False, having copied nothing, if a row is out of range."""
    if first < 0 or first + len(rows) > sources:
        return False
    for row in rows:
        if row < 0 or row >= targets:
            return False
    for array in range(len(table)):
        target, source, width = table[array, 0], table[array, 1], table[array, 2]
        # A constant width is copied by one instruction, and any other by a call.
        if width == 1:
            _copy_run(target, source, rows, first, np.uint64(1))
        elif width == 8:
            _copy_run(target, source, rows, first, np.uint64(8))
        else:
            _copy_run(target, source, rows, first, width)
    return True
