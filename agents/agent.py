"""A trained agent: a solver that can be handed to `co_gym.solve` and `co_gym.evaluate`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch

from co_gym.errors import InputError
from co_gym.instances.sizes import sample
from co_gym.problem import Instance, Problem
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Answer, Preference, Request
from co_gym.solving import Result, solve
from co_gym.support.output import PathLike

from .decoding.decoders import FOR_VALUES, Candidate, decode, find_decoder, with_decoder
from .decoding.rebuild import can_rebuild
from .devices import find_device
from .policies import build_policy
from .policies.base import MASKED, Moment, Policy
from .run import CHECKPOINT, CONFIG, Config, Run

RATE_SHARE = 0.01
"""Active search's learning rate, as a share of the one that the agent was trained with."""
MOST_EXPLAINED = 2000
"""Preferences take memory in the square of the size."""


@runtime_checkable
class Sketches(Protocol):
    """A problem that can show a matrix of costs as points, and mask its prohibitive roads."""

    def guarded(self, instance: Instance) -> Instance: ...

    def sketched(self, instance: Instance) -> Instance: ...


class NeuralSolver(ABC):
    def __init__(self, name: str) -> None:
        self._name = name

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"<agent {self._name}>"

    def solve(self, instance: Instance, **settings: Any) -> Result:
        """`co_gym.solve` with this agent; it takes the same keywords, such as `decode`."""
        return solve(instance, self, **settings)

    @abstractmethod
    def refuse(self, instance: Instance, request: Request) -> str | None: ...

    @abstractmethod
    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]: ...


class Agent(NeuralSolver):
    def __init__(
        self, name: str, problem: Problem, policy: Policy, search_rate: float | None = None
    ) -> None:
        super().__init__(name)
        self._problem, self._policy, self._search_rate = problem, policy, search_rate

    def __repr__(self) -> str:
        return f"<{self._problem.name} agent {self._name}>"

    def refuse(self, instance: Instance, request: Request) -> str | None:
        request = with_decoder(request, self._policy, self._problem, instance.size)
        decoder, samples = find_decoder(request)
        if request.decode != "greedy" and self._problem.hides_outcomes:
            return "the best of several episodes would gain from hindsight here; decode greedily"
        if self._policy.gives_values and request.decode not in FOR_VALUES:
            return f"it gives values, not probabilities; its decoders are {', '.join(FOR_VALUES)}"
        whole, most = request.decode != "rebuild", self._policy.max_nodes
        rebuilds = can_rebuild(self._policy, self._problem)
        if not whole and not rebuilds:
            return (
                "rebuild needs an agent of any size that appends to one round trip through points"
            )
        if whole and instance.size > most:
            hint = "; decode by rebuild" if rebuilds else ""
            return f"its size is {instance.size:,}, and the limit is {most:,}{hint}"
        try:
            rollouts = Rollouts.of([self._adopt(instance)])
        except InputError:
            return f"the agent was trained on {self._problem.name}, not {instance.problem.name}"
        if self._policy.layout.structure == "plane" != rollouts.structure:
            return "the agent needs coordinates, and no points lie as this matrix of costs says"
        if rollouts.layout != self._policy.layout:
            return "its observations are laid out unlike those that the agent was trained on"
        return (self._policy.refuse(rollouts) if whole else None) or decoder.refuse(
            rollouts, samples
        )

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        return (candidate.answer for candidate in self._candidates(instances, request))

    @torch.inference_mode()
    def preferences(self, instance: Instance, actions: Sequence[int]) -> list[Preference]:
        policy, adopted = self._policy, self._adopt(instance)
        if instance.size > MOST_EXPLAINED or not _mean_the_same(instance, adopted, actions):
            return []
        rollouts = Rollouts.of([adopted])
        encoding, memory, found = policy.encode(policy.observe(rollouts)), None, []
        for action in actions:
            logits, features, memory = policy.decide(
                encoding, Moment.of(rollouts, policy.device), memory
            )
            values = None
            if policy.gives_values:
                values = features.masked_fill(features <= MASKED, torch.nan)[0, 0].cpu().numpy()
            found.append(Preference(logits[0, 0].softmax(dim=0).cpu().numpy(), values))
            rollouts.step(np.array([action]))
        return found

    def _adopt(self, instance: Instance) -> Instance:
        adopted = self._problem.adopt(instance)
        if isinstance(self._problem, Sketches):
            adopted = self._problem.guarded(adopted)
            if self._policy.layout.structure == "plane":
                return self._problem.sketched(adopted)
        return adopted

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


def load_run(run: PathLike, problem: str | None = None, device: str = "cpu") -> Agent:
    folder = Run(run)
    config = folder.read_config()
    if problem not in (None, config.problem.name):
        raise InputError(f"{run} was trained on {config.problem.name}, not {problem}")
    arrays, _ = folder.read_checkpoint()
    with torch.random.fork_rng(devices=[]):
        policy = build_policy(config.settings, sample(config.problem, config.sizes[0]))
    restore(policy, "policy.", arrays, folder)
    return trained_agent(run, config, policy.to(find_device(device)))


def trained_agent(run: PathLike, config: Config, policy: Policy) -> Agent:
    return Agent(
        str(run), config.problem, policy.eval(), RATE_SHARE * config.settings.learning_rate
    )


def restore(module: torch.nn.Module, prefix: str, arrays: dict[str, np.ndarray], run: Run) -> None:
    own = {
        name.removeprefix(prefix): torch.from_numpy(array)
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
    try:
        module.load_state_dict(own)
    except RuntimeError:
        raise run.damaged(
            f"{CHECKPOINT} does not hold the network that {CONFIG} describes"
        ) from None
