"""What the decoders need of a policy. Nothing here, or in them, needs torch.

Shapes: B instances, K rollouts of each, and A actions.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts

MASKED = -1e9
"""The logit of an illegal action. It is finite, so that no softmax can give NaN."""


class Judgement(NamedTuple):
    logits: np.ndarray  # (B × K, A)
    memory: Any = None  # (B, K, M): what a recurrent policy carries to its next step
    values: np.ndarray | None = None  # (B × K, A): the Q-values, of a policy that has them


class Decider:
    layout: Layout
    max_nodes = 3_000
    """Attention takes memory in the square of this: about 1 GB here."""
    takes_any_size = True
    reads_points = True
    """Whether mirroring a plane's points can change its decisions."""
    reads_moves = False
    """Whether it needs the features of the legal moves."""
    gives_values = False
    """Whether its logits are action values. It then plays on where it could stop, and keeps the
    best prefix; and decoders that need probabilities refuse it."""

    @property
    def plays_on_device(self) -> bool:
        """Whether its logits are made on a GPU, where the decoders should then choose from them."""
        return False

    @property
    def room(self) -> int:
        """How many times as much work as on a CPU one pass of the network should take."""
        return 1

    def refuse(self, rollouts: Rollouts) -> str | None:
        """Why the network cannot take instances of this shape, or None if it can."""
        if (rows := rollouts.batch.present.shape[1]) > self.max_nodes:
            return f"it has {rows:,} nodes, and the limit is {self.max_nodes:,}"
        return None

    def breadth(self, rollouts: Rollouts) -> int:
        """How many nodes it works on for each rollout, by which the decoders size their batches."""
        return rollouts.batch.present.shape[1]

    def actor(self, problem: Problem) -> Any:
        """Something whose `logits` gives (S, A) for a batch of an env's observations."""
        raise NotImplementedError

    def learning_copy(self) -> Any:
        """A `Policy` with the same weights, for active search to change."""
        raise NotImplementedError

    def playing(self) -> AbstractContextManager[Any]:
        """The context in which to play without learning."""
        return nullcontext()

    def prepare(self, opening: Rollouts, symmetry: int = 0) -> Any:
        """The encoding of a batch at its start, with points under a symmetry of the square."""
        raise NotImplementedError

    def judge(
        self, encoding: Any, rollouts: Rollouts, memory: Any = None,
        record: list[Any] | None = None, at_once: int | None = None,
    ) -> Judgement:  # fmt: skip
        """Score the next actions. What a trainer needs to score them again is added to `record`.
        One pass of the network may take `at_once` rollouts of each instance."""
        raise NotImplementedError


def stop_without_gain(logits: np.ndarray, values: np.ndarray, mask: np.ndarray) -> None:
    """Where there is no going back: leave only stop in the `logits` (R, A) of the rollouts in
    which no move promises a gain."""
    logits[(values.max(axis=1) <= 0) & mask[:, -1], :-1] = -np.inf


def shape_mismatch(arrays: Mapping[str, np.ndarray], wanted: Mapping[str, Any]) -> str | None:
    """Why stored weights do not have the `wanted` shapes, by name; None if they do."""
    for name in sorted(wanted.keys() | arrays.keys()):
        if (stored := arrays[name].shape if name in arrays else None) != wanted.get(name):
            return f"the shape of {name} is {stored} there, and {wanted.get(name)} here"
    return None
