"""Rules for online matching. Each is shown one arrival at a time, and nothing of the later ones."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...problem import Instance
from ...problems.online.matching_costs import COST, outlook
from ...problems.online.matching_data import shares_left
from ..base import Answer, Budget, Classical
from ..watch import OUT_OF_TIME

Rule = Callable[[np.ndarray, int, np.ndarray, float], int]
"""From the arrival's weight for each free slot (n,), its type, the free slots (n,) and the share of
the day that is left: the slot to give it, or -1. It is asked only where a free slot fits."""

THRESHOLD_HEIGHT, THRESHOLD_BEND = 1.05, 0.5
"""The best of a grid, on generated days of 10 and of 100 slots."""
STAGES, TOLERANCE = 24, 0.002


@dataclass(frozen=True)
class Following:
    """A solver that follows a rule through the day. If time runs out, the threshold takes over."""

    rule_for: Callable[[Instance, Budget | None], Rule]
    heeds_time: bool = True

    def __call__(self, instance: Instance, budget: Budget) -> Answer:
        data, free, pairs, reason = instance.data, np.ones(instance.size, np.bool_), [], ""
        rule = self.rule_for(instance, budget)
        for arrival, left in enumerate(shares_left(data).tolist()):
            kind = int(data.types[arrival])
            if not (offered := data.weights[kind] * free).any():
                continue
            if self.heeds_time and not reason and budget.spent:
                rule, reason = threshold(instance, None), OUT_OF_TIME
            if (slot := rule(offered, kind, free, left)) >= 0:
                free[slot] = False
                pairs.append([arrival, slot])
        return Answer(pairs, reason=reason)


def best_surplus(offered: np.ndarray, costs: np.ndarray | float) -> int:
    """The slot whose weight most exceeds its cost, or -1 if none does."""
    surplus = np.where(offered > 0, offered - costs, 0)
    return int(surplus.argmax()) if surplus.max() > 0 else -1


def greedy(instance: Instance, budget: Budget | None) -> Rule:
    return lambda offered, *_: best_surplus(offered, 0)


def threshold(instance: Instance, budget: Budget | None) -> Rule:
    """The heaviest slot, if it beats a threshold that falls with the demand still to come."""
    weights, rates = instance.data.weights, instance.data.rates
    best = weights.max(axis=1)
    coming = rates[best > 0].sum()
    usual = rates @ best / (coming or 1)

    def rule(offered: np.ndarray, kind: int, free: np.ndarray, left: float) -> int:
        demand = coming * left / len(free)
        return best_surplus(offered, THRESHOLD_HEIGHT * usual * np.log1p(THRESHOLD_BEND * demand))

    return rule


def opportunity_cost(instance: Instance, budget: Budget | None) -> Rule:
    weights, rates = instance.data.weights, instance.data.rates

    def rule(offered: np.ndarray, kind: int, free: np.ndarray, left: float) -> int:
        costs = outlook(weights, rates, free, left, STAGES, TOLERANCE)[COST]
        return best_surplus(offered, costs)

    return rule


def hindsight(instance: Instance, budget: Budget) -> Answer:
    """The heaviest matching of the whole day, which no policy could know."""
    from scipy.optimize import linear_sum_assignment

    data = instance.data
    weights = data.weights[data.types[: data.arrival_count]]
    pairs = np.column_stack(linear_sum_assignment(weights, maximize=True))
    return Answer(pairs[weights[*pairs.T] > 0].tolist(), proved=True)


GREEDY = Classical(Following(greedy, heeds_time=False))
THRESHOLD = Classical(Following(threshold, heeds_time=False))
OPPORTUNITY_COST = Classical(Following(opportunity_cost))
