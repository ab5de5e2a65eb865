"""A makespan that no schedule can beat, and what a solver may claim with it. Times are in ticks."""

import heapq
import math
from dataclasses import replace

import numpy as np

from ...problem import Instance
from ...support.kernels import kernel
from ..base import Answer
from ..bounds import TOO_FINE, can_prove, rounding_blur
from .floor import Floor, Schedule, answer_of


def lower_bound(floor: Floor) -> float:
    """The longest job; all the work, spread evenly; or one machine, with the operations that have
    no other, and the work of their jobs before and after them."""
    spread = float(floor.least.sum()) / len(np.unique(floor.machines))
    bound = max((floor.least + floor.tails).max(), math.ceil(spread) if floor.whole else spread)
    tied = np.flatnonzero(np.diff(floor.option_starts) == 1)
    machines = floor.machines[floor.option_starts[tied]]
    order = np.lexsort((floor.heads[tied], machines))
    for own in np.split(tied[order], np.flatnonzero(np.diff(machines[order])) + 1):
        bound = max(bound, _preemptive(floor.heads[own], floor.least[own], floor.tails[own]))
    return float(bound)


def good_enough(floor: Floor, bound: float) -> float:
    """The makespan at which a search has nothing left to find."""
    return bound + rounding_blur(floor.durations)


def concluded(
    instance: Instance, floor: Floor, schedule: Schedule, bound: float, reason: str = ""
) -> Answer:
    """The schedule as an answer, with a proof if it reaches the bound and float64 allows one."""
    answer, blur = answer_of(instance, floor, schedule), rounding_blur(floor.durations)
    makespan = instance.problem.check(instance, answer.solution) * floor.scale / floor.step
    reached = (round(makespan) if floor.whole else makespan) <= bound + blur
    if reached and can_prove(floor.durations, blur):
        return replace(answer, proved=True)
    bound = floor.in_own_unit(max(0.0, bound - blur))
    return replace(answer, bound=bound, reason=TOO_FINE if reached else reason)


@kernel(nogil=True)
def _preemptive(heads: np.ndarray, durations: np.ndarray, tails: np.ndarray) -> float:
    """The optimum of one machine that may interrupt its work (Jackson's rule: always the longest
    tail). The operations are sorted by their heads."""
    waiting = [(0.0, 0.0)][:0]
    time = bound = 0.0
    for arrival in range(len(heads) + 1):
        until = heads[arrival] if arrival < len(heads) else np.inf
        while waiting and time < until:
            urgency, left = heapq.heappop(waiting)
            if time + left > until:
                heapq.heappush(waiting, (urgency, left - (until - time)))
                break
            time += left
            bound = max(bound, time - urgency)
        if arrival < len(heads):
            time = until
            heapq.heappush(waiting, (-tails[arrival], durations[arrival]))
    return bound
