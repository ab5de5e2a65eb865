"""The exact solver of TSP and ATSP: Held–Karp while its table fits, then HiGHS."""

from ...problem import Instance
from ...problems.routing.distances import distance_matrix
from ..base import Answer, Budget
from . import directed_search, held_karp, local_search
from .subtour_cuts import solve_by_cuts

MAX_SIZE = 500


def exact_tour(instance: Instance, budget: Budget) -> Answer:
    costs = distance_matrix(int(instance.data.metric), instance.data.geometry)
    if instance.size <= held_karp.MAX_SIZE and (tour := held_karp.held_karp(costs, budget)):
        return Answer(tour, proved=True)
    search = local_search if (costs == costs.T).all() else directed_search
    known = search.iterated_search(instance, budget).solution
    assert known is not None
    return solve_by_cuts(costs, known, budget)
