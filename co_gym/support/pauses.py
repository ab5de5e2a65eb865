"""Mark work that only a first use needs, so that no time limit counts it."""

from contextlib import AbstractContextManager
from typing import Any

from numba.core import event

PAUSE = "co_gym:pause"


def paused() -> AbstractContextManager[Any]:
    """Stop the solvers' clock. Put this round any late import of a large library."""
    return event.trigger_event(PAUSE)
