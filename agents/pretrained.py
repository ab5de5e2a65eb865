"""The agents that ship in the wheel: one run folder a problem, without its optimisers' state."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from co_gym.errors import InputError
from co_gym.problem import Instance
from co_gym.rollouts import Rollouts
from co_gym.solvers.agent_names import PRETRAINED
from co_gym.solvers.base import Answer, Preference, Request

from .agent import Agent, NeuralSolver, load_run
from .run import Run
from .shipped import WEIGHTS, shipped, shipped_for


class Pretrained(NeuralSolver):
    """It loads an agent when an instance first needs it."""

    def __init__(self, problem: str | None, device: str) -> None:
        super().__init__(PRETRAINED)
        self._folder = None if problem is None else shipped_for(problem).name
        self._problem, self._device = problem, device
        self._loaded: dict[str, Agent] = {}

    def refuse(self, instance: Instance, request: Request) -> str | None:
        name = instance.problem.name
        if self._problem not in (None, name):
            return f"the agent was loaded for {self._problem}, not {name}"
        try:
            shipped_for(name)
        except InputError as error:
            return str(error)
        return self._agent_for(instance).refuse(instance, request)

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        for agent, group in groupby(instances, self._agent_for):
            yield from agent.answers(list(group), request)

    def preferences(self, instance: Instance, actions: Sequence[int]) -> list[Preference]:
        return self._agent_for(instance).preferences(instance, actions)

    def _acting_for(self, observation: Any) -> Agent:
        if self._folder is None:
            raise InputError('act needs to know the problem: load("pretrained", problem=NAME)')
        return self._load(self._folder)

    def _agent_for(self, instance: Instance) -> Agent:
        """Its problem's own, unless that needs points where none fit the costs, and the agent
        of a more general problem can take it."""
        own = self._load(shipped_for(instance.problem.name).name)
        if Rollouts.of([own._adopt(instance)]).structure == own._policy.layout.structure:
            return own
        for name in shipped():
            with suppress(InputError):
                if name != own._problem.name:
                    Run(WEIGHTS / name).read_config().problem.adopt(instance)
                    return self._load(name)
        return own

    def _load(self, name: str) -> Agent:
        if name not in self._loaded:
            self._loaded[name] = load_run(WEIGHTS / name, device=self._device)
        return self._loaded[name]
