"""How files mark a missing road in a matrix of costs: `inf` is read, and other marks are caught."""

import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from .base import Source

NO_ROAD = re.compile(r"\+?(\.?inf|infinity|infinite|infty|∞|1\.#inf0*)", re.IGNORECASE)
WRITE_INF = "write inf where there is no road"

_USUAL_MARK = re.compile(r"-(10*|9+)")


def check_negative_costs(
    source: Source,
    costs: np.ndarray,
    labels: Sequence[Hashable],
    line_of: Callable[[int], int | None] = lambda row: None,
) -> None:
    """A lone -1 or -999 is a mark, which as a cost would attract every tour. So is a lone value
    that fills the diagonal too. Other negative costs may be meant."""
    negative = costs < 0
    np.fill_diagonal(negative, False)
    if not negative.any():
        return
    row, column = divmod(int(negative.argmax()), len(costs))
    value = costs[row, column]
    found = f"the cost from {labels[row]!r} to {labels[column]!r} is {value:.15g}"
    marks = _USUAL_MARK.fullmatch(f"{value:.15g}") or (costs.diagonal() == value).all()
    if marks and (costs[negative] == value).all():
        fix = f"{WRITE_INF}, or if it is a true cost, add {-value:.15g} to every cost"
        raise source.error(f"{found}, which looks like a mark and not a cost; {fix}", line_of(row))
    source.warn(f"{found}; negative numbers were read as true costs, so {WRITE_INF}")


def zero_half(costs: np.ndarray) -> str | None:
    """The half of the matrix, upper or lower, that is all zeros while the other is not."""
    upper, lower = np.triu(costs != 0, 1).any(), np.tril(costs != 0, -1).any()
    return None if len(costs) < 3 or upper == lower else "lower" if upper else "upper"
