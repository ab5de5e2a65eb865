"""The values that gaps are measured against, each labelled with how far it can be trusted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ..catalog import entry_of
from ..problem import Instance
from ..solvers.base import Request
from ..solving import Result, checked, results
from . import cache


@dataclass(frozen=True)
class Reference:
    value: float | None
    """None where nothing feasible is known."""
    status: Literal["optimal", "best-known", "best-found", "bound", "infeasible"]

    @classmethod
    def of(cls, result: Result) -> "Reference":
        if result.status == "infeasible":
            return cls(None, "infeasible")
        return cls(result.objective, "optimal" if result.status == "optimal" else "best-found")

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


def references(instances: Sequence[Instance], seconds: float, quick: bool) -> Iterator[Reference]:
    """For instances of one problem and size: the exact solver within its limit, or with `quick`
    only where it is quick, and otherwise the best heuristic."""
    entry, request = entry_of(instances[0].problem.name), Request(seconds)
    exact = entry.exact
    if exact is None or exact.refuse(instances[0], request) or (
        quick and instances[0].size > exact.quick_size
    ):  # fmt: skip
        name = "heuristic" if entry.heuristics else "random"
        yield from map(Reference.of, results(name, entry.solvers[name], instances, request))
        return
    known = [cache.recall(instance, seconds) for instance in instances]
    missing = [one for one, answer in zip(instances, known, strict=True) if answer is None]
    fresh = exact.answers(missing, request)
    for instance, answer in zip(instances, known, strict=True):
        if answer is None:
            answer = next(fresh)
            cache.remember(instance, answer, seconds)
        yield Reference.of(checked(instance, "exact", answer, 0.0))
