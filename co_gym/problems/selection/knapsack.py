"""The 0/1 knapsack problem: pack the most value within a weight capacity."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution
from ...support.kernels import kernel
from ..inputs import (
    EPSILON,
    MAX_EXACT,
    ROUNDING_ALLOWANCE,
    allowance,
    checked_labels,
    distinct_indices,
    gaps,
    numbers,
    present_rows,
)


@dataclass(frozen=True)
class Knapsack(Problem):
    """An action packs an item that fits, and the episode ends when none does.

    Data: `weights` (n,), `values` (n,), and `limit`, the capacity with its rounding allowance.
    A solution lists the packed items.
    """

    name = "knapsack"
    maximize = True
    objective_name = "value"
    default_size = 50
    has_stop = True
    generator_options = ("capacity",)

    capacity: float | None = None
    """By default a file's own, and for generated instances a quarter of the size, up to 25."""

    def __post_init__(self) -> None:
        if self.capacity is not None and self.capacity < 0:
            raise InputError(f"capacity must be 0 or more, not {self.capacity:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        capacity = min(size / 4, 25.0) if self.capacity is None else self.capacity
        return Arrays(
            weights=rng.random((count, size)),
            values=rng.random((count, size)),
            limit=np.full(count, capacity * (1 + ROUNDING_ALLOWANCE)),
        )

    def build(
        self, weights: Any, values: Any, capacity: float, labels: Sequence[Hashable] | None = None
    ) -> Instance:
        weights = numbers("weights", weights, (None,), low=0)
        size = whole_number("the number of items", len(weights), 1, self.max_size)
        values = numbers("values", values, (size,), low=0)
        limit = numbers("capacity", capacity, (), low=0)
        if max(weights.sum(), values.sum()) >= MAX_EXACT:
            raise InputError("the weights and the values must each add up to less than 2^53")
        limit *= 1 + _allowance(weights, float(limit))
        data = Arrays(weights=weights, values=values, limit=limit)
        return Instance(self, size, data, labels=checked_labels(labels, size))

    def prepare(self, batch: Arrays) -> None:
        batch.present = present_rows(batch.size, batch.weights.shape[1])
        batch.nodes, batch.heaviest = _features(batch.weights, batch.values)
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch: Arrays) -> Arrays:
        mask, context, fitting = _start(batch.weights, batch.limit, batch.heaviest, batch.size)
        return Arrays(
            mask=mask,
            context=context,
            focus=np.full((len(batch), 1), -1),  # the item packed last
            load=np.zeros(len(batch)),
            fitting=fitting,
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.weights, batch.values, batch.limit, batch.heaviest, state.instance, state.mask,
            state.context, state.focus, state.load, state.fitting, state.reward, state.done,
            actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        items = distinct_indices(solution, instance.size, "items")
        weight, limit = instance.data.weights[items].sum(), float(instance.data.limit)
        # An episode adds the weights in its own order, and may round the other way.
        if weight > limit * (1 + EPSILON * len(items) * bool(allowance(instance.data.weights))):
            raise InvalidSolution(f"the items weigh {weight:.12g}; the capacity is {limit:.12g}")
        return float(instance.data.values[items].sum())


def _allowance(weights: np.ndarray, capacity: float) -> float:
    """As a share of the capacity: enough for rounding, and too little for one item to pass for
    another, as 0.1 could beside 10^12."""
    finest = float(gaps(weights).min(initial=capacity)) / max(capacity, 1e-290)
    return min(allowance(weights), max(finest / 100, EPSILON * len(weights)))


@kernel(error_model="numpy")
def _features(weights: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes (B, N, 3): weight and value over the largest, and value / (value + weight) of those,
    which ranks items as value per weight does. Also the heaviest weight (B,)."""
    count, width = weights.shape
    nodes, heaviest = np.empty((count, 3 * width), np.float32), np.empty(count)
    for row in range(count):
        top_weight = top_value = 1e-300
        for item in range(width):
            top_weight = max(top_weight, weights[row, item])
            top_value = max(top_value, values[row, item])
        heaviest[row], per_weight, per_value = top_weight, 1 / top_weight, 1 / top_value
        for item in range(width):
            weight = np.float32(weights[row, item] * per_weight)
            value = np.float32(values[row, item] * per_value)
            nodes[row, 3 * item] = weight
            nodes[row, 3 * item + 1] = value
            nodes[row, 3 * item + 2] = value / (value + weight + np.float32(1e-30))
    return nodes.reshape(count, width, 3), heaviest


@kernel(error_model="numpy")
def _start(
    weights: np.ndarray, limit: np.ndarray, heaviest: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mask, the context, and how many items fit."""
    count, stop = weights.shape
    mask, context = np.zeros((count, stop + 1), np.bool_), np.empty((count, 2), np.float32)
    fitting = np.empty(count, np.int64)
    for row in range(count):
        room, fits = limit[row], 0
        for item in range(size[row]):
            mask[row, item] = legal = weights[row, item] <= room
            fits += legal
        fitting[row], mask[row, stop] = fits, fits == 0  # an episode needs one step
        context[row, 0], context[row, 1] = room > 0, room / (room + heaviest[row])
    return mask, context, fitting


@kernel(error_model="numpy", _nrt=False)
def _step(
    weights: np.ndarray, values: np.ndarray, limit: np.ndarray, heaviest: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, context: np.ndarray, focus: np.ndarray,
    load: np.ndarray, fitting: np.ndarray, reward: np.ndarray, done: np.ndarray,
    actions: np.ndarray,
) -> None:  # fmt: skip
    stop = mask.shape[1] - 1
    # Fetching the items in a loop of their own lets the cache misses overlap.
    for row in range(len(actions)):
        if not done[row] and actions[row] != stop:
            own, item = np.uint64(instance[row]), np.uint64(actions[row])  # no test for negatives
            reward[row] = values[own, item]
            load[row] += weights[own, item]
    for row in range(len(actions)):
        if done[row] or actions[row] == stop:
            done[row] = True
            continue
        own, item = np.uint64(instance[row]), np.uint64(actions[row])
        mask[row, item] = False
        focus[row, 0] = item
        room, fits = max(limit[own] - load[row], 0.0), fitting[row] - 1
        context[row, 0] = room / max(limit[own], 1e-300)
        context[row, 1] = room / (room + heaviest[own])
        if room < heaviest[own]:  # only an episode's last few steps need to look at every item
            fits = 0
            for other in range(stop):
                mask[row, other] = legal = mask[row, other] & (weights[own, other] <= room)
                fits += legal
        fitting[row], done[row] = fits, fits == 0
