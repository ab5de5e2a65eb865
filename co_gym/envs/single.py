"""The Gymnasium environment of every problem."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from ..errors import InputError, unknown
from ..instances.sizes import Size
from ..problem import Instance
from ..rollouts import Rollouts
from .masking import warn_of_masked_action
from .setup import RENDER_FPS, RENDER_MODES, Setup

if TYPE_CHECKING:
    from .display import Display

Observation = dict[str, np.ndarray]


class ProblemEnv(gym.Env):
    """One episode at a time. Make it with `gym.make`; `docs/environments.md` has the keywords."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        problem: str,
        size: Size | None = None,
        instance: Instance | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._setup = Setup(problem, 1, size, instance, render_mode, options)
        self.metadata = dict(self.metadata)  # Gymnasium 1.2's vector envs write into it
        self.render_mode = render_mode
        self.observation_space = self._setup.observation_space()
        self.action_space = gym.spaces.Discrete(self._setup.action_count)
        self._terminal_reward = self._setup.behaviour.reward == "terminal"
        self._raises = self._setup.behaviour.on_masked == "raise"
        self._warned = False
        self._rollouts: Rollouts | None = None
        self._action = np.zeros(1, np.int64)
        self._played: list[int] = []
        self._instances: list[Instance] = []
        self._ending: dict[str, Any] = {}
        self._display: Display | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for key in options or ():
            raise unknown("reset option", key, ["(there are none)"])
        self._rollouts, self._instances = self._setup.draw(self.np_random, 1)
        self._played, self._ending = [], {}
        if self.render_mode == "human":
            self.render()
        observation = self._rollouts.observe_only()
        return observation, {"action_mask": observation["action_mask"].astype(np.int8)}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        rollouts = self._rollouts or self._started()
        state, action = rollouts.state, int(action)
        if self._raises and not (0 <= action < state.mask.size and state.mask[0, action]):
            raise InputError(f"action {action} is masked")
        if not self._ending:
            self._played.append(action)
        self._action[0] = action
        ended = rollouts.step(self._action)

        reward = state.reward.item()
        if self._terminal_reward:
            reward = state.total.item() if ended else 0.0
        if ended:
            self._ending["feasible"] = not state.failed.item()
            self._ending["masked_action"] = state.masked.item()
            if self._ending["feasible"]:
                self._ending["objective"] = self._setup.objective(state.total.item())
            elif self._ending["masked_action"] and not self._warned:
                self._warned = True
                warn_of_masked_action()
        if self.render_mode == "human":
            self.render()
        observation = rollouts.observe_only()
        info = {"action_mask": observation["action_mask"].astype(np.int8)}
        if self._ending:
            return observation, reward, True, False, info | self._ending
        return observation, reward, False, False, info

    def action_masks(self) -> np.ndarray:
        """True where an action is legal. MaskablePPO calls this."""
        return self._started().state.mask[0].copy()

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing unless gym.make is given a render_mode")
            return None
        self._started()
        if self._display is None:
            from .display import Display

            self._display = Display(self.render_mode, self._setup.action_count)
        frames = self._display.render(self._instances, [self._played])
        return frames and frames[0]

    def close(self) -> None:
        if self._display is not None:
            self._display.close()
            self._display = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_display": None}

    def _started(self) -> Rollouts:
        if self._rollouts is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._rollouts
