"""Local search for OP and PCTSP.

A round takes a stretch out of the tour or forces a few customers in, and then repairs it by greedy
insertion, 2-opt and dropping; simulated annealing decides whether to keep the result.
"""

from functools import partial

import numpy as np

from ...errors import whole_number
from ...problem import Instance, Solution
from ...problems.routing.distances import MATRIX, distance
from ...problems.routing.neighbours import neighbour_lists
from ...problems.routing.roads import GAP
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, QUICK_SIZE, is_set, watched
from .annealing import cooling
from .construction import quick_order
from .finishing import finished, up_to_quota
from .prize_moves import cheapest_place, insert, remove, repair, tour_length
from .prize_terms import Terms, terms_of
from .stand_ins import avoided_cost

MAX_SIZE = 5_000
"""The matrix of costs then takes 200 MB."""
ROUNDS_PER_CUSTOMER = 50
MOST_WORK, WORK_BETWEEN_CLOCK_READS = 2 * 10**9, 10**7
"""A round's work is the square of the size."""
FIRST_TEMPERATURE, LAST_TEMPERATURE = 2.0, 0.2
"""In units of the mean cost of a customer."""
LONGEST_STRETCH, MOST_FORCED, NOISE = 30, 6, 0.6
SLACK_WORTH = 0.3
"""In OP, unused length is valued at this share of what used length earns."""


def iterated_search(instance: Instance, budget: Budget) -> Answer:
    search = PrizeSearch(instance, budget)
    tour = search.improve(terms_of(instance), [], budget)
    return Answer(tour, reason=OUT_OF_TIME if search.hurried else "")


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return PrizeSearch(instance, budget).improve(terms_of(instance), solution, budget)


class PrizeSearch:
    def __init__(self, instance: Instance, budget: Budget) -> None:
        size = whole_number("the size for this local search", instance.size, 1, MAX_SIZE)
        metric, geometry = int(instance.data.metric), instance.data.geometry
        self.instance, self.near = instance, neighbour_lists(metric, geometry, MOST_FORCED)
        self.costs = (
            geometry if metric == MATRIX else watched(budget, size, _matrix, metric, geometry)
        )
        self.hurried = False
        """Whether time ran out before a first tour was complete."""

    def improve(
        self, terms: Terms, start: list[int], budget: Budget, fixed: int = 0, effort: float = 1.0
    ) -> list[int]:
        """A valid tour from `start`, which may fall short of the quota."""
        size, costs = self.instance.size, self.costs
        if len(costs) == 0:
            return self._in_a_hurry(terms, start)
        tour = np.zeros(size + 2, np.int64)
        tour[1 : len(start) + 1] = start
        given = tour.copy()
        watched(budget, size, repair, costs, terms, terms.penalties, tour, len(start), fixed)
        if tour_length(costs, tour) > terms.limit:  # by rounding, or odd costs
            tour = given
        if budget.spent and size > QUICK_SIZE:
            ways = (self._in_a_hurry(terms, one) for one in (start, tour[tour > 0].tolist()))
            return min(ways, key=partial(terms.cost, costs))
        best, rng = tour.copy(), np.random.default_rng(budget.seed)
        rounds = int(effort * min(ROUNDS_PER_CUSTOMER * size, MOST_WORK // size**2))
        at_once = max(1, WORK_BETWEEN_CLOCK_READS // size**2)
        scale = _usual_amounts(terms), avoided_cost(self.instance)
        for heat, count in cooling(FIRST_TEMPERATURE, LAST_TEMPERATURE, rounds, at_once, budget):
            watched(
                budget, size, _anneal, costs, self.near, terms, *scale, tour, best, fixed, heat,
                count, rng,
            )  # fmt: skip
        return best[best > 0].tolist()

    def _in_a_hurry(self, terms: Terms, begun: list[int]) -> list[int]:
        self.hurried, data = True, self.instance.data
        if not terms.toll:
            return finished(self.instance, begun)
        order = quick_order(int(data.metric), data.geometry, [0, *begun])
        return up_to_quota(order[1:].tolist(), len(begun), terms.prizes, terms.quota)


def _usual_amounts(terms: Terms) -> np.ndarray:
    """The penalties that set the temperature: a few huge ones would keep the search hot."""
    positive = terms.penalties[terms.penalties > 0]
    return np.minimum(terms.penalties, GAP * np.median(positive) if len(positive) else 0)


@kernel(nogil=True)
def _matrix(metric: int, points: np.ndarray, halt: np.ndarray) -> np.ndarray:
    """The distances (n, n), or none if it is halted: on a globe they can take seconds."""
    costs = np.empty((len(points), len(points)))
    for a in range(len(points)):
        if is_set(halt):
            return np.empty((0, 0))
        for b in range(len(points)):
            costs[a, b] = distance(metric, points, a, b)
    return costs


@kernel(nogil=True)
def _anneal(
    costs: np.ndarray, near: np.ndarray, terms: Terms, usual: np.ndarray, avoided: float,
    tour: np.ndarray, best: np.ndarray, fixed: int, heat: float, rounds: int,
    rng: np.random.Generator, halt: np.ndarray,
) -> None:  # fmt: skip
    """Update `tour` and `best`."""
    size = len(tour) - 2
    least, _ = _cost(costs, terms, best)
    cost, length = _cost(costs, terms, tour)
    driven = earned = 0.0
    for position in range(1, size + 2):
        leg = costs[best[position - 1], best[position]]
        driven += leg if leg < avoided else 0.0
        earned += usual[best[position]]
    temperature, slack_price = heat * (driven + usual.sum() - earned) / size, 0.0
    if terms.toll == 0:
        temperature = heat * usual.sum() / size
        slack_price = SLACK_WORTH * earned / max(terms.limit, 1e-200)
    trial, worth = tour.copy(), terms.penalties.copy()
    for _ in range(rounds):
        _copy(tour, trial)
        count = int(np.count_nonzero(trial))
        if count > fixed and rng.random() < 0.75:
            first = fixed + 1 + int(rng.random() * (count - fixed))
            longest = min(LONGEST_STRETCH, count + 1 - first)
            for _ in range(1 + int(rng.random() ** 2 * longest)):
                count = remove(trial, count, first)
        if rng.random() < 0.5:
            centre = 1 + int(rng.random() * size)
            for rank in range(-1, int(rng.random() * near.shape[1])):
                stop = centre if rank < 0 else near[centre, rank]
                if stop not in trial[: count + 1]:
                    _, behind = cheapest_place(costs, trial, count, fixed, stop)
                    count = insert(trial, count, behind, stop)
        for stop in range(size + 1):
            worth[stop] = terms.penalties[stop] * (1 + NOISE * (2 * rng.random() - 1))
        repair(costs, terms, worth, trial, count, fixed, halt)
        if is_set(halt):
            return

        new_cost, new_length = _cost(costs, terms, trial)
        change = new_cost - cost + slack_price * (new_length - length)
        if new_length > terms.limit:
            continue
        if new_cost < least:
            least = new_cost
            _copy(trial, best)
        if change <= -temperature * np.log(1 - rng.random()):
            cost, length = new_cost, new_length
            _copy(trial, tour)


@kernel(nogil=True)
def _cost(costs: np.ndarray, terms: Terms, tour: np.ndarray) -> tuple[float, float]:
    """The cost, and the length."""
    length, missed = tour_length(costs, tour), terms.penalties.copy()
    for stop in tour:
        missed[stop] = 0
    return terms.toll * length + missed.sum(), length


@kernel(nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(source)):
        target[position] = source[position]
