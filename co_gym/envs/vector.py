"""The native vector environment: every episode advances in one call of the transition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from ..errors import InputError, unknown, whole_number
from ..instances.sizes import MAX_NODES_AT_ONCE, Size
from ..problem import Instance, rules_of
from ..rollouts import Rollouts
from ..support.kernels import kernel
from ..support.memory import keep_freed_memory
from .masking import warn_of_masked_action
from .setup import RENDER_FPS, RENDER_MODES, Setup
from .spares import Spares
from .views import Views, add_shown_nodes

if TYPE_CHECKING:
    from .display import Display

Observations = dict[str, np.ndarray]


class VectorProblemEnv(gym.vector.VectorEnv):
    """What `gym.make_vec` returns. All its episodes advance in one call.

    Args:
        problem: The problem's name, which the env's id supplies.
        num_envs: The number of episodes side by side.
        autoreset_mode: `NextStep`, `SameStep` or `Disabled`.
        size: One size, or a pair `(lowest, highest)` to draw one for each episode.
        instance: Play this one in every episode.
        render_mode: `human` or `rgb_array`.
        instances: A `Dataset` or a list, from which each episode draws one.
        copy: With False, observations are read-only views that the next call may overwrite.
        **options: `reward` (`dense` or `terminal`), `on_masked` (`terminate` or `raise`),
            `move_features`, `edges` (`dense` or `sparse`), `max_edges`, and the problem's own
            options.
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012
    _display: Display | None = None  # Gymnasium 1.2 closes even an env whose keywords were refused

    def __init__(
        self,
        problem: str,
        num_envs: int = 1,
        size: Size | None = None,
        instance: Instance | None = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        instances: Iterable[Instance] | None = None,
        copy: bool = True,
        **options: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_NODES_AT_ONCE)
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise unknown("autoreset_mode", autoreset_mode, modes)
        if not isinstance(copy, bool | np.bool_):
            raise InputError(f"copy must be True or False, not {copy!r}")
        self.copy = copy
        self._setup = Setup(problem, num_envs, size, instance, instances, render_mode, options)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self.single_observation_space = self._setup.shapes.observation_space()
        self.single_action_space = self._setup.shapes.action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        keep_freed_memory()
        self._rollouts: Rollouts | None = None
        self._all = np.ones(num_envs, np.bool_)
        self._none = ~self._all
        self._any_finished = False
        self._warned = False
        self._spares: Spares | None = None
        self._views = Views()
        # Kept only for rendering.
        self._instances: list[Instance] = []
        self._played: list[list[int]] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """Start episodes, and return all the observations and `infos`.

        Args:
            seed: Seeds the one generator that serves all the envs.
            options: `reset_mask` picks the envs to restart. `instance` is one instance for them
                all, or a list with one for each.
        """
        super().reset(seed=seed)
        for key in (options or {}).keys() - {"reset_mask", "instance"}:
            raise unknown("reset option", key, ["reset_mask", "instance"])
        chosen = np.asarray((options or {}).get("reset_mask", self._all))
        if chosen.shape != (self.num_envs,) or chosen.dtype != np.bool_:
            raise InputError(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        if seed is not None:
            self._spares = None
        if options and "instance" in options:
            self._restart_on(chosen, options["instance"])
        else:
            self._restart(chosen)
        self._any_finished = bool(self._started().state.done.any())
        return self._observe({})

    def step(self, actions: Any) -> tuple[Observations, np.ndarray, np.ndarray, np.ndarray, dict]:
        rollouts = self._started()
        state, actions = rollouts.state, self._checked(actions)
        finished_before = state.done.copy() if self._any_finished else self._none
        if self.render_mode is not None:
            for row in np.flatnonzero(~finished_before):
                self._played[row].append(int(actions[row]))
        ended_count = rollouts.step(actions)

        if ended_count:
            ended, infos = self._endings(finished_before)
        else:
            ended, infos = self._none.copy(), {}
        if self._setup.behaviour.reward == "dense":
            rewards = state.reward.copy()
        else:
            rewards = np.where(ended, state.total, 0.0)

        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            if self._any_finished:
                self._restart(finished_before)
            self._any_finished = ended_count > 0
        elif self.autoreset_mode is AutoresetMode.DISABLED:
            self._any_finished |= ended_count > 0
            ended = state.done.copy()
        elif ended_count:
            infos = self._finals(ended, infos)
            self._restart(ended)
        observations, infos = self._observe(infos)
        return observations, rewards, ended, self._none.copy(), infos

    def action_masks(self) -> np.ndarray:
        """True where an action is legal, with a row for each env."""
        return self._started().state.mask.copy()

    def render(self) -> Any:
        if self.render_mode is None:
            gym.logger.warn("render() draws nothing unless gym.make_vec is given a render_mode")
            return None
        self._started()
        if self._display is None:
            from .display import Display

            self._display = Display(self.render_mode, self._setup.action_count)
        return self._display.render(self._instances, self._played)

    def close_extras(self, **kwargs: Any) -> None:
        if self._display is not None:
            self._display.close()
            self._display = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_display": None}

    def _started(self) -> Rollouts:
        if self._rollouts is None:
            raise gym.error.ResetNeeded("reset every env first")
        return self._rollouts

    def _checked(self, actions: Any) -> np.ndarray:
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(f"actions must be an integer array of shape ({self.num_envs},)")
        if self._setup.behaviour.on_masked == "raise":
            state = self._started().state
            known = (actions >= 0) & (actions < self._setup.action_count)
            legal = known & state.mask[np.arange(self.num_envs), actions * known]
            for row in np.flatnonzero(~legal & ~state.done):
                raise InputError(f"action {actions[row]} is masked in env {row}")
        return np.ascontiguousarray(actions, np.int64)

    def _observe(self, infos: dict[str, Any]) -> tuple[Observations, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        rollouts = self._started()
        observations = self._views.of(rollouts)
        infos["action_mask"] = observations["action_mask"].view(np.int8)
        if self.copy:
            observations = {key: view.copy() for key, view in observations.items()}
            infos["action_mask"] = infos["action_mask"].copy()
        if rollouts.shows_moves:
            observations["moves"] = rollouts.moves()
        infos["_action_mask"] = self._all.copy()
        return observations, infos

    def _endings(self, finished_before: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        """Which episodes this step ended, and their infos."""
        state, sign = self._started().state, 1.0 if self._setup.problem.maximize else -1.0
        flags, objectives = np.zeros((6, self.num_envs), np.bool_), np.zeros(self.num_envs)
        any_feasible, any_masked = _note_endings(
            finished_before, state.done, state.failed, state.masked, state.total, sign, flags,
            objectives,
        )  # fmt: skip
        endings = {
            "feasible": flags[3],
            "_feasible": flags[1],
            "masked_action": flags[5],
            "_masked_action": flags[2],
        }
        if any_feasible:
            endings["objective"], endings["_objective"] = objectives, flags[4]
        if any_masked and not self._warned:
            self._warned = True
            warn_of_masked_action()
        return flags[0], endings

    def _finals(self, ended: np.ndarray, endings: dict[str, Any]) -> dict[str, Any]:
        """The last observations and infos, as SAME_STEP hands them over."""
        rollouts, rows = self._started(), np.flatnonzero(ended)
        last = rollouts.observe(rows)
        final_obs = np.full(self.num_envs, None, object)
        final_obs[rows] = [
            dict(zip(last, own, strict=True)) for own in zip(*last.values(), strict=True)
        ]
        endings["action_mask"] = (rollouts.state.mask & ended[:, None]).view(np.int8)
        endings["_action_mask"] = ended.copy()
        return {
            "final_obs": final_obs,
            "_final_obs": ended.copy(),
            "final_info": endings,
            "_final_info": ended.copy(),
        }

    def _restart(self, chosen: np.ndarray) -> None:
        (rows,) = chosen.nonzero()
        if len(rows) == self.num_envs:
            self._replace_all(*self._setup.draw(self.np_random, self.num_envs))
            return
        if self._spares is None or self._spares.left < len(rows):
            self._spares = self._as_spares(*self._setup.draw(self.np_random, self.num_envs))
        self._deal(self._spares, rows)

    def _restart_on(self, chosen: np.ndarray, given: Instance | Sequence[Instance]) -> None:
        """On one instance for all the `chosen` envs, or on one for each."""
        rows, ours = np.flatnonzero(chosen), self._setup.problem
        wanted = list(given) if isinstance(given, Sequence) else [given] * len(rows)
        if len(wanted) != len(rows) or not wanted:
            raise InputError(f"{len(rows):,} envs restart, but there are {len(wanted):,} instances")
        fresh, instances = self._setup.open(wanted)
        for one in instances:
            if (rules_of(one.problem), one.problem.maximize) != (rules_of(ours), ours.maximize):
                raise InputError(f"the envs all play by the rules of {ours}, not of {one.problem}")
        self._spares = None
        if len(rows) == self.num_envs:
            self._replace_all(fresh, instances)
        else:
            self._deal(self._as_spares(fresh, instances), rows)

    def _replace_all(self, fresh: Rollouts, instances: list[Instance]) -> None:
        add_shown_nodes(fresh)
        self._rollouts, self._spares = fresh, None
        self._instances, self._played = instances, [[] for _ in instances]

    def _as_spares(self, fresh: Rollouts, instances: list[Instance]) -> Spares:
        add_shown_nodes(fresh)
        return Spares(self._started(), fresh, instances)

    def _deal(self, spares: Spares, rows: np.ndarray) -> None:
        instances = spares.deal(rows)
        if self.render_mode is not None:
            for row, instance in zip(rows, instances, strict=True):
                self._instances[row], self._played[row] = instance, []


@kernel(_nrt=False)
def _note_endings(
    finished_before: np.ndarray, done: np.ndarray, failed: np.ndarray, masked: np.ndarray,
    total: np.ndarray, sign: float, flags: np.ndarray, objectives: np.ndarray,
) -> tuple[bool, bool]:  # fmt: skip
    """Fill `flags` (6, R): ended, three times over; feasible, twice; and ended by a masked action.
    Returns whether any is feasible, and whether any was masked."""
    any_feasible = any_masked = False
    for row in range(len(done)):
        if done[row] != finished_before[row]:
            flags[0, row] = flags[1, row] = flags[2, row] = True
            if not failed[row]:
                flags[3, row] = flags[4, row] = any_feasible = True
                objectives[row] = 0.0 + sign * total[row]  # never -0.0
            elif masked[row]:
                flags[5, row] = any_masked = True
    return any_feasible, any_masked
