"""The contract that every problem meets. What is optional is in `capabilities.py`.

Shapes: B instances, R rollouts, N node rows, A actions. A batch may mix sizes: its arrays are then
padded with zeros, and `batch.size` (B,) holds each instance's own size.
"""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any, ClassVar, Literal

import numpy as np

from .arrays import Arrays, concatenate
from .errors import InputError, InvalidSolution
from .support.streams import stream

Solution = Any
"""Nested lists of zero-based indices; each problem says how they are arranged."""

Structure = Literal["plane", "edges", "set"]


@dataclass(frozen=True, eq=False)
class Instance:
    """One instance of a problem, in its own units. It comes from `read`, `make_instance` or a
    `Dataset`; only a problem's own `build` makes one directly.

    Args:
        problem: The problem, with the options that the instance is played under.
        size: The number of cities, customers, items or jobs.
        data: The problem's arrays for this one instance.
        name: Its file's name without the suffix, if it came from one.
        labels: The user's own ids, by index. None means 0, 1, 2 and so on.
        notes: What the reader of its file assumed or left unused. A note never names the file.
    """

    problem: Problem
    size: int
    data: Arrays = field(repr=False)
    name: str = ""
    labels: Sequence[Hashable] | None = field(default=None, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)

    def score(self, solution: Solution) -> float:
        """The objective of a solution. It raises `InvalidSolution` if that breaks a rule.

        Args:
            solution: In the instance's own ids.
        """
        return self.problem.check(self, self.problem.from_labels(self, solution))

    def content_hash(self) -> str:
        digest = hashlib.sha256(f"{self.problem.name}{rules_of(self.problem) or ''}".encode())
        for name, array in sorted(vars(self.data).items()):
            digest.update(f"{name}{array.dtype}{array.shape}".encode())
            digest.update(array.tobytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Problem(ABC):
    """A generator, a batched transition and an independent checker.

    A subclass is a frozen dataclass whose fields are its options. Every number that it puts in
    an observation (`nodes`, `marks`, `context`, `edges`) is a float32 from -1 to 1.

    It sets the class attributes `name` and `maximize`. It may also set `objective_name`,
    `generator_options`, `has_stop`, `moves`, `hides_outcomes`, `move_feature_count` and
    `most_described`, and write the methods `move_features` and `other_future`. The manual's page
    "Your own problem" says what each is for.
    """

    name: ClassVar[str]
    maximize: ClassVar[bool]
    """Read it from `instance.problem`, since an integer program brings its own sense."""
    objective_name: ClassVar[str] = "objective"
    default_size: ClassVar[int] = 20
    max_size: ClassVar[int] = 100_000
    stores_matrix: ClassVar[bool] = False
    """Whether a generated instance takes memory in the square of its size."""

    generator_options: ClassVar[tuple[str, ...]] = ()
    """The options that only shape the instances that are generated or read."""
    action_options: ClassVar[tuple[str, ...]] = ()
    """The options that change how actions build a solution, but not which solutions are valid or
    what they are worth. An agent keeps the ones that it was trained with."""

    hides_outcomes: ClassVar[bool] = False
    """Whether part of an instance is revealed only in play, so that a second try would cheat."""
    graded_by_key: ClassVar[bool] = False
    """Whether the objective compares with the right answer, so that a search must not see it."""

    moves: ClassVar[int] = 1
    """Actions a node. Actions point at the first T node rows: action `a` makes move `a // T` on
    row `a % T`."""
    has_stop: ClassVar[bool] = False
    """Whether one more action, the last, points at no node."""
    vocabulary: ClassVar[int] = 0
    """How many of the first node rows mean the same in every instance, as a depot does. Where
    several rows hold one word, `prepare` adds `writes` (B, N): each row's action for it."""
    retires_nodes: ClassVar[bool] = False
    """Whether a node that is masked stays so, and the marks of the others then say all that
    matters about it. An agent may leave such nodes out."""

    training_sizes: ClassVar[tuple[int, int] | None] = None
    """What agents train on by default, if not `default_size`."""
    needs_attention: ClassVar[bool] = False
    """Whether its move features leave out too much for the scorer to be the default agent."""
    scorer_settings: ClassVar[dict[str, Any]] = {}
    """Defaults for training the scorer by REINFORCE."""

    is_variant: ClassVar[bool] = False
    """Whether this is a user's subclass of a built-in problem."""

    def __init_subclass__(cls) -> None:
        """A variant loses what its base assumed from the base's own rules and generator."""
        packages = [one.__module__.partition(".")[0] for one in cls.__mro__]
        own = cls.__mro__[: packages.index("co_gym")]
        cls.is_variant = bool(own) and cls.__mro__[len(own)] is not Problem
        written = {name for one in own for name in vars(one)}
        assumed = ["test_instances", "most_edges"] * ("generate" in written)
        assumed += ["edge_rows", "sparse_edges", "most_edges"] * ("edges" in written)
        new_rules = cls.is_variant and written & {"start", "step", "check", "set_out", "drive"}
        if new_rules:
            assumed += ["free_start", "retires_nodes", "ideal", "remark", "tidied"]
        for name in set(assumed) - written if cls.is_variant else ():
            setattr(cls, name, vars(Problem).get(name))
        if new_rules and "move_features" not in written:
            cls.needs_attention = True  # the base's move features know nothing of those rules

    @property
    def free_start(self) -> bool:
        """Whether every first action can still reach the optimum."""
        return False

    # Instances

    @abstractmethod
    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        """The arrays of `count` instances of one size, each with a leading axis of `count`.

        The numbers of node rows and of actions must depend on `size` alone, and grow with it.

        Args:
            rng: The only source of random numbers.
            count: The number of instances.
            size: Their size.
        """

    def build(self, *args: Any, **kwargs: Any) -> Instance:
        """Check a user's own arrays or graph, and make an instance of them.

        Args:
            *args: The user's data.
            **kwargs: The same, as given to `co_gym.make_instance`.
        """
        raise InputError(f"{self.name} instances can only be generated")

    def draw(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        batch = self.generate(rng, count, size)
        batch.size = np.full(count, size)
        return batch

    def test_instances(self, seed: int, count: int, size: int) -> list[Instance]:
        """The test set of a seed. A smaller `count` gives a prefix of a larger one."""
        rng = stream(seed, "test")
        return [self.unstack(self.generate(rng, 1, size), size)[0] for _ in range(count)]

    def unstack(self, batch: Arrays, size: int) -> list[Instance]:
        arrays = {name: array for name, array in vars(batch).items() if name != "size"}
        return [
            Instance(self, size, Arrays(**{name: array[row] for name, array in arrays.items()}))
            for row in range(len(batch))
        ]

    def adopt(self, instance: Instance) -> Instance:
        """The instance as one of this problem, played under these options."""
        if instance.problem.name != self.name:
            raise InputError(f"a {instance.problem.name} instance cannot be played as {self.name}")
        return replace(instance, problem=self)

    def acting_on(self, instance: Instance) -> Instance:
        """The instance under its own rules, but with actions that mean what they do here."""
        if instance.problem.name != self.name and not isinstance(instance.problem, type(self)):
            return self.adopt(instance)
        own = {name: getattr(self, name) for name in self.action_options}
        return replace(instance, problem=replace(instance.problem, **own)) if own else instance

    # The transition

    def structure(self, batch: Arrays) -> Structure:
        """How nodes relate. In a `plane`, their first two features are a point of the unit square,
        and mirroring it changes nothing. With `edges`, the observation has that matrix.

        Args:
            batch: The instances' arrays, with one row each.
        """
        return "set"

    @abstractmethod
    def prepare(self, batch: Arrays) -> None:
        """Add to the batch what stays fixed in an episode.

        That is `nodes` (B, N, features), zero where padded; `present` (B, N); `worst` (B,), a
        return below every feasible one; and anything else that `step` needs.

        Args:
            batch: The instances' arrays, with one row each.
        """

    def edges(self, batch: Arrays) -> np.ndarray:
        """The dense (B, N, N) matrix. Called only for observations, and only with `edges`.

        Args:
            batch: The instances' arrays, with one row each.
        """
        raise NotImplementedError

    @abstractmethod
    def start(self, batch: Arrays) -> Arrays:
        """The first state of one rollout an instance.

        It holds `mask` (B, A), true where legal; `context` (B, C); `focus` (B, P), node rows or -1;
        optionally `marks` (B, N, M), the node features that change; and arrays of its own.

        Args:
            batch: The instances' arrays, with one row each.
        """

    @abstractmethod
    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        """Play legal `actions` (R,) in place, skipping the rollouts where `state.done` is set.

        `state.instance` (R,) is each rollout's row of the batch. Write `state.reward`, set
        `state.done` at the end, and at a dead end set `state.failed` as well. `state.total` holds
        the rewards so far. At a dead end, the episode's return is `worst`.

        Args:
            batch: The instances' arrays, with one row each.
            state: The rollouts' arrays, with one row each.
            actions: One for each rollout.
        """

    # Solutions

    @abstractmethod
    def check(self, instance: Instance, solution: Solution) -> float:
        """The objective, found without the transition or the mask. Raises InvalidSolution.

        Args:
            instance: One instance of this problem.
            solution: In indices that count from 0.
        """

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        """What an episode's actions built. By default, the nodes picked, in order.

        Args:
            instance: One instance of this problem.
            actions: Those played so far.
        """
        return [action for action in actions if action < instance.size]

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        """Actions that build a solution. Solvers' solutions must replay through them; where the
        rules cannot build one, there are none.

        Args:
            instance: One instance of this problem.
            solution: In indices that count from 0.
        """
        return list(solution) or [instance.size]

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        """For brute force on tiny instances: solutions, valid or not, that include an optimum.

        By default, every ordering of every set of indices.

        Args:
            instance: One instance of this problem.
        """
        indices = range(instance.size)
        lengths = range(instance.size + 1)
        return (list(order) for length in lengths for order in permutations(indices, length))

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        if isinstance(solution, list | tuple):
            if set(map(type, solution)) == {int}:  # a million calls would take a second
                labels = instance.labels
                return list(solution) if labels is None else [labels[one] for one in solution]
            return [self.to_labels(instance, part) for part in solution]
        return int(solution) if instance.labels is None else instance.labels[solution]

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        if instance.labels is None or not isinstance(solution, Iterable):
            return solution
        index = {label: position for position, label in enumerate(instance.labels)}

        def convert(part: Any) -> Any:
            if isinstance(part, Hashable) and part in index:
                return index[part]
            if (
                isinstance(part, list)
                and all(isinstance(one, str | int | float) for one in part)
                and tuple(part) in index
            ):
                return index[tuple(part)]  # JSON turns a tuple label into a list
            if isinstance(part, list | tuple | np.ndarray):
                return [convert(inner) for inner in part]
            raise InvalidSolution(f"{part!r} is not an id of this instance")

        return [convert(part) for part in solution]


def rules_of(problem: Problem) -> dict[str, Any]:
    """The options that belong to an instance, and hold whoever solves it."""
    others = (*problem.generator_options, *problem.action_options)
    return {name: value for name, value in vars(problem).items() if name not in others}


def batch_key(instance: Instance) -> Hashable:
    """Instances with equal keys can be solved as one batch. A matrix is told from points by being
    square."""
    square = [(name, len(set(np.shape(one))) == 1) for name, one in vars(instance.data).items()]
    return instance.problem, instance.size, *square


def stack(instances: Sequence[Instance]) -> Arrays:
    """A batch of instances, padded where their sizes differ."""
    rows = [
        Arrays(
            size=np.array([instance.size]),
            **{name: np.asarray(array)[None] for name, array in vars(instance.data).items()},
        )
        for instance in instances
    ]
    return concatenate(rows)


def as_lists(solution: Any) -> Solution:
    """A user's solution, with its arrays and tuples turned into plain lists."""
    if isinstance(solution, np.ndarray | np.generic):
        return solution.tolist()
    return list(map(as_lists, solution)) if isinstance(solution, list | tuple | range) else solution
