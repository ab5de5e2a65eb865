"""Named arrays that share their first axis: a batch of instances, or the states of rollouts."""

from __future__ import annotations

from collections.abc import Sequence
from operator import lt
from typing import TYPE_CHECKING, Any

import numpy as np


class Arrays:
    """Arrays as attributes, with one row an instance or a rollout.

    Args:
        **arrays: The arrays, by name.
    """

    def __init__(self, **arrays: np.ndarray) -> None:
        vars(self).update(arrays)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
        def __setattr__(self, name: str, value: Any) -> None: ...

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def take(self, rows: np.ndarray) -> Arrays:
        """A copy of the given rows, which may repeat."""
        return Arrays(**{name: array.take(rows, axis=0) for name, array in vars(self).items()})


def concatenate(parts: Sequence[Arrays], like: Arrays | None = None) -> Arrays:
    """Join rows, padding every other axis with zeros to the widest of `parts` and `like`."""
    joined = {}
    for name in vars(parts[0]):
        arrays = [getattr(part, name) for part in parts]
        shapes = [array.shape[1:] for array in arrays]
        if like is not None:
            shapes.append(getattr(like, name).shape[1:])
        if len(set(shapes)) == 1:
            joined[name] = np.concatenate(arrays)
            continue
        widest = map(max, zip(*shapes, strict=True))
        joined[name] = np.zeros((sum(map(len, arrays)), *widest), arrays[0].dtype)
        row = 0
        for array in arrays:
            joined[name][(slice(row, row + len(array)), *map(slice, array.shape[1:]))] = array
            row += len(array)
    return Arrays(**joined)


def widened(arrays: Arrays, like: Arrays) -> Arrays:
    """Padded to be at least as wide as `like`. Arrays that are wide enough are not copied."""
    narrow = {
        name: array
        for name, array in vars(arrays).items()
        if any(map(lt, array.shape[1:], getattr(like, name).shape[1:]))
    }
    return Arrays(**vars(arrays) | vars(concatenate([Arrays(**narrow)], like)))
