"""An episode at one moment: all that a view may draw from."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Arrays
from ..problem import Instance
from ..rollouts import Rollouts
from .lettering import is_readable

if TYPE_CHECKING:
    from .canvas import Canvas

Legend = list[tuple[str, tuple[int, int, int], str]]
"""Entries of shape (dot, ring, line, box, triangle or arc), colour and meaning."""

View = Callable[["Canvas", "Scene"], Legend]


class Scene:
    def __init__(self, instance: Instance, numbered: bool = False) -> None:
        self.instance = instance
        self.numbered = numbered
        """Whether nodes without names show their numbers, for a text that refers to them."""
        self.rollouts = Rollouts.of([instance])
        self.actions: list[int] = []
        """The legal actions played so far."""

    def play(self, action: int) -> None:
        self.rollouts.step(np.array([action], np.int64))
        if not self.rollouts.state.masked[0]:
            self.actions.append(action)

    @property
    def state(self) -> Arrays:
        """The problem's own state arrays, without their leading axis."""
        return Arrays(**{name: array[0] for name, array in vars(self.rollouts.state).items()})

    @property
    def nodes(self) -> np.ndarray:
        return self.rollouts.batch.nodes[0]

    @property
    def done(self) -> bool:
        return bool(self.rollouts.state.done[0])

    @property
    def legal(self) -> np.ndarray:
        return self.rollouts.state.mask[0] & (not self.done)

    def label(self, index: int) -> str:
        """The node's name or, if that cannot be drawn, its position among the names, from 1."""
        name = str(index if self.instance.labels is None else self.instance.labels[index])
        return name if is_readable(name) else f"#{index + 1}"
