"""A network that has learned nothing: where active search from scratch begins."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from co_gym.errors import InputError
from co_gym.problem import Instance
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Answer, Request

from .agent import Agent, NeuralSolver
from .devices import placed, seeded_torch
from .recipes import check_agent_suits, resolve
from .registry import build_policy, recipe_of


class Untrained(NeuralSolver):
    """It is built for the instances in hand, with weights drawn from the request's seed."""

    def __init__(self, name: str, agent: str | None, device: str) -> None:
        super().__init__(name)
        self._settings, self._device = resolve({} if agent is None else {"agent": agent}), device

    def refuse(self, instance: Instance, request: Request) -> str | None:
        try:
            agent = self._settings.agent
            check_agent_suits(agent, recipe_of(agent), Rollouts.of([instance]))
        except InputError as error:
            return str(error)
        return self._built(instance, request.seed).refuse(instance, request)

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        for _, alike in groupby(instances, lambda one: (one.size, Rollouts.of([one]).layout)):
            group = list(alike)
            yield from self._built(group[0], request.seed).answers(group, request)

    def _built(self, instance: Instance, seed: int) -> Agent:
        with seeded_torch(seed):
            policy = placed(build_policy(self._settings, Rollouts.of([instance])), self._device)
        return Agent(str(self), instance.problem, policy, self._settings.learning_rate)
