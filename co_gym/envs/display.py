"""An env's `render`."""

from collections.abc import Sequence

import numpy as np

from ..catalog import entry_of
from ..problem import Instance
from ..rendering.frame import draw_frame
from ..rendering.scene import Scene
from ..rendering.window import Window
from ..rollouts import renumber
from .setup import RENDER_FPS


class Display:
    def __init__(self, mode: str, action_count: int) -> None:
        self.action_count = action_count
        self.window = Window() if mode == "human" else None

    def render(
        self, instances: Sequence[Instance], played: Sequence[Sequence[int]]
    ) -> tuple[np.ndarray, ...] | None:
        """One frame an episode, or in a window the first episode only."""
        frames = map(self._frame, instances, played)
        if self.window is None:
            return tuple(frames)
        self.window.show(next(frames), RENDER_FPS)
        return None

    def close(self) -> None:
        if self.window is not None:
            self.window.close()

    def _frame(self, instance: Instance, played: Sequence[int]) -> np.ndarray:
        scene = Scene(instance)
        for action in played:
            scene.play(renumber(instance.problem, action, self.action_count, len(scene.legal)))
        return draw_frame(scene, entry_of(instance.problem.name).view)
