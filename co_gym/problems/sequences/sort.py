"""Sorting: point at numbers from the smallest to the largest."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InvalidSolution, whole_number
from ...problem import Instance, Solution
from ...support.kernels import kernel
from ..inputs import checked_labels, distinct_indices, numbers
from .pointer import PointerTask, overlap


@dataclass(frozen=True)
class Sort(PointerTask):
    """An action picks any number not yet picked. The parts are the adjacent pairs of values, so
    equal numbers may come in any order.

    Data: `values` (n,). A solution lists each index once.
    """

    name = "sort"

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        return Arrays(values=rng.random((count, size)))

    def build(self, values: Any, labels: Sequence[Hashable] | None = None) -> Instance:
        values = numbers("values", values, (None,))
        size = whole_number("the number of values", len(values), 1, self.max_size)
        return Instance(self, size, Arrays(values=values), labels=checked_labels(labels, size))

    def prepare(self, batch: Arrays) -> None:
        self.prepare_nodes(batch, batch.values.reshape(len(batch), -1, 1))
        values = np.where(batch.present, batch.values, np.inf)
        batch.ranks = _ranks(values, np.argsort(values, axis=1))

    def start(self, batch: Arrays) -> Arrays:
        count = len(batch)
        return Arrays(
            mask=batch.present.copy(),
            context=np.zeros((count, 1), np.float32),  # the share of numbers picked
            focus=np.full((count, 1), -1),  # the number picked last
            picked=np.zeros(count, np.int64),
            hits=np.zeros(count, np.int64),
            climbed=np.zeros_like(batch.present),  # by rank: its step to the next has been paid
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.ranks, batch.size, state.instance, state.mask, state.context, state.focus,
            state.picked, state.hits, state.climbed, state.total, state.reward, state.done, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        order = distinct_indices(solution, instance.size, "numbers")
        if len(order) < instance.size:
            raise InvalidSolution(f"the order has {len(order)} of {instance.size} numbers")
        values = instance.data.values[order].tolist()
        return overlap(pairwise(values), pairwise(sorted(values)))

    def metrics(self, instance: Instance, solution: Solution) -> dict[str, float | None]:
        return {"accuracy": float(self.check(instance, solution) == 1)}


@kernel()
def _ranks(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """(B, N): how many different values are smaller than each."""
    ranks = np.zeros(values.shape, np.int32)
    for row in range(len(values)):
        for place in range(1, values.shape[1]):
            item, before = order[row, place], order[row, place - 1]
            ranks[row, item] = ranks[row, before] + (values[row, item] > values[row, before])
    return ranks


@kernel(error_model="numpy")
def _step(
    ranks: np.ndarray, size: np.ndarray, instance: np.ndarray, mask: np.ndarray,
    context: np.ndarray, focus: np.ndarray, picked: np.ndarray, hits: np.ndarray,
    climbed: np.ndarray, total: np.ndarray, reward: np.ndarray, done: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(actions)):
        if done[row]:
            continue
        own, item = instance[row], actions[row]
        if picked[row]:
            rank, last = ranks[own, item], ranks[own, focus[row, 0]]
            if rank == last:
                hits[row] += 1
            elif rank == last + 1 and not climbed[row, last]:
                climbed[row, last] = True
                hits[row] += 1
        union = picked[row] + size[own] - 1 - hits[row]
        reward[row] = (hits[row] / union if union else 1.0) - total[row]
        mask[row, item] = False
        focus[row, 0] = item
        picked[row] += 1
        context[row, 0] = picked[row] / size[own]
        done[row] = picked[row] == size[own]
