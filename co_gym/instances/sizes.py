"""The `size` argument: one size, or a range to draw from."""

from collections.abc import Sequence

from ..errors import InputError, whole_number
from ..problem import Problem
from ..rollouts import Rollouts, check_dense_size
from ..support.streams import stream

Size = int | Sequence[int]

MAX_NODES_AT_ONCE = 20_000_000


def size_range(problem: Problem, size: Size | None) -> tuple[int, int]:
    """The lowest and highest size, both included."""
    if size is None:
        size = problem.default_size
    ends = list(size) if isinstance(size, list | tuple) else [size]
    if len(ends) not in (1, 2):
        raise InputError(f"size must be a number or a pair (lowest, highest), not {size!r}")
    low = whole_number("size", ends[0], 1, problem.max_size)
    return low, whole_number("size", ends[-1], low, problem.max_size)


def sample(problem: Problem, size: int) -> Rollouts:
    """A rollout on a throwaway instance, to read shapes from."""
    return Rollouts(problem, problem.draw(stream(0, "validation"), 1, size))


def check_batch_size(
    problem: Problem, count: int, size: int, observed: bool = True, advice: str = ""
) -> None:
    """Refuse `count` generated instances that would not fit in memory, before making any."""
    if count * size > MAX_NODES_AT_ONCE:
        raise InputError(
            f"{count:,} instances of size {size:,} exceed the limit of "
            f"{MAX_NODES_AT_ONCE:,} nodes at once"
        )
    small = sample(problem, min(size, problem.default_size))
    if problem.stores_matrix or (observed and small.structure == "edges"):
        rows_per_size = small.batch.present.shape[1] / small.batch.size[0]
        check_dense_size(count, int(size * rows_per_size), advice)
