"""Dynamic routing as it happens: requests go in as they come, and decisions come out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from co_gym.arrays import Arrays
from co_gym.catalog import entry_of
from co_gym.errors import InputError
from co_gym.problems import DynamicRouting
from co_gym.problems.online.day import (
    CLOSES,
    IDLE,
    NO_END,
    OPENS,
    RELEASE,
    SPEED,
    length,
    stand_place,
    survey_days,
    towards,
)
from co_gym.problems.online.day_data import Map, request_fault, setting_of
from co_gym.rollouts import Rollouts
from co_gym.solvers.agent_names import PRETRAINED
from co_gym.solvers.online.dispatching import Guarded, Playing, Rule
from co_gym.support.output import PathLike
from co_gym.support.streams import checked_seed

from .agent import NeuralSolver
from .live_parts import finite, live_scorer

_DESCRIBE = np.array([-1])


@dataclass(frozen=True)
class Decision:
    """What the vehicle should do next.

    Args:
        action: `serve` a request; or else `move` towards a stand, or `wait`, until the next request
            comes in.
        request: The name of the request to serve, or None.
        place: Where to go, in your own coordinates.
        arrival: When the vehicle would get there.
    """

    action: Literal["serve", "move", "wait"]
    request: Hashable | None
    place: tuple[float, float]
    arrival: float


class Dispatcher:
    """Directs one vehicle through one day of `dynamic-routing`. Times are numbers in any one unit.

    Args:
        solver: `pretrained`, a scorer's run folder or loaded agent, or the name of one of the
            problem's classical solvers.
        start: Where the vehicle begins.
        opens: When the day begins.
        closes: When it ends; by default never.
        speed: In distance for a unit of time.
        radius: How far the area reaches from the start. It grows to hold any request outside it.
        degrees: Whether places are (latitude, longitude). Distances are then in kilometres.
        seed: For `scenarios`.
    """

    def __init__(
        self, solver: PathLike | NeuralSolver = PRETRAINED, *, start: Sequence[float],
        opens: float = 0.0, closes: float | None = None, speed: float = 1.0, radius: float = 0.0,
        degrees: bool = False, seed: int = 0,
    ) -> None:  # fmt: skip
        self._map, self._rng = Map.of(start, degrees), np.random.default_rng(checked_seed(seed))
        self._setting = setting_of(self._map, opens, closes, speed, radius)
        self._rule, self._names = rule_of(solver), list[Hashable]()
        if str(solver) not in entry_of(DynamicRouting.name).solvers:
            self._rule = Guarded(self._rule)
        room = np.zeros((1, DynamicRouting.max_size, 5))
        batch = Arrays(requests=room, setting=self._setting[None], size=np.ones(1, np.int64))
        self._rollouts = Rollouts(DynamicRouting(), batch)
        self._rollouts.state.known[0] = 0
        # The vehicle's last known place and time, and where it is going.
        self._place = self._goal = self._map.flat(*self._map.start)
        self._now = float(self._setting[OPENS])
        self._last = Decision("wait", None, self._map.start, self._now)

    def add(
        self, name: Hashable, place: Sequence[float], release: float, deadline: float,
        prize: float = 1.0,
    ) -> None:  # fmt: skip
        """Tell of a request.

        Args:
            name: Your own id for it.
            place: Its coordinates.
            release: When it came in. No decision before then can see it.
            deadline: The latest arrival that still earns its prize.
            prize: What serving it is worth.
        """
        batch, count = self._rollouts.batch, len(self._names)
        request = *self._flat(place), *_numbers(release=release, deadline=deadline, prize=prize)
        fault = request_fault(release, deadline, prize, self._setting[CLOSES])
        if name in self._names:
            fault = "was added before"
        if count == DynamicRouting.max_size:
            fault = f"is past the limit of {count:,} a day"
        if fault:
            raise InputError(f"the request {name!r} {fault}")
        at = int(batch.requests[0, :count, RELEASE].searchsorted(release, "right"))
        for array, row in (batch.requests[0], request), (self._rollouts.state.served[0], False):
            array[at + 1 : count + 1] = array[at:count]
            array[at] = row
        self._names.insert(at, name)
        batch.size[0] = count + 1
        survey_days(batch.requests, batch.setting, batch.size, at, batch.surveys)

    def decide(self, now: float, place: Sequence[float] | None = None) -> Decision:
        """The next move. Ask after each request is served, and whenever a new one comes in. A
        request is taken as served once it has been chosen.

        Args:
            now: The time, which never runs backwards.
            place: Where the vehicle is, if it is free. By default it has followed the last
                decision at its usual speed; while it is still on its way to a request, that
                decision is returned again.
        """
        (now,), speed = _numbers(now=now), float(self._setting[SPEED])
        if now < self._now:
            raise InputError(f"the time is {now:g}, but the day had already reached {self._now:g}")
        if place is not None:
            here = self._flat(place)
        elif now >= self._last.arrival:
            here = self._goal
        elif self._last.action == "serve":
            return self._last
        else:
            here = towards(*self._place, *self._goal, (now - self._now) * speed)
        self._place, self._now = here, now
        self._goal, action, name = self._choose()
        travel = length(self._goal[0] - here[0], self._goal[1] - here[1]) / speed
        self._last = Decision(action, name, self._map.own(*self._goal), now + travel)
        return self._last

    def _choose(self) -> tuple[tuple[float, float], Any, Hashable | None]:
        batch, state = self._rollouts.batch, self._rollouts.state
        begun = self._names and batch.requests[0, 0, RELEASE] <= self._now
        if not begun or self._now > self._setting[CLOSES]:
            return self._place, "wait", None
        state.vehicle[0] = *self._place, self._now
        self._rollouts.problem.step(batch, state, _DESCRIBE)
        action = self._rule(self._rollouts, self._rng)
        if action >= IDLE:
            state.served[0, action - IDLE] = True
            x, y = batch.requests[0, action - IDLE, :2].tolist()
            return (x, y), "serve", self._names[action - IDLE]
        goal = stand_place(batch.surveys[0, state.known[0] - 1], action) if action else self._place
        return goal, "wait" if goal == self._place else "move", None

    def _flat(self, place: Any) -> tuple[float, float]:
        try:
            x, y = place
            first, second = _numbers(x=x, y=y)
        except (TypeError, ValueError):
            raise InputError(f"a place is a pair of finite numbers, not {place!r}") from None
        return self._map.flat(first, second)


def _numbers(**values: Any) -> list[float]:
    found = finite(**values)
    for name, value in zip(values, found, strict=True):
        if abs(value) >= NO_END:
            raise InputError(f"{name} must be below 10^15 in size, not {value:g}")
    return found


def rule_of(solver: PathLike | NeuralSolver) -> Rule:
    solvers = entry_of(DynamicRouting.name).solvers
    rules = {key: one.run.rule for key, one in solvers.items() if isinstance(one.run, Playing)}
    if str(solver) in rules:
        return rules[str(solver)]
    scorer = live_scorer(solver, DynamicRouting.name, rules)
    return lambda rollouts, rng: int(scorer.logits(rollouts)[0].argmax())
