"""What the kernels that describe moves share."""

import numpy as np

from ..support.kernels import kernel

MOST_DESCRIBED = 3000
"""The size limit of problems whose features take a pass over the whole instance at every step."""


@kernel(inline="always")
def squashed(value: float | np.float32) -> float:
    """Into -1 to 1, and nearly unchanged near 0."""
    single = np.float32(value)
    return single / (np.float32(1) + abs(single))  # type: ignore[return-value]


def rollout_starts(rows: np.ndarray) -> np.ndarray:
    """Where each rollout's moves begin in the sorted `rows` (L,), and last L itself."""
    return np.concatenate([[0], 1 + np.flatnonzero(rows[1:] != rows[:-1]), [len(rows)]])
