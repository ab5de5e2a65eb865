"""A shop's transition: which operations may go next, and what dispatching one does.

The mask is that of Giffler and Thompson (1960). Find the waiting option that could end first. Only
options that could start before then are legal, and in a job shop only those on its machine. Any
other choice would leave a gap that this option fits into, so an optimum stays reachable.

Shapes are those of `shop_data`, with B shops and R rollouts. `own` is a row of the batch.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

TIE = 1e-13
"""Times this close, as a share, are equal. So a change of unit does not change the mask."""


@kernel(error_model="numpy")
def workloads(
    size: np.ndarray, job_starts: np.ndarray, option_starts: np.ndarray, machines: np.ndarray,
    durations: np.ndarray, machine_count: int,
) -> tuple[np.ndarray, ...]:  # fmt: skip
    """What stays fixed: each operation's `least` duration and its job's `work` from it on (B, K);
    each option's expected `shares` of work (B, E) and each machine's sum of them, `loads` (B, M);
    and the mean duration, `unit` (B,)."""
    count = len(size)
    least, work = np.zeros((2, count, option_starts.shape[1] - 1))
    shares, loads, unit = (
        np.zeros(durations.shape),
        np.zeros((count, machine_count)),
        np.ones(count),
    )
    for own in range(count):
        for job in range(size[own]):
            later = 0.0
            for operation in range(job_starts[own, job + 1] - 1, job_starts[own, job] - 1, -1):
                first, end = option_starts[own, operation], option_starts[own, operation + 1]
                shortest, total = np.inf, 0.0
                for option in range(first, end):
                    shortest = min(shortest, durations[own, option])
                for option in range(first, end):  # a faster machine is likelier to get the work
                    slow = durations[own, option] > shortest
                    shares[own, option] = (shortest / durations[own, option]) ** 3 if slow else 1.0
                    total += shares[own, option]
                for option in range(first, end):
                    shares[own, option] *= durations[own, option] / total
                    loads[own, machines[own, option]] += shares[own, option]
                later += shortest
                least[own, operation], work[own, operation] = shortest, later
        mean = least[own].sum() / job_starts[own, size[own]]
        unit[own] = mean if mean > 0 else max(durations[own].max(), 1.0)
    return least, work, shares, loads, unit


@kernel(inline="always")
def mark_legal(
    own: int, row: int, jobs: int, one_machine: bool, job_starts: np.ndarray,
    option_starts: np.ndarray, slot_starts: np.ndarray, machines: np.ndarray, durations: np.ndarray,
    following: np.ndarray, ready: np.ndarray, free: np.ndarray, mask: np.ndarray,
) -> None:  # fmt: skip
    """Write a rollout's mask. `following.follow` keeps to the same rule."""
    soonest, best, machine = np.inf, -1, -1
    for job in range(jobs):
        operation = following[row, job]
        if operation < job_starts[own, job + 1]:
            first = option_starts[own, operation]
            for option in range(first, option_starts[own, operation + 1]):
                end = (
                    max(ready[row, job], free[row, machines[own, option]]) + durations[own, option]
                )
                if end < soonest * (1 - TIE):
                    soonest, machine = end, machines[own, option]
                    best = slot_starts[own, job] + option - first
    for slot in range(mask.shape[1]):
        mask[row, slot] = slot == best
    for job in range(jobs):
        operation = following[row, job]
        if operation < job_starts[own, job + 1]:
            first = option_starts[own, operation]
            for option in range(first, option_starts[own, operation + 1]):
                there = machines[own, option]
                early = max(ready[row, job], free[row, there]) < soonest * (1 - TIE)
                if early and (there == machine or not one_machine):
                    mask[row, slot_starts[own, job] + option - first] = True


@kernel(nogil=True, error_model="numpy")
def dispatch(
    one_machine: bool, size: np.ndarray, job_starts: np.ndarray, option_starts: np.ndarray,
    slot_starts: np.ndarray, slot_jobs: np.ndarray, machines: np.ndarray, durations: np.ndarray,
    shares: np.ndarray, work: np.ndarray, unit: np.ndarray, instance: np.ndarray,
    following: np.ndarray, ready: np.ndarray, free: np.ndarray, loads: np.ndarray,
    makespan: np.ndarray, dispatched: np.ndarray, mask: np.ndarray, marks: np.ndarray,
    context: np.ndarray, focus: np.ndarray, reward: np.ndarray, done: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    """Play `actions` (R,), and describe the new states. An action of -1 only describes."""
    for row in range(len(actions)):
        if done[row]:
            continue
        own, slot = instance[row], actions[row]
        if slot >= 0:
            job = slot_jobs[own, slot]
            operation = following[row, job]
            option = option_starts[own, operation] + slot - slot_starts[own, job]
            end = max(ready[row, job], free[row, machines[own, option]]) + durations[own, option]
            ready[row, job] = free[row, machines[own, option]] = end
            for other in range(option_starts[own, operation], option_starts[own, operation + 1]):
                loads[row, machines[own, other]] -= shares[own, other]
            following[row, job] += 1
            dispatched[row] += 1
            reward[row] = min(0.0, makespan[row] - end)
            makespan[row] = max(makespan[row], end)
            focus[row, 0] = mask.shape[1] + operation
            marks[row, focus[row, 0], 0] = 1
            context[row, 0] = dispatched[row] / job_starts[own, size[own]]
            done[row] = dispatched[row] == job_starts[own, size[own]]
            for other in range(slot_starts[own, job], slot_starts[own, job + 1]):
                marks[row, other, 0] = marks[row, other, 1] = marks[row, other, 2] = 0
        mark_legal(
            own, row, size[own], one_machine, job_starts, option_starts, slot_starts, machines,
            durations, following, ready, free, mask,
        )  # fmt: skip
        scale = 1 / unit[own]
        for job in range(size[own]):
            operation = following[row, job]
            if operation < job_starts[own, job + 1]:
                first = option_starts[own, operation]
                for option in range(first, option_starts[own, operation + 1]):
                    slot = slot_starts[own, job] + option - first
                    start = max(ready[row, job], free[row, machines[own, option]])
                    marks[row, slot, 0] = squashed(durations[own, option] * scale)
                    marks[row, slot, 1] = squashed((start - makespan[row]) * scale / 2)
                    marks[row, slot, 2] = squashed(work[own, operation] * scale / 8)
