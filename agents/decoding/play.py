"""Play rollouts to their end with a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from co_gym.rollouts import Rollouts

from ..policies.base import Moment, Policy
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
    moments: list[Moment]  # T of them, if they were recorded
    likelihoods: np.ndarray | None = None  # (B, K) log-probabilities, if graded by a key

    @property
    def merits(self) -> np.ndarray:
        """(B, K): what to choose by. Where returns would give away the key, it is likelihood."""
        merits = self.returns if self.likelihoods is None else self.likelihoods
        return np.where(self.failed | np.isnan(merits), FAILED, merits)


@torch.no_grad()
def play(
    policy: Policy,
    encoding: Any,
    rollouts: Rollouts,
    sampler: torch.Generator | None = None,
    forced: np.ndarray | None = None,
    record: bool = False,
    temperature: float = 1.0,
) -> Episodes:
    """Greedily, or by sampling if there is a `sampler`. `forced` (S, B, K) opens the play."""
    state, device, shape = rollouts.state, policy.device, (len(rollouts.batch), -1)
    actions: list[np.ndarray] = []
    moments, memory = [], None
    lengths, running = np.zeros(len(state), np.int64), len(state)
    likelihoods = np.zeros(len(state)).reshape(shape) if rollouts.problem.graded_by_key else None
    prefix = BestPrefix(rollouts) if policy.gives_values and rollouts.problem.has_stop else None
    while running:
        if prefix:
            prefix.consider(len(actions))
        moment = Moment.of(rollouts, device, copy=record)
        logits, _, memory = policy.decide(encoding, moment, memory)
        if forced is not None and len(actions) < len(forced):
            chosen = forced[len(actions)]
        else:
            scores = logits if sampler is None else _perturbed(logits, moment, sampler, temperature)
            chosen = scores.cpu().numpy().argmax(axis=2)  # NumPy's is several times faster
        if likelihoods is not None:  # an ended episode has one legal action, which adds 0
            log_probs = logits.log_softmax(dim=2).cpu().numpy()
            likelihoods += np.take_along_axis(log_probs, chosen[..., None], axis=2)[..., 0]
        actions.append(chosen)
        if record:
            moments.append(moment)
        lengths += ~state.done
        running -= rollouts.step(np.ascontiguousarray(chosen).ravel())
    if prefix:
        prefix.cut(actions, lengths)
    returns, failed = state.total.reshape(shape), state.failed.reshape(shape)
    return Episodes(
        np.stack(actions), lengths.reshape(shape), returns, failed, moments, likelihoods
    )


def _perturbed(
    logits: Tensor, moment: Moment, sampler: torch.Generator, temperature: float
) -> Tensor:
    """Scores whose argmax is a sample from softmax(logits / temperature)."""
    if temperature != 1:  # masked again, since a high one would bring MASKED within reach
        lowered = logits.double() - logits.amax(dim=2, keepdim=True)
        logits = (lowered / temperature).float().masked_fill_(~moment.mask, -torch.inf)
    return logits + gumbel_noise(logits, sampler)


def gumbel_noise(like: Tensor, sampler: torch.Generator) -> Tensor:
    """Added to logits, it makes their argmax a sample from their softmax."""
    uniform = torch.rand(like.shape, generator=sampler, device=like.device)
    return uniform.clamp_(min=1e-20).log_().neg_().log_().neg_()


def spread_starts(preference: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """(B, count) first actions: the legal ones of `mask` (B, A), the most preferred first, and
    round again where there are too few."""
    ranked = np.argsort(np.where(mask, -preference, np.inf), axis=1, kind="stable")
    return np.take_along_axis(ranked, np.arange(count) % mask.sum(axis=1, keepdims=True), axis=1)
