"""One shop as the solvers' kernels take it, and the way back from their schedules to solutions.

Shapes are those of `shop_data`: J jobs, K operations and E options.
"""

from typing import Any, NamedTuple

import numpy as np

from ...problem import Instance, Solution
from ...problems.inputs import EPSILON
from ...problems.scheduling.shop_data import timetable
from ..base import Answer
from ..bounds import are_whole

MOST_DECIMALS, MOST_DECIMAL_TICKS = 6, 1e10


class Floor(NamedTuple):
    """Times are in ticks, which are whole numbers wherever the durations allow it."""

    job_starts: np.ndarray  # (J + 1,)
    option_starts: np.ndarray  # (K + 1,)
    machines: np.ndarray  # (E,)
    durations: np.ndarray  # (E,)
    jobs: np.ndarray  # (K,)
    least: np.ndarray  # (K,): the shortest of an operation's durations
    heads: np.ndarray  # (K,): the least work of its job before it
    tails: np.ndarray  # (K,): and after it
    machine_count: int
    whole: bool
    step: float
    scale: float
    """A tick is `step / scale` of the instance's unit of time."""

    def in_own_unit(self, ticks: float) -> float:
        return ticks * self.step / self.scale


class Schedule(NamedTuple):
    order: np.ndarray
    """(K,): the operations, in an order of dispatching."""
    options: np.ndarray
    """(K,): the option that each operation takes."""
    makespan: float
    """In ticks."""


def floor_of(instance: Instance) -> Floor:
    data = instance.data
    job_starts, option_starts, machines = (
        np.array(one, np.int64)
        for one in (data.job_starts, data.option_starts, data.option_machines)
    )
    used = option_starts[-1]  # a generated flexible shop is padded
    durations, whole, step, scale = _in_ticks(np.array(data.option_durations[:used], np.float64))
    least = np.minimum.reduceat(durations, option_starts[:-1])
    own = np.split(least, job_starts[1:-1])
    heads = np.concatenate([np.append(0, one[:-1].cumsum()) for one in own])
    tails = np.concatenate([np.append(one[:0:-1].cumsum()[::-1], 0) for one in own])
    jobs = np.repeat(np.arange(instance.size), np.diff(job_starts))
    return Floor(
        job_starts, option_starts, machines[:used], durations, jobs, least, heads, tails,
        len(data.has_machine), whole, step, scale,
    )  # fmt: skip


def _in_ticks(durations: np.ndarray) -> tuple[np.ndarray, bool, float, float]:
    """Durations such as 1.25 and 0.1 are whole numbers of a smaller unit."""
    for scale in 10.0 ** np.arange(MOST_DECIMALS + 1):
        ticks = np.rint(durations * scale)
        near = (np.abs(durations * scale - ticks) <= 4 * EPSILON * ticks).all()
        if are_whole(durations) or (near and ticks.sum() < MOST_DECIMAL_TICKS):
            step = float(np.gcd.reduce(ticks.astype(np.int64))) or 1.0
            return ticks / step, True, step, float(scale)
    return durations, False, 1.0, 1.0


def schedule_of(instance: Instance, solution: Solution) -> Schedule:
    """The makespan is left unknown."""
    times = timetable(instance, solution)
    return Schedule(times.positions.argsort(), times.options, np.inf)


def answer_of(instance: Instance, floor: Floor, schedule: Schedule, **claims: Any) -> Answer:
    """A solution that is at least as good as the schedule, and that the env can replay."""
    problem, order = instance.problem, schedule.order
    pairs = np.column_stack([floor.jobs[order], floor.machines[schedule.options[order]]])
    actions = problem.actions(instance, pairs)
    return Answer(problem.solution(instance, actions), actions=actions, **claims)
