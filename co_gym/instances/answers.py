"""Keep the best reference value and the best solution that are known for each instance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from ..problem import Instance, Solution, as_lists
from ..result import Result
from .blocks import Contents, Details


def with_solution(
    instance: Instance,
    details: Details,
    solution: Solution,
    status: Literal["optimal", "best-known", "best-found"] = "best-known",
) -> Details:
    """`solution` is in indices. It replaces what it beats, and a proved one replaces all."""
    problem, proved = instance.problem, status == "optimal"
    objective, sign = float(problem.check(instance, solution)), 1 if problem.maximize else -1
    held = None if details.solution is None else problem.check(instance, details.solution)
    if proved or held is None or sign * objective > sign * held:
        details = details._replace(solution=as_lists(solution))
    if details.status == "optimal":
        return details
    if proved or details.reference is None or sign * objective > sign * details.reference:
        details = details._replace(reference=objective, status=status)
    return details


def with_results(contents: Contents, results: Sequence[Result]) -> Contents:
    """`results` are those of the first instances, in order."""
    details = list(contents.details)
    for index, result in enumerate(results):
        if result.feasible:
            instance = result.instance
            details[index] = with_solution(
                instance,
                contents.details_at(index),
                instance.problem.from_labels(instance, result.solution),
                "optimal" if result.status == "optimal" else "best-found",
            )
    return replace(contents, details=details)
