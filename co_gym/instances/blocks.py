"""How a dataset holds its instances: those of one shape share one array for each field."""

import json
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from ..arrays import Arrays, concatenate
from ..errors import InputError
from ..problem import Instance, Problem, Solution

MAX_INSTANCES = 2_000_000
MAX_BYTES = 4e9


class Block(NamedTuple):
    """Instances whose arrays have the same shapes, stacked."""

    problem: Problem
    size: int
    arrays: Arrays

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in vars(self.arrays).values())


class Details(NamedTuple):
    """All that is known of one instance beside its arrays."""

    name: str = ""
    labels: Sequence[Hashable] | None = None
    notes: tuple[str, ...] = ()
    reference: float | None = None
    status: Literal["optimal", "best-known", "best-found"] = "best-known"
    solution: Solution | None = None
    """In zero-based indices."""

    def to_json(self) -> bytes:
        defaults = self._field_defaults
        given = {key: one for key, one in self._asdict().items() if one != defaults[key]}
        return json.dumps(given, separators=(",", ":"), default=_plain).encode()

    @classmethod
    def from_json(cls, text: bytes) -> "Details":
        try:
            details = cls(**json.loads(text))
            return details._replace(labels=_as_tuples(details.labels), notes=tuple(details.notes))
        except (TypeError, ValueError) as error:
            raise InputError(f"the dataset is damaged: {error}") from None


@dataclass(frozen=True)
class Contents:
    blocks: list[Block]
    places: np.ndarray  # (count, 2): each instance's block, and its row there
    details: list[Details | bytes]
    """A saved dataset's stay JSON until they are needed, since parsing is slower than loading."""

    @classmethod
    def of(cls, instances: Iterable[Instance]) -> "Contents":
        groups: dict[Hashable, tuple[int, list[Instance]]] = {}
        places, details, used = [], list[Details | bytes](), 0
        for instance in instances:
            if not isinstance(instance, Instance):
                raise InputError(
                    "a dataset holds instances from co_gym.read or co_gym.make_instance, not "
                    f"{type(instance).__name__} objects; to open files, use Dataset.read"
                )
            arrays = {name: np.asarray(array) for name, array in vars(instance.data).items()}
            shapes = sorted((name, array.dtype.str, array.shape) for name, array in arrays.items())
            key = instance.problem, instance.size, *shapes
            number, members = groups.setdefault(key, (len(groups), []))
            places.append((number, len(members)))
            members.append(instance)
            labels = None if instance.labels is None else tuple(instance.labels)
            details.append(Details(instance.name, labels, instance.notes))
            used += sum(array.nbytes for array in arrays.values())
            check_limits(len(places), used)
        blocks = [_stacked(members) for _, members in groups.values()]
        return cls(blocks, np.array(places, np.int64).reshape(-1, 2), details)

    @classmethod
    def joined(cls, parts: Sequence["Contents"]) -> "Contents":
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0] + [len(part.blocks) for part in parts])
        places = [part.places + np.array([at, 0]) for part, at in zip(parts, firsts, strict=False)]
        blocks = [block for part in parts for block in part.blocks]
        details = [one for part in parts for one in part.details]
        return cls(blocks, np.concatenate(places), details).merged()

    def merged(self) -> "Contents":
        """The same instances, with one block for each shape."""
        alike: dict[Hashable, list[int]] = {}
        for number, (problem, size, arrays) in enumerate(self.blocks):
            shapes = ((name, one.dtype.str, one.shape[1:]) for name, one in vars(arrays).items())
            alike.setdefault((problem, size, *sorted(shapes)), []).append(number)
        blocks, places, members = list[Block](), self.places.copy(), self.members()
        for first, *others in alike.values():
            block, indices = self.blocks[first], members[first]
            if others:
                indices = np.concatenate([members[one] for one in (first, *others)])
                rows = [self._rows(one, members[one]) for one in (first, *others)]
                block = block._replace(arrays=concatenate(rows))
                places[indices, 1] = np.arange(len(indices))
            places[indices, 0] = len(blocks)
            blocks.append(block)
        return Contents(blocks, places, self.details)

    def _rows(self, number: int, indices: np.ndarray) -> Arrays:
        arrays, rows = self.blocks[number].arrays, self.places[indices, 1]
        return arrays if np.array_equal(rows, np.arange(len(arrays))) else arrays.take(rows)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([block.size for block in self.blocks], np.int64)[self.places[:, 0]]

    def details_at(self, index: int) -> Details:
        details = self.details[index]
        return Details.from_json(details) if isinstance(details, bytes) else details

    def name_at(self, index: int) -> str:
        """For messages."""
        return self.details_at(index).name or f"instance {index}"

    def instance(self, index: int) -> Instance:
        (number, row), details = self.places[index], self.details_at(index)
        problem, size, arrays = self.blocks[number]
        data = Arrays(**{name: array[row] for name, array in vars(arrays).items()})
        labels = None if details.labels is None else list(details.labels)
        return Instance(problem, size, data, details.name, labels, details.notes)

    def take(self, indices: np.ndarray) -> "Contents":
        """It shares this one's arrays, and keeps only the blocks that it uses."""
        places = self.places[indices]
        used, places[:, 0] = np.unique(places[:, 0], return_inverse=True)
        blocks = [self.blocks[number] for number in used]
        return Contents(blocks, places, [self.details[index] for index in indices.tolist()])

    def members(self) -> list[np.ndarray]:
        """For each block, the indices of its instances."""
        order = np.argsort(self.places[:, 0], kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.places[:, 0]))[:-1])


def check_limits(count: int, nbytes: float) -> None:
    if count > MAX_INSTANCES or nbytes > MAX_BYTES:
        raise InputError(
            f"a dataset may hold {MAX_INSTANCES:,} instances and {MAX_BYTES / 1e9:.0f} GB, and "
            "this one would hold more"
        )


def _stacked(members: list[Instance]) -> Block:
    first = members[0]
    names = vars(first.data)
    if len(members) == 1:  # it may be large, so it is not copied
        arrays = {name: np.asarray(array)[None] for name, array in names.items()}
    else:
        arrays = {name: np.array([getattr(one.data, name) for one in members]) for name in names}
    return Block(first.problem, first.size, Arrays(**arrays))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise InputError(f"the id {value!r} cannot be saved; use numbers, text or tuples of them")


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
