"""The processes that train one run together. This file loads no torch; `group.py` has the rest."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from co_gym.errors import InputError
from co_gym.support.output import PathLike

if TYPE_CHECKING:
    from torch import Tensor, nn


class SharedError(InputError):
    """Every rank raises it at the same point, so one of them can report it for all."""


class Ranks:
    """One process alone. Where there are several, all must make the same calls in one order."""

    rank, count = 0, 1
    local_rank, local_count = 0, 1
    """Among those on this machine."""

    @property
    def leads(self) -> bool:
        """Whether this is the rank that reads and writes the run folder."""
        return self.rank == 0

    def own_stream(self, shared: np.random.Generator) -> np.random.Generator:
        """Random numbers for this rank only. `shared` stays the same on all, and is what is saved,
        so any number of ranks can resume a run."""
        return shared

    def average(self, network: nn.Module, figures: Tensor) -> Tensor:
        """Average the gradients and buffers in place, and return the mean of `figures`."""
        return figures

    def highest(self, *values: float) -> list[float]:
        return list(values)

    def gather(self, values: np.ndarray) -> np.ndarray:
        """(count × n,) from each rank's (n,)."""
        return values

    def broadcast(self, data: bytes, source: int = 0) -> bytes:
        return data

    @contextmanager
    def together(self) -> Iterator[None]:
        """All wait at the block's end, and a mistake that one met in it is raised in all."""
        yield

    def note_created(self, folder: PathLike) -> None:
        """Remember the run for as long as the launcher lives."""

    def created_before_restart(self, folder: PathLike) -> bool:
        return False


ALONE = Ranks()
