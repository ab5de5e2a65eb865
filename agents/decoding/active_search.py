"""Active search (Bello et al., 2017): REINFORCE on the one instance, keeping the best episode.

The paper's Algorithm 2 updates its baseline from values that it never defines. Here that is a
moving average of the batches' mean returns, which starts at the first.
"""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.rollouts import Rollouts

from ..policies.base import Moment, Policy, log_probs_of
from ..policies.decider import Decider
from ..policies.transfer import HOST, upload_floats
from .play import Episodes, play
from .search import MAX_BYTES, Search
from .shuffle import Shuffled

BATCH = 128
DECAY = 0.99
MAX_NODES = 1000
"""One episode is scored in one pass, which takes memory in the square of its nodes."""
AUTOGRAD_COST = 4
"""A pass that keeps its graph takes this many times fewer queries than one that does not."""


@torch.inference_mode(False)
@torch.enable_grad()
def active_search(search: Search) -> Iterator[Episodes]:
    assert search.request.learning_rate is not None  # the agent fills in its own
    network, sampler = _learning_copy(search.policy), search.sampler()
    optimiser = torch.optim.Adam(network.parameters(), search.request.learning_rate, fused=True)
    opening = Rollouts.of(search.instances)
    fixed = network.observe(opening)
    shuffles = network.reads_in_order and fixed.writes is None  # those name rows by their place
    baseline = unit = 0.0
    for done in range(0, search.samples, BATCH):
        policy = Shuffled(network, opening, sampler) if shuffles else network
        encoding, rounds = policy.encode(fixed), []
        for count in search.pace.rounds(min(BATCH, search.samples - done), search.at_once):
            rollouts = Rollouts.of(search.instances, count)
            rounds.append(play(policy, encoding, rollouts, sampler, record=True, pace=search.pace))
            yield rounds[-1]
        if search.pace.spent or done + BATCH >= search.samples:
            return

        returns = np.concatenate([episodes.returns for episodes in rounds], axis=1)
        if not done:  # a file's own units could overflow the gradient, or vanish beside Adam's ε
            baseline, unit = returns.mean(), abs(returns).max() or 1.0
        optimiser.zero_grad()
        for log_probs, own_returns in _scored(policy, encoding, rounds, search.at_once):
            (advantages,) = upload_floats(log_probs.device, (own_returns - baseline) / unit)
            (-(advantages * log_probs).sum() / BATCH).backward(retain_graph=True)
            if search.pace.spent:
                return
        gradients = [one.grad for one in network.parameters() if one.grad is not None]
        if not nn.utils.get_total_norm(gradients).isfinite():
            warnings.warn(
                f"active search diverged after {done + BATCH:,} episodes, and returns the best of "
                "those; lower the learning rate",
                stacklevel=1,
            )
            return
        optimiser.step()
        baseline = DECAY * baseline + (1 - DECAY) * returns.mean()


def refuse_active_search(opening: Rollouts, samples: int) -> str | None:
    if opening.problem.graded_by_key:
        return "active search would learn from the answer key; decode by beam or sample"
    moment = Moment.of(opening, HOST)
    recorded = BATCH * moment.mask.numel() * sum(one.nbytes for one in moment if one is not None)
    if (rows := opening.batch.present.shape[1]) > MAX_NODES or recorded > MAX_BYTES:
        return f"active search on its {rows:,} nodes would take too much memory"
    return None


def _learning_copy(policy: Decider) -> Policy:
    """Batch norm keeps its trained statistics, since those of one instance are unlike them."""
    network = policy.learning_copy().eval()
    for module in network.modules():
        if isinstance(module, nn.RNNBase):
            module.train()  # cuDNN gives no gradient otherwise
    return network


def _scored(
    policy: Policy, encoding: Any, rounds: Sequence[Episodes], at_once: int
) -> Iterator[tuple[Tensor, np.ndarray]]:
    """Log-probabilities and returns, both (1, K), of as many episodes as one pass can take."""
    for episodes in rounds:
        steps, _, count = episodes.actions.shape
        most = max(1, at_once // (AUTOGRAD_COST * steps))
        for start in range(0, count, most):
            part = slice(start, start + most)
            moments = Moment.join([moment.part(part) for moment in episodes.moments])
            logits = policy.decide(encoding, moments, steps=steps).logits
            log_probs = log_probs_of(logits, episodes.actions[..., part])
            yield log_probs.sum(dim=1), episodes.returns[:, part]
