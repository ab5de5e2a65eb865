"""Where instances come from. The envs, every trainer and validation all draw from a `Source`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..arrays import Arrays, concatenate
from ..errors import InputError
from ..problem import Instance, Problem, rules_of, stack
from ..rollouts import Rollouts
from ..support.streams import stream
from .blocks import Contents

ONLY_DRAWN = "display"
"""An array that play does not need, so instances with and without it can share a batch."""


class Source(ABC):
    problem: Problem
    sizes: tuple[int, int]
    """The lowest and the highest."""

    @abstractmethod
    def size(self, rng: np.random.Generator) -> int:
        """The size of a training batch."""

    @abstractmethod
    def instances(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> list[Instance]:
        """Instances of about `size`, made no larger than `at_most` where that is possible."""

    def batch(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> Arrays:
        """The same instances as a batch."""
        return stack(self.instances(rng, count, size, at_most))

    @abstractmethod
    def episodes(
        self, rng: np.random.Generator, count: int, keep: bool
    ) -> tuple[Arrays, list[Instance]]:
        """For an env: a batch of all sizes, padded to the widest, and if `keep`, its instances."""

    @property
    @abstractmethod
    def widest(self) -> Arrays:
        """A batch of one instance of the highest size, padded so that any other would fit."""

    def example(self) -> Rollouts:
        """A rollout on `widest`, to read shapes from."""
        return Rollouts(self.problem, Arrays(**vars(self.widest)))


class Generated(Source):
    def __init__(self, problem: Problem, sizes: tuple[int, int]) -> None:
        self.problem, self.sizes = problem, sizes

    def size(self, rng: np.random.Generator) -> int:
        return int(rng.integers(self.sizes[0], self.sizes[1] + 1))

    def instances(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> list[Instance]:
        return self.problem.unstack(self.batch(rng, count, size, at_most), at_most or size)

    def batch(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> Arrays:
        return self.problem.draw(rng, count, at_most or size)

    def episodes(
        self, rng: np.random.Generator, count: int, keep: bool
    ) -> tuple[Arrays, list[Instance]]:
        problem, (low, high) = self.problem, self.sizes
        if low == high:
            batch = problem.draw(rng, count, high)
            return batch, problem.unstack(batch, high) if keep else []
        drawn = rng.integers(low, high + 1, count)
        sizes, counts = np.unique(drawn, return_counts=True)
        parts = [problem.draw(rng, *pair) for pair in np.stack([counts, sizes], 1).tolist()]
        rows = np.argsort(np.argsort(drawn, kind="stable"))
        batch = concatenate(parts, like=self.widest).take(rows)
        if not keep:
            return batch, []
        by_size = [one for part in parts for one in problem.unstack(part, int(part.size[0]))]
        return batch, [by_size[row] for row in rows]

    @cached_property
    def widest(self) -> Arrays:
        return self.problem.draw(stream(0, "validation"), 1, self.sizes[1])


class Stored(Source):
    """A dataset's instances, drawn with replacement. `adopt` gives each the options to play by."""

    def __init__(self, contents: Contents, adopt: Callable[[Instance], Instance]) -> None:
        if not len(contents.places):
            raise InputError("the dataset is empty")
        self.contents = contents = _adopted(contents, adopt)
        self.problem = contents.blocks[0].problem
        _check_alike(contents)
        sizes = contents.sizes
        self._by_size = np.argsort(sizes, kind="stable")
        self._sorted_sizes = sizes[self._by_size]
        self.sizes = int(sizes.min()), int(sizes.max())

    def __len__(self) -> int:
        return len(self._by_size)

    def size(self, rng: np.random.Generator) -> int:
        return int(rng.choice(self._sorted_sizes))

    def indices(self, rng: np.random.Generator, count: int, size: int) -> list[int]:
        """Of instances of that size or, where those are too few for a batch, of the nearest sizes.
        A batch is padded to its largest, so mixing all sizes would waste work."""
        first, end = np.searchsorted(self._sorted_sizes, [size, size + 1])
        if end - first < count:
            first = max(0, min(first - (count - (end - first)) // 2, len(self) - count))
            end = min(len(self), first + count)
        chosen = rng.choice(end - first, count, replace=end - first < count)
        return self._by_size[first + chosen].tolist()

    def playable(self, index: int) -> Instance:
        """An instance with only what play needs."""
        number, row = self.contents.places[index]
        problem, size, arrays = self.contents.blocks[number]
        data = {name: one[row] for name, one in vars(arrays).items() if name != ONLY_DRAWN}
        return Instance(problem, size, Arrays(**data))

    def instances(
        self, rng: np.random.Generator, count: int, size: int, at_most: int | None = None
    ) -> list[Instance]:
        return list(map(self.playable, self.indices(rng, count, size)))

    def episodes(
        self, rng: np.random.Generator, count: int, keep: bool
    ) -> tuple[Arrays, list[Instance]]:
        indices = rng.integers(len(self), size=count)
        numbers, rows = self.contents.places[indices].T
        parts = [self._rows(number, rows[numbers == number]) for number in np.unique(numbers)]
        batch = concatenate(parts, like=self.widest)
        if len(parts) > 1:
            batch = batch.take(np.argsort(np.argsort(numbers, kind="stable")))
        return batch, list(map(self.contents.instance, indices)) if keep else []

    @cached_property
    def widest(self) -> Arrays:
        widest = stack([self.playable(self._by_size[-1])])
        for number in range(len(self.contents.blocks)):
            widest = concatenate([widest], like=self._rows(number, np.zeros(0, np.int64)))
        return widest

    def batches(self, at_once: int) -> Iterator[Arrays]:
        """Every instance once, in batches that need no padding."""
        for number, block in enumerate(self.contents.blocks):
            for first in range(0, len(block.arrays), at_once):
                yield self._rows(number, np.arange(first, min(first + at_once, len(block.arrays))))

    def _rows(self, number: int, rows: np.ndarray) -> Arrays:
        block = self.contents.blocks[number]
        batch = _for_play(block.arrays).take(rows)
        batch.size = np.full(len(rows), block.size)
        return batch


def padded(instances: list[Instance], widest: Arrays) -> Arrays:
    """A batch that is at least as wide as `widest`."""
    batch = stack([replace(one, data=_for_play(one.data)) for one in instances])
    return concatenate([batch], like=Arrays(**vars(batch) | vars(widest)))


def _for_play(data: Arrays) -> Arrays:
    return Arrays(**{name: array for name, array in vars(data).items() if name != ONLY_DRAWN})


def _adopted(contents: Contents, adopt: Callable[[Instance], Instance]) -> Contents:
    """Adopting seldom changes the arrays, and then a block is adopted whole."""
    given = [contents.instance(members[0]) for members in contents.members()]
    adopted = list(map(adopt, given))
    if all(new.data is old.data for new, old in zip(adopted, given, strict=True)):
        pairs = zip(contents.blocks, adopted, strict=True)
        return replace(
            contents, blocks=[block._replace(problem=one.problem) for block, one in pairs]
        )
    everyone = map(contents.instance, range(len(contents.places)))
    return replace(Contents.of(map(adopt, everyone)), details=contents.details)


def _check_alike(contents: Contents) -> None:
    """Instances can share a batch if they have the same rules, arrays and kind of observation."""

    def traits(index: int) -> dict[str, object]:
        instance = contents.instance(index)
        problem, layout = instance.problem, Rollouts.of([instance]).layout
        return {
            **rules_of(problem),
            **{name: getattr(problem, name) for name in problem.action_options},
            "goal": "maximise" if problem.maximize else "minimise",
            "kind of data": layout.describe_structure(),
            "layout": layout,
            "arrays": sorted(vars(instance.data).keys() - {ONLY_DRAWN}),
        }

    first, *others = (members[0] for members in contents.members())
    wanted = traits(first) if others else {}
    for other in others:
        for name, value in traits(other).items():
            if value != wanted[name]:
                raise InputError(
                    f"the instances differ in their {name}, so they cannot be played together: "
                    f"{wanted[name]} in {contents.name_at(first)}, and {value} in "
                    f"{contents.name_at(other)}"
                )
