"""n-step Q-learning from a replay, against a target network. Shapes: S states, A actions."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..config import Config
from ..decoding.prefix import stop_rewards
from ..policies.s2v import QPolicy, States
from ..policies.transfer import upload
from ..run import Run
from .learner import Learner
from .replay import Replay, Transitions


@dataclass(frozen=True)
class Schedule:
    episodes: int
    """Played side by side, one move each for a step of learning."""
    capacity: int
    random_games: int
    """Played before the first step."""
    exploring_steps: int
    last_epsilon: float
    target_every: int
    cut: bool = False
    """Whether a return stops short of a random action, which would otherwise bias it."""
    huber: bool = False
    calibrates: bool = False
    """Whether rewards and the network's inputs are scaled by what random play shows."""


SCHEDULES = {
    "fast": Schedule(32, 50_000, 4, 500, 0.1, 10, cut=True, huber=True, calibrates=True),
    "paper": Schedule(50, 500_000, 20, 10_000, 0.05, 1000),
}


class DQN(Learner):
    policy: QPolicy

    def __init__(self, config: Config, policy: QPolicy) -> None:
        super().__init__(config, policy)
        self.target = copy.deepcopy(policy).requires_grad_(False)
        self.schedule = SCHEDULES[config.settings.preset]
        self.replay = Replay(config, policy, self.schedule.episodes, self.schedule.capacity)
        self.reward_unit = np.array(config.sizes[1], np.float32)
        self.objective = 0.0

    def after_first_weights(self) -> None:
        self.target.load_state_dict(self.policy.state_dict())

    def learn(self, rng: np.random.Generator, step: int, share_used: float) -> dict[str, float]:
        schedule, settings = self.schedule, self.config.settings
        if not self.replay.games:
            self._fill(rng)
        exploring = 0 if self.config.init else 1 - step / schedule.exploring_steps
        self._move(rng, max(schedule.last_epsilon, exploring))
        loss = 0.0
        if batch := self.replay.draw(rng, settings.batch, schedule.cut):
            (actions,) = upload(self.policy.device, batch.actions[:, None])
            values = self.policy.values(batch.graphs, batch.states).gather(1, actions)[:, 0]
            error = functional.huber_loss if schedule.huber else functional.mse_loss
            loss = self.descend(error(values, self.targets(batch)), step, share_used)
        if step % schedule.target_every == 0:
            self.target.load_state_dict(self.policy.state_dict())
        return {
            "train_size": self.replay.games[-1].size,
            "train_objective": self.objective,
            "loss": loss,
        }

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        """(S,): the rewards on the way, and then the best that the later state offers."""
        judged = self.target.values(batch.graphs, batch.later)
        choosing = (
            self.policy.values(batch.graphs, batch.later) if self.config.settings.double else judged
        )
        best = judged.gather(1, choosing.argmax(dim=1, keepdim=True))[:, 0]
        rewards, stops, discounts = upload(
            best.device, *map(self._shaped, (batch.rewards, batch.stop_rewards)), batch.discounts
        )
        return (rewards + discounts * best.maximum(stops)).to(judged)

    def _shaped(self, rewards: np.ndarray) -> np.ndarray:
        sign = -1 if self.config.settings.flip_rewards else 1
        return np.where(np.isfinite(rewards), sign * rewards / self.reward_unit.item(), -np.inf)

    @torch.no_grad()
    def _move(self, rng: np.random.Generator, epsilon: float) -> None:
        """One ε-greedy move in each episode of the game in progress, or of a new one."""
        replay = self.replay
        live = replay.live or replay.begin(int(rng.integers(2**63)), self.config.source.size(rng))
        state = live.state
        explored = rng.random(len(state)) < epsilon
        preferences = np.where(state.mask, rng.random(state.mask.shape), -np.inf)
        if live.problem.has_stop:
            preferences[:, -1] -= 1  # exploring would end episodes early, and learn nothing by it
        greedy = np.flatnonzero(~explored & ~state.done)
        if len(greedy):
            values = self.policy.values(replay.games[-1].graphs, States.of(live).take(greedy))
            preferences[greedy] = values.cpu().numpy()
            if live.problem.has_stop:
                preferences[greedy, -1] = self._shaped(stop_rewards(live))[greedy]
        replay.move(preferences.argmax(axis=1), explored)
        if replay.live is None:
            self.objective = state.total.mean() * (1 if live.problem.maximize else -1)

    def _fill(self, rng: np.random.Generator) -> None:
        replay = self.replay
        for _ in range(self.schedule.random_games):
            self._move(rng, 1.0)
            while replay.live is not None:
                self._move(rng, 1.0)
        if self.schedule.calibrates:
            self.reward_unit.fill(np.abs(replay.rewards[replay.usable]).mean())
        if self.schedule.calibrates and not self.config.init:  # trained weights keep their scales
            drawn = [replay.draw(rng, 64, False) for _ in range(8)]
            self.policy.calibrate([(one.graphs, one.states) for one in drawn if one])
            self.target.load_state_dict(self.policy.state_dict())

    def to_arrays(self) -> dict[str, np.ndarray]:
        return (
            super().to_arrays()
            | self.replay.to_arrays()
            | {"objective": np.array([self.objective]), "reward_unit": self.reward_unit}
        )

    def from_arrays(self, arrays: dict[str, np.ndarray], run: Run) -> None:
        super().from_arrays(arrays, run)
        self.reward_unit.fill(arrays["reward_unit"].item())
        self.objective = arrays["objective"].item()
        self.replay.from_arrays(arrays)
