"""Cheapest insertion: each stop in turn goes where it adds the least length and breaks no rule."""

import numpy as np

from ...problem import Instance
from ...problems.inputs import ROUNDING_ALLOWANCE
from ...problems.routing.distances import distance, leg_lengths
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..random_play import random_play
from ..routing.pyvrp_search import Routes
from ..watch import OUT_OF_TIME, QUICK_SIZE, if_hurried, is_set, watched

PASSES = 3
"""A stop that fits nowhere is tried again, since later stops may open a road to it."""
HURRIED_CHOICES = 100
"""Out of time, a stop can only follow one of so many that were placed last."""
_LENIENT = 1 + ROUNDING_ALLOWANCE / 2

PLACE, ROUTE, NEXT = range(3)
COST, DRIVE, CLOCK, BUSY, LATEST, DUE, REST, FINISH = range(8)
"""Of a node in a route. COST and DRIVE are of the road to the next. CLOCK, BUSY and LATEST are as
in `problems/vrp/driving.py`, on leaving. The van must arrive by DUE, then has the REST of the route
to work, and can FINISH no earlier than the windows ahead allow."""
DELIVERED, COLLECTED, LENGTH = range(3)


def insertion(instance: Instance, budget: Budget) -> Answer:
    routes = first_routes(instance, budget)
    if not is_plan(instance, routes):
        return Answer(None)
    return Answer(routes, reason=if_hurried(budget, instance.size))


def first_routes(instance: Instance, budget: Budget) -> Routes:
    """Valid routes, which may be more than the fleet and may leave stops out.

    The farthest stops go first. If that takes too many vans, a van is added only for a stop that
    fits nowhere else, and the most urgent or the heaviest stops are tried first too.
    """
    data, places = instance.data, np.arange(instance.size + 1)
    away = leg_lengths(int(data.metric), data.geometry, 0 * places, places) + data.home
    late = data.collects & ~data.lone_pickups
    tries = []
    for key, thrifty in (-away, False), (-away, True), (data.closes, True), (-data.demands, True):
        order = 1 + np.lexsort((-away[1:], key[1:], late[1:]))
        tries.append(_inserted(instance, order, thrifty, budget))
        if is_plan(instance, tries[-1]) or (thrifty and if_hurried(budget, instance.size)):
            break
    return min(tries, key=lambda routes: (-sum(map(len, routes)), len(routes)))


def is_plan(instance: Instance, routes: Routes) -> bool:
    """Whether valid routes serve every stop within the fleet."""
    return serves_all(instance, routes) and len(routes) <= instance.data.vehicles


def serves_all(instance: Instance, routes: Routes) -> bool:
    return sum(map(len, routes)) == instance.size


def random_routes(instance: Instance, budget: Budget) -> Answer:
    """The `random` solver. If time runs out on a large day, the stops of no finished route are
    inserted in random order."""

    def finish(actions: list[int], rng: np.random.Generator) -> Answer:
        routes = instance.problem.solution(instance, actions)[:-1]
        waiting = np.setdiff1d(np.arange(1, instance.size + 1), np.concatenate([[], *routes]))
        routes += _inserted(instance, rng.permutation(waiting), True, budget)
        return Answer(routes, reason=OUT_OF_TIME) if is_plan(instance, routes) else Answer(None)

    return random_play(instance, budget, finish if instance.size > QUICK_SIZE else None)


def _inserted(instance: Instance, order: np.ndarray, thrifty: bool, budget: Budget) -> Routes:
    data, count = instance.data, instance.size + 1
    following = watched(
        budget, instance.size, _insert, order, thrifty, int(data.metric), data.geometry,
        getattr(data, "times", np.zeros((0, 0))), float(data.pace), data.home, data.home_time,
        data.demands, data.collects, bool(data.lone_pickups), data.opens, data.closes * _LENIENT,
        data.service, float(data.capacity + data.limit) / 2, float(data.max_length) * _LENIENT,
        float(data.max_duration) * _LENIENT,
    ).tolist()  # fmt: skip
    routes = []
    for place in filter(None, following[count:]):
        routes.append(route := list[int]())
        while place:
            route.append(place)
            place = following[place]
    return routes


