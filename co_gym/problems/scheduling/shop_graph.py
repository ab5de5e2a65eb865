"""A shop's disjunctive graph, as the observation's `edges`."""

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel

PRECEDES, OF_JOB, SHARES_MACHINE = 1.0, 0.5, -1.0
"""From an operation to its job's next; both ways between a slot and its job's operations; and both
ways between two operations of different jobs that one machine can do."""


def disjunctive_graph(batch: Arrays) -> np.ndarray:
    count, rows = batch.present.shape
    edges = np.zeros((count, rows, rows), np.float32)
    _fill(
        edges, batch.slot_jobs.shape[1], batch.size, batch.job_starts, batch.option_starts,
        batch.slot_starts, batch.option_machines, batch.has_machine.shape[1],
    )  # fmt: skip
    return edges


@kernel()
def _fill(
    edges: np.ndarray, slots: int, size: np.ndarray, job_starts: np.ndarray,
    option_starts: np.ndarray, slot_starts: np.ndarray, machines: np.ndarray, machine_count: int,
) -> None:  # fmt: skip
    # Each machine's options so far form a chain, from its `latest` back through `earlier`.
    latest, earlier = np.empty(machine_count, np.int64), np.empty(machines.shape[1], np.int64)
    row_of = np.empty(machines.shape[1], np.int64)
    for own in range(len(edges)):
        latest[:] = -1
        for job in range(size[own]):
            first, end = job_starts[own, job], job_starts[own, job + 1]
            for row in range(slots + first, slots + end):
                if row + 1 < slots + end:
                    edges[own, row, row + 1] = PRECEDES
                for slot in range(slot_starts[own, job], slot_starts[own, job + 1]):
                    edges[own, slot, row] = edges[own, row, slot] = OF_JOB
                for option in range(
                    option_starts[own, row - slots], option_starts[own, row - slots + 1]
                ):
                    other = earlier[option] = latest[machines[own, option]]
                    latest[machines[own, option]], row_of[option] = option, row
                    while other >= 0:
                        if row_of[other] < slots + first:
                            edges[own, row, row_of[other]] = SHARES_MACHINE
                            edges[own, row_of[other], row] = SHARES_MACHINE
                        other = earlier[other]
