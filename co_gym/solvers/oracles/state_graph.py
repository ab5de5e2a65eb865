"""Action values for any deterministic problem: play every move from every state that its own
transition can reach, and go back from the ends."""

import copy
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Arrays, concatenate
from ...errors import InputError
from ...problem import Instance
from ...rollouts import Rollouts
from .base import Valuation

MAX_MOVES = 3_000_000
MAX_LAYER_BYTES = 400e6
BYTES_AT_ONCE = 8e6
BOOKKEEPING = ("instance", "reward", "total", "done", "failed", "masked", "closed")
ENDS, FAILS = -1, -2


class Layer(NamedTuple):
    """The moves from the states that so many steps reach, sorted by state and then by action."""

    first_moves: np.ndarray  # (states + 1,)
    actions: np.ndarray  # (moves,)
    targets: np.ndarray  # (moves,): a state of the next layer, ENDS or FAILS
    values: np.ndarray  # (moves,): the reward, to which the best future is added in the end


class StateGraph:
    def __init__(
        self, instance: Instance, decisive: Sequence[str] = (), total: bool = False
    ) -> None:
        """States are merged if they agree in the arrays that are `decisive` for their future: by
        default, all of the problem's own, and the `total` of the rewards if asked."""
        self.rollouts, self.moves = Rollouts.of([instance]), 0
        own = [name for name in vars(self.rollouts.state) if name not in BOOKKEEPING]
        self.decisive = [*(decisive or own), *["total"] * total]
        self.layers: list[Layer] = []
        states: Arrays | None = self.rollouts.state
        while states is not None:
            layer, states = self._expand(states)
            self.layers.append(layer)
        best = np.zeros(0)
        for layer in reversed(self.layers):
            layer.values[:] += np.append(best, [-np.inf, 0.0])[layer.targets]
            best = np.maximum.reduceat(layer.values, layer.first_moves[:-1])

    def __call__(self, played: Sequence[int], state: Arrays) -> np.ndarray:
        at = 0
        for layer, action in zip(self.layers, played, strict=False):
            own = slice(*layer.first_moves[at : at + 2])
            at = layer.targets[own][np.searchsorted(layer.actions[own], action)]
        layer, values = self.layers[len(played)], np.full(state.mask.shape[1], -np.inf)
        own = slice(*layer.first_moves[at : at + 2])
        values[layer.actions[own]] = layer.values[own]
        return values

    def _expand(self, states: Arrays) -> tuple[Layer, Arrays | None]:
        sources, actions = np.nonzero(states.mask)
        self.moves += len(actions)
        state_bytes = sum(array[0].nbytes for array in vars(states).values())
        targets, rewards = np.empty(len(actions), np.int64), np.empty(len(actions))
        numbers: dict[bytes, int] = {}
        reached, trial = [], copy.copy(self.rollouts)
        for part in _slices(len(actions), 1 + int(BYTES_AT_ONCE / state_bytes)):
            if self.moves > MAX_MOVES or len(numbers) * state_bytes > MAX_LAYER_BYTES:
                raise InputError(
                    f"this instance has too many states for the oracle, whose limits are "
                    f"{MAX_MOVES:,} moves and {MAX_LAYER_BYTES / 1e6:.0f} MB a step"
                )
            trial.state = after = states.take(sources[part])
            trial.step(np.ascontiguousarray(actions[part]))
            going, known = np.flatnonzero(~after.done), len(numbers)
            found = [numbers.setdefault(key, len(numbers)) for key in self._keys(after, going)]
            own = np.where(after.failed, FAILS, ENDS)
            own[going] = found
            targets[part], rewards[part] = own, after.reward
            distinct, firsts = np.unique(own, return_index=True)
            reached.append(after.take(firsts[distinct >= known]))
        first_moves = np.searchsorted(sources, np.arange(len(states) + 1))
        return Layer(first_moves, actions, targets, rewards), concatenate(
            reached
        ) if numbers else None

    def _keys(self, states: Arrays, rows: np.ndarray) -> list[bytes]:
        parts = [
            np.ascontiguousarray(array).reshape(len(array), array[0].size).view(np.uint8)
            for array in map(vars(states).__getitem__, self.decisive)
        ]
        joined = np.concatenate(parts, axis=1)[rows]
        return joined.view(f"V{joined.shape[1]}").ravel().tolist()


def by_search(max_size: int, *decisive: str) -> Valuation:
    return Valuation(partial(StateGraph, decisive=decisive), max_size)


ANY_PROBLEM = Valuation(partial(StateGraph, total=True), 12)
"""For a problem from outside, of which nothing is known."""


def _slices(total: int, most: int) -> Iterator[slice]:
    return (slice(start, start + most) for start in range(0, total, most))
