"""The greedy gap on a fixed set of instances that neither training nor testing draws."""

from typing import Any

from co_gym.evaluation.references import Reference, references
from co_gym.evaluation.statistics import summarise
from co_gym.progress import collect
from co_gym.solvers.base import Request
from co_gym.solving import results
from co_gym.streams import stream
from co_gym.workers.base import Workers

from ..agent import Agent
from ..policies.base import Policy
from ..run import Config

MOST_INSTANCES, LEAST_INSTANCES, NODES_IN_ALL = 128, 8, 6400
REFERENCE_SECONDS = 3.0


class Validation:
    def __init__(self, config: Config, workers: Workers, show: bool) -> None:
        self.problem, size = config.problem, config.sizes[1]
        count = min(MOST_INSTANCES, max(LEAST_INSTANCES, NODES_IN_ALL // size))
        batch = self.problem.generate(stream(0, "validation"), count, size)
        self.instances = self.problem.unstack(batch, size)
        found = references(self.instances, REFERENCE_SECONDS, quick=True, workers=workers)
        self.references = collect(found, count, "validation references", show)

    def measure(self, policy: Policy) -> dict[str, Any]:
        agent = Agent("validation", self.problem, policy.eval())
        answers = list(results("validation", agent, self.instances, Request()))
        summary = summarise(answers, list(map(Reference.updated, self.references, answers)))
        return {
            "validation_objective": summary["mean"],
            "validation_gap_percent": summary["gap_percent"],
            "validation_feasible_share": summary["feasible_share"],
            "validation_reference": " and ".join(sorted(summary["reference_status"])),
        }
