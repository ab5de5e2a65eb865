"""The oracle's verdict in `info`, for imitation and debugging in any library."""

from typing import Any

import gymnasium as gym
import numpy as np

from ..errors import InputError
from ..oracle import Oracle, check_within_reach
from ..problem import Instance
from ..rollouts import action_count, renumber
from .single import ProblemEnv


class OracleInfo(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Adds `optimal_actions`, `action_values` and `dead_ends` for the state that is returned, and
    `regret` for the action just played.

    Args:
        env: One co-gym env from `gym.make`.
    """

    def __init__(self, env: gym.Env) -> None:
        inner = getattr(env, "unwrapped", None)
        if not isinstance(inner, ProblemEnv):
            raise InputError(
                "OracleInfo takes one co-gym env from gym.make; for several, wrap each"
            )
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self._inner, self._setup = inner, inner._setup
        check_within_reach(self._setup.problem, self._setup.size)
        self._setup.keeps_instances = True
        self._instance: Instance | None = None
        self._played: list[int] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._look()
        return observation, info | self._advice(0.0, ended=False)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        inner = self._inner
        was_over = bool(inner._ending)
        if not was_over and inner._instances:
            self._look()  # `set_state` may have moved the env since the last step
        observation, reward, terminated, truncated, info = self.env.step(action)
        regret, ending = 0.0, inner._ending
        if not was_over:
            # Only the step after which the episode must fail is blamed for it.
            already_lost = len(inner._played) > 1 and not self._moves.optimal.any()
            regret = np.inf
            if not ending.get("masked_action"):
                regret = float(self._moves.regrets[self._slots.index(inner._played[-1])])
                self._look()
            if already_lost:
                regret = 0.0
        return observation, reward, terminated, truncated, info | self._advice(regret, bool(ending))

    def _look(self) -> None:
        """Ask the oracle about the state that the env is in, unless it was the last one asked."""
        instance, played = self._inner._instances[0], self._inner._played
        if instance is not self._instance:
            self._instance, self._oracle, self._played = instance, Oracle(instance), None
            # The env may be padded for a larger instance than this one.
            counts = action_count(instance), self._setup.action_count
            self._slots = [renumber(instance.problem, one, *counts) for one in range(counts[0])]
        if played != self._played:
            self._played = list(played)
            self._moves = self._oracle.moves([self._slots.index(action) for action in played])

    def _advice(self, regret: float, ended: bool) -> dict[str, Any]:
        def padded(array: np.ndarray, filler: Any) -> np.ndarray:
            whole = np.full(self._setup.action_count, filler, array.dtype)
            if not ended:
                whole[self._slots] = array
            return whole

        return {
            "optimal_actions": padded(self._moves.optimal, False),
            "action_values": padded(self._moves.values, -np.inf),
            "dead_ends": padded(self._moves.dead_ends, False),
            "regret": regret,
        }
