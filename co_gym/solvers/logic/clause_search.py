"""MaxSAT by greedy choice, and by local search that raises the weights of unsatisfied clauses."""

import heapq

import numpy as np

from ...problem import Instance, Solution
from ...problems.logic.max_sat import literals_of, satisfied_clauses, truth_of
from ...problems.logic.unit_propagation import Clauses, imply, literal_weights
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import OUT_OF_TIME, is_set, watched
from .formula import Formula, opening, watch_size
from .rounds import add, discard, new_set, rounds

WORK_PER_LITERAL = 1000
SAMPLES = 20
"""Improving flips to compare, where there are more."""
RAISES_PER_FALL = 10
MEAN_PENALTY = 16
"""Penalties are whole numbers, so that the scores, which are sums of them, never drift."""


def greedy(instance: Instance, budget: Budget) -> Answer:
    """Play the legal literal that satisfies the most weight. It can run into a dead end."""
    formula = opening(instance, budget)
    if formula is None:
        return _in_a_hurry(instance)
    return _answer(instance, _greedy_truth(instance, formula, budget))


def local_search(instance: Instance, budget: Budget) -> Answer:
    formula = opening(instance, budget)
    if formula is None:
        return _in_a_hurry(instance)
    if formula.conflict:
        return Answer(None, proved=True)
    truth = _greedy_truth(instance, formula, budget)
    _improve(instance, formula.clauses, truth, budget)
    return _answer(instance, truth)


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    formula = opening(instance, budget)
    if formula is None:
        return solution
    truth = truth_of(instance, solution)
    _improve(instance, formula.clauses, truth, budget)
    return literals_of(truth)


def _answer(instance: Instance, truth: np.ndarray, reason: str = "") -> Answer:
    hard = instance.data.hard
    feasible = not hard.any() or satisfied_clauses(instance, truth)[hard].all()
    return Answer(literals_of(truth) if feasible else None, reason=reason)


def _in_a_hurry(instance: Instance) -> Answer:
    """Each variable takes the sign that it has more often: in hard clauses, or else by weight."""
    data, leanings = instance.data, np.zeros(instance.size)
    weights = np.where(data.hard, data.weights.sum() + 1, data.weights)
    _add_leanings(data.starts, data.variables, data.coefficients, weights, leanings)
    return _answer(instance, leanings > 0, OUT_OF_TIME)


def _greedy_truth(instance: Instance, formula: Formula, budget: Budget) -> np.ndarray:
    clauses, values, alive = formula.clauses, formula.values, formula.alive
    return watched(budget, watch_size(instance), _greedy, clauses, values, alive) > 0


def _improve(instance: Instance, clauses: Clauses, truth: np.ndarray, budget: Budget) -> None:
    if budget.spent:
        return
    data, rng = instance.data, np.random.default_rng(budget.seed)
    mean = data.weights[data.weights > 0].mean() if data.weights.any() else 1.0
    raises = np.where(data.hard, 2, data.weights / mean) * MEAN_PENALTY
    raises = np.ceil(raises).astype(np.int64)
    # No flip changes an empty clause, nor one that holds a literal and its opposite.
    raises[_tautologies(clauses) | (np.diff(data.starts) == 0)] = 0
    for work in rounds(len(data.variables), WORK_PER_LITERAL, budget):
        if watched(budget, watch_size(instance), _search, clauses, raises, truth, work, rng):
            break


@kernel()
def _add_leanings(
    starts: np.ndarray, variables: np.ndarray, signs: np.ndarray, weights: np.ndarray,
    leanings: np.ndarray,
) -> None:  # fmt: skip
    for clause in range(len(weights)):
        for entry in range(starts[clause], starts[clause + 1]):
            leanings[variables[entry]] += signs[entry] * weights[clause]


@kernel()
def _tautologies(clauses: Clauses) -> np.ndarray:
    """(m,), true where a clause names one variable twice."""
    found, rows = np.zeros(clauses.row_count[0], np.bool_), clauses.use_rows[0]
    for variable in range(clauses.size[0]):
        for use in range(clauses.use_starts[0, variable] + 1, clauses.use_starts[0, variable + 1]):
            if rows[use] == rows[use - 1]:
                found[rows[use]] = True
    return found


@kernel(nogil=True)
def _greedy(
    clauses: Clauses, values: np.ndarray, alive: np.ndarray, halt: np.ndarray
) -> np.ndarray:
    """If it is halted, the variables that are left take their better signs in turn."""
    size, gains = len(values), literal_weights(clauses, clauses.weights)[0]
    satisfied, played = np.zeros(len(alive), np.bool_), np.zeros(size, np.bool_)
    trail = np.empty(size, np.int64)
    waiting = range(0 if is_set(halt) else size)
    heap = [(-gains[variable, move], variable, move) for variable in waiting for move in (0, 1)]
    heapq.heapify(heap)
    while heap and not is_set(halt):
        loss, variable, move = heapq.heappop(heap)
        sign = 2 * move - 1
        if played[variable] or values[variable] == -sign:
            continue
        if -loss > gains[variable, move]:  # stale: gains only fall
            heapq.heappush(heap, (-gains[variable, move], variable, move))
            continue
        played[variable] = True
        if values[variable] == 0:  # past a dead end it goes on, to give the search a start
            imply(clauses, np.int64(0), values, alive, trail, variable, sign)
        for use in range(clauses.use_starts[0, variable], clauses.use_starts[0, variable + 1]):
            clause = clauses.use_rows[0, use]
            if clauses.use_coefficients[0, use] == sign and not satisfied[clause]:
                satisfied[clause] = True
                for entry in range(clauses.starts[0, clause], clauses.starts[0, clause + 1]):
                    side = int(clauses.coefficients[0, entry] > 0)
                    gains[clauses.variables[0, entry], side] -= clauses.weights[0, clause]
    any_hard = clauses.hard.any()
    for variable in range(size):
        if values[variable] == 0:
            values[variable] = sign = 1 if gains[variable, 1] > gains[variable, 0] else -1
            if any_hard:
                imply(clauses, np.int64(0), values, alive, trail, variable, sign)
    return values


