"""What the two local searches share: their measure of work, and sets of small numbers."""

from collections.abc import Iterator

import numpy as np

from ...support.kernels import kernel
from ..base import Budget

LEAST_ROUNDS = 4
ROUND_WORK, MOST_WORK = 5_000_000, 200_000_000


def rounds(entries: int, work_per_entry: int, budget: Budget) -> Iterator[int]:
    """The work for each round of a search, in entries visited. Counting work keeps a search
    repeatable, and the clock is read between rounds."""
    total = min(work_per_entry * (entries + 10), MOST_WORK)
    work = min(total // LEAST_ROUNDS, max(ROUND_WORK, 2 * entries))
    for _ in range(total // work):
        if budget.spent:
            return
        yield work


@kernel()
def new_set(limit: int) -> np.ndarray:
    """An empty set of numbers below `limit`: its members, then each number's place among them plus
    one, and last the count of members."""
    return np.zeros(2 * limit + 1, np.int64)


@kernel()
def add(members: np.ndarray, number: int) -> None:
    slot = len(members) // 2 + number
    if members[slot] == 0:
        members[members[-1]] = number
        members[-1] += 1
        members[slot] = members[-1]


@kernel()
def discard(members: np.ndarray, number: int) -> None:
    limit = len(members) // 2
    place = members[limit + number]
    if place:
        members[-1] -= 1
        last = members[members[-1]]
        members[place - 1], members[limit + last] = last, place
        members[limit + number] = 0
