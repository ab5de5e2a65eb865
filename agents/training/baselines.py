"""What REINFORCE compares a return with. Each keeps its state in its `state_dict`."""

import copy

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.arrays import Arrays
from co_gym.rollouts import Rollouts

from ..config import Config
from ..decoding.decoders import PAIRS_AT_ONCE
from ..decoding.play import play
from ..policies.base import Fixed, Policy
from ..policies.critics import critic_for
from ..policies.transfer import upload_floats
from .ranks import ALONE, Ranks


class Baseline(nn.Module):
    on_host = False
    """Whether it has no tensors of its own, so that the returns need not travel."""

    def forward(self, batch: Arrays, fixed: Fixed, returns: Tensor) -> tuple[Tensor, Tensor | int]:
        """Values that broadcast against `returns` (B, K), and the baseline's own loss."""
        raise NotImplementedError

    def after_step(
        self, policy: Policy, step: int, rng: np.random.Generator, ranks: Ranks = ALONE
    ) -> None:
        """Called once the policy has taken `step` steps. `rng` is this rank's own."""

    def copy_from(self, policy: Policy) -> None:
        """Take the policy's weights, if this baseline plays with a copy of them."""


class Shared(Baseline):
    """The mean return of the instance's own rollouts (Kwon et al., 2020)."""

    on_host = True

    def forward(self, batch: Arrays, fixed: Fixed, returns: Tensor) -> tuple[Tensor, Tensor | int]:
        return returns.mean(dim=1, keepdim=True), 0


class Exponential(Baseline):
    """A moving average of batch means, which starts at the first. Each size has its own."""

    DECAY = 0.8
    means: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.register_buffer("means", torch.full((config.sizes[1] + 1,), torch.nan))

    def forward(self, batch: Arrays, fixed: Fixed, returns: Tensor) -> tuple[Tensor, Tensor | int]:
        old, new = self.means[batch.size[0]], returns.mean()
        mean = torch.where(old.isnan(), new, self.DECAY * old + (1 - self.DECAY) * new)
        self.means[batch.size[0]] = mean
        return mean, 0


class Critic(Baseline):
    """A network of its own, which learns how far an instance's return lies from the moving
    average. It would take hundreds of steps just to reach the scale of the returns themselves."""

    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__()
        self.average = Exponential(config)
        self.network = critic_for(policy, config.settings)

    def forward(self, batch: Arrays, fixed: Fixed, returns: Tensor) -> tuple[Tensor, Tensor | int]:
        values = self.average(batch, fixed, returns)[0] + self.network(fixed)
        return values.detach(), (values - returns).square().mean()


class GreedyRollout(Baseline):
    """The greedy return of a frozen copy of the policy (Kool et al., 2019).

    After each epoch the copy is replaced if the policy beats it on fresh instances, by a one-sided
    paired t-test. In the first epoch the moving average stands in.
    """

    SIGNIFICANCE = 0.05
    warming_up: Tensor

    def __init__(self, config: Config, policy: Policy) -> None:
        super().__init__()
        self.config = config
        self.epoch_steps, self.test_count = config.tuning.baseline_epoch
        self.frozen = copy.deepcopy(policy).requires_grad_(False)
        self.average = Exponential(config)
        self.register_buffer("warming_up", torch.tensor(True))

    def forward(self, batch: Arrays, fixed: Fixed, returns: Tensor) -> tuple[Tensor, Tensor | int]:
        if self.warming_up:
            return self.average(batch, fixed, returns)
        return upload_floats(returns.device, self._greedy_returns(self.frozen, batch))[0], 0

    def after_step(
        self, policy: Policy, step: int, rng: np.random.Generator, ranks: Ranks = ALONE
    ) -> None:
        if step % self.epoch_steps:
            return
        self.warming_up.fill_(False)
        size, share = self.config.sizes[1], -(-self.test_count // ranks.count)
        count, gains = max(1, min(share, policy.room * PAIRS_AT_ONCE // size**2)), []
        for done in range(0, share, count):
            batch = self.config.source.batch(rng, min(count, share - done), size)
            new, old = (self._greedy_returns(one, batch) for one in (policy, self.frozen))
            gains.append((new - old).ravel())
        if significantly_positive(ranks.gather(np.concatenate(gains)), self.SIGNIFICANCE):
            self.copy_from(policy)

    def copy_from(self, policy: Policy) -> None:
        self.frozen.load_state_dict(policy.state_dict())

    @torch.no_grad()
    def _greedy_returns(self, policy: Policy, batch: Arrays) -> np.ndarray:
        rollouts = Rollouts(self.config.problem, batch)
        encoding = policy.eval().encode(policy.observe(rollouts))
        return play(policy, encoding, rollouts).returns


def significantly_positive(differences: np.ndarray, significance: float) -> bool:
    from scipy.special import stdtrit

    error = differences.std(ddof=1) / len(differences) ** 0.5
    return bool(differences.mean() > error * stdtrit(len(differences) - 1, 1 - significance))


def build_baseline(config: Config, policy: Policy) -> Baseline:
    match config.settings.baseline:
        case "preference" | "shared":
            return Shared()
        case "exponential":
            return Exponential(config)
        case "critic":
            return Critic(config, policy)
        case "rollout":
            return GreedyRollout(config, policy)
