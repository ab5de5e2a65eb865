"""The checker of dynamic routing: follow a solution through its day, move by move."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import InvalidSolution
from ...problem import Instance, Solution
from ..inputs import flat_indices
from .day import GRACE, IDLE, IDLE_NAMES, STAND_X, STAND_Y


class Moment(NamedTuple):
    x: float
    y: float
    time: float
    prize: float
    """Collected so far."""
    over: bool = False


def moments(instance: Instance, solution: Solution) -> Iterator[Moment]:
    """The vehicle at the first release, and after each move. Raises InvalidSolution."""
    xs, ys, releases, deadlines, prizes = instance.data.requests.T.tolist()
    left, bottom, right, top, x, y, opens, closes, speed, stands = instance.data.setting.tolist()
    now, prize, served, over = max(opens, releases[0]), 0.0, set(), False
    yield Moment(x, y, now, prize)
    for move in flat_indices(solution, "requests and idle moves").tolist():
        if not -1 - stands <= move < instance.size:
            raise InvalidSolution("the solution names a request or stand that the day lacks")
        if over:
            raise InvalidSolution("the solution goes on after the day has ended")
        if move >= 0:
            name = repr(move if instance.labels is None else instance.labels[move])
            if move in served:
                raise InvalidSolution(f"the solution serves the request {name} twice")
            if releases[move] > now:
                raise InvalidSolution(f"the vehicle sets out for {name} before its release")
            now += _distance(xs[move] - x, ys[move] - y) / speed
            if now > min(deadlines[move], closes) + GRACE:
                raise InvalidSolution(f"the vehicle reaches {name} after its deadline")
            x, y, prize = xs[move], ys[move], prize + prizes[move]
            served.add(move)
        else:
            known = bisect_right(releases, now)
            over = known == instance.size
            until = max(now, closes) if over else releases[known]
            if IDLE_NAMES[stand := -1 - move] != "wait":
                goal_x = _within(STAND_X[stand], [left, right, *xs[:known]])
                goal_y = _within(STAND_Y[stand], [bottom, top, *ys[:known]])
                distance, reach = _distance(goal_x - x, goal_y - y), (until - now) * speed
                if distance > reach:
                    share = reach / distance
                    goal_x, goal_y = x + (goal_x - x) * share, y + (goal_y - y) * share
                x, y = goal_x, goal_y
            now = until
        yield Moment(x, y, now, prize, over)


def last_moment(instance: Instance, solution: Solution) -> Moment:
    *_, last = moments(instance, solution)
    return last


def moves_of(actions: Sequence[int]) -> list[int]:
    return [int(action - IDLE if action >= IDLE else -1 - action) for action in actions]


def _distance(across: float, up: float) -> float:
    return math.sqrt(across * across + up * up)


def _within(share: float, values: list[float]) -> float:
    return min(values) + share * (max(values) - min(values))
