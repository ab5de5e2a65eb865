"""Play rollouts to their end with a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from co_gym.rollouts import Rollouts

from ..policies.base import Moment, Policy


@dataclass(frozen=True)
class Episodes:
    """K rollouts of each of B instances, over T steps."""

    actions: np.ndarray  # (T, B, K); what follows an episode's end means nothing
    lengths: np.ndarray  # (B, K)
    returns: np.ndarray  # (B, K)
    failed: np.ndarray  # (B, K)
    moments: list[Moment]  # T of them, if they were recorded


@torch.no_grad()
def play(
    policy: Policy,
    encoding: Any,
    rollouts: Rollouts,
    sampler: torch.Generator | None = None,
    forced: np.ndarray | None = None,
    record: bool = False,
) -> Episodes:
    """Greedily, or by sampling if there is a `sampler`. `forced` (S, B, K) opens the play."""
    state, device, shape = rollouts.state, policy.device, (len(rollouts.batch), -1)
    actions: list[np.ndarray] = []
    moments, memory = [], None
    lengths, running = np.zeros(len(state), np.int64), len(state)
    while running:
        moment = Moment.of(rollouts, device, copy=record)
        logits, _, memory = policy.decide(encoding, moment, memory)
        if forced is not None and len(actions) < len(forced):
            chosen = forced[len(actions)]
        else:
            if sampler is not None:
                logits = logits + gumbel_noise(logits, sampler)
            chosen = logits.cpu().numpy().argmax(axis=2)  # NumPy's is several times faster
        actions.append(chosen)
        if record:
            moments.append(moment)
        lengths += ~state.done
        running -= rollouts.step(np.ascontiguousarray(chosen).ravel())
    outcome = (array.reshape(shape) for array in (lengths, state.total, state.failed))
    return Episodes(np.stack(actions), next(outcome), next(outcome), next(outcome), moments)


def gumbel_noise(like: Tensor, sampler: torch.Generator) -> Tensor:
    """Added to logits, it makes their argmax a sample from their softmax."""
    uniform = torch.rand(like.shape, generator=sampler, device=like.device)
    return uniform.clamp_(min=1e-20).log_().neg_().log_().neg_()


def spread_starts(preference: np.ndarray, mask: np.ndarray, count: int) -> np.ndarray:
    """(B, count) first actions: the legal ones of `mask` (B, A), the most preferred first, and
    round again where there are too few."""
    ranked = np.argsort(np.where(mask, -preference, np.inf), axis=1, kind="stable")
    return np.take_along_axis(ranked, np.arange(count) % mask.sum(axis=1, keepdims=True), axis=1)
