"""Play rollouts to their end with a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from co_gym.capabilities import KeepsTime
from co_gym.rollouts import Rollouts

from ..policies.decider import Decider
from .choosing import Chooser
from .pace import Pace
from .prefix import BestPrefix

FAILED = -1e300
"""The merit of a failed episode: below any other, but above having none."""


@dataclass(frozen=True)
class Episodes:
    """K rollouts of each of B instances, over T steps."""

    actions: np.ndarray  # (T, B, K); what follows an episode's end means nothing
    lengths: np.ndarray  # (B, K)
    returns: np.ndarray  # (B, K)
    failed: np.ndarray  # (B, K)
    moments: list[Any]  # T of them, if they were recorded
    likelihoods: np.ndarray | None = None  # (B, K) log-probabilities, if graded by a key
    log_probs: np.ndarray | None = None  # (T, B, K) of the actions, if they were recorded
    hurried: bool = False  # whether time ran out, so that the last steps were played blindly
    timeline: np.ndarray | None = None  # (2, T + 1, B, K) clocks and returns so far, if recorded

    @property
    def merits(self) -> np.ndarray:
        """(B, K): what to choose by. Where returns would give away the key, it is likelihood."""
        merits = self.returns if self.likelihoods is None else self.likelihoods
        return np.where(self.failed | np.isnan(merits), FAILED, merits)


def play(
    policy: Decider,
    encoding: Any,
    rollouts: Rollouts,
    sampler: np.random.Generator | None = None,
    forced: np.ndarray | None = None,
    record: bool = False,
    temperature: float = 1.0,
    pace: Pace | None = None,
) -> Episodes:
    """Greedily, or by sampling if there is a `sampler`. `forced` (S, B, K) opens the play.

    Once the `pace` is overdue, the last logits serve for all the steps that are left.
    """
    state, shape = rollouts.state, (len(rollouts.batch), -1)
    actions: list[np.ndarray] = []
    moments: list[Any] = []
    hurried, by_key = False, rollouts.problem.graded_by_key
    lengths, running = np.zeros(len(state), np.int64), len(state)
    plays_on = policy.gives_values and rollouts.problem.has_stop
    # Going back to the best prefix would gain from hindsight where outcomes are hidden.
    prefix = BestPrefix(rollouts) if plays_on and not rollouts.problem.hides_outcomes else None
    kind, stops_without_gain = Chooser, plays_on and not prefix
    if policy.plays_on_device and not stops_without_gain:
        from .on_device import DeviceChooser  # it needs torch

        kind = DeviceChooser
    chooser = kind(
        policy, encoding, rollouts, sampler, float(temperature), moments if record else None,
        record or by_key, stops_without_gain,
    )  # fmt: skip
    timed = rollouts.problem if record and isinstance(rollouts.problem, KeepsTime) else None
    timeline = [(timed.credit_clock(rollouts.batch, state), state.total.copy())] if timed else []
    while running:
        if prefix and not hurried:
            prefix.consider(len(actions))
        given = None
        if forced is not None and len(actions) < len(forced):
            given = np.ascontiguousarray(forced[len(actions)]).ravel()
        chosen = chooser.choose(given, hurried)
        hurried = hurried or (pace is not None and pace.overdue)
        actions.append(chosen.reshape(shape))
        lengths += ~state.done
        running -= rollouts.step(chosen)
        if timed:
            timeline.append((timed.credit_clock(rollouts.batch, state), state.total.copy()))
    if prefix:
        prefix.cut(actions, lengths)
    chances: Any = chooser.log_probs().reshape(len(actions), *shape) if record or by_key else None
    return Episodes(
        np.stack(actions), lengths.reshape(shape), state.total.reshape(shape),
        state.failed.reshape(shape), moments, np.sum(chances, 0, float) if by_key else None,
        chances if record else None, hurried,
        np.stack(timeline, axis=1).reshape(2, len(timeline), *shape) if timed else None,
    )  # fmt: skip


def spread_starts(preference: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """(B, count) first actions: the legal ones of `mask` (B, A), the most preferred first, and
    round again where there are too few."""
    ranked = np.argsort(np.where(mask, -preference, np.inf), axis=1, kind="stable")
    return np.take_along_axis(ranked, np.arange(count) % mask.sum(axis=1, keepdims=True), axis=1)
