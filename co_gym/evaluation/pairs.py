"""Solvers compared instance by instance, which removes the noise that they share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .statistics import SAME_VALUE, half_width


def paired(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """From an evaluation's per-instance rows. A pair counts the instances where both have a gap."""
    gaps: dict[str, list[float | None]] = {}
    for row in rows:
        gaps.setdefault(row["solver"], []).append(row["gap_percent"])
    records = []
    for first, second in combinations(gaps, 2):
        differences = np.array(gaps[first], float) - np.array(gaps[second], float)
        differences = differences[~np.isnan(differences)]
        if len(differences):
            tied = np.abs(differences) <= 100 * SAME_VALUE
            records.append(
                {
                    "first": first,
                    "second": second,
                    "difference_percent": float(differences.mean()),
                    "difference_ci95": half_width(differences.tolist()),
                    "first_better": int((~tied & (differences < 0)).sum()),
                    "tied": int(tied.sum()),
                    "second_better": int((~tied & (differences > 0)).sum()),
                }
            )
    return records
