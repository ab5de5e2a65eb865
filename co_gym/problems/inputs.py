"""Checks on users' arrays and solutions that the problems share."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ..arrays import Arrays
from ..capabilities import EdgeRows
from ..errors import InputError, InvalidSolution

MAX_EXACT = 2.0**53
"""Past this, float64 no longer holds every integer."""

EPSILON = 2.0**-52
"""The most that float64's numbers lie apart, as a share of their size."""

ROUNDING_ALLOWANCE = 1e-12
"""A sum of real numbers may miss its limit by this share, so that 0.1 and 0.2 fit into 0.3."""


def numbers(
    name: str, values: Any, shape: tuple[int | None, ...], low: float | None = None
) -> np.ndarray:
    """A finite float64 copy of `values`. None in `shape` allows any length."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers") from None
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("n" if length is None else str(length) for length in shape)
        raise InputError(f"{name} must have shape ({wanted}), not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, with no NaN or infinity")
    if array.size and np.abs(array).max() >= MAX_EXACT:
        raise InputError(f"{name} must be below 2^53 in size, to be added up exactly")
    if low is not None and (array < low).any():
        raise InputError(f"{name} must be {low:g} or more, not {array.min():g}")
    return array


def allowance(amounts: np.ndarray) -> float:
    """Whole numbers add up exactly, and get none."""
    return ROUNDING_ALLOWANCE if (amounts % 1).any() else 0.0


def gaps(amounts: np.ndarray) -> np.ndarray:
    """The steps from zero up through the sizes of `amounts`, leaving out mere rounding errors."""
    sizes = np.sort(np.abs(amounts), axis=None)
    steps = np.diff(sizes, prepend=0.0)
    return steps[is_real_gap(steps, sizes)]


def is_real_gap(steps: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """False for differences such as that between 0.1 + 0.2 and 0.3."""
    return steps > np.minimum(1e-14 * sizes, 1e-6)


def checked_labels(labels: Sequence[Hashable] | None, count: int) -> list[Hashable] | None:
    if labels is None:
        return None
    own = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    if len(own) != count or len(set(own)) != count:
        raise InputError(f"labels must be {count} different names")
    return own


def flat_indices(solution: Any, noun: str) -> np.ndarray:
    try:
        indices = np.asarray(solution)
    except ValueError:
        raise InvalidSolution(f"a solution is a flat list of {noun}") from None
    if indices.ndim != 1 or (indices.size and indices.dtype.kind not in "iu"):
        raise InvalidSolution(f"a solution is a flat list of {noun}")
    return indices.astype(np.int64)


def distinct_indices(solution: Any, count: int, noun: str) -> np.ndarray:
    """A solution that lists indices below `count`, none twice, as an array."""
    indices = flat_indices(solution, noun)
    if ((indices < 0) | (indices >= count)).any():
        raise InvalidSolution(f"the solution names {noun} that the instance does not have")
    if not np.diff(np.sort(indices)).all():
        raise InvalidSolution(f"the solution repeats {noun}")
    return indices


def present_rows(counts: np.ndarray, width: int) -> np.ndarray:
    """(B, width), true in the first `counts` (B,) places of each row."""
    if counts.min() == width:
        return np.ones((len(counts), width), np.bool_)
    return np.arange(width) < counts[:, None]


def csr_entries(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """The instance, row and place (E,) of each entry of a batch of CSR matrices, from their
    `starts` (B, R + 1) and how many rows (B,) each has."""
    width = starts.shape[1] - 1
    lengths = np.diff(starts, axis=1) * present_rows(counts, width)
    instance, row = np.divmod(np.repeat(np.arange(lengths.size), lengths.ravel()), max(width, 1))
    totals = lengths.sum(axis=1)
    return instance, row, np.arange(len(row)) - (totals.cumsum() - totals)[instance]


def each_edge_once(rows: EdgeRows) -> Arrays:
    """As `sparse_edges` gives them, with the lower node row first."""
    instance, row, places = csr_entries(rows.starts, rows.row_counts)
    ends = [rows.first_row + row, rows.first_member + rows.members[instance, places]]
    if rows.first_row > rows.first_member:
        ends.reverse()
    edges = Arrays(
        instance=instance, ends=np.stack(ends, 1), weights=rows.weights[instance, places]
    )
    two_sides = rows.first_row != rows.first_member
    return edges if two_sides else edges.take(np.flatnonzero(ends[0] < ends[1]))


def scaled(values: np.ndarray) -> np.ndarray:
    """Each instance's values (B, ...) over their largest magnitude, as float32."""
    largest = np.abs(values).max(axis=tuple(range(1, values.ndim)), keepdims=True, initial=0)
    shown = np.empty_like(values, np.float32)
    return np.divide(values, np.where(largest > 0, largest, 1), out=shown)


def with_stop(mask: np.ndarray) -> np.ndarray:
    """Append a stop slot that is legal only where nothing else is, so an episode has a step."""
    return np.concatenate([mask, ~mask.any(axis=1, keepdims=True)], axis=1)
