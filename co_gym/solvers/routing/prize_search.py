"""Local search for OP and PCTSP.

A round takes a stretch out of the tour or forces a few customers in, and then repairs it by greedy
insertion, 2-opt and dropping; simulated annealing decides whether to keep the result.
"""

import numpy as np

from ...errors import whole_number
from ...problem import Instance, Solution
from ...problems.routing.distances import distance_matrix
from ...problems.routing.neighbours import neighbour_lists
from ...support.kernels import kernel
from ..base import Answer, Budget
from .annealing import cooling
from .prize_moves import cheapest_place, insert, remove, repair, tour_length
from .prize_terms import Terms, terms_of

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
    return Answer(search(instance, terms_of(instance), [], budget))


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return search(instance, terms_of(instance), solution, budget)


def search(
    instance: Instance, terms: Terms, start: list[int], budget: Budget, fixed: int = 0,
    effort: float = 1.0,
) -> list[int]:  # fmt: skip
    """A valid tour from `start`, which may fall short of the quota."""
    size = whole_number("the size for this local search", instance.size, 1, MAX_SIZE)
    places = int(instance.data.metric), instance.data.geometry
    costs, near = distance_matrix(*places), neighbour_lists(*places, MOST_FORCED)
    tour = np.zeros(size + 2, np.int64)
    tour[1 : len(start) + 1] = start
    given = tour.copy()
    repair(costs, terms, terms.penalties, tour, len(start), fixed)
    if tour_length(costs, tour) > terms.limit:  # by rounding, or odd costs
        tour = given
    best, rng = tour.copy(), np.random.default_rng(budget.seed)
    rounds = int(effort * min(ROUNDS_PER_CUSTOMER * size, MOST_WORK // size**2))
    at_once = max(1, WORK_BETWEEN_CLOCK_READS // size**2)
    for heat, count in cooling(FIRST_TEMPERATURE, LAST_TEMPERATURE, rounds, at_once, budget):
        _anneal(costs, near, terms, tour, best, fixed, heat, count, rng)
    return best[best > 0].tolist()


@kernel(nogil=True)
def _anneal(
    costs: np.ndarray, near: np.ndarray, terms: Terms, tour: np.ndarray,
    best: np.ndarray, fixed: int, heat: float, rounds: int, rng: np.random.Generator,
) -> None:  # fmt: skip
    """Update `tour` and `best`."""
    size = len(tour) - 2
    least, _ = _cost(costs, terms, best)
    cost, length = _cost(costs, terms, tour)
    temperature, slack_price = heat * least / size, 0.0
    if terms.toll == 0:
        temperature = heat * terms.penalties.sum() / size
        slack_price = SLACK_WORTH * (terms.penalties.sum() - least) / max(terms.limit, 1e-200)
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
        repair(costs, terms, worth, trial, count, fixed)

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
    length, missed = tour_length(costs, tour), terms.penalties.sum()
    for stop in tour:
        missed -= terms.penalties[stop]
    return terms.toll * length + missed, length


@kernel(nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(source)):
        target[position] = source[position]
