"""A dataset to train on, stretched by the problem's `Augments` capability if it has one."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ..arrays import Arrays
from ..capabilities import Augments
from ..problem import Instance, Solution
from .blocks import Contents
from .sources import Stored, padded

Augmentation = Literal["auto", "none", "symmetries", "subsets", "recombine"]

FEW = 1000
"""Below this many instances, half of those that cannot be recombined are cut to a subset."""
SMALLEST_SUBSET = 0.7
SYMMETRIES = 8


class Augmented(Stored):
    """`auto` recombines instances where it can. It mirrors only the others, since days that share
    a map are worth learning as they lie on it."""

    def __init__(
        self, contents: Contents, adopt: Callable[[Instance], Instance], augmentation: Augmentation
    ) -> None:
        super().__init__(contents, adopt)
        self._augments = self.problem if isinstance(self.problem, Augments) else None
        self._kinds = (
            ("symmetries", "subsets", "recombine") if augmentation == "auto" else (augmentation,)
        )

    def instances(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> list[Instance]:
        return [self._varied(one, at_most, rng) for one in super().instances(rng, count, size)]

    def solved(
        self, rng: np.random.Generator, count: int, size: int
    ) -> list[tuple[Instance, Solution]]:
        """Instances with their stored solutions, which only a symmetry leaves as good."""
        return [
            (self._mirrored(self.playable(index), rng), self.contents.details_at(index).solution)
            for index in self.indices(rng, count, size)
        ]

    def episodes(
        self, rng: np.random.Generator, count: int, keep: bool
    ) -> tuple[Arrays, list[Instance]]:
        drawn = map(self.playable, rng.integers(len(self), size=count))
        instances = [self._varied(one, None, rng) for one in drawn]
        return padded(instances, self.widest), instances if keep else []

    def _varied(self, given: Instance, at_most: int | None, rng: np.random.Generator) -> Instance:
        if self._augments is None:
            return given
        instance, size = given, given.size
        if "recombine" in self._kinds:
            other = self.playable(int(rng.integers(len(self))))
            instance = self._augments.recombined(given, other, rng)
        if instance is given:
            instance = self._mirrored(given, rng)
            if len(self) < FEW and rng.random() < 0.5:
                size = round(size * rng.uniform(SMALLEST_SUBSET, 1))
        if "subsets" not in self._kinds:
            return instance
        return self._augments.subset(instance, min(size, at_most or size), rng)

    def _mirrored(self, instance: Instance, rng: np.random.Generator) -> Instance:
        if self._augments is None or "symmetries" not in self._kinds:
            return instance
        return self._augments.mirrored(instance, int(rng.integers(SYMMETRIES)))
