"""The values that gaps are measured against, each labelled with how far it can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..catalog import entry_of
from ..problem import Instance, Solution
from ..result import Result, checked
from ..solvers.base import AtMost, Classical, Request
from ..solving import results
from ..workers.base import HERE, Job, Workers
from . import cache


@dataclass(frozen=True)
class Reference:
    value: float | None
    """None where nothing feasible is known."""
    status: Literal["optimal", "best-known", "best-found", "bound", "infeasible"]
    solution: Solution | None = field(default=None, compare=False, repr=False)
    """In zero-based indices, where more than the value is known."""

    @classmethod
    def of(cls, result: Result) -> "Reference":
        if result.status == "infeasible":
            return cls(None, "infeasible")
        instance, solution = result.instance, result.solution
        if solution is not None:
            solution = instance.problem.from_labels(instance, solution)
        proved = result.status == "optimal"
        return cls(result.objective, "optimal" if proved else "best-found", solution)

    def updated(self, result: Result) -> "Reference":
        """An unproved reference gives way to any better or proved result."""
        if self.status != "best-found":
            return self
        if self.value is None or result.status == "optimal":
            return Reference.of(result)
        sign = 1 if result.instance.problem.maximize else -1
        if result.objective is not None and sign * result.objective > sign * self.value:
            return Reference.of(result)
        return self


def references(
    instances: Sequence[Instance], seconds: float, quick: bool, workers: Workers = HERE
) -> Iterator[Reference]:
    """For instances of one problem and size: the exact solver within its limit, or with `quick`
    only where it is quick, and otherwise the best heuristic that there is time for."""
    entry, request = entry_of(instances[0].problem.name), Request(seconds)
    if exact := _if_able(entry.exact, instances[0], request, quick):
        return map(Reference.of, _remembered(exact, instances, seconds, workers))
    if exact := _if_able(entry.hindsight, instances[0], request, quick):
        found = _remembered(exact, instances, seconds, workers)
        return (Reference(one.bound, "bound") for one in found)
    if entry.relaxation is not None:
        relaxed = list(map(entry.relaxation, instances))
        if exact := _if_able(entry_of(relaxed[0].problem.name).exact, relaxed[0], request, quick):
            found = _remembered(exact, relaxed, seconds, workers)
            return (Reference(one.bound, "bound") for one in found)
    if entry.reference is not None and not quick:
        thorough = entry.heuristics[entry.reference]
        if not thorough.refuse(instances[0], request):
            return map(Reference.of, _remembered(thorough, instances, seconds, workers))
    heuristic, request = entry.solvers["heuristic"], AtMost(seconds) if quick else request
    return map(Reference.of, results("heuristic", heuristic, instances, request, workers))


def _if_able(
    exact: Classical | None, instance: Instance, request: Request, quick: bool
) -> Classical | None:
    if exact is None or exact.refuse(instance, request):
        return None
    return None if quick and instance.size > exact.quick_size else exact


def _remembered(
    solver: Classical, instances: Sequence[Instance], seconds: float, workers: Workers
) -> Iterator[Result]:
    known = [cache.recall(instance, seconds) for instance in instances]
    missing = [one for one, answer in zip(instances, known, strict=True) if answer is None]
    fresh = workers.run(Job(solver, Request(seconds)), missing)
    for instance, answer in zip(instances, known, strict=True):
        if answer is None:
            answer, _ = next(fresh)
            cache.remember(instance, answer, seconds)
        yield checked(instance, "reference", answer, 0.0)
