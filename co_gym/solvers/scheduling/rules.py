"""Dispatching rules in their non-delay form: of the operations that can start first, the one with
the highest priority goes next. In a flexible shop, each first picks the machine that would end it
soonest."""

from collections.abc import Callable
from functools import partial
from itertools import count

import numpy as np

from ...problem import Instance
from ...support.kernels import kernel
from ..base import Answer, Budget
from ..watch import if_hurried, is_set, watched
from .floor import Floor, Schedule, answer_of, floor_of

MOST_WORK, MOST_OPERATIONS, SHORTEST, FLOW_DUE_DATE, FIRST_COME = range(5)
STRONG = (MOST_WORK, SHORTEST, FLOW_DUE_DATE, MOST_OPERATIONS)
"""Each is the best on some shops: the shortest first, where all jobs flow one way."""
TRIES_UNASKED, MOST_NOISE = 128, 0.5


def rule(priority: int) -> Callable[[Instance, Budget], Answer]:
    return partial(_by_rule, priority)


def _by_rule(priority: int, instance: Instance, budget: Budget) -> Answer:
    floor = floor_of(instance)
    schedule = dispatched(floor, priority, budget, np.random.default_rng(0))
    return answer_of(instance, floor, schedule, reason=if_hurried(budget, _size(floor)))


def randomised_rules(instance: Instance, budget: Budget) -> Answer:
    """The strong rules, and then the same with noise on their priorities. The best one is kept."""
    floor, rng = floor_of(instance), np.random.default_rng(budget.seed)
    best = best_rule(floor, budget, rng)
    for turn in count() if budget.chosen else range(TRIES_UNASKED - len(STRONG)):
        if budget.spent:
            break
        found = dispatched(
            floor, STRONG[turn % len(STRONG)], budget, rng, rng.uniform(0, MOST_NOISE)
        )
        best = found if found.makespan < best.makespan else best
    return answer_of(instance, floor, best)


def best_rule(floor: Floor, budget: Budget, rng: np.random.Generator) -> Schedule:
    priorities = (one for one in STRONG if one == STRONG[0] or not budget.spent)
    found = (dispatched(floor, one, budget, rng) for one in priorities)
    return min(found, key=lambda schedule: schedule.makespan)


def dispatched(
    floor: Floor, priority: int, budget: Budget, rng: np.random.Generator, noise: float = 0.0
) -> Schedule:
    return Schedule(*watched(budget, _size(floor), _dispatch, floor, priority, noise, rng))


def _size(floor: Floor) -> int:
    """The side of a square with as many cells as a rule looks at options, in tens."""
    return int((len(floor.durations) * len(floor.job_starts) / 10) ** 0.5)


@kernel(nogil=True, error_model="numpy")
def _dispatch(
    floor: Floor, priority: int, noise: float, rng: np.random.Generator, halt: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """Once halted, the unfinished jobs simply take turns."""
    job_starts, option_starts, machines, durations, _, least, heads, tails = floor[:8]
    jobs, total = len(job_starts) - 1, len(least)
    order, options = np.empty(total, np.int64), np.empty(total, np.int64)
    following, waiting = job_starts[:-1].copy(), np.arange(jobs)
    ready, free = np.zeros(jobs), np.zeros(floor.machine_count)
    for step in range(total):
        first, last = (step % jobs, step % jobs + 1) if is_set(halt) else (0, jobs)
        best, chosen, taken = (np.inf, np.inf, np.inf), 0, 0
        for place in range(first, last):
            job = waiting[place]
            operation = following[job]
            option = option_starts[operation]
            start = max(ready[job], free[machines[option]])
            for other in range(option + 1, option_starts[operation + 1]):
                there = max(ready[job], free[machines[other]])
                if (there + durations[other], -there) < (start + durations[option], -start):
                    option, start = other, there
            if start > best[0]:
                continue
            work = least[operation] + tails[operation]
            if priority == MOST_WORK:
                key = -work
            elif priority == MOST_OPERATIONS:
                key = float(operation - job_starts[job + 1])
            elif priority == SHORTEST:
                key = durations[option]
            elif priority == FLOW_DUE_DATE:
                key = (heads[operation] + least[operation]) / work if work else 0.0
            else:
                key = ready[job]
            if noise:
                key *= 1 + noise * rng.random()
            if (start, key, -work) < best:
                best, chosen, taken = (start, key, -work), place, option
        job = waiting[chosen]
        order[step], options[following[job]] = following[job], taken
        ready[job] = free[machines[taken]] = best[0] + durations[taken]
        following[job] += 1
        if following[job] == job_starts[job + 1]:
            jobs -= 1
            for place in range(chosen, jobs):
                waiting[place] = waiting[place + 1]
    return order, options, ready.max()
