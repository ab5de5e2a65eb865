"""The heuristic of SPCTSP: plan on the expected prizes, drive half of the plan, and plan again."""

from ...problem import Instance
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME
from .finishing import finished
from .prize_search import PrizeSearch
from .prize_terms import quota_terms

LATER_EFFORT = 0.1
"""A plan that only needs mending gets this share of the first one's search."""
TIME_SHARE = 0.6
"""Of the time that is left, for one plan."""


def replanning(instance: Instance, budget: Budget) -> Answer:
    believed, driven = instance.data.prizes.copy(), 0
    search, plan = PrizeSearch(instance, budget), list[int]()
    while True:
        terms, effort = quota_terms(instance, believed), LATER_EFFORT if driven else 1.0
        plan = search.improve(terms, plan, budget.share(TIME_SHARE), driven, effort)
        if len(plan) == driven:
            return Answer(plan)
        if budget.spent:  # drive the whole plan, and then on until the quota is reached
            return Answer(finished(instance, plan), reason=OUT_OF_TIME)
        driven = (driven + len(plan) + 1) // 2
        believed[plan[:driven]] = instance.data.true_prizes[plan[:driven]]
