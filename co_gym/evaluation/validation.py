"""A learner's greedy results on a fixed set of instances, measured again and again as it trains."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from ..catalog import entry_of
from ..instances.blocks import Contents
from ..instances.sources import Source, Stored
from ..problem import Instance
from ..solvers.base import Request, Solver
from ..solving import results
from ..support.progress import collect
from ..support.streams import stream
from ..workers.base import HERE, Workers
from .references import Reference, references
from .statistics import summarise

MOST_INSTANCES, LEAST_INSTANCES, NODES_IN_ALL = 128, 8, 6400
REFERENCE_SECONDS = 3.0


class Measurement(NamedTuple):
    figures: dict[str, Any]
    returns: np.ndarray
    """(count,): the objectives, signed so that higher is better; NaN where there is no solution."""


def validation_count(size: int) -> int:
    return min(MOST_INSTANCES, max(LEAST_INSTANCES, NODES_IN_ALL // size))


def validation_set(source: Source) -> Contents:
    """Some of a dataset's instances, or generated ones that neither training nor testing draws."""
    size, rng = source.sizes[1], stream(0, "validation")
    if isinstance(source, Stored):
        return source.contents.take(rng.permutation(len(source))[: validation_count(size)])
    return Contents.of(source.instances(rng, validation_count(size), size))


class Validation:
    def __init__(self, contents: Contents, workers: Workers = HERE, show: bool = False) -> None:
        order = np.argsort(contents.sizes, kind="stable")  # so that solvers can work in batches
        self.instances = list(map(contents.instance, order))
        details = list(map(contents.details_at, order))
        unknown = [
            one
            for one, known in zip(self.instances, details, strict=True)
            if known.reference is None
        ]
        computed = iter(_references(unknown, workers, show))
        self.references = [
            next(computed) if one.reference is None else Reference(one.reference, one.status)
            for one in details
        ]

    def measure(self, solver: Solver) -> Measurement:
        answers = list(results("validation", solver, self.instances, Request(decode="greedy")))
        # The learner's own answer is no reference for itself: that gap would always be 0.
        best = [
            reference if reference.value is None else reference.updated(answer)
            for reference, answer in zip(self.references, answers, strict=True)
        ]
        summary, sign = summarise(answers, best), 1 if self.instances[0].problem.maximize else -1
        figures = {
            "objective": summary["mean"],
            "gap_percent": summary["gap_percent"],
            "feasible_share": summary["feasible_share"],
            "reference": " and ".join(sorted(summary["reference_status"])),
        }
        if summary["reference_mean"] is None:
            figures["reference"] = None
        return Measurement(figures, sign * np.array([one.objective for one in answers], float))


def is_better(returns: np.ndarray, other: np.ndarray) -> bool:
    """Whether more instances are solved or, failing that, their mean relative gain is positive."""
    if lead := np.isnan(other).sum() - np.isnan(returns).sum():
        return bool(lead > 0)
    return bool(np.nansum((returns - other) / (np.abs(returns) + np.abs(other) + 1e-300)) > 0)


def _references(instances: Sequence[Instance], workers: Workers, show: bool) -> list[Reference]:
    if not instances or not entry_of(instances[0].problem.name).has_a_rival(instances[-1].size):
        return [Reference(None, "best-found")] * len(instances)
    groups = (list(alike) for _, alike in groupby(instances, lambda one: one.size))
    found = (
        reference
        for group in groups
        for reference in references(group, REFERENCE_SECONDS, quick=True, workers=workers)
    )
    return collect(found, len(instances), "validation references", show)
