"""Rows of a table that hold totals. Their numbers give them away, whatever their language."""

import math
import re
from collections.abc import Iterator, Sequence

_SUMMARY_NAMES = ("total", "totals", "grand total", "sum", "average")
_SUMMARY_WORD = re.compile(
    r"\b((sub)?tota+l[es]?|(zwischen|gesamt)?summ[ae]|sum|gesamt|somm[ae]|s[ou]ma|razem|итого)\b"
    r"|[合小总總][計计]",
    re.IGNORECASE,
)


def is_summary(name: str) -> bool:
    return name.casefold().rstrip(":") in _SUMMARY_NAMES


def hints_at_summary(name: str) -> bool:
    """Weaker than `is_summary`: a shop may be called Total Wine."""
    return bool(_SUMMARY_WORD.search(name))


def is_total(row: Sequence[float], sums: Sequence[float]) -> bool:
    """Decimals may have been rounded for show, each on its own."""
    return any(row) and all(
        math.isclose(cell, total, rel_tol=1e-12 if float(total).is_integer() else 2e-3)
        for cell, total in zip(row, sums, strict=True)
    )


def sum_rows(rows: Sequence[Sequence[float]]) -> Iterator[int]:
    """The rows that equal, in every column, the sum of all rows below, of all above, or of those
    since the last such row."""
    first = 0
    if len(rows) > 3 and is_total(rows[0], [sum(column) for column in zip(*rows[1:], strict=True)]):
        first = 1
        yield 0
    nothing = [0.0] * len(rows[0])
    overall, group, group_size = nothing, nothing, 0
    for index, row in enumerate(rows[first:], first):
        if index > first + 1 and (is_total(row, overall) or (group_size and is_total(row, group))):
            yield index
            group, group_size = nothing, 0
        else:
            overall = [total + cell for total, cell in zip(overall, row, strict=True)]
            group = [total + cell for total, cell in zip(group, row, strict=True)]
            group_size += 1