@kernel(nogil=True)
def _insert(
    order: np.ndarray, thrifty: bool, metric: int, geometry: np.ndarray, times: np.ndarray,
    pace: float, home: np.ndarray, home_time: np.ndarray, demands: np.ndarray,
    collects: np.ndarray, lone_pickups: bool, opens: np.ndarray, closes: np.ndarray,
    service: np.ndarray, limit: float, max_length: float, shift: float, halt: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Each node's successor (2N,). Node N + r starts route r, and node 0 ends every route."""
    count = len(demands)
    links, nodes = np.zeros((2 * count, 3), np.int64), np.zeros((2 * count, 8))
    totals = np.zeros((count, 3))
    placed, chain = np.zeros(2 * count, np.int64), np.zeros(count + 1, np.int64)
    nodes[0, DUE] = closes[0]
    for route in range(count):
        links[count + route, ROUTE] = route
        nodes[count + route, CLOCK], nodes[count + route, LATEST] = opens[0], np.inf
    known, spare = 0, count  # the spare node starts the first route that is still empty
    for turn in range(PASSES * len(order)):
        stop = order[turn % len(order)]
        if links[stop, PLACE]:
            continue
        placed[known], kind = spare, int(collects[stop])
        least, best, roads = np.inf, 0, (0.0, 0.0, 0.0, 0.0)
        for at in range(max(0, known - HURRIED_CHOICES) if is_set(halt) else 0, known + 1):
            node = placed[at]
            a, route, b = links[node, PLACE], links[node, ROUTE], links[node, NEXT]
            if (
                totals[route, kind] + demands[stop] > limit
                or nodes[node, CLOCK] > closes[stop]
                or opens[stop] > nodes[b, DUE]
                or collects[a] > collects[stop]
                or (kind and ((a == 0 and not lone_pickups) or (b and not collects[b])))
                or (node == spare and thrifty and best)
            ):
                continue
            there = distance(metric, geometry, a, stop)
            onward = distance(metric, geometry, stop, b) if b else home[stop]
            added = there + onward - nodes[node, COST]
            if added >= least or totals[route, LENGTH] + added > max_length:
                continue
            drive, drive_on = pace * there, pace * onward
            if len(times):
                drive, drive_on = times[a, stop], times[stop, b] if b else home_time[stop]
            start = max(nodes[node, CLOCK] + drive, opens[stop])
            arrival = start + service[stop] + drive_on
            busy = nodes[node, BUSY] + drive + service[stop] + drive_on
            latest = min(
                nodes[node, LATEST], closes[stop] - nodes[node, BUSY] - drive, nodes[b, DUE] - busy
            )
            finish = max(arrival + nodes[b, REST], nodes[b, FINISH])
            in_windows = start <= closes[stop] and arrival <= nodes[b, DUE]
            if in_windows and max(busy + nodes[b, REST], finish - latest) <= shift:
                least, best, roads = added, node, (there, drive, onward, drive_on)
        if not best:
            continue
        if best == spare:
            known, spare = known + 1, spare + 1
        placed[known], route = stop, links[best, ROUTE]
        known += 1
        links[stop, PLACE], links[stop, ROUTE], links[stop, NEXT] = stop, route, links[best, NEXT]
        links[best, NEXT] = stop
        nodes[best, COST], nodes[best, DRIVE], nodes[stop, COST], nodes[stop, DRIVE] = roads
        totals[route, kind] += demands[stop]
        totals[route, LENGTH] = _retime(count + route, links, nodes, chain, opens, closes, service)
    return links[:, NEXT].copy()


@kernel()
def _retime(
    node: int, links: np.ndarray, nodes: np.ndarray, chain: np.ndarray, opens: np.ndarray,
    closes: np.ndarray, service: np.ndarray,
) -> float:  # fmt: skip
    """Renew the times of the route that starts at `node`, and return its length."""
    stops, length = 0, nodes[node, COST]
    while links[node, NEXT]:
        stop, drive = links[node, NEXT], nodes[node, DRIVE]
        nodes[stop, CLOCK] = max(nodes[node, CLOCK] + drive, opens[stop]) + service[stop]
        nodes[stop, BUSY] = nodes[node, BUSY] + drive + service[stop]
        nodes[stop, LATEST] = min(nodes[node, LATEST], closes[stop] - nodes[node, BUSY] - drive)
        length += nodes[stop, COST]
        node = chain[stops] = stop
        stops += 1
    for at in range(stops - 1, -1, -1):
        stop = chain[at]
        after, work = links[stop, NEXT], service[stop] + nodes[stop, DRIVE]
        nodes[stop, DUE] = min(closes[stop], nodes[after, DUE] - work)
        nodes[stop, REST] = work + nodes[after, REST]
        nodes[stop, FINISH] = max(opens[stop] + nodes[stop, REST], nodes[after, FINISH])
    return length
