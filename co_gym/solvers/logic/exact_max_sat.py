"""MaxSAT exactly: enumeration that skips what cannot beat the best known, and then HiGHS."""

from dataclasses import replace

import numpy as np

from ...capabilities import ideal
from ...problem import Instance
from ...problems.logic.bipartite import entry_rows, sparse_matrix
from ...problems.logic.max_sat import literals_of, satisfied_clauses, truth_of
from ...support.kernels import kernel
from ...support.pauses import paused
from ..base import Answer, Budget
from ..bounds import TOO_FINE, can_prove, rounding_blur, whole_below
from ..proofs import CheckedModel
from .clause_search import local_search
from .formula import ALWAYS_INDEXED

MAX_SIZE = 100_000
ENUMERATION_SIZE = 150
ENUMERATION_ROUNDS, ROUND_WORK = 100, 10_000_000
"""In literals visited. What is still open after that goes to HiGHS."""
MODELLED_A_SECOND = 2_000_000
"""Literals. With less time than this allows, HiGHS would not even get its model."""


def exact(instance: Instance, budget: Budget) -> Answer:
    known = local_search(instance, budget.share(0.5))
    if known.proved:
        return known
    data, total = instance.data, float(instance.data.weights.sum())
    # A hard clause costs more than all the soft ones, and so does having no solution.
    weights = np.where(data.hard, 2 * total + 1, data.weights)
    best, least = np.zeros(instance.size, np.bool_), np.array([2 * total + 1])
    if known.solution is not None:
        best = truth_of(instance, known.solution)
        least[0] = weights[~satisfied_clauses(instance, best)].sum()

    proved = least[0] == 0 or (
        instance.size <= ENUMERATION_SIZE
        and _enumerated(instance, weights, best, least, budget.share(0.5))
    )
    found = best if least[0] < 2 * total + 1 else None
    # The search's sums stop at the best known loss, so larger weights do not blur them.
    loss = float(least[0])
    small = data.weights[data.weights <= 2 * loss]
    if proved and (found is None or can_prove(small, rounding_blur(small, loss))):
        return Answer(None if found is None else literals_of(found), proved=True)
    answer = _by_highs(instance, found, budget)
    return replace(answer, reason=answer.reason or TOO_FINE) if proved else answer


def _enumerated(
    instance: Instance, weights: np.ndarray, best: np.ndarray, least: np.ndarray, budget: Budget
) -> bool:
    data, size = instance.data, instance.size
    path = np.zeros(size, np.int8), np.zeros(size, np.int64), np.zeros(size, np.bool_)
    for _ in range(ENUMERATION_ROUNDS):
        if _descend(data.starts, data.variables, data.coefficients, weights, *path, best, least):
            return True
        if budget.spent:
            break
    return False


def _by_highs(instance: Instance, known: np.ndarray | None, budget: Budget) -> Answer:
    """Each soft clause gets a variable that excuses it, at the cost of its weight."""
    with paused():
        from scipy.sparse import eye_array, hstack
    if len(instance.data.variables) > max(ALWAYS_INDEXED, MODELLED_A_SECOND * budget.left):
        solution = None if known is None else literals_of(known)
        return Answer(solution, bound=ideal(instance))
    data, size, soft = instance.data, instance.size, np.flatnonzero(~instance.data.hard)
    negatives = np.bincount(entry_rows(data.starts), data.coefficients < 0, len(data.hard))
    matrix = hstack([sparse_matrix(instance), eye_array(len(data.hard), format="csc")[:, soft]])
    matrix.sum_duplicates()  # a literal and its opposite cancel
    model = CheckedModel(np.concatenate([np.zeros(size), data.weights[soft]]))
    model.add_rows(matrix, lower=1 - negatives)
    model.make_integer()
    start = None if known is None else np.append(known, ~satisfied_clauses(instance, known)[soft])
    outcome = model.solve(budget, start)
    if outcome.proved and outcome.values is None:
        return Answer(None, proved=True)
    bound = whole_below(float(data.weights.sum()) - max(outcome.bound or 0.0, 0.0), data.weights)
    best = None if outcome.values is None else literals_of(outcome.values[:size] > 0.5)
    return Answer(best, outcome.proved, bound, reason=outcome.reason)


@kernel(nogil=True)
def _descend(
    starts: np.ndarray, variables: np.ndarray, signs: np.ndarray, weights: np.ndarray,
    values: np.ndarray, trail: np.ndarray, untried: np.ndarray, best: np.ndarray, least: np.ndarray,
) -> bool:  # fmt: skip
    """One round of a depth-first search; true if it finished the search.

    `trail` lists the variables set in `values`, and `untried` says which of them still have their
    other value to come. `best` and its lost weight `least[0]` are improved in place.
    """
    size, depth = len(values), np.count_nonzero(values)
    units, pull = np.empty((size, 2)), np.empty((size, 2))
    for _ in range(1 + ROUND_WORK // (len(variables) + len(weights) + size)):
        units[:], pull[:], lost = 0.0, 0.0, 0.0
        for clause in range(len(weights)):
            free = last = 0
            for entry in range(starts[clause], starts[clause + 1]):
                agreement = values[variables[entry]] * signs[entry]
                if agreement > 0:
                    break
                if agreement == 0:
                    free, last = free + 1, entry
            else:
                if free == 0:
                    lost += weights[clause]
                    continue
                if free == 1:
                    units[variables[last], int(signs[last] > 0)] += weights[clause]
                urge = min(weights[clause], least[0]) * (1.0 if free <= 2 else 1.5 / free**2)
                for entry in range(starts[clause], starts[clause + 1]):
                    pull[variables[entry], int(signs[entry] > 0)] += urge
        # Of two opposite unit clauses, one is sure to be lost.
        for variable in range(size):
            lost += min(units[variable, 0], units[variable, 1])

        if lost < least[0]:
            before, branch, top = depth, -1, 0.0
            for variable in range(size):
                if values[variable]:
                    continue
                lean = units[variable, 1] - units[variable, 0]
                a, b = pull[variable, 0], pull[variable, 1]
                # The other value is too dear, or no open clause wants it.
                if lost + abs(lean) >= least[0] or (a == 0) != (b == 0):
                    values[variable] = 1 if lean > 0 or a == 0 else -1
                    trail[depth], untried[depth] = variable, False
                    depth += 1
                elif a > 0 and np.sqrt(a) * np.sqrt(b) > top:
                    branch, top = variable, np.sqrt(a) * np.sqrt(b)
            if depth > before:
                continue
            if branch >= 0:
                values[branch] = 1 if pull[branch, 1] > pull[branch, 0] else -1
                trail[depth], untried[depth] = branch, True
                depth += 1
                continue
            least[0] = lost
            for variable in range(size):
                best[variable] = values[variable] > 0

        while depth and not untried[depth - 1]:
            depth -= 1
            values[trail[depth]] = 0
        if depth == 0:
            return True
        values[trail[depth - 1]] *= -1
        untried[depth - 1] = False
    return False
