"""A schedule as each machine's sequence of operations, with the longest paths through it.

Operation K stands for "none": it takes no time, and ends at 0. Links are unsigned, since Numba
would check a signed index for being negative.
"""

from typing import Any, NamedTuple

import numpy as np

from ...support.kernels import PLAIN, kernel
from .floor import Floor


class Sequences(NamedTuple):
    """Each array is (K + 1,), unless it says otherwise."""

    job_before: np.ndarray
    job_after: np.ndarray
    before: np.ndarray  # on the machine
    after: np.ndarray
    firsts: np.ndarray  # (M,)
    options: np.ndarray  # (K,)
    lengths: np.ndarray
    ends: np.ndarray  # the earliest end: the head, and the operation itself
    reach: np.ndarray  # the operation itself, and the tail that must follow it
    order: np.ndarray  # (K,): topological
    positions: np.ndarray  # in that order
    held: np.ndarray  # scratch
    marked: np.ndarray  # scratch, all false between moves


def empty_sequences(floor: Floor) -> Sequences:
    none = len(floor.jobs)
    job_before, job_after, before, after, positions, held = np.full((6, none + 1), none, np.uint32)
    chained = np.flatnonzero(floor.jobs[1:] == floor.jobs[:-1])
    job_after[chained], job_before[chained + 1] = chained + 1, chained
    lengths, ends, reach = np.zeros((3, none + 1))
    return Sequences(
        job_before, job_after, before, after, np.zeros(floor.machine_count, np.uint32),
        np.zeros(none, np.int64), lengths, ends, reach, np.zeros(none, np.uint32), positions, held,
        np.zeros(none + 1, np.bool_),
    )  # fmt: skip


@kernel(**PLAIN)
def load(floor: Floor, graph: Sequences, order: np.ndarray, options: np.ndarray) -> None:
    none = len(order)
    graph.firsts[:] = none
    for position in range(none - 1, -1, -1):
        operation = order[position]
        graph.order[position], graph.positions[operation] = operation, position
        _link(floor, graph, operation, options[operation], none)
    _retime(graph, 0, none - 1)


@kernel(**PLAIN)
def move(floor: Floor, graph: Sequences, operation: int, option: int, behind: int) -> None:
    """Put the operation on the option's machine, right `behind` another. It must make no cycle."""
    none, before, after = len(graph.order), graph.before[operation], graph.after[operation]
    graph.after[before], graph.before[after] = after, before
    if before == none:
        graph.firsts[floor.machines[graph.options[operation]]] = after
    _link(floor, graph, operation, option, behind)

    here: Any = np.int64(graph.positions[operation])
    ahead = graph.after[operation]
    low = high = here
    if behind != none and graph.positions[behind] > here:
        high = np.int64(graph.positions[behind])
        _carry(graph, graph.job_before, graph.before, here, int(high), 1)
    elif ahead != none and graph.positions[ahead] < here:
        low = np.int64(graph.positions[ahead])
        _carry(graph, graph.job_after, graph.after, here, int(low), -1)
    _retime(graph, low, high)


@kernel(**PLAIN)
def may_lead_to(graph: Sequences, first: int, second: int) -> bool:
    """False only if no path goes from one operation to the other. The tests are strict, so that
    they hold for durations of zero."""
    none, ends, reach = len(graph.order), graph.ends, graph.reach
    return (
        first != none
        and second != none
        and (
            first == second
            or (
                max(reach[graph.job_after[first]], reach[graph.after[first]]) >= reach[second]
                and max(ends[graph.job_before[second]], ends[graph.before[second]]) >= ends[first]
                and graph.positions[first] < graph.positions[second]
            )
        )
    )


@kernel(**PLAIN)
def _link(floor: Floor, graph: Sequences, operation: int, option: int, behind: int) -> None:
    machine = floor.machines[option]
    if behind == len(graph.order):
        ahead, graph.firsts[machine] = graph.firsts[machine], operation
    else:
        ahead, graph.after[behind] = graph.after[behind], operation
    graph.before[operation], graph.after[operation], graph.before[ahead] = behind, ahead, operation
    graph.options[operation], graph.lengths[operation] = option, floor.durations[option]


@kernel(**PLAIN)
def _carry(
    graph: Sequences, by_job: np.ndarray, by_machine: np.ndarray, start: int, stop: int, step: int
) -> None:
    """Mend the order: the operation at `start`, and all that hang on it, go past that at `stop`."""
    order, positions, marked = graph.order, graph.positions, graph.marked
    count, at = 0, start
    for position in range(start, stop + step, step):
        operation = order[position]
        if position == start or marked[by_job[operation]] or marked[by_machine[operation]]:
            marked[operation], graph.held[count] = True, operation
            count += 1
        else:
            order[at], positions[operation] = operation, at
            at += step
    for index in range(count):
        operation = graph.held[index]
        order[at], positions[operation], marked[operation] = operation, at, False
        at += step


@kernel(**PLAIN)
def _retime(graph: Sequences, low: int, high: int) -> None:
    """After a change between those positions of the order."""
    ends, reach, lengths = graph.ends, graph.reach, graph.lengths
    for position in range(low, len(graph.order)):
        one = graph.order[np.uint32(position)]
        ends[one] = max(ends[graph.job_before[one]], ends[graph.before[one]]) + lengths[one]
    for position in range(high, -1, -1):
        one = graph.order[np.uint32(position)]
        reach[one] = max(reach[graph.job_after[one]], reach[graph.after[one]]) + lengths[one]
