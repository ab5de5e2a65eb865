"""Learning from a solver: cross-entropy on its actions, with its own earlier ones as the input."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from co_gym.rollouts import Rollouts
from co_gym.workers.base import Workers

from ..config import Config
from ..policies.base import Moment, Policy, log_probs_of
from .learner import Learner
from .lessons import Lesson, Lessons
from .ranks import Ranks

TAUGHT_SHARE, WEANED_SHARE, STAGES = 0.35, 0.8, 6


class Demonstration(NamedTuple):
    """A lesson played through: what was seen at each of T steps, and what the teacher did."""

    lesson: Lesson
    moments: list[Moment]
    actions: np.ndarray  # (T, B, 1); 0, the one legal action, after an episode's end
    returns: np.ndarray  # (B, 1)

    def to(self, device: torch.device) -> "Demonstration":
        """With its moments there. The teacher needs no network, so they all travel together."""
        if device.type == "cpu":
            return self
        joined = Moment.join(self.moments).to(device)
        steps = range(len(self.moments))
        return self._replace(moments=[joined.part(slice(step, step + 1)) for step in steps])


class CrossEntropy(Learner):
    METRICS = ("train_size", "loss")

    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__(config, policy)
        self.lessons = Lessons(config)

    def join(self, ranks: Ranks, workers: Workers) -> None:
        super().join(ranks, workers)
        self.lessons = Lessons(self.config, ranks, workers)

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        policy, lesson = self.policy.train(), self.lessons.draw(rng, step)
        rollouts = Rollouts(self.config.problem, lesson.batch)
        encoding = policy.encode(policy.observe(rollouts))
        shown = demonstrate(lesson, rollouts, partial(policy.moment, encoding, copy=True))
        shown = shown.to(policy.moment_device)
        loss = self.loss(encoding, shown, self.ranks.own_stream(rng), share_used)
        return {"train_size": lesson.batch.size[0], "loss": self.descend(loss, step, share_used)}

    def loss(
        self, encoding: Any, shown: Demonstration, rng: np.random.Generator, share_used: float
    ) -> Tensor:
        moments = shown.moments
        decision = self.policy.decide(encoding, Moment.join(moments), steps=len(moments))
        return cross_entropy(decision.logits, shown.actions)


def demonstrate(
    lesson: Lesson, rollouts: Rollouts, moment_of: Callable[[Rollouts], Moment]
) -> Demonstration:
    state, moments, played = rollouts.state, [], []
    for actions in lesson.actions:
        moments.append(moment_of(rollouts))
        played.append(np.where(state.done[:, None], 0, actions))
        rollouts.step(played[-1].ravel())
    return Demonstration(lesson, moments, np.stack(played), state.total[:, None])


def cross_entropy(logits: Tensor, actions: np.ndarray) -> Tensor:
    """The mean over episodes of −log p(actions)."""
    return -log_probs_of(logits, actions).sum(dim=1).mean()


def taught_steps(length: int, share_used: float) -> int:
    """How many of an episode's first steps follow the teacher: all, then fewer stage by stage."""
    if share_used < TAUGHT_SHARE:
        return length
    stage = 1 + int((STAGES - 1) * (share_used - TAUGHT_SHARE) / (WEANED_SHARE - TAUGHT_SHARE))
    return length * max(0, STAGES - stage) // STAGES
