"""The solver that is used when none is named: the best answer that a few seconds can give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from ..capabilities import ideal as ideal_of
from ..problem import Instance, Solution
from .base import Answer, Budget, Classical

SECONDS = 5.0
EXACT_SHARE = 0.6
HOPEFUL = 4
"""An exact solver is tried up to this many times the size at which it is always quick."""


def automatic(
    heuristics: Mapping[str, Classical],
    exact: Classical | None,
    polish: Callable[[Instance, Solution, Budget], Solution] | None,
) -> Classical:
    """The exact solver where it has a chance; failing a proof, the heuristic again and again."""
    name, heuristic = next(iter(heuristics.items()))

    def run(instance: Instance, given: Budget) -> Answer:
        budget = given if given.chosen else Budget(SECONDS, given.seed)
        best: _Scored | None = None
        if exact and _has_a_chance(exact, instance.size):
            answer = exact.run(instance, budget.share(EXACT_SHARE))
            best = _Scored(instance, replace(answer, method="exact"))
        longest, seeds = 0.0, count(budget.seed)
        while True:
            seed = next(seeds)
            if best is not None:
                empty_handed = seed == budget.seed and best.answer.solution is None
                if (budget.left <= longest and not empty_handed) or best.is_final:
                    return best.answer
            turn, left = Budget(budget.left, seed % 2**32), budget.left
            answer = replace(heuristic.run(instance, turn), method=name)
            if instance.problem.hides_outcomes:  # a second try would gain from hindsight
                return answer
            if polish and answer.solution is not None and not turn.spent:
                polished = polish(instance, answer.solution, turn)
                answer = replace(answer, solution=polished, actions=None)
            best = _Scored(instance, answer) if best is None else best.or_better(answer)
            longest = max(longest, left - budget.left)

    return Classical(run, max_size=heuristic.max_size)


def _has_a_chance(exact: Classical, size: int) -> bool:
    """Where a solver has no size limit, size says little about its time."""
    return exact.max_size is None or size <= min(HOPEFUL * exact.quick_size, exact.max_size)


@dataclass
class _Scored:
    """An answer that is checked only if need be, and once: on a large instance that takes time."""

    instance: Instance
    answer: Answer

    @cached_property
    def objective(self) -> float | None:
        solution = self.answer.solution
        return None if solution is None else self.instance.problem.check(self.instance, solution)

    @property
    def is_final(self) -> bool:
        if self.answer.proved:
            return True
        ideal = ideal_of(self.instance)
        return ideal is not None and self.objective == ideal

    def or_better(self, answer: Answer) -> "_Scored":
        """A better answer takes over this one's bound, and its reason for having no proof."""
        rival = _Scored(self.instance, answer)
        if answer.proved:
            return rival
        sign = 1 if self.instance.problem.maximize else -1
        if rival.objective is None or (
            self.objective is not None and sign * rival.objective <= sign * self.objective
        ):
            return self
        rival.answer = replace(answer, bound=self.answer.bound, reason=self.answer.reason)
        return rival
