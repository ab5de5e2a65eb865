"""The length of an env's edge list, which must be known before its first episode."""

import numpy as np

from ..arrays import Arrays
from ..capabilities import BoundsEdges, ListsEdges
from ..edge_lists import check_edges_fit, edge_counts
from ..errors import InputError
from ..instances.sources import Source, Stored
from ..problem import Problem
from ..rollouts import check_dense_size
from ..support.streams import stream

MAX_SLOTS_AT_ONCE = 50_000_000
"""In the edge lists of one vector env: 600 MB."""
NODES_AT_ONCE, SAMPLES = 200_000, 8


def edge_slots(source: Source, count: int, wanted: int | None) -> int:
    """For each of `count` envs: the number `wanted`, or else enough for any instance."""
    problem, example = source.problem, source.example().batch
    rows, size = example.present.shape[1], source.sizes[1]
    if not isinstance(problem, ListsEdges):
        check_dense_size(1, rows)
    needed = slots = int(edge_counts(problem, example)[0])
    if isinstance(source, Stored):
        batches = source.batches(max(1, NODES_AT_ONCE // rows))
        needed = slots = max(_most(problem, batch) for batch in batches)
    elif isinstance(problem, BoundsEdges):
        slots = problem.most_edges(size)
    else:  # nothing is known of this generator, so leave ample room
        rng = stream(0, "validation")
        drawn = max(_most(problem, source.batch(rng, 1, size)) for _ in range(SAMPLES))
        slots = min(rows**2, 2 * drawn + 64)
    slots = wanted or max(slots, 1)
    check_edges_fit(needed, slots)
    if count * slots > MAX_SLOTS_AT_ONCE:
        raise InputError(
            f"{count:,} lists of {slots:,} edges exceed the limit of {MAX_SLOTS_AT_ONCE:,} edges; "
            "use fewer or smaller instances"
        )
    return slots


def _most(problem: Problem, batch: Arrays) -> int:
    problem.prepare(batch)
    return int(np.max(edge_counts(problem, batch)))
