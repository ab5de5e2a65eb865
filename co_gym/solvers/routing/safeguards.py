"""What goes round every routing solver, so that none need think of missing roads or huge costs.

The solver is given a stand-in with moderate costs, and its answer is held to the real instance.
"""

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ...problems.routing.distances import MATRIX
from ...problems.routing.places import MissingRoad, PlaceProblem
from ...problems.routing.prize_tour import PrizeTourProblem
from ...problems.routing.tsp import TourProblem
from ..base import Answer, Budget
from .finishing import within_limits
from .stand_ins import avoided_cost, eased, for_proof, for_search

MENDING_TRIES = 10
MENDING_SHARE = 0.25
"""Of the time, kept back where roads are missing."""
MENDED = "its own rule met a missing road, so local search mended the solution"
NOT_FOUND = "no solution was found that keeps to the roads"
ROUNDED_OFF = "the best solution lies within rounding error of a limit"

Run = Callable[[Instance, Budget], Answer]
Polish = Callable[[Instance, Solution, Budget], Solution]


def safe_heuristic(run: Run, mend: Polish | None = None, plays: bool = False) -> Run:
    """`mend` is the local search that takes over from an answer with a missing road. A solver that
    `plays` the environment is kept on the roads by its masks, and gets no stand-in."""

    def solve(instance: Instance, budget: Budget) -> Answer:
        if is_cut_off(instance):
            return Answer(None, proved=True)
        assert isinstance(instance.problem, PlaceProblem)
        shown = instance.problem.guarded(instance) if plays else for_search(instance)
        own = copy.copy(budget)
        if mend and avoided_cost(shown) < np.inf and instance.data.geometry.max() == np.inf:
            own.deadline -= MENDING_SHARE * budget.left
        answer = run(shown, own)
        if (valid := _valid(instance, answer.solution)) is not None:
            return answer if valid is answer.solution else Answer(valid, reason=answer.reason)
        if mend is None or budget.spent:
            return Answer(None, reason=NOT_FOUND)
        solution, stand_in = answer.solution, for_search(instance) if plays else shown
        for attempt in range(MENDING_TRIES):
            if budget.spent:
                break
            turn = Budget(budget.left, (budget.seed + 1 + attempt) % 2**32).at_most()
            if attempt % 2:
                solution = mend(eased(stand_in), solution, turn.share(0.5).at_most())
            solution = mend(stand_in, solution, turn)
            if (valid := _valid(instance, solution)) is not None:
                return Answer(valid, reason=MENDED)
        return Answer(None, reason=NOT_FOUND)

    return solve


def safe_polish(polish: Polish) -> Polish:
    def improve(instance: Instance, solution: Solution, budget: Budget) -> Solution:
        if budget.spent:
            return solution
        found = _valid(instance, polish(for_search(instance), solution, budget))
        return solution if found is None else _better(instance, found, solution)

    return improve


def safe_exact(run: Run) -> Run:
    """`run` must itself leave out the roads that cost `inf`."""

    def solve(instance: Instance, budget: Budget) -> Answer:
        if is_cut_off(instance):
            return Answer(None, proved=True)
        stand_in, ranks_alike = for_proof(instance)
        answer, check = _held_to_limits(stand_in, run(stand_in, budget)), instance.problem.check
        found = answer.solution
        if found is None or ranks_alike or check(stand_in, found) == check(instance, found):
            return answer
        again = _held_to_limits(instance, run(instance, budget))
        if again.solution is None:
            return Answer(found, bound=answer.bound, reason=again.reason)
        return replace(again, solution=_better(instance, again.solution, found))

    return solve


def is_cut_off(instance: Instance) -> bool:
    """Whether the missing roads plainly leave no way to visit every place."""
    data = instance.data
    optional_visits = isinstance(instance.problem, PrizeTourProblem)
    if data.metric != MATRIX or optional_visits or data.geometry.max() < np.inf:
        return False
    roads = data.geometry < np.inf
    back = np.ascontiguousarray(roads.T)
    if isinstance(instance.problem, TourProblem) and instance.size > 2:
        neighbours = np.count_nonzero(roads | back, axis=1) - 1
        if neighbours.min() < 2:
            return True
    return not (_reaches_all(roads) and _reaches_all(back))


def _reaches_all(roads: np.ndarray) -> bool:
    reached = newest = np.arange(len(roads)) == 0
    while newest.any():
        newest = roads[newest].any(axis=0) & ~reached
        reached = reached | newest
    return bool(reached.all())


def _valid(instance: Instance, solution: Solution) -> Solution | None:
    """The solution, mended if rounding put it past a limit. None if it uses a missing road."""
    try:
        try:
            instance.problem.check(instance, solution)
        except InvalidSolution:
            solution = within_limits(instance, solution)
            instance.problem.check(instance, solution)
    except MissingRoad:
        return None
    return solution


def _held_to_limits(instance: Instance, answer: Answer) -> Answer:
    if answer.solution is None or (valid := _valid(instance, answer.solution)) is answer.solution:
        return answer
    return Answer(valid, reason=ROUNDED_OFF)


def _better(instance: Instance, *solutions: Solution) -> Solution:
    best = max if instance.problem.maximize else min
    return best(solutions, key=lambda solution: instance.problem.check(instance, solution))
