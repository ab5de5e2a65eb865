"""Tabu search for shops: where it starts, when it goes back to its best, and when it stops."""

import math

import numpy as np

from ...problem import Instance, Solution
from ..base import Answer, Budget
from .floor import Floor, Schedule, answer_of, floor_of, schedule_of
from .lower_bound import concluded, good_enough, lower_bound
from .rules import best_rule
from .sequences import empty_sequences, load
from .tabu_steps import PAIR_SLOTS, Memory, take_steps

STALL, BLIND_STEPS = 50_000, 5
"""After so many steps without a better schedule, it takes a few random ones from the best."""
UNASKED_STEPS = 100
"""For each of up to 200 operations. Flexible shops get fewer, since their steps take longer."""
ROUND_WORK = 400_000
"""The clock is read whenever steps times options come to this: every few milliseconds."""


def tabu_search(instance: Instance, budget: Budget) -> Answer:
    floor, rng = floor_of(instance), np.random.default_rng(budget.seed)
    bound = lower_bound(floor)
    found = searched(floor, best_rule(floor, budget, rng), bound, budget, rng)
    return concluded(instance, floor, found, bound)


def polish(instance: Instance, solution: Solution, budget: Budget) -> Solution:
    floor, rng = floor_of(instance), np.random.default_rng(budget.seed)
    found = searched(floor, schedule_of(instance, solution), lower_bound(floor), budget, rng)
    return answer_of(instance, floor, found).solution


def searched(
    floor: Floor, start: Schedule, bound: float, budget: Budget, rng: np.random.Generator,
    tireless: bool = False,
) -> Schedule:  # fmt: skip
    """A fixed number of steps, unless a time limit was chosen. Then it goes on for that time or,
    if not `tireless`, until it has long found nothing; that comes first on small shops only."""
    count, option_count = len(floor.jobs), len(floor.durations)
    graph = empty_sequences(floor)
    memory = Memory(
        np.zeros(PAIR_SLOTS, np.int64), np.zeros(option_count, np.int64),
        np.zeros(count, np.uint32), start.order.copy(), start.options.copy(),
    )  # fmt: skip
    most = (
        math.inf if budget.chosen else UNASKED_STEPS * min(count, 200) * count // option_count + 1
    )
    patience = math.inf if tireless else max(count**3 // 4, 2000 * count)
    steps = int(min(most, max(1, ROUND_WORK // (option_count + 100))))
    enough = good_enough(floor, bound)

    load(floor, graph, memory.best_order, memory.best_options)
    best = take_steps(floor, graph, memory, rng, 0, 0, 0, math.inf, enough)
    step = improved_at = returned_at = 0
    while best > enough and step < min(most, improved_at + patience) and not budget.spent:
        blind_steps = 0
        if step - max(improved_at, returned_at) >= STALL:
            load(floor, graph, memory.best_order, memory.best_options)
            returned_at, blind_steps = step, BLIND_STEPS
        found = take_steps(floor, graph, memory, rng, step, steps, blind_steps, best, enough)
        step += steps
        if found < best:
            best, improved_at = found, step
    return Schedule(memory.best_order, memory.best_options, best)