@kernel(nogil=True)
def _search(
    clauses: Clauses, raises: np.ndarray, best: np.ndarray, work: int, rng: np.random.Generator,
    halt: np.ndarray,
) -> bool:  # fmt: skip
    """Improve `best` (n,) in place, and say whether nothing is left to satisfy.

    A variable's score is the penalty that flipping it would remove. Where none is positive, each
    false clause's penalty goes up by its `raises` (m,), and now and then all come down again.
    """
    starts, variables = clauses.starts[0], clauses.variables[0]
    weights, hard = clauses.weights[0], clauses.hard[0]
    use_starts, use_rows = clauses.use_starts[0], clauses.use_rows[0]
    use_signs = clauses.use_coefficients[0]
    size, count = len(best), len(raises)
    truth, penalties = best.copy(), raises.copy()
    scores, flipped_at = np.zeros(size, np.int64), np.zeros(size, np.int64)
    # Where one literal of a clause is true, the sum of the true variables names it.
    true_count, true_sum = np.zeros(count, np.int64), np.zeros(count, np.int64)
    false, raised, good, changed = new_set(count), new_set(count), new_set(size), new_set(size)

    def rescore(variable: int, amount: int) -> None:
        scores[variable] += amount
        if scores[variable] > 0:
            add(good, variable)  # those that stop being good are dropped when they are drawn

    def charge(clause: int, amount: int) -> int:
        """Count a penalty in the scores, and return the work that it took."""
        if true_count[clause] == 1:
            rescore(true_sum[clause], -amount)
        elif true_count[clause] == 0:
            for entry in range(starts[clause], starts[clause + 1]):
                rescore(variables[entry], amount)
            return starts[clause + 1] - starts[clause]
        return 1

    for variable in range(size):
        if is_set(halt):
            return False
        for use in range(use_starts[variable], use_starts[variable + 1]):
            if (use_signs[use] > 0) == truth[variable]:
                true_count[use_rows[use]] += 1
                true_sum[use_rows[use]] += variable
    broken, lost = 0, 0.0
    for clause in range(count):
        if is_set(halt):
            return False
        charge(clause, penalties[clause])
        if true_count[clause] == 0 and raises[clause]:
            add(false, clause)
            broken, lost = broken + hard[clause], lost + weights[clause]
    record, flips, minima = (broken, lost), 0, 0

    while work > 0 and false[-1] and not is_set(halt):
        chosen = -1
        for place in range(min(good[-1], SAMPLES) - 1, -1, -1):
            other = good[int(rng.random() * good[-1]) if good[-1] > SAMPLES else place]
            if scores[other] <= 0:
                discard(good, other)
            elif chosen < 0 or (
                (scores[other], flipped_at[chosen]) > (scores[chosen], flipped_at[other])
            ):
                chosen = other
        work -= 1
        if chosen < 0 and good[-1]:
            continue
        if chosen < 0:
            minima += 1
            for place in range(false[-1]):
                clause = false[place]
                if hard[clause] or not broken:  # or soft penalties would keep pace with hard ones
                    penalties[clause] += raises[clause]
                    add(raised, clause)
                    work -= charge(clause, raises[clause])
            for place in range(raised[-1] - 1 if minima % RAISES_PER_FALL == 0 else -1, -1, -1):
                clause = raised[place]
                penalties[clause] -= raises[clause]
                work -= charge(clause, -raises[clause])
                if penalties[clause] == raises[clause]:
                    discard(raised, clause)
            work -= false[-1]
            if rng.random() < 0.9:
                continue
            clause = false[int(rng.random() * false[-1])]  # a random step breaks cycles
            length = starts[clause + 1] - starts[clause]
            chosen = variables[starts[clause] + int(rng.random() * length)]

        flips += 1
        truth[chosen], flipped_at[chosen] = not truth[chosen], flips
        add(changed, chosen)
        for use in range(use_starts[chosen], use_starts[chosen + 1]):
            clause = use_rows[use]
            if raises[clause] == 0:
                continue
            change = 1 if (use_signs[use] > 0) == truth[chosen] else -1
            work -= charge(clause, -penalties[clause])
            true_count[clause] += change
            true_sum[clause] += change * chosen
            charge(clause, penalties[clause])
            if true_count[clause] == 0:
                add(false, clause)
            elif true_count[clause] == change:
                discard(false, clause)
            else:
                continue
            broken, lost = broken - change * hard[clause], lost - change * weights[clause]
        if (broken, lost) < record or not false[-1]:
            record = broken, lost
            while changed[-1]:
                best[changed[0]] = truth[changed[0]]
                discard(changed, changed[0])
    return false[-1] == 0
