"""The first state of a problem whose `step` is what fills in the mask and the features."""

from collections.abc import Callable

import numpy as np

from ..arrays import Arrays


def opened(
    step: Callable[[Arrays, Arrays, np.ndarray], None], batch: Arrays, blank: Arrays, action: int
) -> Arrays:
    """`blank` after an `action` that does nothing. Pass the built-in problem's own step, since a
    variant's needs arrays that its `start` has yet to add."""
    count = len(batch)
    running = Arrays(instance=np.arange(count), reward=np.zeros(count), done=np.zeros(count, bool))
    step(batch, Arrays(**vars(blank), **vars(running)), np.full(count, action))
    return blank
