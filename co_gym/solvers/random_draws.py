"""The `random` solver on large instances, where playing step by step would take too long.

In these problems an action that is masked stays so. A uniform choice at every step then comes to
the same as going once through the actions in a random order, and taking each that is still legal.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..problem import Instance
from ..problems.logic.integer_program import actions_to, pairs_of
from ..problems.logic.max_sat import literals_of, satisfied_clauses
from ..problems.logic.unit_propagation import Clauses, imply
from ..problems.sequences.geometry import most_triangles
from ..problems.sequences.run_length import KNOWN
from ..rollouts import Rollouts
from ..support.kernels import kernel
from .base import Answer, Budget
from .graphs.set_search import as_list, fill
from .logic.formula import opening
from .logic.program_search import is_feasible
from .random_play import random_play
from .selection.knapsack import filled_in_order

LARGEST_PLAYED = 10_000

Draw = Callable[[Instance, np.random.Generator, Budget], Answer]


def drawing(draw: Draw) -> Callable[[Instance, Budget], Answer]:
    """Random play, replaced by `draw` on a large instance or once time is up."""
    return partial(_play_or_draw, draw)


def _play_or_draw(draw: Draw, instance: Instance, budget: Budget) -> Answer:
    if instance.size > LARGEST_PLAYED:
        return draw(instance, np.random.default_rng(budget.seed), budget)
    return random_play(instance, budget, lambda actions, rng: draw(instance, rng, budget))


def _until_stop(size: int, rng: np.random.Generator) -> np.ndarray:
    """The nodes that come before the stop action."""
    return rng.permutation(size)[: rng.integers(size + 1)]


def cover(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    data = instance.data
    return Answer(_cover(data.offsets, data.neighbours, rng.permutation(instance.size)).tolist())


def _node_set(joined: bool, instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    data, none = instance.data, np.zeros(instance.size, np.bool_)
    order = rng.permutation(instance.size)
    return Answer(as_list(fill(data.offsets, data.neighbours, joined, none, order)))


independent_set, clique = partial(_node_set, False), partial(_node_set, True)


def cut(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    return Answer(_until_stop(instance.size, rng).tolist())


def pairs(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    data = instance.data
    return Answer(
        _pairs(data.offsets, data.neighbours, _until_stop(instance.size, rng), rng).tolist()
    )


def sets(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    """A set is taken if it is the first to hold some element."""
    data, turns = instance.data, rng.permutation(instance.size)
    holders = data.element_sets[: data.element_starts[-1]]
    firsts = np.minimum.reduceat(turns[holders], data.element_starts[:-1])
    return Answer(np.argsort(turns)[np.unique(firsts)].tolist())


def packing(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    return Answer(filled_in_order(instance, [], rng.permutation(instance.size)))


def assignment(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    """The literals are in the order of their variables, which hard clauses allow as well."""
    signs, hard = 2 * rng.integers(2, size=instance.size) - 1, instance.data.hard
    if not hard.any():
        return Answer(literals_of(signs > 0))
    formula = opening(instance, budget)
    if formula is None:
        return Answer(None, reason="there was too little time for so many clauses")
    values = formula.values
    _assign(formula.clauses, values, formula.alive, rng.permutation(instance.size), signs)
    feasible = satisfied_clauses(instance, values > 0)[hard].all()
    return Answer(literals_of(values > 0) if feasible else None)


def point(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    """Unlike play, this fixes one variable before it turns to the next."""
    rollouts, order = Rollouts.of([instance]), rng.permutation(instance.size)
    state = rollouts.state
    if state.conflict[0]:
        return Answer(None)
    wanted = np.floor(rng.uniform(state.low[0], state.high[0] + 1))[order]
    played = actions_to(rollouts, order, wanted)
    feasible = (state.low == state.high).all() and is_feasible(instance, state.low[0])
    return Answer(pairs_of(state.low[0]) if feasible else None, actions=played)


def ordering(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    return Answer(rng.permutation(instance.size).tolist())


def polygon(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    return Answer(rng.permutation(instance.size)[: 1 + rng.integers(instance.size)].tolist())


def triangles(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    size = instance.size
    count = min(rng.geometric(1 / (size + 1)) - 1, most_triangles(size))
    return Answer([rng.choice(size, 3, replace=False).tolist() for _ in range(count)])


def runs(instance: Instance, rng: np.random.Generator, budget: Budget) -> Answer:
    """The last count is cut short, so that the counts cover the input exactly."""
    ends = np.cumsum(rng.integers(1, KNOWN + 1, instance.size))
    counts = np.diff(np.append(ends[ends < instance.size], instance.size), prepend=0)
    words = rng.choice(np.unique(instance.data.writes[KNOWN:]), len(counts))
    return Answer(np.column_stack([words, counts - 1]).ravel().tolist())


@kernel()
def _cover(offsets: np.ndarray, neighbours: np.ndarray, order: np.ndarray) -> np.ndarray:
    chosen = np.zeros(len(order), np.bool_)
    for node in order:
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            if not chosen[other]:
                chosen[node] = True
                break
    return order[chosen[order]]


@kernel()
def _pairs(
    offsets: np.ndarray, neighbours: np.ndarray, order: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    matched, found = np.zeros(len(offsets) - 1, np.bool_), np.empty((len(order), 2), np.int64)
    count = 0
    for node in order:
        free = 0
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            if not matched[node] and not matched[other]:
                free += 1
                if rng.random() * free < 1:  # each free neighbour is as likely to be the last kept
                    found[count, 0], found[count, 1] = node, other
        if free:
            matched[node] = matched[found[count, 1]] = True
            count += 1
    return found[:count]


@kernel()
def _assign(
    clauses: Clauses, values: np.ndarray, alive: np.ndarray, order: np.ndarray, signs: np.ndarray
) -> None:
    trail = np.empty(len(values), np.int64)
    for variable in order:
        if values[variable] == 0:
            imply(clauses, np.int64(0), values, alive, trail, variable, signs[variable])
