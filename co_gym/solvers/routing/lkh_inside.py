"""LKH's own process. It loads nothing else of co-gym, so it starts in a fraction of a second."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from elkai import _elkai  # its public classes take neither a seed nor a time limit

from ...support.child_process import Tell


def answer(request: tuple[str, str, np.ndarray] | None, tell: Tell) -> list[int] | str | None:
    """For LKH's parameters, and a TSPLIB file as its head and its rows: a tour, or what failed."""
    if request is None:  # the parent only asks whether this process is ready
        return None
    parameters, head, rows = request
    lines = (" ".join(map(str, row.tolist())) for row in rows)
    try:
        with _ending_with_the_parent():
            return _elkai.solve_problem(parameters, "\n".join([head, *lines, "EOF\n"]))
    except Exception as error:
        return " ".join(str(error).split())


@contextmanager
def _ending_with_the_parent() -> Iterator[None]:
    """LKH holds the GIL, so no thread can notice that the parent was killed. Linux can send a fatal
    SIGIO when our input closes; elsewhere, LKH runs on to its time limit."""
    if sys.platform != "linux":
        yield
        return
    import fcntl

    flags = fcntl.fcntl(0, fcntl.F_GETFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, flags | os.O_ASYNC)
    try:
        yield
    finally:
        fcntl.fcntl(0, fcntl.F_SETFL, flags)
