"""Gaps, and their summary over instances."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..solving import Result
from .references import Reference

ROUNDING = 1e-7
"""Published values have seven digits or so."""


def same_value(objective: float, reference: float) -> bool:
    """Exactly for whole numbers, however large, and otherwise but for rounding."""
    whole = float(objective).is_integer() and float(reference).is_integer()
    return abs(objective - reference) <= (0 if whole else ROUNDING * (abs(reference) or 1))


def matches(result: Result, reference: float | None) -> bool:
    """Whether the result is at least as good."""
    if result.objective is None or reference is None:
        return False
    better = (result.objective > reference) == result.instance.problem.maximize
    return better or same_value(result.objective, reference)


def gap(objective: float, reference: float, maximize: bool) -> float:
    """The shortfall as a share of the reference, or the plain shortfall where that is zero."""
    shortfall = reference - objective if maximize else objective - reference
    share = shortfall / (abs(reference) or 1)
    return 0.0 if abs(share) < 1e-12 else share  # the same sum in another order


def result_gap(result: Result, reference: Reference) -> float | None:
    if result.objective is None or reference.value is None:
        return None
    return gap(result.objective, reference.value, result.instance.problem.maximize)


def half_width(values: Sequence[float]) -> float | None:
    """Half the width of the mean's 95% interval, by Student's t."""
    if len(values) < 2:
        return None
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / len(values) ** 0.5)


def summarise(results: Sequence[Result], references: Sequence[Reference]) -> dict[str, Any]:
    gaps = list(map(result_gap, results, references))
    percents = [100 * one for one in gaps if one is not None]
    matched = list(map(matches, results, [reference.value for reference in references]))
    proved = all(reference.status == "optimal" for reference in references)
    return {
        "mean": _mean([result.objective for result in results]),
        "gap_percent": _mean(percents),
        "gap_ci95": half_width(percents),
        "feasible_share": _mean([result.feasible for result in results]),
        "matched_share": _mean(matched),
        "optimal_share": _mean(matched) if proved else None,
        "seconds": _mean([result.seconds for result in results]),
        "metrics": _mean_metrics(results),
        "reference_mean": _mean([reference.value for reference in references]),
        "reference_status": dict(Counter(reference.status for reference in references)),
    }


def _mean_metrics(results: Sequence[Result]) -> dict[str, float | None]:
    """Over the feasible results."""
    values: dict[str, list[float | None]] = {}
    for result in results:
        instance, problem = result.instance, result.instance.problem
        if result.feasible:
            solution = problem.from_labels(instance, result.solution)
            for name, value in problem.metrics(instance, solution).items():
                values.setdefault(name, []).append(value)
    return {name: _mean(own) for name, own in values.items()}


def _mean(values: Sequence[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return float(np.mean(present)) if present else None
