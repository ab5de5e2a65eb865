"""REINFORCE: sample episodes without autograd, then score their steps in one pass."""

from typing import Any

import numpy as np
from torch import Tensor

from co_gym.rollouts import Rollouts

from ..config import Config
from ..decoding.play import Episodes, play, spread_starts
from ..policies.base import Moment, Policy, log_probs_of
from ..policies.transfer import HOST, upload, upload_floats
from ..settings import AMONG_ROLLOUTS
from .baselines import build_baseline
from .learner import Learner
from .timed_credit import timed_advantages

FIRST_SIZE = 10
GROWTH_SHARE = 0.8
WIDEST_SURPRISE = 2.5
"""Advantages have unit spread, but that of log-probabilities grows with size and with entropy.
Unbounded, the bonus would feed on itself until large instances were played at random."""


class Reinforce(Learner):
    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__(config, policy)
        self.baseline = build_baseline(config, policy)
        self.forces_starts = (
            config.settings.baseline in AMONG_ROLLOUTS and config.problem.free_start
        )
        self.thins = config.settings.rollouts > 1 and policy.scored_share < 1

    def after_first_weights(self) -> None:
        self.baseline.copy_from(self.policy)

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        problem, settings, policy = self.config.problem, self.config.settings, self.policy.train()
        source, tuning = self.config.source, self.config.tuning
        size = source.size(rng)  # the same on all ranks, so that none waits for another
        rng = self.ranks.own_stream(rng)
        batch = source.batch(rng, settings.batch, size, self._grown(size, share_used))
        rollouts = Rollouts(problem, batch, settings.rollouts)
        fixed = policy.observe(rollouts)
        encoding = policy.encode(fixed)

        first = None
        if self.forces_starts:
            mask = rollouts.state.mask[:: settings.rollouts]
            first = spread_starts(rng.random(mask.shape), mask, settings.rollouts)[None]
        episodes = play(policy, encoding, rollouts, rng, first, record=True)
        assert episodes.log_probs is not None

        if settings.baseline == "preference":
            sharpness = tuning.preference_sharpness
            sampled = episodes.log_probs[int(self.forces_starts) :].sum(axis=0)
            advantages, baseline_loss = preferences(episodes.returns, sampled, sharpness), 0
        elif settings.baseline == "shared" and episodes.timeline is not None:
            advantages, baseline_loss = timed_advantages(*episodes.timeline), 0
        else:
            device = HOST if self.baseline.on_host else policy.device
            (returns,) = upload_floats(device, episodes.returns)
            values, baseline_loss = self.baseline(batch, fixed, returns)
            advantages = (returns - values).cpu().numpy()
        if (
            tuning.scales_advantages
        ):  # in units of their spread, one entropy weight suits every problem
            advantages = advantages / (np.sqrt(np.mean(advantages**2)) + 1e-6)
        entropy_weight = tuning.entropy_weight * (1 - share_used)
        weights = step_weights(episodes.log_probs, advantages, entropy_weight, self.forces_starts)
        loss = self._loss(encoding, episodes, weights, rng)
        if first is not None:
            logits = policy.decide(encoding, episodes.moments[0]).logits
            loss = loss + start_loss(log_probs_of(logits, first)[:, 0], advantages)
        if isinstance(baseline_loss, Tensor):
            policy_loss = loss.item()
            self.descend(loss + baseline_loss, step, share_used)
        else:
            policy_loss = self.descend(loss, step, share_used)
        self.baseline.after_step(policy, step, rng, self.ranks)

        mean_return = episodes.returns.mean()
        return {
            "train_size": batch.size[0],
            "train_objective": mean_return if problem.maximize else -mean_return,
            "loss": policy_loss,
        }

    def _loss(
        self, encoding: Any, episodes: Episodes, weights: np.ndarray, rng: np.random.Generator
    ) -> Tensor:
        def by_instance(array: Any) -> np.ndarray:  # (T, B, K) to (B, T × K), as moments join
            return array.transpose(1, 0, 2).reshape(array.shape[1], -1)

        moment, steps = Moment.join(episodes.moments), len(episodes.moments)
        weights, actions = by_instance(weights), by_instance(episodes.actions)
        if self.thins:
            count = 1 + int(self.policy.scored_share * weights.shape[1])
            queries, weights = thinned(weights, by_instance(episodes.log_probs), count, rng)
            moment, steps = moment.at(*upload(moment.mask.device, queries)), 1
            actions = np.take_along_axis(actions, queries, axis=1)
        logits = self.policy.decide(encoding, moment, steps=steps).logits
        log_probs = log_probs_of(logits, actions[None])[:, 0]
        return -(log_probs * upload_floats(log_probs.device, weights)[0]).sum()

    def _grown(self, size: int, share_used: float) -> int:
        """Small instances are cheap and teach the shape of a whole solution, so they come first."""
        if size <= FIRST_SIZE or not (
            self.config.tuning.grows_sizes and self.policy.takes_any_size
        ):
            return size
        return round(FIRST_SIZE + (size - FIRST_SIZE) * min(1, share_used / GROWTH_SHARE))


def preferences(returns: np.ndarray, log_probs: np.ndarray, sharpness: float) -> np.ndarray:
    """Advantages (B, K) that give the gradient of the preference loss of Pan et al. (2025), over
    all pairs of an instance's episodes. Only the order of the returns counts, so the last small
    differences teach as much as the first large ones."""
    gains = returns[:, :, None] - returns[:, None]
    wins = np.sign(gains) * (np.abs(gains) > 1e-9 * np.abs(returns)[:, None])
    margins = sharpness * wins * (log_probs[:, :, None] - log_probs[:, None])
    return (wins * (1 - np.tanh(margins / 2)) / 2).mean(axis=2)


def step_weights(
    log_probs: np.ndarray, advantages: np.ndarray, entropy_weight: float, forced_starts: bool
) -> np.ndarray:
    """How much the loss wants each step's log-probability (T, B, K) raised, from each episode's
    advantage (B, K) or each step's. A forced step was not sampled, so it gets no weight."""
    sampled = np.arange(len(log_probs))[:, None, None] >= forced_starts
    totals = (log_probs * sampled).sum(axis=0)
    surprise = totals.mean(axis=1 if totals.shape[1] > 1 else None, keepdims=True) - totals
    surprise /= max(1, surprise.std() / WIDEST_SURPRISE)
    return sampled * (advantages + entropy_weight * surprise) / totals.size


def start_loss(log_probs: Tensor, advantages: np.ndarray) -> Tensor:
    """No sample says which forced start (B, K) to prefer, but their returns are all known."""
    (gains,) = upload_floats(log_probs.device, advantages)
    return -(log_probs.softmax(dim=1) * gains).sum(1).mean()


def thinned(
    weights: np.ndarray, log_probs: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`count` of each instance's queries (B, Q), with weights that leave the gradient unbiased.

    A step that the policy was sure of has almost no gradient, so each is drawn in proportion to
    its weight times the chance of having done otherwise.
    """
    importance = np.abs(weights) * np.nan_to_num(-np.expm1(log_probs)) + 1e-30
    sums = importance.cumsum(axis=1)
    spacing = sums[:, -1:] / count
    marks = (np.arange(count) + rng.random((len(sums), 1))) * spacing
    queries = np.stack([np.searchsorted(*pair) for pair in zip(sums[:, :-1], marks, strict=True)])
    shares = np.take_along_axis(weights / importance, queries, axis=1)
    return queries, shares * spacing
