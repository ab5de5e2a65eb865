"""HiGHS's own process. It loads nothing else of co-gym, so it starts in a fraction of a second."""

import time
from typing import Any

import highspy
import numpy as np

from ...support.child_process import Tell
from .messages import Report, Run

SECONDS_BETWEEN_BOUNDS = 0.05

Status = highspy.HighsModelStatus
_highs = highspy.Highs()


def answer(run: Run | None, tell: Tell) -> Report | None:
    global _highs
    if run is None:  # the parent only asks whether this process is ready
        return None
    began = time.monotonic()
    if run.fresh:
        _highs = highspy.Highs()
        _highs.silent()
    for name, arguments in run.calls:
        refused = getattr(_highs, name)(*arguments) == highspy.HighsStatus.kError
        if refused and name != "setSolution":  # a start is only a hint
            return Report(trouble="HiGHS refused the model's numbers")
    # For an LP the limit is on the time of all runs together; for a MIP, on this run's.
    used = 0.0 if run.integer else _highs.getRunTime()
    _highs.setOptionValue("time_limit", used + max(began + run.seconds - time.monotonic(), 0.0))
    if run.integer:
        _run_and_tell(_highs, tell)
    else:
        _highs.run()
    return _report(_highs, run.integer)


def _run_and_tell(highs: highspy.Highs, tell: Tell) -> None:
    """Send each better point and bound at once, in case this process has to be killed."""
    told_at = time.monotonic()

    def on_point(event: Any) -> None:
        tell(Report(values=np.array(event.data_out.mip_solution)))

    def on_poll(event: Any) -> None:
        nonlocal told_at
        if time.monotonic() > told_at + SECONDS_BETWEEN_BOUNDS:
            tell(Report(bound=event.data_out.mip_dual_bound))
            told_at = time.monotonic()

    highs.cbMipImprovingSolution.subscribe(on_point)
    highs.cbMipInterrupt.subscribe(on_poll)
    highs.run()
    highs.cbMipImprovingSolution.unsubscribe(on_point)
    highs.cbMipInterrupt.unsubscribe(on_poll)


def _report(highs: highspy.Highs, integer: bool) -> Report:
    status, info, solution = highs.getModelStatus(), highs.getInfo(), highs.getSolution()
    if status == Status.kInfeasible:
        return Report(finished=True)
    found = info.primal_solution_status == int(highspy.SolutionStatus.kSolutionStatusFeasible)
    values = np.array(solution.col_value) if found else None
    optimal = found and status == Status.kOptimal
    if not optimal and status != Status.kTimeLimit:
        return Report(values, trouble="HiGHS ran into numerical trouble")
    if integer:
        return Report(values, info.mip_dual_bound, optimal)
    bound = info.objective_function_value if optimal else -np.inf
    return Report(values, bound, optimal, np.array(solution.col_dual))
