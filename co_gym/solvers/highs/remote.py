"""Run HiGHS in a process of its own, which can be killed.

On some models HiGHS never looks at its clock or returns, and nothing can stop a thread. A process
that does return is kept for the next run.
"""

import atexit
import os
import threading
from collections.abc import Callable
from typing import Any

from ...support.child_process import Child
from .. import clock
from ..base import Budget
from .messages import Call, Report, Run

GRACE_SECONDS = 0.25
"""How long past its limit HiGHS may take to stop by itself."""
LONGEST_WAIT = threading.TIMEOUT_MAX / 2


class _Process(Child):
    def __init__(self) -> None:
        super().__init__(f"{__package__}.inside", light=True)
        self.model: object = None
        """Stands for the model that it holds."""
        self.calls_made = 0
        self.stopped = False

    def stop(self) -> None:
        self.stopped = True
        self.kill()


_idle: list[_Process] = []


class RemoteHighs:
    """Takes the methods of `highspy.Highs` that change a model, and makes those calls at `run`."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._name = object()

    def __getattr__(self, method: str) -> Callable[..., None]:
        if not method.startswith(("add", "change", "delete", "set")):
            raise AttributeError(method)

        def call(*arguments: Any) -> None:
            self._calls.append((method, arguments))

        return call

    def run(self, budget: Budget, integer: bool, start: Call | None) -> Report:
        process, latest = _ready_process(), Report()

        def hear(news: Report) -> None:
            nonlocal latest
            values = latest.values if news.values is None else news.values
            latest = Report(values, max(latest.bound, news.bound))

        fresh = process.model is not self._name
        calls = self._calls[0 if fresh else process.calls_made :] + ([start] if start else [])
        process.model, process.calls_made = self._name, len(self._calls)
        alarm = threading.Timer(min(budget.left + GRACE_SECONDS, LONGEST_WAIT), process.stop)
        alarm.daemon = True
        try:
            alarm.start()
            report = process.ask(Run(fresh, calls, integer, budget.left), hear)
        except BaseException as error:  # Ctrl-C too
            process.close()
            alarm.cancel()
            if not isinstance(error, ChildProcessError):
                raise
            return latest if process.stopped else Report(latest.values, trouble=f"HiGHS {error}")
        alarm.cancel()
        alarm.join()
        if report.trouble or process.stopped:
            process.close()
        else:
            _idle.append(process)
        return report


def _ready_process() -> _Process:
    while True:
        try:
            process = _idle.pop()
        except IndexError:
            break
        if process.process.poll() is None:
            return process
        process.close()
    with clock.paused():
        process = _Process()
        try:
            process.ask(None)
        except BaseException:
            process.close()
            raise
    return process


@atexit.register
def _close_all() -> None:
    while _idle:
        _idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # two parents cannot share one pipe
