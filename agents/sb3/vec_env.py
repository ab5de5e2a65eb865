"""The native vector env, as Stable-Baselines3 expects one."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from co_gym.errors import InputError


class ProblemVecEnv(VecEnv):
    """The vector env as Stable-Baselines3's `VecEnv`. Behind it is one object, so attributes and
    methods are those of all the envs together.

    Args:
        env_id: Such as `co_gym/TSP-v0`.
        num_envs: The number of episodes side by side.
        **keywords: Those of `gym.make`.
    """

    def __init__(self, env_id: str, num_envs: int, **keywords: Any) -> None:
        if not env_id.removeprefix("co_gym:").startswith("co_gym/"):
            raise InputError(f"{env_id} is not a co-gym env, such as co_gym/TSP-v0")
        if not keywords.get("copy", True):
            raise InputError(
                "Stable-Baselines3 stores an observation after the next step, which would have "
                "overwritten it; leave out copy=False"
            )
        envs: Any = gym.make_vec(
            env_id, num_envs, "vector_entry_point", autoreset_mode=AutoresetMode.SAME_STEP,
            **keywords,
        )  # fmt: skip
        self._envs = envs
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)
        self.metadata["render_fps"] = envs.metadata["render_fps"]

    def reset(self) -> Any:
        options = self._options[0]
        if any("instance" in one for one in self._options):  # `set_options` gives each env its own
            options = options | {"instance": [one.get("instance") for one in self._options]}
        observations, _ = self._envs.reset(seed=self._seeds[0], options=options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, ended, _, joint = self._envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if "final_info" in joint:
            rows, final = np.flatnonzero(ended), joint["final_info"]
            for row, last in zip(rows.tolist(), joint["final_obs"][rows], strict=True):
                infos[row] = {"terminal_observation": last, "TimeLimit.truncated": False}
            for key in final.keys() & {"feasible", "masked_action", "objective"}:
                rows = np.flatnonzero(final[f"_{key}"])
                for row, value in zip(rows.tolist(), final[key][rows].tolist(), strict=True):
                    infos[row][key] = value
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self._envs.close()

    def get_images(self) -> Any:
        return list(self._envs.render())

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        name = f"single_{attr_name}" if attr_name.endswith("_space") else attr_name
        return [getattr(self._envs, name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise InputError(f"these envs are one object, so set {attr_name} on all of them")
        setattr(self._envs, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name not in ("action_masks", "render"):
            raise InputError(f"env_method offers action_masks and render, not {method_name}")
        results = getattr(self._envs, method_name)(*args, **kwargs)
        if results is None:
            results = [None] * self.num_envs
        return results if indices is None else [results[row] for row in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class ScaledRewards(VecEnvWrapper):
    def __init__(self, envs: VecEnv, unit: float) -> None:
        super().__init__(envs)
        self.unit = unit

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, ended, infos = self.venv.step_wait()
        return observations, rewards / self.unit, ended, infos
