"""Iterated Lin–Kernighan, the best heuristic for symmetric tours.

A 2-opt tour is improved by `chains` of moves among each city's `candidates`. Then it gets local
double-bridge `kicks`, each repaired in the same way.
"""

from dataclasses import replace

import numpy as np

from ...arrays import Arrays
from ...problem import Instance, Solution
from ...problems.routing.cycles import starting_at
from ...problems.routing.distances import MATRIX, leg_lengths
from ...problems.routing.neighbours import neighbour_lists
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME
from .candidates import alpha_nearest
from .chains import MOST_CUTS, Candidates, new_chain
from .construction import nearest_neighbour_tour
from .k_opt import Costs, Move, Tour
from .kicks import EXCESS, WAITING, advance, new_progress
from .local_search import NEIGHBOURS, rounding_noise, settled, useful_kicks
from .stand_ins import avoided_cost

KICKS_PER_CITY, MAX_KICKS = 6, 30_000
"""Where no time is given."""
LEAST_SIZE = 5
SETUP_SHARE, SETUP_SECONDS_PER_CITY = 0.2, 5e-6
"""Of the time, for finding the candidates; and about how much of that cannot be interrupted."""
WALK = 50
"""A kick cuts the tour at a city, and at the ends of three random walks of this many steps."""
KICKS_AT_ONCE = 256
WORK_BETWEEN_CLOCK_READS = 50_000
"""A few milliseconds."""
HEAT = 0.1
"""The first temperature, over the mean length of a leg."""


def iterated_search(instance: Instance, budget: Budget) -> Answer:
    merged, site_of = _merged(instance)
    places = int(merged.data.metric), merged.data.geometry
    near = neighbour_lists(*places, NEIGHBOURS)
    start, whole = nearest_neighbour_tour(*places, budget.share(0.5), near=near)
    tour = _searched(merged, near, settled(merged, near, start, budget), budget)
    return Answer(_spread(tour, site_of, 0), reason="" if whole else OUT_OF_TIME)


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    """To a local optimum of 2-opt and Or-opt, and then by iterated Lin–Kernighan for as long as was
    asked, if a time was."""
    merged, site_of = _merged(instance)
    visits = site_of[solution]
    start = visits[np.sort(np.unique(visits, return_index=True)[1])]
    near = neighbour_lists(int(merged.data.metric), merged.data.geometry, NEIGHBOURS)
    tour = settled(merged, near, start, budget)
    if budget.chosen:
        tour = _searched(merged, near, tour, budget)
    return _spread(tour, site_of, solution[0])


def _merged(instance: Instance) -> tuple[Instance, np.ndarray]:
    """With one city for each site, and each city's site (n,). Cities at the same point would fill
    each other's lists of neighbours."""
    metric, points = instance.data.metric, instance.data.geometry
    if metric != MATRIX:
        _, firsts, site_of = np.unique(points @ [1, 1j], return_index=True, return_inverse=True)
        if len(firsts) < instance.size:
            sites = Arrays(metric=metric, geometry=points[firsts])
            return replace(instance, size=len(firsts), data=sites), site_of
    return instance, np.arange(instance.size)


def _spread(tour: np.ndarray, site_of: np.ndarray, first: int) -> list[int]:
    """The cities of each site of `tour` in turn, from the city `first`."""
    return starting_at(np.argsort(tour.argsort()[site_of], kind="stable").tolist(), first)


def _searched(
    instance: Instance, near: np.ndarray, order: np.ndarray, budget: Budget
) -> np.ndarray:
    size, places = instance.size, (int(instance.data.metric), instance.data.geometry)
    if size < LEAST_SIZE or budget.left <= SETUP_SECONDS_PER_CITY * size:
        return order
    avoided, setup = avoided_cost(instance), budget.share(SETUP_SHARE)
    costs, candidates = alpha_nearest(
        *places, near, order, avoided, setup if budget.chosen else setup.at_most()
    )
    legs = leg_lengths(*places, order, np.roll(order, -1))
    search, paths = _Search(costs, candidates, order, legs), np.hstack([near, candidates.cities])
    rng, heat = np.random.default_rng(budget.seed), HEAT * abs(legs[legs < avoided].sum()) / size
    most = min(KICKS_PER_CITY * size, MAX_KICKS)
    most = max(most, useful_kicks(size)) if budget.chosen else most

    # Once every city has had a kick, some that lengthen the tour are kept too, fewer and fewer.
    batch, seconds = min(KICKS_AT_ONCE, 2 * size), budget.left
    for made in range(0, most, batch):
        if not (left := budget.left):
            break
        to_come = min(1 - made / most, left / seconds if budget.chosen else 1)
        allowances = heat * to_come * (made >= size) * rng.standard_exponential(batch)
        search.run(_draw_kicks(paths, batch, rng), allowances, budget)
    return search.best


def _draw_kicks(paths: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, 4): cities that lie close together, by walks along `paths` (n, k)."""
    kicks = rng.integers(len(paths), size=count).repeat(4).reshape(count, 4)
    for turns in rng.integers(paths.shape[1], size=(WALK, count, 3)):
        kicks[:, 1:] = paths[kicks[:, 1:], turns]
    return kicks


class _Search:
    """The arrays that the compiled search works on, and the shortest tour that it has kept."""

    def __init__(
        self, costs: Costs, candidates: Candidates, order: np.ndarray, lengths: np.ndarray
    ) -> None:
        legs = lengths + (costs.penalties[order] + costs.penalties[np.roll(order, -1)])
        first = order, np.argsort(order), legs
        self.tour, self.kept, spare = (Tour(*map(np.copy, first)) for _ in range(3))
        move = Move(np.zeros(MOST_CUTS, np.int64), np.zeros(2 * MOST_CUTS, np.int64))
        self.progress, self.best, self.shortest = new_progress(order), order, legs.sum()
        noise = 8 * rounding_noise(costs.metric, costs.geometry)  # a chain adds up many legs
        self._state = (
            costs, candidates, self.tour, self.kept, spare, new_chain(len(order)), move,
            self.progress, noise,
        )  # fmt: skip

    def run(self, kicks: np.ndarray, allowances: np.ndarray, budget: Budget) -> None:
        """Finish any repair, and make the `kicks`. Each may lengthen the tour by its allowance."""
        made = 0
        while (made < len(kicks) or self.progress.counters[WAITING]) and not budget.spent:
            made += advance(*self._state, kicks[made:], allowances[made:], WORK_BETWEEN_CLOCK_READS)
        tour = self.tour if self.progress.amounts[EXCESS] < 0 else self.kept
        if (length := tour.legs.sum()) < self.shortest:
            self.best, self.shortest = tour.order.copy(), length
