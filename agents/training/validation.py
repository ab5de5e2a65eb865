"""The greedy gap on a fixed set of instances that neither training nor testing draws."""

from collections.abc import Sequence
from typing import Any

from co_gym.evaluation.references import Reference, references
from co_gym.evaluation.statistics import summarise
from co_gym.problem import Instance, Problem
from co_gym.solvers.base import Request, Solver
from co_gym.solving import results
from co_gym.support.progress import collect
from co_gym.support.streams import stream
from co_gym.workers.base import HERE, Workers

MOST_INSTANCES, LEAST_INSTANCES, NODES_IN_ALL = 128, 8, 6400
REFERENCE_SECONDS = 3.0


def validation_instances(problem: Problem, size: int) -> list[Instance]:
    count = min(MOST_INSTANCES, max(LEAST_INSTANCES, NODES_IN_ALL // size))
    return problem.unstack(problem.generate(stream(0, "validation"), count, size), size)


class Validation:
    def __init__(
        self, instances: Sequence[Instance], workers: Workers = HERE, show: bool = False
    ) -> None:
        self.instances = instances
        found = references(instances, REFERENCE_SECONDS, quick=True, workers=workers)
        self.references = collect(found, len(instances), "validation references", show)

    def measure(self, solver: Solver) -> dict[str, Any]:
        answers = list(results("validation", solver, self.instances, Request(decode="greedy")))
        summary = summarise(answers, list(map(Reference.updated, self.references, answers)))
        return {
            "objective": summary["mean"],
            "gap_percent": summary["gap_percent"],
            "feasible_share": summary["feasible_share"],
            "reference": " and ".join(sorted(summary["reference_status"])),
        }
