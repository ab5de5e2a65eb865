"""The exact solver of `vrp`, which divides the customers among their best routes; and the default
solver."""

from dataclasses import replace

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from ...problems.vrp.day import name_of
from ..automatic import EXACT_SHARE, SECONDS
from ..base import Answer, Budget
from ..routing.precision import BY_TABLE, TOO_COARSE, cost_step, is_whole, resolves, unproved
from ..routing.subsets import divided, subset_sums
from .best_routes import best_routes
from .network import plain_costs
from .no_plan import shortage, stop_obstacle, vans
from .search import checked_length, pyvrp_plan

MAX_SIZE, QUICK_SIZE = 20, 14
PROOF_SHARE = 0.85
"""Of the exact solver's time. The rest is for PyVRP, if there is no proof by then."""
TOO_MANY = "there are too many ways to order the stops for the exact solver's memory"


def exact_plan(instance: Instance, budget: Budget) -> Answer:
    attempt = _attempt(instance, budget.share(PROOF_SHARE))
    return _finished(instance, attempt, budget.at_most())


def default_plan(instance: Instance, given: Budget) -> Answer:
    """A proof if the day is small, and otherwise all the time for PyVRP."""
    budget = given if given.chosen else Budget(SECONDS, given.seed)
    small = instance.size <= MAX_SIZE
    attempt = _attempt(instance, budget.share(EXACT_SHARE)) if small else Answer(None)
    answer = _finished(instance, attempt, budget, tireless=True)
    return replace(answer, method="exact" if answer is attempt else "pyvrp")


def _attempt(instance: Instance, budget: Budget) -> Answer:
    if why := stop_obstacle(instance):
        return Answer(None, proved=True, reason=why)
    if (best := best_routes(instance.data, budget)) is None:
        return _unfinished(instance, "" if budget.spent else TOO_MANY)
    data, subsets = instance.data, _cheapest_split(instance.data, best.lengths, budget)
    if subsets == []:
        return Answer(None, proved=True, reason=_why_none(instance, best.lengths))
    if subsets and len(subsets) > data.vehicles:
        fewest = _cheapest_split(data, np.where(best.lengths < np.inf, 1.0, np.inf), budget)
        if fewest and len(fewest) > data.vehicles:
            why = shortage(instance)[0] or f"there is no plan for {vans(data.vehicles)}"
            reason = f"{why}; the fewest vans that can serve every stop is {len(fewest)}"
            return Answer(None, proved=True, reason=reason)
        subsets = _cheapest_split(data, best.lengths, budget, int(data.vehicles))
    if subsets is None:
        return _unfinished(instance, "")
    routes = [best.route(subset) for subset in subsets]
    length, costs = checked_length(instance, routes), plain_costs(instance.data)
    if length == np.inf:  # it misses a limit by the very last digit
        return _unfinished(instance, TOO_COARSE)
    answer = Answer(routes, proved=True)
    if resolves(BY_TABLE, length, cost_step(costs), is_whole(costs)):
        return answer
    return unproved(answer, length, BY_TABLE, length)


def _unfinished(instance: Instance, reason: str) -> Answer:
    """The bound: each customer is reached once, and some route ends."""
    costs = plain_costs(instance.data)
    np.fill_diagonal(costs, np.inf)
    bound = costs.min(axis=0)[1:].sum() + instance.data.home[1:].min()
    return Answer(None, bound=float(bound) * (1 - 10 * BY_TABLE), reason=reason)


def _finished(
    instance: Instance, attempt: Answer, budget: Budget, tireless: bool = False
) -> Answer:
    if attempt.proved or attempt.solution is not None:
        return attempt
    answer = pyvrp_plan(instance, budget, tireless)
    bound = None if answer.proved else attempt.bound
    return replace(answer, bound=bound, reason=answer.reason or attempt.reason)


def _cheapest_split(
    data: Arrays, lengths: np.ndarray, budget: Budget, fleet: int | None = None
) -> list[int] | None:
    """The subsets, one a van, whose `lengths` (2^n,) add up to the least. The list is empty if that
    is inf, and None if time runs out."""
    loads = subset_sums((data.demands * ~data.collects)[1:])
    limit, first_routes = min(float(data.limit), loads[-1]), list[np.ndarray]()
    least = np.append(0, np.full(len(lengths) - 1, np.inf))
    for _ in range(fleet or 1):  # with a fleet, each round allows one van more
        if (division := divided(lengths, loads, limit, budget, least if fleet else None)) is None:
            return None
        least = division[0]
        first_routes.insert(0, division[1].astype(np.int32))
    subsets, left = [], len(lengths) - 1
    for first in first_routes * (1 if fleet else len(data.demands)):
        if subset := int(first[left]):
            subsets.append(subset)
            left ^= subset
    return subsets


def _why_none(instance: Instance, lengths: np.ndarray) -> str:
    """With any number of vans."""
    served = np.bitwise_or.reduce(np.flatnonzero(lengths < np.inf))
    for place in range(1, instance.size + 1):
        if not served >> (place - 1) & 1:
            return f"no route can serve {name_of(instance, place)} and keep to every limit"
    return "each stop has a valid route, but no set of routes serves every stop just once"
