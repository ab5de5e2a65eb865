"""Scheduled sampling (Bengio et al., 2015): more and more often, the network is fed its own pick.

The mask and the target still follow the teacher. Otherwise a pick could rule out a later target,
and the loss would be infinite.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..policies.base import Moment, pointed_rows
from ..policies.transfer import upload
from .cross_entropy import CrossEntropy, Demonstration

LAST_CHANCE = 0.5
STEEPNESS = 100.0
DECAYS: dict[str, Callable[[float], float]] = {
    "linear": lambda share: 1 - (1 - LAST_CHANCE) * share,
    "exponential": lambda share: LAST_CHANCE**share,
    "inverse-sigmoid": lambda share: (
        STEEPNESS / (STEEPNESS + (STEEPNESS * (1 / LAST_CHANCE - 1)) ** share)
    ),
}
"""The chance of being fed the teacher's pick. Each is scaled to end the run at LAST_CHANCE."""


class ScheduledSampling(CrossEntropy):
    def loss(
        self, encoding: Any, shown: Demonstration, rng: np.random.Generator, share_used: float
    ) -> Tensor:
        chance = DECAYS[self.config.settings.decay](share_used)
        moments = self.mixed_moments(encoding, shown, rng, chance)
        return super().loss(encoding, shown._replace(moments=moments), rng, share_used)

    @torch.no_grad()
    def mixed_moments(
        self, encoding: Any, shown: Demonstration, rng: np.random.Generator, chance: float
    ) -> list[Moment]:
        policy, (first, *later) = self.policy, shown.moments
        sampler = torch.Generator(policy.device).manual_seed(int(rng.integers(2**63)))
        rows = pointed_rows(policy.layout, first.mask.shape[2], policy.device)
        moments, memory = [first], None
        tosses = rng.random((len(later), *shown.actions.shape[1:])) >= chance
        for moment, tossed, taught in zip(
            later, *upload(policy.device, tosses, shown.actions), strict=False
        ):
            logits, _, memory = policy.decide(encoding, moments[-1], memory)
            own = rows[(logits + gumbel_noise(logits, sampler)).argmax(dim=2)]
            focus = moment.focus.clone()
            # Some problems do not always keep the last pick in focus.
            swapped = tossed & (focus[..., -1] == rows[taught])
            focus[..., -1] = torch.where(swapped, own, focus[..., -1])
            moments.append(moment._replace(focus=focus))
        return moments


def gumbel_noise(like: Tensor, sampler: torch.Generator) -> Tensor:
    """Added to logits, it makes their argmax a sample from their softmax."""
    uniform = torch.rand(like.shape, generator=sampler, device=like.device)
    return uniform.clamp_(min=1e-20).log_().neg_().log_().neg_()
