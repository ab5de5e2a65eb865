"""Turn any schedule into actions that the mask allows. Shapes are those of `shop_data`."""

import numpy as np

from ...support.kernels import kernel
from .dispatch import TIE


@kernel(nogil=True)
def follow(
    one_machine: bool, job_starts: np.ndarray, option_starts: np.ndarray, slot_starts: np.ndarray,
    slot_jobs: np.ndarray, machines: np.ndarray, durations: np.ndarray, machine_count: int,
    order: np.ndarray, options: np.ndarray, insist: bool,
) -> np.ndarray:  # fmt: skip
    """Legal actions that dispatch one shop's operations in `order` (K,), on their `options` (K,).

    Where the mask forbids that, there are none if asked to `insist`. Otherwise the option that
    could end first goes ahead. If `order` is by starting time, that delays nothing.
    """
    count, jobs, slots = len(order), len(job_starts) - 1, slot_starts[-1]
    following, job_of = job_starts[:-1].copy(), np.zeros(count, np.int64)
    # What each slot stands for now. Scanning these is several times faster than the mask itself.
    ready, lengths, places = np.zeros(slots), np.zeros(slots), np.zeros(slots, np.uint32)

    def offer(job: int, time: float) -> None:
        operation, unfinished = following[job], following[job] < job_starts[job + 1]
        for slot in range(slot_starts[job], slot_starts[job + 1]):
            option = option_starts[operation] + slot - slot_starts[job]
            ready[slot] = np.inf
            if unfinished and option < option_starts[operation + 1]:
                ready[slot], lengths[slot], places[slot] = time, durations[option], machines[option]

    for job in range(jobs):
        job_of[job_starts[job] : job_starts[job + 1]] = job
        offer(job, 0.0)
    free, cursors = np.zeros(machine_count), np.zeros(machine_count, np.int64)
    actions = np.zeros(count, np.int64)
    for step in range(count):
        early, leader = np.inf, 0
        for slot in range(len(ready)):
            end = max(ready[slot], free[places[slot]]) + lengths[slot]
            if end < early:
                early, leader = end * (1 - TIE), slot
        queue = places[leader] if one_machine else 0
        while True:  # to the first operation of `order` that is still to do, on that machine
            operation = order[cursors[queue]]
            job = job_of[operation]
            elsewhere = one_machine and machines[options[operation]] != queue
            if operation >= following[job] and not elsewhere:
                break
            cursors[queue] += 1
        slot = slot_starts[job] + options[operation] - option_starts[operation]
        in_time = slot == leader or max(ready[slot], free[places[slot]]) < early
        if operation != following[job] or not in_time:
            if insist:
                return actions[:0]
            slot = leader
        free[places[slot]] = end = max(ready[slot], free[places[slot]]) + lengths[slot]
        following[slot_jobs[slot]] += 1
        offer(slot_jobs[slot], end)
        actions[step] = slot
    return actions
