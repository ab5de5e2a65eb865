"""The features of the legal moves of many steps, in one array.

A recorded step would be mostly zeros if it held every action's features. It holds instead where its
own begin in this table, or -1 if it had no choice.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from .transfer import upload


class MoveTable:
    def __init__(self, feature_count: int) -> None:
        self.features = np.empty((0, feature_count), np.float32)
        self._length = self._end = 0
        self._on_device: Tensor | None = None
        self._sent = 0
        """The rows before this one are the same on the device."""

    def add(self, rows: np.ndarray, features: Any, count: int, keep: bool = True) -> np.ndarray:
        """Store the `features` (L, F) of moves in `rows` (L,), and return the start of each of
        `count` rollouts. Without `keep`, the next moves take their place."""
        first, end = self._length, self._length + len(rows)
        if end > len(self.features):
            longer = np.empty((4 * end if keep else end, self.features.shape[1]), np.float32)
            longer[:first] = self.features[:first]
            self.features = longer
        self.features[first:end] = features
        self._length, self._end, self._sent = end if keep else first, end, min(self._sent, first)
        sizes = np.bincount(rows, minlength=count)
        return np.where(sizes > 0, first + sizes.cumsum() - sizes, -1)

    def on(self, device: torch.device) -> Tensor:
        """The features there, with at least one row. Only those that are new have to travel."""
        if self._on_device is None or len(self._on_device) < self._end:
            shape = 2 * self._end + 1, self.features.shape[1]
            self._on_device, self._sent = torch.zeros(shape, device=device), 0
        if self._sent < self._end:
            new = slice(self._sent, self._end)
            self._on_device[new], self._sent = upload(device, self.features[new])[0], self._end
        return self._on_device

    def at(self, starts: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """(L, F): of the moves in `mask` (..., A), whose rollouts have those `starts` (...)."""
        sizes = np.count_nonzero(mask, axis=-1).ravel()
        places = (starts.ravel() - sizes.cumsum() + sizes).repeat(sizes) + np.arange(sizes.sum())
        return self.features.take(places, axis=0)
