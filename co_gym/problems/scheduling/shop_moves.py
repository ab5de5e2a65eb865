"""Features of a shop's legal moves. Shapes are those of `dispatch`, with L moves in all.

Times are in units of the mean duration, or as shares of the `horizon`: the time from now to an
estimate of the makespan, the `bound`. A job's or a machine's slack is how long before that bound it
would finish if it never waited again.
"""

import numpy as np

from ...support.kernels import kernel
from ..features import squashed

OWN, AHEAD, EACH_AHEAD = 30, 3, 5
COUNT = OWN + AHEAD * EACH_AHEAD
"""The move's own features, and those of each of its job's next operations."""
FARTHEST = 20
"""The operations of a job that a move looks ahead to."""

# The rows of a table with a column for each machine.
QUEUED, QUEUE_WORK, COMING_WORK, COMING_AT, COMING_URGENCY, SLACK = range(6)
MOST_WORK, SECOND_WORK, EARLIEST, SECOND_EARLIEST = range(6, 10)


@kernel(nogil=True, error_model="numpy")
def move_features(
    size: np.ndarray, job_starts: np.ndarray, option_starts: np.ndarray, slot_starts: np.ndarray,
    slot_jobs: np.ndarray, machines: np.ndarray, durations: np.ndarray, shares: np.ndarray,
    least: np.ndarray, work: np.ndarray, unit: np.ndarray, instance: np.ndarray,
    following: np.ndarray, ready: np.ndarray, free: np.ndarray, loads: np.ndarray,
    rows: np.ndarray, slots: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(L, COUNT) for the legal `slots` (L,) of the rollouts `rows` (L,), which are in order."""
    found = np.zeros((len(rows), COUNT), np.float32)
    table, first_move = np.zeros((10, free.shape[1])), 0
    while first_move < len(rows):
        row, end_move = rows[first_move], first_move
        own, table[:] = instance[row], 0
        scale = 1 / unit[own]
        table[EARLIEST], table[SECOND_EARLIEST], table[COMING_AT] = np.inf, np.inf, np.inf

        # The legal moves: when the first could start and end, and each machine's two most urgent.
        now = soonest = np.inf
        while end_move < len(rows) and rows[end_move] == row:
            job = slot_jobs[own, slots[end_move]]
            operation = following[row, job]
            option = option_starts[own, operation] + slots[end_move] - slot_starts[own, job]
            machine, left = machines[own, option], work[own, operation]
            start = max(ready[row, job], free[row, machine])
            now, soonest = min(now, start), min(soonest, start + durations[own, option])
            most, earliest = table[MOST_WORK, machine], table[EARLIEST, machine]
            table[SECOND_WORK, machine] = max(table[SECOND_WORK, machine], min(most, left))
            table[MOST_WORK, machine] = max(most, left)
            second = min(table[SECOND_EARLIEST, machine], max(earliest, start))
            table[SECOND_EARLIEST, machine], table[EARLIEST, machine] = second, min(earliest, start)
            end_move += 1

        # All the jobs: what waits at each machine, what comes to it next, and the bound.
        job_bound, longest_left = now, 1
        for job in range(size[own]):
            operation, last = following[row, job], job_starts[own, job + 1]
            if operation == last:
                continue
            done_at = np.inf
            for option in range(option_starts[own, operation], option_starts[own, operation + 1]):
                machine = machines[own, option]
                start = max(ready[row, job], free[row, machine])
                done_at = min(done_at, start + durations[own, option])
                table[QUEUED, machine] += 1
                table[QUEUE_WORK, machine] += shares[own, option]
            job_bound = max(job_bound, done_at + work[own, operation] - least[own, operation])
            longest_left = max(longest_left, last - operation)
            if operation + 1 < last:
                urgency = work[own, operation + 1]
                for option in range(
                    option_starts[own, operation + 1], option_starts[own, operation + 2]
                ):
                    machine = machines[own, option]
                    table[COMING_WORK, machine] += shares[own, option]
                    if urgency > table[COMING_URGENCY, machine]:
                        table[COMING_URGENCY, machine], table[COMING_AT, machine] = urgency, done_at
        machine_bound, heaviest = now, unit[own]
        for machine in range(free.shape[1]):
            table[SLACK, machine] = max(now, free[row, machine]) + loads[row, machine]
            machine_bound = max(machine_bound, table[SLACK, machine])
            heaviest = max(heaviest, loads[row, machine])
        bound = max(job_bound, machine_bound)
        for machine in range(free.shape[1]):
            table[SLACK, machine] = bound - table[SLACK, machine]
        per_horizon = 1 / max(bound - now, unit[own])

        for move in range(first_move, end_move):
            job = slot_jobs[own, slots[move]]
            operation, last = following[row, job], job_starts[own, job + 1]
            first, end_option = option_starts[own, operation], option_starts[own, operation + 1]
            option = first + slots[move] - slot_starts[own, job]
            machine, duration = machines[own, option], durations[own, option]
            start, left = max(ready[row, job], free[row, machine]), work[own, operation]
            end, after = start + duration, left - least[own, operation]
            best_end = end
            for other in range(first, end_option):
                elsewhere = max(ready[row, job], free[row, machines[own, other]])
                best_end = min(best_end, elsewhere + durations[own, other])
            job_slack = bound - end - after
            machine_slack = bound - end - loads[row, machine] + shares[own, option]

            found[move, 0] = squashed(2 * (start - now) * scale)
            found[move, 1] = squashed(duration * scale)
            found[move, 2] = squashed((start - ready[row, job]) * scale / 2)
            found[move, 3] = squashed(2 * (start - free[row, machine]) * scale)
            found[move, 4] = squashed((end - soonest) * scale)
            found[move, 5] = _clipped(left * per_horizon)
            found[move, 6] = (last - operation) / longest_left
            found[move, 7] = squashed(after * scale / 5)
            found[move, 8] = squashed(job_slack * scale / 2)
            found[move, 9] = _clipped(job_slack * per_horizon)
            found[move, 10] = squashed(machine_slack * scale / 2)
            found[move, 11] = _clipped(machine_slack * per_horizon)
            found[move, 12] = squashed(table[QUEUED, machine] / 3)
            found[move, 13] = squashed(table[QUEUE_WORK, machine] * scale / 3)
            found[move, 14] = squashed(table[COMING_WORK, machine] * scale / 3)
            found[move, 15] = _clipped((job_bound - machine_bound) * per_horizon)
            found[move, 16] = squashed((bound - now) * scale / 10)
            found[move, 17] = squashed((end_move - first_move) / 5)
            # Against the operation's other machines.
            found[move, 18] = squashed(2 * (duration - least[own, operation]) * scale)
            found[move, 19] = squashed((end - best_end) * scale)
            found[move, 20] = 1 / (end_option - first)
            # What it costs the other jobs that want this machine, now and next.
            if table[SECOND_EARLIEST, machine] < np.inf:
                rival = table[
                    SECOND_WORK if left == table[MOST_WORK, machine] else MOST_WORK, machine
                ]
                first_in = start == table[EARLIEST, machine]
                rival_start = table[SECOND_EARLIEST if first_in else EARLIEST, machine]
                found[move, 21] = squashed((left - rival) * scale / 2)
                found[move, 22] = squashed((end + rival - bound) * scale / 2)
                found[move, 23] = squashed((end - rival_start) * scale)
            if table[COMING_AT, machine] < np.inf:
                found[move, 24] = squashed(max(0.0, end - table[COMING_AT, machine]) * scale)
                found[move, 25] = squashed((table[COMING_URGENCY, machine] - after) * scale / 2)

            # The job's further operations, if each took the machine that promises to end it first.
            arrival, feeding, relieving, weighted = end, 0.0, 0.0, 0.0
            for step in range(min(FARTHEST, last - operation - 1)):
                later, chosen, promise = operation + 1 + step, 0, np.inf
                for other in range(option_starts[own, later], option_starts[own, later + 1]):
                    there = machines[own, other]
                    busy = max(arrival, free[row, there] + table[QUEUE_WORK, there] / 2)
                    if busy + durations[own, other] < promise:
                        chosen, promise = other, busy + durations[own, other]
                there, length = machines[own, chosen], durations[own, chosen] * scale
                wait, slack = (free[row, there] - arrival) * scale, table[SLACK, there] * scale
                backlog = wait + table[QUEUE_WORK, there] * scale
                if step < AHEAD:
                    column = OWN + step * EACH_AHEAD
                    found[move, column] = squashed(length + 0.2)
                    found[move, column + 1] = squashed(wait)
                    found[move, column + 2] = squashed(backlog / 2)
                    found[move, column + 3] = 1 - squashed(slack / 3)
                    found[move, column + 4] = _clipped(1 - table[SLACK, there] * per_horizon)
                # Work for a critical machine counts most if it is near, or the machine is idle.
                critical = length / ((1 + slack / 2) * (1 + (arrival - end) * scale / 3)) ** 2
                feeding += critical
                relieving += critical / (1 + max(0.0, backlog))
                weighted += durations[own, chosen] * loads[row, there]
                arrival = max(arrival, free[row, there]) + durations[own, chosen]
            found[move, 26] = squashed(2 * feeding)
            found[move, 27] = squashed(2 * relieving)
            found[move, 28] = _clipped(weighted / (heaviest * (after + unit[own])))
            found[move, 29] = squashed((arrival - bound) * scale / 2)
        first_move = end_move
    return found


@kernel(inline="always")
def _clipped(value: float) -> float:
    return min(1.0, max(-1.0, value))
