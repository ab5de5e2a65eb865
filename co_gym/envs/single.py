"""The Gymnasium environment of every problem."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
import numpy as np

from ..errors import InputError, unknown
from ..instances.sizes import Size
from ..problem import Instance
from ..rollouts import Rollouts
from ..spaces import Shapes
from .masking import warn_of_masked_action
from .setup import RENDER_FPS, RENDER_MODES, Setup

if TYPE_CHECKING:
    from .display import Display

Observation = dict[str, np.ndarray]


class EnvState(NamedTuple):
    """What `get_state` returns. Its fields are not public."""

    shapes: Shapes
    rollouts: Rollouts
    instances: list[Instance]
    played: tuple[int, ...]
    ending: dict[str, Any]


class ProblemEnv(gym.Env):
    """What `gym.make` returns, inside `env.unwrapped`. It plays one episode at a time.

    Args:
        problem: The problem's name, which the env's id supplies.
        size: One size, or a pair `(lowest, highest)` to draw one for each episode.
        instance: Play this one in every episode.
        render_mode: `human` or `rgb_array`.
        instances: A `Dataset` or a list, from which each episode draws one.
        **options: `reward` (`dense` or `terminal`), `on_masked` (`terminate` or `raise`),
            `move_features`, `edges` (`dense` or `sparse`), `max_edges`, and the problem's own
            options.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        problem: str,
        size: Size | None = None,
        instance: Instance | None = None,
        render_mode: str | None = None,
        *,
        instances: Iterable[Instance] | None = None,
        **options: Any,
    ) -> None:
        self._setup = Setup(problem, 1, size, instance, instances, render_mode, options)
        self.metadata = dict(self.metadata)  # Gymnasium 1.2's vector envs write into it
        self.render_mode = render_mode
        self.observation_space = self._setup.shapes.observation_space()
        self.action_space = self._setup.shapes.action_space()
        self._terminal_reward = self._setup.behaviour.reward == "terminal"
        self._raises = self._setup.behaviour.on_masked == "raise"
        self._warned = self._in_a_snapshot = False
        self._rollouts: Rollouts | None = None
        self._action = np.zeros(1, np.int64)
        self._played: list[int] = []
        self._instances: list[Instance] = []
        self._ending: dict[str, Any] = {}
        self._display: Display | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode, and return its observation and `info`.

        Args:
            seed: Seeds the instances of this episode and the later ones.
            options: `{"instance": x}` plays `x` in this episode.
        """
        super().reset(seed=seed)
        for key in (options or {}).keys() - {"instance"}:
            raise unknown("reset option", key, ["instance"])
        if options:
            self._rollouts, self._instances = self._setup.open([options["instance"]])
        else:
            self._rollouts, self._instances = self._setup.draw(self.np_random, 1)
        self._played, self._ending = [], {}
        if self.render_mode == "human":
            self.render()
        observation = self._rollouts.observe_only()
        return observation, {"action_mask": observation["action_mask"].astype(np.int8)}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        rollouts = self._rollouts or self._started()
        if self._in_a_snapshot:  # a snapshot shares the state until a step would change it
            rollouts = self._rollouts = rollouts.copy()
            self._in_a_snapshot = False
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
                total = state.total.item()
                self._ending["objective"] = total if rollouts.problem.maximize else 0.0 - total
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

    def get_state(self) -> EnvState:
        """A snapshot of the episode, for `set_state`. Later steps do not change it."""
        rollouts, played, self._in_a_snapshot = self._started(), tuple(self._played), True
        return EnvState(self._setup.shapes, rollouts, self._instances, played, {**self._ending})

    def set_state(self, state: EnvState) -> Observation:
        """Go back to a snapshot, as often as you like, and return the observation there.

        Args:
            state: From `get_state` of this env, or of one that was made with the same keywords.
        """
        if not isinstance(state, EnvState):
            raise InputError(f"set_state takes what get_state returned, not {type(state).__name__}")
        setup = self._setup
        if state.shapes is not setup.shapes and (
            state.shapes != setup.shapes
            or state.rollouts.problem.name != setup.problem.name
            or (setup.keeps_instances and not state.instances)
        ):
            raise InputError("the state is of an env that was made with other keywords")
        self._rollouts, self._instances = state.rollouts, state.instances
        self._in_a_snapshot = True
        self._played, self._ending = list(state.played), {**state.ending}
        return self._rollouts.observe_only()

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
