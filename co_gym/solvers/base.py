"""What a solver is given, and what it answers."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..errors import InputError
from ..problem import Instance, Solution
from ..support.streams import checked_seed
from .clock import now

DEFAULT_SECONDS = 60.0
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
DECODER_OF_SETTING = {"temperature": "sample", "learning_rate": "active-search"}


@dataclass(frozen=True)
class Request:
    """How to solve. Each solver reads the settings that concern it."""

    seconds: float | None = None
    """The time limit for one instance."""
    seed: int = 0
    decode: str | None = None
    samples: int | None = None
    polish: bool = False
    temperature: float | None = None
    learning_rate: float | None = None

    def __post_init__(self) -> None:
        checked_seed(self.seed)
        for name in ("seconds", "temperature", "learning_rate"):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise InputError(f"{name} must be a positive number, not {value!r}")

    def budget(self) -> "Budget":
        return Budget(self.seconds, self.seed)


class AtMost(Request):
    """Its seconds are only a cap, so a search that would use any time given takes its usual."""

    def budget(self) -> "Budget":
        return super().budget().at_most()


class Budget:
    """The time left for one instance, and the seed for it."""

    def __init__(self, seconds: float | None = None, seed: int = 0) -> None:
        self.deadline = now() + (DEFAULT_SECONDS if seconds is None else seconds)
        self.seed = seed
        self.chosen = seconds is not None
        """Whether the limit was asked for, rather than left at its default."""

    def share(self, share: float) -> "Budget":
        """A budget of part of the time that is left."""
        return Budget(self.left * share, self.seed)

    def at_most(self) -> "Budget":
        """The same deadline, for a search that should not go on just because time is left."""
        budget = Budget(self.left, self.seed)
        budget.chosen = False
        return budget

    @property
    def left(self) -> float:
        return max(0.0, self.deadline - now())

    @property
    def spent(self) -> bool:
        return now() >= self.deadline


@dataclass(frozen=True)
class Answer:
    """A solver's claim, not yet checked."""

    solution: Solution | None
    proved: bool = False
    """The solution is optimal or, where there is none, the instance is infeasible."""
    bound: float | None = None
    """No solution has a better objective than this."""
    actions: list[int] | None = None
    """What was played, if the solver played the environment."""
    method: str | None = None
    """What the solver chose to use, if it had a choice: a decoder, or another solver."""
    reason: str = ""
    """Why there is no proof, where more time would not give one. A phrase for the user, such as
    "the costs differ too much in size for HiGHS to prove an optimum". With no solution, it may
    also say why there is none."""


@runtime_checkable
class Solver(Protocol):
    """Classical solvers and trained agents both look like this."""

    def refuse(self, instance: Instance, request: Request) -> str | None:
        """Why this solver cannot take the instance, or None if it can."""

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        """One answer an instance, in order."""


def best_of(solver: Solver) -> int:
    """The number of agents whose best answer the solver keeps."""
    return getattr(solver, "best_of", 1)


class Preference(NamedTuple):
    """What a policy thinks of each action (A,) in one state."""

    chances: np.ndarray
    values: np.ndarray | None = None
    """Its Q-values, if it has any; NaN where it gives none."""


@runtime_checkable
class Explains(Protocol):
    def preferences(self, instance: Instance, actions: Sequence[int]) -> list[Preference]:
        """One before each of the `actions`, or none at all if it cannot say."""


@dataclass(frozen=True)
class Classical:
    """A solver that takes one instance at a time."""

    run: Callable[[Instance, Budget], Answer]
    max_size: int | None = None
    quick_size: int = 0
    """Of an exact solver: up to this size it takes about a second."""
    threaded_size: int = 0
    """Up to this size `run` releases the GIL and needs little memory, so instances share cores."""
    refusal: Callable[[Instance], str | None] | None = None
    """Any other reason why it cannot take an instance."""

    def refuse(self, instance: Instance, request: Request) -> str | None:
        if self.refusal and (reason := self.refusal(instance)):
            return reason
        if self.max_size is not None and instance.size > self.max_size:
            return f"its size is {instance.size:,}, and the limit is {self.max_size:,}"
        return None

    def uses_threads(self, instances: Sequence[Instance]) -> bool:
        return len(instances) > 1 and all(one.size <= self.threaded_size for one in instances)

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        def answer(instance: Instance) -> Answer:
            return self.run(instance, request.budget())

        if not self.uses_threads(instances):
            yield from map(answer, instances)
            return
        pool = ThreadPoolExecutor(CORES)
        try:
            yield from pool.map(answer, instances)
        finally:
            pool.shutdown(cancel_futures=True)
