"""A trained agent: a solver that can be handed to `co_gym.solve` and `co_gym.evaluate`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from co_gym.errors import InputError
from co_gym.problem import Instance, Problem
from co_gym.result import Result
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Answer, Preference, Request
from co_gym.solving import solve
from co_gym.support.output import PathLike

from .config import Config
from .data import playable
from .decoding.choosing import draw
from .decoding.decoders import FOR_VALUES, Candidate, decode, find_decoder, with_decoder
from .decoding.rebuild import can_rebuild
from .devices import check_device, placed
from .observations import checked_batch
from .policies.decider import MASKED, Decider
from .run import Run

RATE_SHARE = 0.01
"""Active search's learning rate, as a share of the one that the agent was trained with."""
MOST_EXPLAINED = 2000
"""Preferences take memory in the square of the size."""


class NeuralSolver(ABC):
    """What `train` and `load` return. It is a solver for `co_gym.solve`, `evaluate` and `watch`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<agent {self._name}>"

    def solve(self, instance: Instance, **settings: Any) -> Result:
        """`co_gym.solve` with this agent.

        Args:
            instance: The instance to solve.
            **settings: The keywords of `co_gym.solve`, such as `decode`.
        """
        return solve(instance, self, **settings)

    def act(self, observation: Any, rng: np.random.Generator | None = None) -> Any:
        """The agent's action on an env's observation, or an array of them for a vector env's.

        Args:
            observation: As the env returned it. Some agents remember their episode, so give
                them each step's observation in turn.
            rng: Sample the action with this generator, instead of taking the likeliest.
        """
        agent = self._acting_for(observation)
        seen, single = checked_batch(observation, agent._policy, agent._problem)
        logits = agent._actor.logits(seen)
        actions = logits.argmax(axis=1)
        if rng is not None:
            actions, _ = draw(logits, seen["action_mask"], rng.random(len(logits)), 1.0)
        return int(actions[0]) if single else actions

    def _acting_for(self, observation: Any) -> "Agent":
        raise InputError(f"act needs one trained agent, which {self} is not")

    @abstractmethod
    def refuse(self, instance: Instance, request: Request) -> str | None: ...

    @abstractmethod
    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]: ...


class Agent(NeuralSolver):
    def __init__(
        self, name: str, problem: Problem, policy: Decider, search_rate: float | None = None
    ) -> None:
        super().__init__(name)
        self._problem, self._policy, self._search_rate = problem, policy, search_rate

    def __repr__(self) -> str:
        return f"<{self._problem.name} agent {self._name}>"

    def refuse(self, instance: Instance, request: Request) -> str | None:
        try:
            instance = self._adopt(instance)
        except InputError:
            return f"the agent was trained on {self._problem.name}, not {instance.problem.name}"
        request = with_decoder(request, self._policy, instance.problem, instance.size)
        decoder, samples = find_decoder(request)
        if request.decode != "greedy" and instance.problem.hides_outcomes:
            return "the best of several episodes would gain from hindsight here; decode greedily"
        if self._policy.gives_values and request.decode not in FOR_VALUES:
            return f"it gives values, not probabilities; its decoders are {', '.join(FOR_VALUES)}"
        whole, most = request.decode != "rebuild", self._policy.max_nodes
        rebuilds = can_rebuild(self._policy, instance.problem)
        if not whole and not rebuilds:
            return (
                "rebuild needs an agent of any size that appends to one round trip through points"
            )
        if whole and instance.size > most:
            hint = "; decode by rebuild" if rebuilds else ""
            return f"its size is {instance.size:,}, and the limit is {most:,}{hint}"
        rollouts = Rollouts.of([instance])
        if self._policy.layout.structure == "plane" != rollouts.structure:
            return "the agent needs coordinates, and no points lie as this matrix of costs says"
        if rollouts.layout != self._policy.layout:
            return (
                f"its observations are laid out unlike those of {self._problem.name} that the "
                f"agent was trained on: they have {rollouts.layout.difference(self._policy.layout)}"
            )
        return (self._policy.refuse(rollouts) if whole else None) or decoder.refuse(
            rollouts, samples
        )

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        return (candidate.answer for candidate in self._candidates(instances, request))

    def preferences(self, instance: Instance, actions: Sequence[int]) -> list[Preference]:
        policy, adopted = self._policy, self._adopt(instance)
        if instance.size > MOST_EXPLAINED or not _mean_the_same(instance, adopted, actions):
            return []
        rollouts, memory, found = Rollouts.of([adopted]), None, []
        with policy.playing():
            encoding = policy.prepare(rollouts)
            for action in actions:
                (logits,), memory, values = policy.judge(encoding, rollouts, memory)
                weights = np.exp(logits - logits.max())
                values = None if values is None else np.where(values <= MASKED, np.nan, values)[0]
                found.append(Preference(weights / weights.sum(), values))
                rollouts.step(np.array([action]))
        return found

    def _acting_for(self, observation: Any) -> "Agent":
        return self

    @cached_property
    def _actor(self) -> Any:
        return self._policy.actor(self._problem)

    def _adopt(self, instance: Instance) -> Instance:
        return playable(self._problem, instance, self._policy.layout.structure == "plane")

    def _candidates(self, instances: Sequence[Instance], request: Request) -> Iterator[Candidate]:
        if request.decode == "active-search" and request.learning_rate is None:
            request = replace(request, learning_rate=self._search_rate)
        adopted = list(map(self._adopt, instances))
        found = decode(self._policy, adopted, request)
        for given, played, (answer, merit) in zip(instances, adopted, found, strict=True):
            kept = answer.solution is None or _mean_the_same(given, played, answer.actions or [])
            yield Candidate(answer if kept else replace(answer, actions=None), merit)


def _mean_the_same(given: Instance, adopted: Instance, actions: Sequence[int]) -> bool:
    """Under the agent's options, the same actions could build something else."""
    if given.problem == adopted.problem:
        return True
    return given.problem.solution(given, actions) == adopted.problem.solution(adopted, actions)


def load_run(
    run: PathLike, problem: str | None = None, device: str = "cpu", network: type | None = None
) -> Agent:
    folder = Run(run)
    config = folder.buildable_config(network)
    if problem not in (None, config.problem.name):
        raise InputError(f"{run} was trained on {config.problem.name}, not {problem}")
    weights = folder.read_weights()
    player = config.recipe.player if check_device(device) == "cpu" else None
    policy = config.new_policy() if player is None else player(*config.blueprint)
    mismatch = policy.load_arrays(weights)
    if mismatch and config.recipe.from_outside:
        raise InputError(f"the weights in {run} do not fit {config.settings.agent}: {mismatch}")
    folder.check_loaded(mismatch)
    return trained_agent(run, config, policy if player else placed(policy, device))


def trained_agent(run: PathLike, config: Config, policy: Any) -> Agent:
    rate = RATE_SHARE * config.settings.learning_rate
    return Agent(str(run), config.problem, policy, rate)
