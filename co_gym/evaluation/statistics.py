"""Gaps, and their summary over instances."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..capabilities import metrics as own_metrics
from ..result import Result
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


def half_width_of_difference(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Of the 95% interval for the difference of two independent means, by Welch's t. A side with
    one value counts as exact."""
    parts = [(np.var(one, ddof=1) / len(one), len(one) - 1) for one in (first, second) if one[1:]]
    if not parts:
        return None
    if (variance := sum(part for part, _ in parts)) == 0:
        return 0.0
    from scipy.special import stdtrit

    freedom = variance**2 / sum(part**2 / own for part, own in parts)
    return float(stdtrit(freedom, 0.975) * variance**0.5)


class Score(NamedTuple):
    """All that a summary needs of one result."""

    objective: float | None
    gap_percent: float | None
    matched: bool
    seconds: float
    metrics: dict[str, float | None]
    reference: float | None
    reference_status: str

    @classmethod
    def of(cls, result: Result, reference: Reference) -> "Score":
        instance, problem, metrics = result.instance, result.instance.problem, {}
        if result.feasible:
            metrics = own_metrics(instance, problem.from_labels(instance, result.solution))
        share, matched = result_gap(result, reference), matches(result, reference.value)
        percent = None if share is None else 100 * share
        known = reference.value, reference.status
        return cls(result.objective, percent, matched, result.seconds, metrics, *known)

    @property
    def shortfall(self) -> float:
        """To rank results by, with a failure as the worst."""
        if self.objective is None and self.reference is not None:
            return math.inf
        return self.gap_percent or 0.0


def summarise(results: Sequence[Result], references: Sequence[Reference]) -> dict[str, Any]:
    return summarise_runs([list(map(Score.of, results, references))])


def summarise_runs(runs: Sequence[Sequence[Score]]) -> dict[str, Any]:
    """Of one or more runs on the same instances. Each run weighs the same in a mean.

    The interval over instances is that of each instance's mean gap over the runs, and the
    interval over seeds is that of each run's mean gap over the instances.
    """

    def mean_of(name: str) -> float | None:
        return mean(mean(getattr(score, name) for score in run) for run in runs)

    run_gaps = [mean(score.gap_percent for score in run) for run in runs]
    by_instance = (_present(one.gap_percent for one in alike) for alike in zip(*runs, strict=True))
    statuses = Counter(score.reference_status for score in runs[0])
    every = [score for run in runs for score in run]
    metrics = dict.fromkeys(name for score in every for name in score.metrics)
    return {
        "mean": mean_of("objective"),
        "gap_percent": mean(run_gaps),
        "gap_ci95": half_width([sum(gaps) / len(gaps) for gaps in by_instance if gaps]),
        "feasible_share": mean(score.objective is not None for score in every),
        "matched_share": mean_of("matched"),
        "optimal_share": mean_of("matched") if statuses.keys() == {"optimal"} else None,
        "seconds": mean_of("seconds"),
        "metrics": {name: mean(score.metrics.get(name) for score in every) for name in metrics},
        "reference_mean": mean(score.reference for score in runs[0]),
        "reference_status": dict(statuses),
        "instances": len(runs[0]),
        "run_gaps_percent": run_gaps,
        "gap_ci95_seeds": half_width(_present(run_gaps)),
    }


def mean(values: Iterable[float | None]) -> float | None:
    """Of those that are not None."""
    present = _present(values)
    return float(np.mean(present)) if present else None


def _present(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]
