"""Run-length encoding: write each run of equal words as the word and then its count.

The counts must be generated, since the input need not hold them. A word outside the vocabulary
must be copied, since an observation says of it only that it is unknown.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, product
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Solution
from ..inputs import present_rows
from .pointer import PointerTask, overlap

KNOWN = 9
"""The words 1 to 9 are rows 0 to 8. A longer run is written in parts."""
COUNTS = np.arange(1, KNOWN + 1)


@dataclass(frozen=True)
class RunLength(PointerTask):
    """Actions pick a word of the input and a count in turn, until the counts cover the input. The
    parts are the runs: their starts, words and counts.

    Data: `writes` (9 + n,): for the vocabulary and then the input, the first row with that word.
    A solution lists rows: word, count, word, count and so on.
    """

    name = "run-length"
    vocabulary = KNOWN

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        places = np.arange(size)
        changes = rng.random((count, size)) < rng.uniform(0.2, 0.8, (count, 1))
        starts = np.maximum.accumulate(places * changes, axis=1)
        # Half the words are known. The others come from a pool of `size`, so that some recur.
        known, unknown = (rng.integers(pool, size=(count, size)) for pool in (KNOWN, size))
        words = np.where(rng.random((count, size)) < 0.5, known, KNOWN + unknown)
        words = np.take_along_axis(words, starts, axis=1)
        words = np.hstack([np.tile(np.arange(KNOWN), (count, 1)), words])
        first_rows = np.full(words.shape, KNOWN + size)  # by word
        np.minimum.at(first_rows, (np.arange(count)[:, None], words), np.arange(KNOWN + size))
        return Arrays(writes=np.take_along_axis(first_rows, words, axis=1))

    def build(self, words: Any) -> Instance:
        if isinstance(words, str):
            raise InputError("words must be a list; split the text first")
        size = whole_number("the number of words", len(words), 1, self.max_size)
        labels, first = [str(word) for word in (*COUNTS, *words)], dict[str, int]()
        writes = [first.setdefault(word, row) for row, word in enumerate(labels)]
        return Instance(self, size, Arrays(writes=np.array(writes)), labels=labels)

    def prepare(self, batch: Arrays) -> None:
        writes, (count, rows) = batch.writes, batch.writes.shape
        batch.present = present_rows(KNOWN + batch.size, rows)
        words, places = writes[:, KNOWN:], np.arange(rows - KNOWN)
        given, changes = batch.present[:, KNOWN:], np.diff(words, prepend=-1) != 0
        nodes = np.zeros((count, rows, KNOWN + 3), np.float32)
        nodes[..., :KNOWN] = writes[..., None] == np.arange(KNOWN)
        nodes[:, KNOWN:, KNOWN] = 1
        nodes[:, KNOWN:, KNOWN + 1] = places / batch.size[:, None]
        nodes[:, KNOWN:, KNOWN + 2] = changes
        batch.nodes = nodes * batch.present[..., None]
        batch.worst = np.full(count, -1.0)

        batch.spoken = np.zeros_like(batch.present)  # by row: the input holds its word
        batch.spoken[np.nonzero(given)[0], words[given]] = True
        into_run = places - np.maximum.accumulate(places * changes, axis=1)
        begins = given & (into_run % KNOWN == 0)
        bounds = np.where(begins, places, batch.size[:, None])
        following = np.minimum.accumulate(bounds[:, ::-1], axis=1)[:, ::-1]
        ends = np.column_stack([following[:, 1:], batch.size])
        batch.true_counts = np.where(begins, ends - places, 0)  # by the place where a run begins
        batch.runs = begins.sum(axis=1)

    def start(self, batch: Arrays) -> Arrays:
        count = len(batch)
        return Arrays(
            mask=batch.spoken.copy(),
            context=np.zeros((count, 2), np.float32),  # a count is due; the share covered
            focus=np.full((count, 1), -1),  # the row written last
            covered=np.zeros(count, np.int64),
            written=np.zeros(count, np.int64),
            hits=np.zeros(count, np.int64),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        running, count_due = ~state.done, state.context[:, 0] == 1
        rows = np.flatnonzero(running & ~count_due)
        left = batch.size[state.instance[rows]] - state.covered[rows]
        state.mask[rows] = False
        state.mask[rows, :KNOWN] = left[:, None] >= COUNTS

        rows = np.flatnonzero(running & count_due)
        own, place, counts = state.instance[rows], state.covered[rows], actions[rows] + 1
        right_word = batch.writes[own, KNOWN + place] == state.focus[rows, 0]
        state.hits[rows] += right_word & (batch.true_counts[own, place] == counts)
        state.written[rows] += 1
        state.covered[rows] += counts
        union = state.written[rows] + batch.runs[own] - state.hits[rows]
        state.reward[rows] = state.hits[rows] / union - state.total[rows]
        state.mask[rows] = batch.spoken[own]
        state.context[rows, 1] = state.covered[rows] / batch.size[own]
        state.done[rows] = state.covered[rows] == batch.size[own]
        state.context[running, 0] = ~count_due[running]
        state.focus[running, 0] = actions[running]

    def check(self, instance: Instance, solution: Solution) -> float:
        writes = instance.data.writes
        listed = isinstance(solution, Sequence | np.ndarray) and len(solution) % 2 == 0
        if not listed or not all(isinstance(row, int | np.integer) for row in solution):
            raise InvalidSolution("a solution is a flat list of a word and its count in turn")
        if not all(0 <= row < len(writes) for row in solution):
            raise InvalidSolution("the solution names words that the instance does not have")
        rows = self.actions(instance, solution)
        if not set(rows[::2]) <= set(writes[KNOWN:].tolist()):
            raise InvalidSolution("the solution has a word that the input lacks")
        if max(rows[1::2], default=0) >= KNOWN:
            raise InvalidSolution(f"a count is one of the words 1 to {KNOWN}")
        if (covered := sum(row + 1 for row in rows[1::2])) != instance.size:
            raise InvalidSolution(f"the counts add up to {covered}, not {instance.size}")
        return overlap(runs_of(rows), runs_of(encoded(instance)))

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        return list(actions)

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        return instance.data.writes[list(solution)].tolist()

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        words = set(instance.data.writes[KNOWN:].tolist())
        for runs in range(1, instance.size + 1):
            for chosen in product(product(words, range(instance.size - runs + 1)), repeat=runs):
                yield [row for pair in chosen for row in pair]

    def metrics(self, instance: Instance, solution: Solution) -> dict[str, float | None]:
        return {"accuracy": float(self.check(instance, solution) == 1)}


def encoded(instance: Instance) -> list[int]:
    """The right answer."""
    rows = []
    for word, run in groupby(instance.data.writes[KNOWN:].tolist()):
        for left in range(len(list(run)), 0, -KNOWN):
            rows += [word, min(left, KNOWN) - 1]
    return rows


def runs_of(rows: Sequence[int]) -> list[tuple[int, int, int]]:
    """The start, word and count of each whole run that `rows` write."""
    counts = [row + 1 for row in rows[1::2]]
    return list(zip(accumulate(counts, initial=0), rows[::2], counts, strict=False))
