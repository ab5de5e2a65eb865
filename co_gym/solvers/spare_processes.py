"""Child processes that are kept between solves, for libraries that only a kill can stop."""

import atexit
import os
import threading
from collections.abc import Callable
from typing import TypeVar

from ..support.child_process import Child
from ..support.pauses import paused
from .base import Budget

C = TypeVar("C", bound=Child)
LONGEST_WAIT = threading.TIMEOUT_MAX / 2


class SpareProcesses(list[C]):
    """Append a process once it has answered. A new one is asked `None`, to see it ready."""

    def __init__(self, start: Callable[[], C]) -> None:
        self._start = start
        atexit.register(self._close_all)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.clear)  # two parents cannot share one pipe

    def take(self) -> C:
        while True:
            try:
                child = self.pop()
            except IndexError:
                break
            if child.process.poll() is None:
                return child
            child.close()
        with paused():
            child = self._start()
            try:
                child.ask(None)
            except BaseException:
                child.close()
                raise
        return child

    def _close_all(self) -> None:
        while self:
            self.pop().close()


def alarm_after(budget: Budget, grace: float, stop: Callable[[], None]) -> threading.Timer:
    """A timer, not yet started, that calls `stop` some seconds of `grace` past the time limit."""
    alarm = threading.Timer(min(budget.left + grace, LONGEST_WAIT), stop)
    alarm.daemon = True
    return alarm
