"""The heuristic of SPCTSP: plan on the expected prizes, drive half of the plan, and plan again."""

from ...problem import Instance
from ..base import Answer, Budget
from .prize_search import search
from .prize_terms import quota_terms

LATER_EFFORT = 0.1
"""A plan that only needs mending gets this share of the first one's search."""


def replanning(instance: Instance, budget: Budget) -> Answer:
    believed, driven = instance.data.prizes.copy(), 0
    plan: list[int] = []
    while True:
        effort = LATER_EFFORT if driven else 1.0
        plan = search(instance, quota_terms(instance, believed), plan, budget, driven, effort)
        if len(plan) == driven:
            return Answer(plan)
        driven = len(plan) if budget.spent else (driven + len(plan) + 1) // 2
        believed[plan[:driven]] = instance.data.true_prizes[plan[:driven]]
