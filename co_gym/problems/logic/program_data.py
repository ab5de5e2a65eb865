"""Check a user's integer program, and give every variable a finite range."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from ...support.kernels import kernel
from ..inputs import MAX_EXACT, is_real_gap, numbers
from .bipartite import check_entry_count, entry_rows

ROUNDING_ALLOWANCE = 1e-9
"""A row with real coefficients may miss its limit by this, so that 0.1 and 0.2 fit into 0.3."""
GAP_SHARE = 0.01
"""But by no more than this share of the least difference between two of its coefficients."""
SUM_ERROR = 2e-15
"""It may also miss by this share of its largest possible terms, which float64 can lose."""
SMALLEST, LARGEST = 1e-9, 1e15
"""HiGHS drops or refuses coefficients outside this range, and would solve another model."""


def program_data(
    costs: np.ndarray, offset: Any, matrix: Any, row_limits: tuple[Any, Any],
    bounds: tuple[Any, Any], names: Sequence[Hashable],
) -> Arrays:  # fmt: skip
    size, rows = len(costs), _sparse(matrix, len(costs))
    count = rows.shape[0]
    data = Arrays(
        costs=costs,
        offset=numbers("offset", offset, ()),
        lower=np.ceil(_limits("lower", bounds[0], size, -1) - ROUNDING_ALLOWANCE) + 0.0,
        upper=np.floor(_limits("upper", bounds[1], size, 1) + ROUNDING_ALLOWANCE),
        row_count=np.array(count),
        starts=rows.indptr.astype(np.int64),
        variables=rows.indices.astype(np.int32),
        coefficients=rows.data,
        row_lower=_limits("row_lower", row_limits[0], count, -1),
        row_upper=_limits("row_upper", row_limits[1], count, 1),
    )
    limits, both = np.stack([data.row_upper, -data.row_lower]), np.stack([data.upper, -data.lower])
    if (missing := np.isinf(both)).any():
        _bound_variables(data.starts, data.variables, data.coefficients, limits, both, missing)
        data.upper, data.lower = both[0], 0.0 - both[1]
    for side, ends in (("upper", data.upper), ("lower", data.lower)):
        for variable in np.flatnonzero(np.isinf(ends)).tolist():
            raise InputError(
                f"the variable {names[variable]!r} has no {side} bound, and the constraints "
                "imply none; give it one"
            )

    owners, magnitudes = entry_rows(data.starts), np.abs(data.coefficients)
    extent = np.maximum(np.abs(data.lower), np.abs(data.upper))
    reach = np.bincount(owners, magnitudes * extent[data.variables], count)
    # Half the exact range, since ranges and slacks are differences of two such sums.
    if 2 * max(reach.max(initial=0), extent.max(), np.abs(costs) @ extent) >= MAX_EXACT:
        raise InputError(
            "the objective or a constraint can pass 2^52, and cannot be added up exactly; "
            f"tighten the bounds (the widest are those of {names[int(extent.argmax())]!r})"
        )
    real = np.bincount(owners, data.coefficients % 1 != 0, count) > 0
    scale = np.minimum(np.bincount(owners, magnitudes, count), 1)
    own = real[owners]
    finest = _finest_gaps(owners[own], magnitudes[own], count)
    allowance = np.minimum(ROUNDING_ALLOWANCE * scale, GAP_SHARE * finest)
    data.allowance = np.where(real, allowance + SUM_ERROR * reach, 0.0)
    data.row_lower = np.where(real, data.row_lower, np.ceil(data.row_lower - ROUNDING_ALLOWANCE))
    data.row_upper = np.where(real, data.row_upper, np.floor(data.row_upper + ROUNDING_ALLOWANCE))
    return data


def _finest_gaps(owners: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """(count,): for each row, the least step from zero up through its coefficients' `sizes`."""
    sizes = sizes[np.lexsort((sizes, owners))]
    steps = np.where(np.diff(owners, prepend=-1) > 0, sizes, np.diff(sizes, prepend=0.0))
    finest, real = np.full(count, np.inf), is_real_gap(steps, sizes)
    np.minimum.at(finest, owners[real], steps[real])
    return finest


def _sparse(matrix: Any, size: int) -> Any:
    from scipy.sparse import csr_array, issparse

    if not issparse(matrix):
        matrix = numbers("matrix", np.zeros((0, size)) if matrix is None else matrix, (None, size))
    elif matrix.shape[1:] != (size,):
        raise InputError(f"matrix must have shape (n, {size}), not {matrix.shape}")
    rows = csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    check_entry_count(rows.nnz)
    magnitudes = np.abs(numbers("matrix", rows.data, (None,)))
    for wrong in magnitudes[(magnitudes <= SMALLEST) | (magnitudes >= LARGEST)]:
        raise InputError(f"a coefficient of size {wrong:g} is outside {SMALLEST:g} to {LARGEST:g}")
    return rows


def _limits(name: str, values: Any, count: int, side: int) -> np.ndarray:
    """(count,) limits from one or from `count`. Those far out on their own `side` are infinite."""
    try:
        limits = np.array(np.broadcast_to(np.asarray(values, np.float64), count))
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be one number or {count}") from None
    if not (side * limits > -MAX_EXACT).all():
        raise InputError(f"{name} must hold numbers below 2^53 in size, or {side * np.inf}")
    return np.where(side * limits >= MAX_EXACT, side * np.inf, limits)


@kernel()
def _bound_variables(
    starts: np.ndarray, variables: np.ndarray, coefficients: np.ndarray, limits: np.ndarray,
    ends: np.ndarray, missing: np.ndarray,
) -> None:  # fmt: skip
    """Fill the `missing` ones of `ends` with what the rows imply.

    `limits` (2, m) and `ends` (2, n) hold the upper ones and then the negated lower ones, so that
    both sides read as `<=`.
    """
    count, changed, backwards = limits.shape[1], True, True
    while changed:
        changed, backwards = False, not backwards  # a chain of bounds may run either way
        for turn in range(2 * count):
            row, sign = (count - 1 - turn // 2 if backwards else turn // 2), 1 - 2 * (turn % 2)
            room, endless = limits[turn % 2, row], 0
            # Generous, as the row itself still holds: these bounds only have to cut off nothing.
            margin = 1e-8 + 1e-12 * abs(room)
            for entry in range(starts[row], starts[row + 1]):
                factor = sign * coefficients[entry]
                term = abs(factor) * ends[int(factor > 0), variables[entry]]
                if term == np.inf:
                    endless += 1
                else:
                    room, margin = room + term, margin + 1e-12 * abs(term)
            for entry in range(starts[row], starts[row + 1]):
                factor, variable = sign * coefficients[entry], variables[entry]
                side, other_end = int(factor < 0), ends[int(factor > 0), variable]
                if not missing[side, variable] or endless > (other_end == np.inf):
                    continue
                end = np.floor((room + margin) / abs(factor) - (0 if endless else other_end))
                if abs(end) < MAX_EXACT and end < ends[side, variable]:
                    changed |= ends[side, variable] == np.inf
                    ends[side, variable] = end
