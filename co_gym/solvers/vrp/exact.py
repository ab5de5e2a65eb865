"""The exact solver of `vrp`, which divides the customers among their best routes; and the default
solver."""

from dataclasses import replace

import numpy as np

from ...problem import Instance
from ...problems.vrp.day import name_of
from ..automatic import EXACT_SHARE, SECONDS
from ..base import Answer, Budget
from ..routing.precision import BY_TABLE, TOO_COARSE, cost_step, is_whole, resolves, unproved
from ..routing.subsets import divide, subset_sums
from .best_routes import best_routes
from .insertion import insertion
from .network import plain_costs
from .no_plan import shortage, stop_obstacle, vans
from .search import checked_length, pyvrp_plan

MAX_SIZE, QUICK_SIZE = 16, 14
TOO_MANY = "there are too many ways to order the stops for the exact solver's memory"


def exact_plan(instance: Instance, budget: Budget) -> Answer:
    if why := stop_obstacle(instance):
        return Answer(None, proved=True, reason=why)
    if (best := best_routes(instance.data, budget)) is None:
        return _unfinished(instance, budget)
    subsets = _cheapest_split(best.lengths, instance.data.vehicles)
    if not subsets:
        return Answer(None, proved=True, reason=_why_none(instance, best.lengths))
    routes = [best.route(subset) for subset in subsets]
    length, costs = checked_length(instance, routes), plain_costs(instance.data)
    if length == np.inf:  # it misses a limit by the very last digit
        return replace(_unfinished(instance, budget), reason=TOO_COARSE)
    answer = Answer(routes, proved=True)
    if resolves(BY_TABLE, length, cost_step(costs), is_whole(costs)):
        return answer
    return unproved(answer, length, BY_TABLE, length)


def default_plan(instance: Instance, given: Budget) -> Answer:
    """A proof if the day is small, and otherwise all the time for PyVRP."""
    budget, bound = given if given.chosen else Budget(SECONDS, given.seed), None
    if instance.size <= MAX_SIZE:
        answer = exact_plan(instance, budget.share(EXACT_SHARE))
        if answer.proved or (answer.reason == TOO_COARSE and answer.solution is not None):
            return replace(answer, method="exact")
        bound = answer.bound
    return replace(pyvrp_plan(instance, budget, tireless=True), method="pyvrp", bound=bound)


def _cheapest_split(lengths: np.ndarray, fleet: float) -> list[int]:
    """The subsets, one a van, whose `lengths` (2^n,) add up to the least; none if that is inf."""
    count = len(lengths)
    sizes = subset_sums(np.ones(count.bit_length() - 1))

    def first_routes(least: np.ndarray, others: np.ndarray) -> np.ndarray:
        first = np.zeros(count, np.int64)
        divide(lengths, sizes, sizes[-1], others, least, first, 1, count)
        return first

    def chosen(firsts: list[np.ndarray]) -> list[int]:
        subsets, left = [], count - 1
        for first in firsts:
            if first[left]:
                subsets.append(int(first[left]))
                left ^= subsets[-1]
        return subsets

    nothing = np.append(0, np.full(count - 1, np.inf))
    least = nothing.copy()
    subsets = chosen([first_routes(least, least)] * int(sizes[-1]))
    if len(subsets) <= fleet:
        return subsets
    least, firsts = nothing, list[np.ndarray]()
    for _ in range(int(fleet)):  # each round has one van more
        least, others = nothing.copy(), least
        firsts.insert(0, first_routes(least, others))
    return chosen(firsts)


def _why_none(instance: Instance, lengths: np.ndarray) -> str:
    if fewest := len(_cheapest_split(np.where(lengths < np.inf, 1.0, np.inf), np.inf)):
        why = shortage(instance)[0] or f"there is no plan for {vans(instance.data.vehicles)}"
        return f"{why}; the fewest vans that can serve every stop is {fewest}"
    served = np.bitwise_or.reduce(np.flatnonzero(lengths < np.inf))
    for place in range(1, instance.size + 1):
        if not served >> (place - 1) & 1:
            return f"no route can serve {name_of(instance, place)} and keep to every limit"
    return (
        "each stop can be served, but not all in one plan, however many vans there are: some can "
        "only be served on a route with the same other stop"
    )


def _unfinished(instance: Instance, budget: Budget) -> Answer:
    """The bound: each customer is reached once, and some route ends."""
    costs = plain_costs(instance.data)
    np.fill_diagonal(costs, np.inf)
    bound = (costs.min(axis=0)[1:].sum() + instance.data.home[1:].min()) * (1 - 10 * BY_TABLE)
    reason = "" if budget.spent else TOO_MANY
    return Answer(insertion(instance, budget).solution, bound=float(bound), reason=reason)
