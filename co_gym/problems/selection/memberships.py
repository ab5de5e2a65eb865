"""Which elements belong to which sets: drawn at random or taken from a user, and stored sparsely.

A membership of set s and element e in instance b is the key `(b * sets + s) * elements + e`.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError
from ...support.kernels import kernel

MAX_MEMBERSHIPS = 50_000_000


def random_keys(
    rng: np.random.Generator, count: int, sets: int, elements: int, density: float
) -> np.ndarray:
    """As Dai et al. (2017): an element joins two sets and each other one with chance `density`,
    and a set that this chance left empty gets one element."""
    cells = count * sets * elements
    if cells * density > MAX_MEMBERSHIPS:
        raise InputError(
            f"about {cells * density:,.0f} memberships exceed the limit of {MAX_MEMBERSHIPS:,}; "
            "lower the size or the density"
        )
    by_chance = np.zeros(0, np.int64)
    if density > 0:  # the gaps between hits, with ten deviations to spare, need no dense array
        gaps = rng.geometric(density, int(cells * density + 10 * (cells * density) ** 0.5) + 100)
        by_chance = np.cumsum(np.minimum(gaps, cells + 1)) - 1
        by_chance = by_chance[by_chance < cells]
    empty = np.flatnonzero(np.bincount(by_chance // elements, minlength=count * sets) == 0)
    granted = empty * elements + rng.integers(elements, size=len(empty))
    joined = np.arange(count)[:, None] * sets + rng.integers(sets, size=(2, count, elements))
    return np.concatenate([by_chance, granted, (joined * elements + np.arange(elements)).ravel()])


def listed_keys(sets: Any, elements: Any) -> tuple[np.ndarray, int, Sequence[Hashable]]:
    """The keys, the number of sets and the elements, from collections of elements of any kind."""
    try:
        members = [_members(one) for one in sets]
        used = set().union(*members)
        universe = _in_order(used if elements is None else _members(elements))
    except TypeError:
        raise InputError("each set, and elements, must be a collection such as a list") from None
    index = {element: position for position, element in enumerate(universe)}
    for stranger in _in_order(used - index.keys()):
        raise InputError(f"a set holds {stranger!r}, which is not among the elements")
    keys = (row * len(index) + index[element] for row, one in enumerate(members) for element in one)
    return np.fromiter(keys, np.int64), len(members), universe


def matrix_keys(matrix: Any) -> tuple[np.ndarray, int, Sequence[Hashable]]:
    """The same from a dense or SciPy sparse 0/1 matrix (elements, sets)."""
    from scipy.sparse import coo_array

    wrong = InputError("matrix must hold zeros and ones, a row an element and a column a set")
    try:
        entries = coo_array(matrix if hasattr(matrix, "tocoo") else np.asarray(matrix, np.float64))
    except (TypeError, ValueError):
        raise wrong from None
    if entries.ndim != 2 or not np.isin(entries.data, (0, 1)).all():
        raise wrong
    keys = entries.col.astype(np.int64) * entries.shape[0] + entries.row
    return keys[entries.data == 1], entries.shape[1], range(entries.shape[0])


def sparse(keys: np.ndarray, costs: np.ndarray, elements: int) -> Arrays:
    """The batch for `costs` (B, sets). Keys may repeat, and are sorted in place."""
    count, sets = costs.shape
    keys.sort()
    set_starts = np.zeros((count, sets + 1), np.int64)
    element_starts = np.zeros((count, elements + 1), np.int64)
    members = np.empty(len(keys), np.int32)
    _count(keys, members, set_starts, element_starts)
    set_elements, element_sets = np.zeros((2, count, set_starts[:, -1].max()), np.int32)
    _fill(members, set_starts, set_elements, element_starts.copy(), element_sets)
    return Arrays(
        costs=costs,
        elements=np.full(count, elements),
        set_starts=set_starts,
        set_elements=set_elements,
        element_starts=element_starts,
        element_sets=element_sets,
    )


def _members(collection: Iterable[Hashable]) -> set[Hashable]:
    if isinstance(collection, str):
        raise TypeError
    members = set(collection.tolist() if isinstance(collection, np.ndarray) else collection)
    if any(isinstance(member, bool) for member in members):
        raise InputError("sets list their elements; give a table of true and false as matrix")
    return members


def _in_order(elements: set[Any]) -> list[Hashable]:
    """A set's own order changes from one process to the next, and seeded answers would too."""
    try:
        return sorted(elements)
    except TypeError:
        return sorted(elements, key=repr)


@kernel()
def _count(
    keys: np.ndarray, members: np.ndarray, set_starts: np.ndarray, element_starts: np.ndarray
) -> None:
    """From sorted keys: the element of each distinct one, and the CSR offsets both ways."""
    elements, read, written, first_key = element_starts.shape[1] - 1, 0, 0, 0
    for row in range(len(set_starts)):
        earlier = written
        for owner in range(set_starts.shape[1] - 1):
            while read < len(keys) and keys[read] < first_key + elements:
                if read == 0 or keys[read] != keys[read - 1]:
                    members[written] = element = keys[read] - first_key
                    element_starts[row, element + 1] += 1
                    written += 1
                read += 1
            set_starts[row, owner + 1] = written - earlier
            first_key += elements
        for element in range(elements):
            element_starts[row, element + 1] += element_starts[row, element]


@kernel()
def _fill(
    members: np.ndarray, set_starts: np.ndarray, set_elements: np.ndarray, free: np.ndarray,
    element_sets: np.ndarray,
) -> None:  # fmt: skip
    """`members` runs through every set of every instance; `free` is each element's next entry."""
    taken = 0
    for row in range(len(set_starts)):
        for owner in range(set_starts.shape[1] - 1):
            for entry in range(set_starts[row, owner], set_starts[row, owner + 1]):
                set_elements[row, entry] = element = members[taken]
                element_sets[row, free[row, element]] = owner
                free[row, element] += 1
                taken += 1
