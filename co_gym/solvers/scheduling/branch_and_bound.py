"""A complete search of a tiny shop, depth first.

Find the waiting option that could end first. If nothing else started on its machine before then,
that option could take the gap and delay nothing. So some optimum goes on with one of the options
that can start there by then (Giffler and Thompson 1960), and those are the branches.
"""

import numpy as np

from ...support.kernels import kernel
from ..watch import is_set
from .floor import Floor


@kernel(nogil=True, error_model="numpy")
def branch_and_bound(
    floor: Floor, best_order: np.ndarray, best_options: np.ndarray, best: float, most_nodes: float,
    halt: np.ndarray,
) -> tuple[float, bool]:  # fmt: skip
    """Improve the given schedule in place. Returns its makespan, and whether the search ended."""
    job_starts, option_starts, machines, durations, jobs = floor[:5]
    count = len(jobs)
    following, ready = job_starts[:-1].copy(), np.zeros(len(job_starts) - 1)
    free, table = np.zeros(floor.machine_count), np.zeros((3, floor.machine_count))
    # At each depth: the option that could end first, when, the next job to try, and what to undo.
    leaders, soonest = np.zeros(count + 1, np.int64), np.zeros(count + 1)
    cursors, earlier = np.zeros(count + 1, np.int64), np.zeros((count, 2))
    order, options = best_order.copy(), best_options.copy()
    depth, fresh, nodes = 0, True, 0
    while nodes < most_nodes and not is_set(halt):
        if fresh:
            nodes += 1
            bound, leaders[depth], soonest[depth] = _survey(floor, following, ready, free, table)
            if depth == count and bound < best:
                best = bound
                for index in range(count):
                    best_order[index], best_options[index] = order[index], options[index]
            cursors[depth] = 0 if bound < best else len(ready)
        fresh, machine = False, machines[leaders[depth]]
        while cursors[depth] < len(ready) and not fresh:
            job = cursors[depth]
            cursors[depth] += 1
            operation, start = following[job], max(ready[job], free[machine])
            if operation == job_starts[job + 1]:
                continue
            for option in range(option_starts[operation], option_starts[operation + 1]):
                if option == leaders[depth] or (
                    machines[option] == machine and start < soonest[depth]
                ):
                    earlier[depth, 0], earlier[depth, 1] = ready[job], free[machine]
                    ready[job] = free[machine] = start + durations[option]
                    order[depth], options[operation], fresh = operation, option, True
                    following[job] += 1
        depth += 1 if fresh else -1
        if depth < 0:
            return best, True
        if not fresh:
            job, machine = jobs[order[depth]], machines[leaders[depth]]
            ready[job], free[machine] = earlier[depth, 0], earlier[depth, 1]
            following[job] -= 1
    return best, False


@kernel(nogil=True, error_model="numpy")
def _survey(
    floor: Floor, following: np.ndarray, ready: np.ndarray, free: np.ndarray, table: np.ndarray
) -> tuple[float, int, float]:
    """A lower bound; and the waiting option that could end first, with that time."""
    job_starts, option_starts, machines, durations = floor[:4]
    heads, loads, tails = table[0], table[1], table[2]
    heads[:], loads[:], tails[:] = np.inf, 0.0, np.inf
    bound, leader, soonest, work = 0.0, 0, np.inf, free.sum()
    for job in range(len(ready)):
        time = ready[job]
        for operation in range(following[job], job_starts[job + 1]):
            first, last, end = option_starts[operation], option_starts[operation + 1], np.inf
            for option in range(first, last):
                machine = machines[option]
                start = max(time, free[machine])
                end = min(end, start + durations[option])
                if operation == following[job] and end < soonest:
                    leader, soonest = option, end
                if last - first == 1:
                    heads[machine] = min(heads[machine], start)
                    tails[machine] = min(tails[machine], floor.tails[operation])
                    loads[machine] += durations[option]
            time, work = end, work + floor.least[operation]
        bound = max(bound, time)
    for machine in range(len(free)):
        if heads[machine] < np.inf:
            bound = max(bound, heads[machine] + loads[machine] + tails[machine])
    spread = work / len(free) * (1 - 1e-11)  # this sum can be too large to be exact
    return max(bound, np.ceil(spread) if floor.whole else spread), leader, soonest
