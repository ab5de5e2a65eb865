"""MIXER (Ranzato et al., 2016): cross-entropy on an episode's first steps and REINFORCE on the
rest, with fewer first steps stage by stage."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.rollouts import Rollouts

from ..config import Config
from ..decoding.play import play
from ..policies.base import Moment, Policy, log_probs_of
from ..policies.transfer import upload_floats
from .cross_entropy import CrossEntropy, Demonstration, taught_steps


class StepRegressors(nn.Module):
    """The baseline: for each step, a linear estimate of the score from the decoder's features."""

    STEPS = 128
    """Later steps share the last one."""
    PACE = 0.1
    """Scores differ by hundredths, so at the policy's own rate the estimates would be noise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(self.STEPS, 1, width))
        self.biases = nn.Parameter(torch.zeros(self.STEPS, 1))

    def forward(self, features: Tensor) -> Tensor:
        """(B, T, 1) from (B, T, D). No gradient passes back into the policy."""
        steps = torch.arange(features.shape[1], device=features.device).clamp(max=self.STEPS - 1)
        products = features.detach()[:, :, None] * self.weights[steps]
        return self.PACE * (products.sum(dim=3) + self.biases[steps])


class Mixer(CrossEntropy):
    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__(config, policy)
        self.baseline = StepRegressors(policy.feature_width or config.settings.width)

    def loss(
        self, encoding: Any, shown: Demonstration, rng: np.random.Generator, share_used: float
    ) -> Tensor:
        policy, taught = self.policy, taught_steps(len(shown.moments), share_used)
        if taught == len(shown.moments):
            return super().loss(encoding, shown, rng, share_used)
        rollouts = Rollouts(self.config.problem, shown.lesson.batch)
        episodes = play(policy, encoding, rollouts, rng, shown.actions[:taught], record=True)
        length = len(episodes.moments)
        logits, features, _ = policy.decide(encoding, Moment.join(episodes.moments), steps=length)

        # As BLEU does, the score compares with the teacher, which evens out the instances.
        scores = (episodes.returns - shown.returns) / (np.abs(shown.returns).mean() + 1e-12)
        steps = np.arange(length)[:, None]
        sampled = (taught <= steps) & (steps < episodes.lengths[:, None])  # (B, T, 1)
        targets, counted = upload_floats(logits.device, scores[:, None], sampled)
        errors = (targets - self.baseline(features)) * counted
        squared_error = errors.square().sum() / max(1, sampled.sum())
        # In units of their spread, the advantages weigh as much as the taught steps do.
        advantages = (errors / (squared_error.sqrt() + 1e-6)).detach()
        log_probs = log_probs_of(logits, episodes.actions)
        return mixed_loss(log_probs, advantages, taught) + squared_error


def mixed_loss(log_probs: Tensor, advantages: Tensor, taught: int) -> Tensor:
    """From each step's log-probability and advantage, both (B, T, 1)."""
    sampled = (advantages * log_probs)[:, taught:].sum(dim=1)
    return -(log_probs[:, :taught].sum(dim=1) + sampled).mean()
