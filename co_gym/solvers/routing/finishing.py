"""Cheap rules that finish a solution whose solver ran out of time, or that rounding has put a hair
past a limit. They pay no heed to missing roads."""

from itertools import chain

import numpy as np

from ...problem import Instance, Solution
from ...problems.routing.cvrp import CVRP, Routes
from ...problems.routing.distances import cycle_length, leg_lengths
from ...problems.routing.op import OP
from ...problems.routing.pctsp import PCTSP
from ...problems.routing.sdvrp import SDVRP
from .construction import quick_order


def finished(instance: Instance, begun: Solution, order: np.ndarray | None = None) -> Solution:
    """`begun`, and then as many other places as the rules ask for or allow. They are taken in
    `order`, which lists every place; by default, near ones first."""
    problem = instance.problem
    if isinstance(problem, CVRP):
        rest = _others(instance, list(dict.fromkeys(chain([0], *begun))), order)
        return _delivered(instance, [*begun, rest], splits=isinstance(problem, SDVRP))
    if not isinstance(problem, OP | PCTSP):
        return begun + _others(instance, begun, order)
    trip = begun + _others(instance, [0, *begun], order)
    if isinstance(problem, OP):
        return _cut_to_length(instance, trip)
    return up_to_quota(trip, len(begun), getattr(instance.data, problem.paid), instance.data.quota)


def within_limits(instance: Instance, solution: Solution) -> Solution:
    """With the capacity, the longest length or the quota met as the checker adds them up."""
    problem = instance.problem
    if isinstance(problem, CVRP):
        return _delivered(instance, solution, splits=isinstance(problem, SDVRP))
    if isinstance(problem, OP):
        return _cut_to_length(instance, solution)
    return finished(instance, solution) if isinstance(problem, PCTSP) else solution


def up_to_quota(trip: list[int], least: int, prizes: np.ndarray, quota: float) -> list[int]:
    """The shortest beginning of `trip` that reaches the quota and has `least` customers, or all."""
    paid = prizes[trip]
    count = max(least, int(np.searchsorted(np.append(0, paid).cumsum(), quota)))
    while count < len(trip) and paid[:count].sum() < quota:
        count += 1
    return trip[:count]


def _others(instance: Instance, visited: list[int], order: np.ndarray | None) -> list[int]:
    if order is None:
        order = quick_order(int(instance.data.metric), instance.data.geometry, visited)
    return order[~np.isin(order, visited)].tolist()


def _cut_to_length(instance: Instance, trip: list[int]) -> list[int]:
    """The longest beginning of `trip` from which the way home fits."""
    places, stops = (int(instance.data.metric), instance.data.geometry), np.array([0, *trip])
    lengths = leg_lengths(*places, stops[:-1], stops[1:]).cumsum()
    lengths += leg_lengths(*places, stops[1:], np.zeros(len(trip), np.int64))
    for last in np.flatnonzero(lengths <= instance.data.limit)[::-1]:
        if cycle_length(*places, np.append(trip[: last + 1], 0)) <= instance.data.limit:
            return trip[: last + 1]
    return []


def _delivered(instance: Instance, routes: Routes, splits: bool) -> Routes:
    """The same visits, with a new route wherever a vehicle cannot go on."""
    data = instance.data
    capacity, needs = float(data.capacity), data.demands.tolist()
    # Half of the rounding allowance is kept back, so that the order of adding cannot matter.
    crumb = (float(data.limit) - capacity) / (1 if splits else 2)
    kept: Routes = []
    served, aboard = set(), 0.0
    # The second round is for customers whose split delivery was never completed.
    for route in chain(routes, ([one] for one in chain(*routes) if splits)):
        setting_out = True
        for customer in route:
            if customer in served:
                continue
            need = needs[customer]
            if setting_out or (aboard <= crumb and need > 0 if splits else need > aboard + crumb):
                kept.append([])
                aboard, setting_out = capacity, False
            kept[-1].append(customer)
            if need <= aboard + crumb:
                served.add(customer)
            needs[customer], aboard = need - aboard, aboard - need
            if splits:
                aboard = max(aboard, 0.0)
    return kept
