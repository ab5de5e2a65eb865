"""REINFORCE: sample episodes without autograd, then score all their steps in one pass."""

import numpy as np
import torch
from torch import Tensor

from co_gym.rollouts import Rollouts

from ..decoding.play import play, spread_starts
from ..policies.base import Moment, Policy, log_probs_of
from ..recipes import AGENTS
from ..run import Config
from .baselines import build_baseline
from .learner import Learner

FIRST_SIZE = 10
GROWTH_SHARE = 0.8
ENTROPY_WEIGHT = 0.1


class Reinforce(Learner):
    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__(config, policy)
        self.baseline = build_baseline(config, policy)
        self.fast = config.settings.preset == "fast"
        self.forces_starts = config.settings.baseline == "shared" and config.problem.free_start

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        problem, settings, policy = self.config.problem, self.config.settings, self.policy.train()
        size = self._size(rng, share_used)  # the same on all ranks, so that none waits for another
        rng = self.ranks.own_stream(rng)
        batch = problem.draw(rng, settings.batch, size)
        rollouts = Rollouts(problem, batch, settings.rollouts)
        fixed = policy.observe(rollouts)
        encoding = policy.encode(fixed)

        first = None
        if self.forces_starts:
            mask = rollouts.state.mask[:: settings.rollouts]
            first = spread_starts(rng.random(mask.shape), mask, settings.rollouts)[None]
        sampler = torch.Generator(policy.device).manual_seed(int(rng.integers(2**63)))
        episodes = play(policy, encoding, rollouts, sampler, first, record=True)
        moments = episodes.moments
        decision = policy.decide(encoding, Moment.join(moments), steps=len(moments))
        log_probs = log_probs_of(decision.logits, episodes.actions)

        returns = torch.from_numpy(episodes.returns).to(log_probs)
        values, baseline_loss = self.baseline(batch, fixed, returns)
        advantages = returns - values
        if self.fast:  # in units of their spread, one entropy weight suits every problem
            advantages = advantages / (advantages.square().mean().sqrt() + 1e-6)
        entropy_weight = ENTROPY_WEIGHT * (1 - share_used) if self.fast else 0.0
        loss = policy_loss(log_probs, advantages, entropy_weight, self.forces_starts)
        self.descend(loss + baseline_loss, step, share_used)
        self.baseline.after_step(policy, step, rng, self.ranks)

        mean_return = episodes.returns.mean()
        return {
            "train_size": batch.size[0],
            "train_objective": mean_return if problem.maximize else -mean_return,
            "loss": loss.item(),
        }

    def _size(self, rng: np.random.Generator, share_used: float) -> int:
        """Small instances are cheap and teach the shape of a whole solution, so they come first."""
        low, high = self.config.sizes
        size = int(rng.integers(low, high + 1))
        if not self.fast or size <= FIRST_SIZE or AGENTS[self.config.settings.agent].one_size:
            return size
        return round(FIRST_SIZE + (size - FIRST_SIZE) * min(1, share_used / GROWTH_SHARE))


def policy_loss(
    log_probs: Tensor, advantages: Tensor, entropy_weight: float, forced_starts: bool
) -> Tensor:
    """From each step's log-probability (B, T, K) and each episode's advantage (B, K)."""
    sampled = log_probs[:, int(forced_starts) :].sum(dim=1)
    surprise = (sampled.mean() - sampled).detach()
    loss = -((advantages + entropy_weight * surprise) * sampled).mean()
    if forced_starts:  # no sample says which start to prefer, but their returns are all known
        loss = loss - (log_probs[:, 0].softmax(dim=1) * advantages).sum(dim=1).mean()
    return loss
