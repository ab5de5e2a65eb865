"""Online matching as it happens: each arrival goes in as it comes, and its slot comes out."""

from collections.abc import Hashable

import numpy as np

from co_gym.catalog import entry_of
from co_gym.errors import InputError
from co_gym.problem import Instance
from co_gym.problems import OnlineMatching
from co_gym.problems.online.matching_data import names_of
from co_gym.rollouts import Rollouts
from co_gym.solvers.agent_names import PRETRAINED
from co_gym.solvers.base import Request
from co_gym.solvers.online.matching_rules import Following, Rule
from co_gym.solving import check_suitable
from co_gym.support.output import PathLike

from .agent import NeuralSolver
from .live_parts import finite, live_scorer


class Matcher:
    """Gives out the slots of one day of `online-matching`, one arrival at a time.

    Args:
        solver: `pretrained`, a scorer's run folder or loaded agent, or the name of one of the
            problem's classical solvers.
        day: An instance with the slots, types, rates and hours. Its own arrivals are not used.
    """

    def __init__(self, solver: PathLike | NeuralSolver = PRETRAINED, *, day: Instance) -> None:
        if not isinstance(day, Instance) or day.problem.name != OnlineMatching.name:
            raise InputError(f"day must be an instance of {OnlineMatching.name}")
        self._rule, self._weights = _rule_of(solver, day), day.data.weights
        self._slots, types, _ = names_of(day)
        self._types = {name: at for at, name in enumerate(types)}
        self._start, self._end = day.data.hours.tolist()
        self._now, self._free = self._start, np.ones(day.size, np.bool_)

    def decide(self, now: float, type: Hashable) -> Hashable | None:
        """The slot for an arrival, or None to decline it. That slot is taken from then on.

        Args:
            now: The time, which never runs backwards. If the day came from a file with clock
                times, it is in minutes after midnight.
            type: The arrival's type.
        """
        (now,) = finite(now=now)
        if not self._start <= now <= self._end:
            hours = f"{self._start:g} to {self._end:g}"
            raise InputError(f"an arrival at {now:g} lies outside the hours, {hours}")
        if now < self._now:
            raise InputError(f"the time is {now:g}, but the day had already reached {self._now:g}")
        if not isinstance(type, Hashable) or type not in self._types:
            raise InputError(f"the arrival is of the type {type!r}, which has no weights")
        self._now, kind = now, self._types[type]
        offered = self._weights[kind] * self._free
        left = (self._end - now) / (self._end - self._start)
        if not offered.any() or (slot := self._rule(offered, kind, self._free, left)) < 0:
            return None
        self._free[slot] = False
        return self._slots[slot]


def _rule_of(solver: PathLike | NeuralSolver, day: Instance) -> Rule:
    solvers, name = entry_of(OnlineMatching.name).solvers, str(solver)
    rules = {key: one.run for key, one in solvers.items() if isinstance(one.run, Following)}
    if name in rules:
        check_suitable(name, solvers[name], [day], Request())
        return rules[name].rule_for(day, None)
    scorer = live_scorer(solver, OnlineMatching.name, rules)
    rollouts = Rollouts.of([day])
    state = rollouts.state

    def rule(offered: np.ndarray, kind: int, free: np.ndarray, left: float) -> int:
        state.mask[0, 1:], state.free[0], state.left[0] = offered > 0, free, left
        state.focus[0, 0] = state.mask.shape[1] + kind
        return int(scorer.logits(rollouts)[0].argmax()) - 1

    return rule
