"""Split a gap to the hindsight optimum into the policy's own loss and what nobody could know."""

from collections.abc import Sequence

from ..errors import InputError
from ..oracle import Oracle, best_actions
from ..result import Result
from .statistics import Score, gap

REGRET, UNFORESEEABLE = "expected_regret_percent", "unforeseeable_percent"


def split_gaps(results: Sequence[Result], scores: Sequence[Score]) -> None:
    """Add both parts to the metrics of each solver's score on one instance, if the oracle takes it.

    The unforeseeable part is the best policy's own gap. An episode's regrets add up, on average, to
    what its policy loses against that one, with far less luck than the difference of objectives.
    """
    instance, bound = results[0].instance, scores[0].reference
    if bound is None or scores[0].reference_status != "bound":
        return
    try:
        oracle = Oracle(instance)
    except InputError:
        return
    problem = instance.problem
    best = problem.check(instance, problem.solution(instance, best_actions(oracle)))
    unforeseeable = 100 * gap(best, bound, problem.maximize)
    for result, score in zip(results, scores, strict=True):
        if result.feasible:
            regret = 100 * sum(oracle.regrets(result.actions)) / (abs(bound) or 1)
            score.metrics.update({REGRET: regret, UNFORESEEABLE: unforeseeable})
