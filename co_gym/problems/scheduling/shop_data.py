"""A shop's arrays, its names, and the timetable of a solution.

With J jobs, K operations, E options, M machines and T slots, an instance holds:

- `job_starts` (J + 1,): where each job's operations begin among all K;
- `option_starts` (K + 1,): where each operation's options begin among all E. An option is a
  machine that can do the operation, `option_machines` (E,), with its `option_durations` (E,);
- `slot_starts` (J + 1,) and `slot_jobs` (T,): a job has a slot for each option of its widest
  operation. An action is a slot: that option of the job's next operation;
- `has_machine` (M,), all true, so that a padded batch knows its machines.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Solution
from ..inputs import MAX_EXACT, numbers

MAX_OPTIONS = 2_000_000
MAX_MACHINES = 10_000


class Names(NamedTuple):
    jobs: Sequence[Hashable]
    machines: Sequence[Hashable]
    operations: Sequence[Hashable]
    """One for each of the K. They need only differ within a job."""


class Timetable(NamedTuple):
    """Each array has one entry an operation."""

    options: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    positions: np.ndarray
    """In the solution's list."""


def shop_arrays(
    lengths: np.ndarray, choices: np.ndarray, machines: Any, durations: Any, machine_count: int
) -> Arrays:
    """From each job's count of operations (J,), each operation's count of options (K,), and each
    option's machine and duration (E,)."""
    whole_number("the number of machines", machine_count, 1, MAX_MACHINES)
    whole_number("the number of machine choices in all", len(machines), 1, MAX_OPTIONS)
    if not lengths.all() or not choices.all():
        raise InputError("each job needs an operation, and each operation a machine")
    durations, machines = numbers("durations", durations, (None,), low=0), np.asarray(machines)
    if durations.sum() >= MAX_EXACT:
        raise InputError("the durations must add up to less than 2^53")
    if machines.dtype.kind not in "iu" or machines.min() < 0 or machines.max() >= machine_count:
        raise InputError(f"a machine must be a whole number from 0 to {machine_count - 1}")
    pairs = np.repeat(np.arange(len(choices)), choices) * machine_count + machines
    if len(np.unique(pairs)) < len(pairs):
        raise InputError("an operation lists one machine twice")
    job_starts = offsets(lengths)
    widths = np.maximum.reduceat(choices, job_starts[:-1])
    return Arrays(
        job_starts=job_starts,
        option_starts=offsets(choices),
        option_machines=machines.astype(np.int32),
        option_durations=durations,
        slot_starts=offsets(widths),
        slot_jobs=np.repeat(np.arange(len(lengths), dtype=np.int32), widths),
        has_machine=np.ones(machine_count, np.bool_),
    )


def offsets(counts: np.ndarray) -> np.ndarray:
    """Along the last axis: 0, and then the running sums."""
    zeros = np.zeros((*counts.shape[:-1], 1), np.int64)
    return np.concatenate([zeros, counts.cumsum(axis=-1)], axis=-1)


def names_of(instance: Instance) -> Names:
    """An instance's `labels` are these three lists in a row. Without any, all count from 0."""
    jobs, machines = instance.size, len(instance.data.has_machine)
    if (labels := instance.labels) is not None:
        return Names(labels[:jobs], labels[jobs : jobs + machines], labels[jobs + machines :])
    steps = [step for length in np.diff(instance.data.job_starts) for step in range(length)]
    return Names(range(jobs), range(machines), steps)


def timetable(instance: Instance, solution: Solution) -> Timetable:
    """Start each operation, in the solution's order, as soon as its job and machine are free."""
    data = instance.data
    try:
        pairs = np.asarray(solution)
    except ValueError:
        pairs = np.zeros(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise InvalidSolution("a solution is a list of [job, machine] pairs, one an operation")
    if pairs.min() < 0 or (pairs.max(axis=0) >= (instance.size, len(data.has_machine))).any():
        raise InvalidSolution("the solution names a job or a machine that the shop does not have")
    lengths, listed = np.diff(data.job_starts), np.bincount(pairs[:, 0], minlength=instance.size)
    for job in np.flatnonzero(listed != lengths).tolist():
        raise InvalidSolution(
            f"job {names_of(instance).jobs[job]!r} has {lengths[job]} operations, and the solution "
            f"lists it {listed[job]} times"
        )

    following, firsts = data.job_starts[:-1].tolist(), data.option_starts.tolist()
    machines, durations = data.option_machines.tolist(), data.option_durations.tolist()
    ready, free = [0.0] * instance.size, [0.0] * len(data.has_machine)
    rows: list[Any] = [None] * len(pairs)
    for position, (job, machine) in enumerate(pairs.tolist()):
        operation = following[job]
        try:
            option = machines.index(machine, firsts[operation], firsts[operation + 1])
        except ValueError:
            names = names_of(instance)
            raise InvalidSolution(
                f"machine {names.machines[machine]!r} cannot do operation "
                f"{names.operations[operation]!r} of job {names.jobs[job]!r}"
            ) from None
        start = max(ready[job], free[machine])
        ready[job] = free[machine] = start + durations[option]
        rows[operation] = option, start, ready[job], position
        following[job] += 1
    return Timetable(*map(np.array, zip(*rows, strict=True)))
