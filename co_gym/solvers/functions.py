"""A user's function as a solver: from an instance to a solution, or an observation to an action."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError, InvalidSolution
from ..problem import Instance, Solution, as_lists
from ..rollouts import Rollouts
from .base import Answer, Request
from .players import Player


class OwnFunction(Player):
    """It takes instances if its parameter is called `instance` or annotated as one. Failing that,
    its first call is with an observation, and shows whether it wanted an instance instead."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        super().__init__(function)
        self.takes_instances: bool | None = _names_an_instance(function) or None

    def refuse(self, instance: Instance, request: Request) -> str | None:
        if not self.takes_instances:
            return super().refuse(instance, request)
        if instance.problem.hides_outcomes:
            return "an instance holds what is revealed only in play; take observations instead"
        return self._refuse_decoder(request)

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        for instance in instances:
            if not self.takes_instances:
                try:
                    yield from self._play([instance], self._action)
                    continue
                except _WantsInstance:
                    self.takes_instances = True
            if reason := self.refuse(instance, request):
                raise InputError(f"{self} cannot solve this instance: {reason}")
            yield Answer(self._solution(instance))

    def _action(self, rollouts: Rollouts) -> list[int]:
        observation, first = rollouts.observe_only(), self.takes_instances is None
        self.takes_instances = False
        try:
            action = self.player(observation)
        except (AttributeError, InputError) as error:
            if first and getattr(error, "obj", observation) is observation:
                raise _WantsInstance from None
            raise
        if first and (isinstance(action, list | tuple | range) or np.size(action) > 1):
            raise _WantsInstance
        return [int(action)]

    def _solution(self, instance: Instance) -> Solution | None:
        problem, solution = instance.problem, as_lists(self.player(lent(instance)))
        if solution is None:
            return None
        try:
            if instance.labels is not None and not _could_be_indices(solution, instance):
                solution = problem.from_labels(instance, solution)
            problem.check(instance, solution)
        except InvalidSolution as error:
            subject = instance.name or "an instance"
            raise InvalidSolution(f"{self}'s solution to {subject} is not valid: {error}") from None
        return solution


def lent(instance: Instance) -> Instance:
    """A copy for a user's function, which may write in its arrays, as by striking out the places
    that it has visited. The checker and the other solvers must see the original."""
    return replace(instance, data=deepcopy(instance.data), labels=copy(instance.labels))


class _WantsInstance(Exception):
    pass


def _names_an_instance(function: Callable[[Any], Any]) -> bool:
    try:
        first = next(iter(inspect.signature(function).parameters.values()))
    except (ValueError, StopIteration):  # a compiled function may have no signature
        return False
    annotation = getattr(first.annotation, "__name__", str(first.annotation))
    return first.name == "instance" or annotation.rpartition(".")[2] == "Instance"


def _could_be_indices(solution: Any, instance: Instance) -> bool:
    if isinstance(solution, list):
        return all(_could_be_indices(part, instance) for part in solution)
    return isinstance(solution, Integral | np.bool_) and int(solution) < len(instance.labels or ())
