"""Solvers compared instance by instance, which removes the noise that they share."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .statistics import half_width, same_value


def paired(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """From an evaluation's per-instance rows. A pair counts the instances where both have a gap."""
    by_solver: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        by_solver.setdefault(row["solver"], []).append(row)
    records = []
    for first, second in combinations(by_solver, 2):
        both = zip(by_solver[first], by_solver[second], strict=True)
        pairs = [(a, b) for a, b in both if None not in (a["gap_percent"], b["gap_percent"])]
        if pairs:
            differences = np.array([a["gap_percent"] - b["gap_percent"] for a, b in pairs])
            tied = np.array([same_value(a["objective"], b["objective"]) for a, b in pairs])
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
