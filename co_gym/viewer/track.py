"""One episode on show, with what its policy and the oracle have to say about each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..problem import Instance
from ..rendering.scene import Scene
from ..result import Result
from ..rollouts import replaying_actions
from ..solvers.base import Preference


@dataclass(eq=False)
class Track:
    title: str
    instance: Instance
    actions: list[int]
    verdict: str = ""
    """How it ended, beside the reference."""
    preferences: Sequence[Preference] = ()
    """The policy's, before each step."""
    regrets: Sequence[float] = ()
    better: dict[int, np.ndarray] = field(default_factory=dict)
    """The optimal actions at each step that had a regret."""
    note: str = ""
    """Shown where the regrets would be, if there are none."""
    _scene: Scene | None = None

    @classmethod
    def of(cls, title: str, result: Result) -> "Track":
        """A solution that its own options cannot build is drawn under the default ones, if any."""
        instance, actions = result.instance, result.actions
        if result.feasible and not actions:
            instance = replace(instance, problem=type(instance.problem)())
            actions = replaying_actions(
                instance, instance.problem.from_labels(instance, result.solution)
            )
        return cls(title, instance, actions)

    @property
    def first_costly(self) -> int | None:
        return min(self.better, default=None)

    def scene_at(self, step: int) -> Scene:
        """After `step` actions, or after all of them. Going back replays from the start."""
        wanted, scene = self.actions[:step], self._scene
        if scene is None or scene.actions != wanted[: len(scene.actions)]:
            scene = self._scene = Scene(self.instance, numbered=True)
        for action in wanted[len(scene.actions) :]:
            scene.play(action)
        return scene
