"""Local search for CVRP, after the string removals of Christiaens and Vanden Berghe (2020).

A round takes a few stretches out of neighbouring routes and puts each customer back at its cheapest
place; simulated annealing decides whether to keep the result. No stretch is reversed, so costs may
be asymmetric. Routes are linked lists, in which 0 is the depot.
"""

from collections import namedtuple

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cvrp import Routes
from ...problems.routing.distances import MATRIX, detour_by, distance, distance_matrix, leg_lengths
from ...problems.routing.roads import GAP
from ...support.kernels import kernel
from ..base import Answer, Budget
from .annealing import cooling
from .savings import near_places, savings_routes
from .stand_ins import avoided_cost

ROUNDS_PER_CUSTOMER, MAX_ROUNDS, ROUNDS_BETWEEN_CLOCK_READS = 200, 2_000_000, 2000
FIRST_TEMPERATURE, LAST_TEMPERATURE = 2.0, 0.05
"""In units of `_spacing`."""
MEAN_REMOVED, LONGEST_STRETCH, MOST_REMOVED = 10, 10, 64
NEIGHBOURS_TRIED = 10
"""A customer is tried on both sides of this many of its neighbours whose routes have room."""
MATRIX_SIZE = 500
"""Up to this size a matrix stays in cache, and is quicker than computing each distance."""

# By customer: `before`, `after`, and `route`, which is -1 while it is out. By route: the rest.
Plan = namedtuple("Plan", "before after route load stops")
OUT = -1


def savings_search(instance: Instance, budget: Budget) -> Answer:
    near = near_places(instance, budget)
    return Answer(_search(instance, savings_routes(instance, near), near, budget))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return _search(instance, solution, near_places(instance, budget), budget)


def _search(instance: Instance, routes: Routes, near: np.ndarray, budget: Budget) -> Routes:
    if budget.spent:
        return routes
    metric, geometry = int(instance.data.metric), instance.data.geometry
    if instance.size <= MATRIX_SIZE:
        metric, geometry = MATRIX, distance_matrix(metric, geometry)
    demands, limit = instance.data.demands, float(instance.data.limit)
    after = np.zeros(instance.size + 1, np.int64)
    stops = np.array([stop for route in routes for stop in (*route, 0)])
    after[stops[:-1]], after[0] = stops[1:], 0
    best, excess, rng = after.copy(), 0.0, np.random.default_rng(budget.seed)
    rounds = min(ROUNDS_PER_CUSTOMER * instance.size, MAX_ROUNDS)
    spacing = _spacing(metric, geometry, near, avoided_cost(instance))
    stages = FIRST_TEMPERATURE, LAST_TEMPERATURE, rounds, ROUNDS_BETWEEN_CLOCK_READS
    for heat, count in cooling(*stages, budget):
        excess = _anneal(
            metric, geometry, near, demands, limit, after, best, excess, heat * spacing, count, rng
        )
    return _routes(best)


def _routes(after: np.ndarray) -> Routes:
    onward = after.tolist()
    routes = [[first] for first in sorted(set(range(1, len(after))) - set(onward[1:]))]
    for route in routes:
        while stop := onward[route[-1]]:
            route.append(stop)
    return routes


def _spacing(metric: int, geometry: np.ndarray, near: np.ndarray, avoided: float) -> float:
    """The mean distance to the fifth nearest place: about what a customer's detour costs. Roads to
    be avoided are left out, and a few remote places count for little."""
    nearest = near[:, :5]
    starts = np.arange(len(near)).repeat(nearest.shape[1])
    away = leg_lengths(metric, geometry, starts, nearest.flatten()).reshape(nearest.shape)
    fifth = away.max(axis=1, where=away < avoided, initial=0)
    return float(np.minimum(fifth, GAP * np.median(fifth) or np.inf).mean())


