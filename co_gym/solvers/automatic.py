"""The solver that is used when none is named: the best answer that a few seconds can give."""

import math
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from ..problem import Instance
from .base import Answer, Budget, Classical

if TYPE_CHECKING:
    from ..catalog.entry import Entry

SECONDS = 5.0
EXACT_SHARE = 0.6
HOPEFUL = 4
"""An exact solver is tried up to this many times the size at which it is always quick."""


def automatic(entry: "Entry") -> Classical:
    """The exact solver where it has a chance; failing a proof, the heuristic again and again."""
    name, heuristic = next(iter(entry.heuristics.items()))

    def run(instance: Instance, given: Budget) -> Answer:
        budget = given if given.chosen else Budget(SECONDS, given.seed)
        found, exact = [], entry.exact
        if exact and _has_a_chance(exact, instance.size):
            found.append(replace(exact.run(instance, budget.share(EXACT_SHARE)), method="exact"))
        longest = 0.0
        for seed in count(budget.seed):
            empty_handed = seed == budget.seed and all(one.solution is None for one in found)
            late = budget.left <= longest and not empty_handed
            if found and (_is_final(instance, found[0]) or late):
                break
            turn, left = Budget(budget.left, seed % 2**32), budget.left
            answer = replace(heuristic.run(instance, turn), method=name)
            if instance.problem.hides_outcomes:  # a second try would gain from hindsight
                return answer
            if entry.polish and answer.solution is not None and not turn.spent:
                answer = Answer(entry.polish(instance, answer.solution, turn), method=name)
            found = [_better(instance, *found, answer)]
            longest = max(longest, left - budget.left)
        return found[0]

    return Classical(run, max_size=heuristic.max_size)


def _has_a_chance(exact: Classical, size: int) -> bool:
    """Where a solver has no size limit, size says little about its time."""
    return exact.max_size is None or size <= min(HOPEFUL * exact.quick_size, exact.max_size)


def _is_final(instance: Instance, answer: Answer) -> bool:
    if answer.proved or answer.solution is None:
        return answer.proved
    return instance.problem.check(instance, answer.solution) == instance.problem.ideal(instance)


def _better(instance: Instance, *answers: Answer) -> Answer:
    """The first of the best, with the first's bound and its reason for having no proof."""
    sign = 1 if instance.problem.maximize else -1

    def merit(answer: Answer) -> float:
        if answer.solution is None:
            return -math.inf
        return sign * instance.problem.check(instance, answer.solution)

    return replace(max(answers, key=merit), bound=answers[0].bound, reason=answers[0].reason)
