"""An integer program's rows in a form on which HiGHS can be trusted.

HiGHS compares to about one part in a million. Given a row such as 10000013 x + 10000012 y = b, it
discards points that satisfy it. Such a row is therefore loosened until every true solution lies
well inside. HiGHS's bounds and its proofs of infeasibility then hold for the true program, but
its solutions have to be checked.
"""

from typing import Any, NamedTuple

import numpy as np

from ...problem import Instance
from ...problems.inputs import EPSILON
from ...problems.logic.bipartite import entry_rows, sparse_matrix

LARGEST_COEFFICIENT, LARGEST_SUM = 1e4, 1e9
"""Within these, a row of whole numbers goes to HiGHS as it is."""
MARGIN, SUM_MARGIN = 1e-5, 1e-12
"""Any other is loosened by these shares of its largest coefficient and of its largest sum."""
NEGLIGIBLE = 1e-7
"""A coefficient below this share of its row's largest is taken at its most helpful."""
SCALED_COEFFICIENT = 100.0


class Rows(NamedTuple):
    matrix: Any
    lower: Any
    upper: Any


def safe_rows(instance: Instance, low: np.ndarray, high: np.ndarray) -> list[Rows]:
    """Rows that every solution within `low` and `high` (n,) satisfies."""
    data, matrix = instance.data, sparse_matrix(instance)
    reach = abs(matrix) @ np.maximum(np.abs(low), np.abs(high))
    plain = (data.allowance == 0) & (_largest(matrix) <= LARGEST_COEFFICIENT)
    plain &= reach <= LARGEST_SUM
    found = [Rows(matrix[plain], data.row_lower[plain], data.row_upper[plain])]
    for sign, limits in ((1, data.row_upper), (-1, data.row_lower)):
        if (own := ~plain & np.isfinite(limits)).any():
            ceilings, whole = sign * limits[own] + data.allowance[own], data.allowance[own] == 0
            found.append(_loosened(sign * matrix[own], ceilings, whole, low, high))
    return found


def _loosened(
    matrix: Any, ceilings: np.ndarray, whole: np.ndarray, low: np.ndarray, high: np.ndarray
) -> Rows:
    """The rows `matrix @ x <= ceilings`. Each is read as: from the point that is worst for it, the
    variables must move far enough to remove its excess."""
    rows, columns, count = entry_rows(matrix.indptr), matrix.indices, len(ceilings)
    worst = np.where(matrix.data > 0, high[columns], low[columns])
    widths = (high - low)[columns]

    def sums(terms: np.ndarray) -> np.ndarray:
        return np.bincount(rows, terms, count)

    rounding = EPSILON * np.diff(matrix.indptr) * sums(np.abs(matrix.data * worst))
    excess = sums(matrix.data * worst) - ceilings - np.where(whole, 0.0, rounding)
    # No step has to remove more than the whole excess. This shrinks a big M to what is needed.
    sizes = np.minimum(np.abs(matrix.data), excess.clip(0)[rows]) * (widths > 0)
    matrix.data = np.sign(matrix.data) * sizes
    top = _largest(matrix)
    negligible = sizes < NEGLIGIBLE * top[rows]
    excess -= sums(sizes * widths * negligible)
    matrix.data[negligible] = 0
    reach = sums(np.abs(matrix.data) * (np.abs(worst) + widths))
    plain = whole & (top <= LARGEST_COEFFICIENT) & (reach <= LARGEST_SUM)
    margins = np.where(plain, 0.0, MARGIN * top + SUM_MARGIN * reach)
    scales = np.where(plain | (top == 0), 1.0, SCALED_COEFFICIENT / np.maximum(top, 1e-290))
    ceilings = (sums(matrix.data * worst) - excess + margins) * scales
    matrix.data *= scales[rows]
    matrix.eliminate_zeros()
    return Rows(matrix[excess > 0], -np.inf, ceilings[excess > 0])


def _largest(matrix: Any) -> np.ndarray:
    """(m,): the size of each row's largest coefficient."""
    largest = np.zeros(matrix.shape[0])
    np.maximum.at(largest, entry_rows(matrix.indptr), np.abs(matrix.data))
    return largest