@kernel(nogil=True)
def _anneal(
    metric: int, geometry: np.ndarray, near: np.ndarray, demands: np.ndarray, limit: float,
    after: np.ndarray, best: np.ndarray, excess: float, temperature: float, rounds: int,
    rng: np.random.Generator,
) -> float:  # fmt: skip
    """Update `after` and `best`. `excess`, by which the first is longer, is returned anew."""
    plan = _plan(after, demands)  # made afresh, so that rounding cannot pile up in the loads
    longest = min(LONGEST_STRETCH, (len(after) - 1) / np.count_nonzero(plan.stops))
    removed = np.empty((MOST_REMOVED, 4), np.int64)  # customer, before, after and route
    ruined = np.full(len(after), -1)
    for number in range(rounds):
        centre = 1 + int(rng.random() * (len(after) - 1))
        stretches = 1 + int(rng.random() * (4 * MEAN_REMOVED / (1 + longest) - 1))
        count, change = 0, 0.0
        for rank in range(-1, near.shape[1]):
            stop = centre if rank < 0 else near[centre, rank]
            route = plan.route[stop]
            if route == OUT or ruined[route] == number:
                continue
            ruined[route] = number
            length = 1 + int(rng.random() * min(plan.stops[route], longest))
            for _ in range(int(rng.random() * length)):
                stop = plan.before[stop] or stop
            while length and stop:
                a, b = plan.before[stop], after[stop]
                removed[count, 0], removed[count, 1] = stop, a
                removed[count, 2], removed[count, 3] = b, route
                change -= detour_by(metric, geometry, a, stop, b)
                _unlink(plan, demands, stop)
                stop, length, count = b, length - 1, count + 1
            stretches -= 1
            if stretches == 0:
                break

        order = _insertion_order(metric, geometry, demands, removed[:count, 0], rng)
        change += _insert(metric, geometry, near, demands, limit, plan, order)
        if change < -temperature * np.log(1 - rng.random()):
            excess += change
            if excess < -1e-9 * temperature:
                excess = 0.0
                for stop in range(len(after)):
                    best[stop] = after[stop]
        else:
            for index in range(count):
                _unlink(plan, demands, removed[index, 0])
            for index in range(count - 1, -1, -1):
                stop, a = removed[index, 0], removed[index, 1]
                _link(plan, demands, a, stop, removed[index, 2], removed[index, 3])
    return excess


@kernel(nogil=True)
def _plan(after: np.ndarray, demands: np.ndarray) -> Plan:
    count = len(after)
    plan = Plan(
        np.zeros(count, np.int64), after, np.full(count, OUT), np.zeros(count),
        np.zeros(count, np.int64),
    )  # fmt: skip
    for stop in range(1, count):
        plan.before[after[stop]] = stop
    for first in range(1, count):
        stop = 0 if plan.before[first] else first
        while stop:
            plan.route[stop] = first
            plan.load[first] += demands[stop]
            plan.stops[first] += 1
            stop = after[stop]
    return plan


@kernel(nogil=True)
def _insertion_order(
    metric: int, geometry: np.ndarray, demands: np.ndarray, customers: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """At random, heaviest first, farthest first or nearest first."""
    rule, keys, order = rng.random(), np.empty(len(customers)), np.empty(len(customers), np.int64)
    for count, stop in enumerate(customers):
        if rule < 0.4:
            key = rng.random()
        elif rule < 0.7:
            key = -demands[stop]
        else:
            key = distance(metric, geometry, 0, stop) * (-1 if rule < 0.9 else 1)
        place = count
        while place and keys[place - 1] > key:
            keys[place], order[place] = keys[place - 1], order[place - 1]
            place -= 1
        keys[place], order[place] = key, stop
    return order


@kernel(nogil=True)
def _insert(
    metric: int, geometry: np.ndarray, near: np.ndarray, demands: np.ndarray, limit: float,
    plan: Plan, customers: np.ndarray,
) -> float:  # fmt: skip
    """Put each customer at its cheapest place, and return the length added."""
    added = 0.0
    for stop in customers:
        least, a, b, chosen = detour_by(metric, geometry, 0, stop, 0), 0, 0, OUT
        tried = 0
        for rank in range(near.shape[1]):
            other = near[stop, rank]
            route = plan.route[other]
            if route == OUT or plan.load[route] + demands[stop] > limit:
                continue
            for early, late in ((plan.before[other], other), (other, plan.after[other])):
                extra = detour_by(metric, geometry, early, stop, late)
                if extra < least:
                    least, a, b, chosen = extra, early, late, route
            tried += 1
            if tried == NEIGHBOURS_TRIED:
                break
        if chosen == OUT:
            chosen = stop
            while plan.stops[chosen]:
                chosen = (chosen + 1) % len(near)
        _link(plan, demands, a, stop, b, chosen)
        added += least
    return added


@kernel(nogil=True, inline="always")
def _link(plan: Plan, demands: np.ndarray, a: int, stop: int, b: int, route: int) -> None:
    plan.after[a] = plan.before[b] = stop  # the depot's own links are written, and never read
    plan.before[stop], plan.after[stop], plan.route[stop] = a, b, route
    plan.load[route] += demands[stop]
    plan.stops[route] += 1


@kernel(nogil=True, inline="always")
def _unlink(plan: Plan, demands: np.ndarray, stop: int) -> None:
    a, b, route = plan.before[stop], plan.after[stop], plan.route[stop]
    plan.after[a], plan.before[b], plan.route[stop] = b, a, OUT
    plan.load[route] -= demands[stop]
    plan.stops[route] -= 1
