"""sb3-contrib's MaskablePPO with our policy and VecEnv, one round of it a step.

Each round starts new episodes from a seed, so a checkpoint needs no state of the envs.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from co_gym.catalog import entry_of
from co_gym.rollouts import Rollouts
from co_gym.support.streams import stream

from ..config import Config
from ..policies.stateless import StatelessPolicy
from ..recipes import PPO_MINIBATCH
from .learner import Learner

EPOCHS, GAE_LAMBDA = 1, 0.8


class PPO(Learner):
    METRICS = ("loss",)

    def __init__(self, config: Config, policy: StatelessPolicy) -> None:
        super().__init__(config, policy)
        self.model: Any = None

    def make_optimisers(self) -> None:
        super().make_optimisers()
        # Stable-Baselines3 is slow to load, and other agents should not wait for it.
        from sb3_contrib import MaskablePPO
        from stable_baselines3.common.logger import Logger

        from ..sb3.policy import NodePolicy
        from ..sb3.vec_env import ProblemVecEnv, ScaledRewards

        problem, count = self.config.problem, self.config.settings.batch
        env_id, (length, reward_unit) = entry_of(problem.name).env_id, _random_play(self.config)
        envs = ProblemVecEnv(env_id, count, instances=self.config.source)
        states = count * length
        with _seeded(0):
            self.model = MaskablePPO(
                NodePolicy, ScaledRewards(envs, reward_unit), n_steps=length, n_epochs=EPOCHS,
                batch_size=math.ceil(states / math.ceil(states / PPO_MINIBATCH)),  # of even sizes
                gamma=1, gae_lambda=GAE_LAMBDA, device=self.policy.device,
            )  # fmt: skip
        self.model.set_logger(Logger(None, []))
        self.model.policy.mlp_extractor.network = self.policy

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        model, rng = self.model, self.ranks.own_stream(rng)
        total = torch.zeros((), device=self.policy.device)

        def keep_finite(network: Any, inputs: Any, outputs: Any) -> tuple[Tensor, Tensor]:
            """Torch would refuse NaN logits in its own words, so they are left for `update`."""
            total.add_(outputs[0].detach().sum())
            return outputs[0].nan_to_num(), outputs[1]

        # The optimisers and the schedule are those of our other agents, and are saved as theirs.
        model.policy.optimizer = SimpleNamespace(
            param_groups=[],
            zero_grad=self.zero_grad,
            step=lambda: self.update(total, step, share_used),
        )
        model.ent_coef = self.config.tuning.entropy_weight * (1 - share_used)
        model.env.seed(int(rng.integers(2**63)))
        with _seeded(int(rng.integers(2**32))), self.policy.register_forward_hook(keep_finite):
            model.learn(model.n_steps * model.n_envs, log_interval=None)
        return {"loss": model.logger.name_to_value["train/loss"]}


def _random_play(config: Config) -> tuple[int, float]:
    """The steps of a round, which long episodes fit into, and the size of a typical reward."""
    problem, rng = config.problem, stream(0, "training")
    count = min(config.settings.batch, 32)
    rollouts = Rollouts(problem, config.source.batch(rng, count, config.sizes[1]))
    state, rewards = rollouts.state, []
    while not state.done.all():
        preferences, running = rng.random(state.mask.shape) + 2 * state.mask, ~state.done
        preferences[:, -1] -= problem.has_stop  # only when nothing else is left
        rollouts.step(preferences.argmax(axis=1))
        rewards.append(np.abs(state.reward[running & ~state.failed]))
    return max(len(rewards), config.sizes[1], 2), float(np.concatenate(rewards).mean()) or 1.0


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Stable-Baselines3 draws from the global generators, which the caller gets back unchanged."""
    before = np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            yield
    finally:
        np.random.set_state(before)  # noqa: NPY002
