"""Run HiGHS in a process of its own, which can be killed.

On some models HiGHS never looks at its clock or returns, and nothing can stop a thread. A process
that does return is kept for the next run.
"""

from collections.abc import Callable
from typing import Any

from ...support.child_process import Child
from ..base import Budget
from ..spare_processes import SpareProcesses, alarm_after
from .messages import Call, Report, Run

GRACE_SECONDS = 0.25
"""How long past its limit HiGHS may take to stop by itself."""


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


_idle = SpareProcesses(_Process)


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
        try:
            process, latest = _idle.take(), Report()
        except ChildProcessError as error:
            return Report(trouble=f"HiGHS {error}")

        def hear(news: Report) -> None:
            nonlocal latest
            values = latest.values if news.values is None else news.values
            latest = Report(values, max(latest.bound, news.bound))

        fresh = process.model is not self._name
        calls = self._calls[0 if fresh else process.calls_made :] + ([start] if start else [])
        process.model, process.calls_made = self._name, len(self._calls)
        alarm = alarm_after(budget, GRACE_SECONDS, process.stop)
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
