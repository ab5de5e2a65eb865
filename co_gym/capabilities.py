"""What a problem may offer beyond the contract in `problem.py`. It offers a capability by having
its methods; it need not inherit from the protocol."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from .arrays import Arrays
from .problem import Instance, Problem, Solution


@runtime_checkable
class DescribesMoves(Protocol):
    """A problem that gives each legal move a few numbers, for the scorer to weigh."""

    move_feature_count: int

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        """(L, F) float32 from -1 to 1. Move i is `actions[i]` in the rollout `rows[i]`. The moves
        are in order of rollout, and a rollout that is listed has all its legal moves listed."""


@runtime_checkable
class DrawsFutures(Protocol):
    """A problem that `hides_outcomes`, and lets `check_problem` test that nobody peeks at them."""

    def other_future(
        self, instance: Instance, actions: Sequence[int], rng: np.random.Generator
    ) -> Instance:
        """An instance that agrees with this one in all that has been revealed once the legal
        `actions` are played, and whose unrevealed part is drawn anew."""


@runtime_checkable
class KeepsTime(Protocol):
    """A problem whose episodes run through simulated time, in which a move's effects fade."""

    def credit_clock(self, batch: Arrays, state: Arrays) -> np.ndarray:
        """(R,): each rollout's time, in units of about as long as a plan stays useful. Trainers
        assign credit by it, and no policy sees it."""


@runtime_checkable
class SparseGraph(Protocol):
    """A problem that lists its edges, so that large instances need no dense matrix."""

    def sparse_edges(self, batch: Arrays) -> Arrays | None:
        """The undirected graph that messages can pass over, or None if there is none. Each edge is
        a row: its `instance` (E,), the node rows at its `ends` (E, 2), and `weights` (E,)."""


class EdgeRows(NamedTuple):
    """A batch of symmetric `edges` in CSR form. Row r is the node row `first_row + r`, and member m
    is `first_member + m`. Where these two differ, the graph has two sides, and each edge is listed
    from one of them. Otherwise it is listed from both ends."""

    starts: np.ndarray  # (B, R + 1) int64
    row_counts: np.ndarray  # (B,) int64: the rows in use
    members: np.ndarray  # (B, E) int32
    weights: np.ndarray  # (B, E) float32, as the observation shows them
    first_row: int = 0
    first_member: int = 0


@runtime_checkable
class ListsEdges(Protocol):
    """A problem that can give its `edges` without building the matrix."""

    def edge_rows(self, batch: Arrays) -> EdgeRows:
        """Of a prepared batch."""


@runtime_checkable
class BoundsEdges(Protocol):
    def most_edges(self, size: int) -> int:
        """A number of non-zero entries of `edges` that generated instances of up to this size
        practically never exceed."""


class HasIdeal(Protocol):
    def ideal(self, instance: Instance) -> float | None:
        """An objective that plainly cannot be beaten, so whoever reaches it has a proof."""


class Remarks(Protocol):
    def remark(self, instance: Instance, objective: float) -> str:
        """What a reader should know about an objective, as a phrase."""


class HasMetrics(Protocol):
    def metrics(self, instance: Instance, solution: Solution) -> dict[str, float | None]:
        """Further figures that the field reports. None leaves a solution out of that one's mean."""


class Tidies(Protocol):
    def tidied(self, instance: Instance, solution: Solution) -> Solution:
        """Of the equal ways to write a solution, the one that agents are taught."""


@runtime_checkable
class Sketches(Protocol):
    """A problem whose instances may be matrices of costs, which it can make easier on agents."""

    def guarded(self, instance: Instance, always: bool = False) -> Instance:
        """With prohibitive roads masked. With `always`, an instance that has none still gets the
        same arrays, so that both kinds can share a batch."""

    def sketched(self, instance: Instance) -> Instance:
        """With points that mimic its costs, if there are any, for agents that read points."""


@runtime_checkable
class RoundTrip(Protocol):
    """A problem whose episodes visit every node row, in the order picked, and return."""

    def parts(self, instance: Instance, places: np.ndarray) -> Arrays:
        """A batch of smaller instances, each made of one row of `places` (B, n)."""


@runtime_checkable
class Augments(Protocol):
    """A problem that can make more training instances out of a few. Where a method does not apply
    to an instance, it returns that same instance."""

    def mirrored(self, instance: Instance, symmetry: int) -> Instance:
        """Under one of eight symmetries, with every solution as good as it was."""

    def subset(self, instance: Instance, size: int, rng: np.random.Generator) -> Instance:
        """A random part of it, of a smaller `size`."""

    def recombined(self, instance: Instance, other: Instance, rng: np.random.Generator) -> Instance:
        """One like the first, with its parts drawn from both."""


# These ask any problem, and give the plain answer where it lacks the capability.


def ideal(instance: Instance) -> float | None:
    return _ask(instance, HasIdeal.ideal, None)


def remark(instance: Instance, objective: float) -> str:
    return _ask(instance, Remarks.remark, "", objective)


def metrics(instance: Instance, solution: Solution) -> dict[str, float | None]:
    return _ask(instance, HasMetrics.metrics, {}, solution)


def tidied(instance: Instance, solution: Solution) -> Solution:
    return _ask(instance, Tidies.tidied, solution, solution)


def sparse_edges(problem: Problem, batch: Arrays) -> Arrays | None:
    if isinstance(problem, SparseGraph):
        return problem.sparse_edges(batch)
    return undirected(problem.edges(batch)) if problem.structure(batch) == "edges" else None


def undirected(edges: np.ndarray) -> Arrays:
    """Dense `edges` (B, N, N) as `sparse_edges`, by the larger of each pair's two entries."""
    back = edges.transpose(0, 2, 1)
    upper = np.triu(np.where(np.abs(edges) >= np.abs(back), edges, back), 1)
    found = np.argwhere(upper)
    return Arrays(instance=found[:, 0], ends=found[:, 1:], weights=upper[upper != 0])


def _ask(instance: Instance, capability: Any, default: Any, *arguments: Any) -> Any:
    method = getattr(instance.problem, capability.__name__, None)
    return method(instance, *arguments) if callable(method) else default
