"""Minimum set cover: the cheapest sets that between them hold every element."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...capabilities import EdgeRows
from ...edge_lists import rare_bound
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution, Structure
from ...support.kernels import kernel
from ..features import MOST_DESCRIBED, rollout_starts
from ..inputs import (
    MAX_EXACT,
    checked_labels,
    distinct_indices,
    each_edge_once,
    numbers,
    present_rows,
    scaled,
)
from . import cover_moves
from .memberships import listed_keys, matrix_keys, random_keys, sparse

ELEMENTS_A_SET = 4
MAX_ELEMENTS = 1_000_000


@dataclass(frozen=True)
class SetCover(Problem):
    """An action picks a set that holds an uncovered element. `size` counts the sets, whose node
    rows come before those of the elements.

    Data: `costs` (n,), the number of `elements`, and the memberships in CSR form both ways:
    `set_starts` into `set_elements`, and `element_starts` into `element_sets`. Entries past the
    last start are padding. A solution lists the sets picked.
    """

    name = "set-cover"
    maximize = False
    objective_name = "cost"
    retires_nodes = True
    generator_options = ("density", "weighted")
    move_feature_count, most_described = cover_moves.COUNT, MOST_DESCRIBED

    density: float | None = None
    """The chance that an element is in a set, beyond its first two. By default 0.05, and past 250
    sets it falls so that memory stays linear."""
    weighted: bool = False
    """Whether generated costs are uniform on (0, 1] instead of 1."""

    def __post_init__(self) -> None:
        if self.density is not None and not 0 <= self.density <= 1:
            raise InputError(f"density must be from 0 to 1, not {self.density:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        keys = random_keys(rng, count, size, ELEMENTS_A_SET * size, self._density(size))
        costs = 1 - rng.random((count, size)) if self.weighted else np.ones((count, size))
        return sparse(keys, costs, ELEMENTS_A_SET * size)

    def _density(self, size: int) -> float:
        return min(0.05, 12.5 / size) if self.density is None else self.density

    def most_edges(self, size: int) -> int:
        elements, density = ELEMENTS_A_SET * size, self._density(size)
        left_empty = rare_bound(size, (1 - density) ** elements)
        memberships = rare_bound(size * elements, density) + left_empty + 2 * elements
        return 2 * min(memberships, size * elements)

    def build(
        self,
        sets: Any = None,
        matrix: Any = None,
        costs: Any = None,
        elements: Any = None,
        labels: Sequence[Hashable] | None = None,
    ) -> Instance:
        """From `sets`, a list or a dict of collections, which must cover `elements` if those are
        given; or from a 0/1 `matrix` with a row for each element and a column for each set."""
        if (sets is None) == (matrix is None):
            raise InputError("give either sets or matrix")
        if isinstance(sets, Mapping):
            if labels is not None:
                raise InputError("a dict of sets brings its own labels")
            labels, sets = list(sets), sets.values()
        if matrix is not None and elements is not None:
            raise InputError("a matrix brings its own elements")
        keys, size, universe = matrix_keys(matrix) if sets is None else listed_keys(sets, elements)
        whole_number("the number of sets", size, 1, self.max_size)
        whole_number("the number of elements", len(universe), 1, MAX_ELEMENTS)
        labels = checked_labels(labels, size)
        if isinstance(costs, Mapping):
            if costs.keys() != set(labels or range(size)):
                raise InputError("a dict of costs must have the sets' labels as its keys")
            costs = [costs[label] for label in labels or range(size)]
        costs = np.ones(size) if costs is None else numbers("costs", costs, (size,), low=0)
        if costs.sum() >= MAX_EXACT:
            raise InputError("the costs must add up to less than 2^53")
        data = self.unstack(sparse(keys, costs[None], len(universe)), size)[0].data
        for element in np.flatnonzero(np.diff(data.element_starts) == 0).tolist():
            raise InputError(f"no set covers element {universe[element]!r}")
        return Instance(self, size, data, labels=labels)

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (1 for a set and -1 for an element, cost, degree), the last two over the
        largest on their side."""
        width = batch.costs.shape[1]
        sets = present_rows(batch.size, width)
        elements = present_rows(batch.elements, batch.element_starts.shape[1] - 1)
        batch.present = np.concatenate([sets, elements], axis=1)
        batch.set_sizes = np.diff(batch.set_starts, axis=1) * sets
        batch.largest = batch.set_sizes.max(axis=1)
        batch.nodes = nodes = np.zeros((*batch.present.shape, 3), np.float32)
        nodes[:, :width] = np.stack([sets, scaled(batch.costs), scaled(batch.set_sizes)], axis=2)
        nodes[:, width:, 0] -= elements
        nodes[:, width:, 2] = scaled(np.diff(batch.element_starts, axis=1) * elements)
        batch.worst = -1 - batch.costs.sum(axis=1)

    def edges(self, batch: Arrays) -> np.ndarray:
        count, rows = batch.present.shape
        dense = np.zeros((count, rows, rows), np.float32)
        _fill_edges(dense, batch.set_starts, batch.set_elements, batch.size)
        return dense

    def edge_rows(self, batch: Arrays) -> EdgeRows:
        ones, width = np.ones(batch.set_elements.shape, np.float32), batch.costs.shape[1]
        return EdgeRows(batch.set_starts, batch.size, batch.set_elements, ones, first_member=width)

    def sparse_edges(self, batch: Arrays) -> Arrays:
        return each_edge_once(self.edge_rows(batch))

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.costs.shape
        # Picked or covered; and a set's uncovered elements over the size of the largest.
        marks = np.zeros((*batch.present.shape, 2), np.float32)
        marks[:, :width, 1] = batch.nodes[:, :width, 2]
        return Arrays(
            mask=batch.set_sizes > 0,
            marks=marks,
            context=np.zeros((count, 1), np.float32),  # the share of elements covered
            focus=np.full((count, 1), -1),  # the set picked last
            gains=batch.set_sizes.copy(),
            covered=np.zeros(count, np.int64),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        _step(
            batch.set_starts, batch.set_elements, batch.element_starts, batch.element_sets,
            batch.costs, batch.elements, batch.largest, state.instance, state.mask, state.marks,
            state.context, state.focus, state.gains, state.covered, state.reward, state.done,
            actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return cover_moves.move_features(
            batch.element_starts, batch.element_sets, batch.costs, batch.elements, state.instance,
            state.marks, state.gains, rows, actions, rollout_starts(rows),
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        data, chosen = instance.data, distinct_indices(solution, instance.size, "sets")
        covered = np.zeros(data.elements, np.bool_)
        for one in chosen:
            covered[data.set_elements[data.set_starts[one] : data.set_starts[one + 1]]] = True
        if not covered.all():
            raise InvalidSolution(f"the sets cover {covered.sum():,} of {len(covered):,} elements")
        return float(data.costs[chosen].sum())


@kernel()
def _fill_edges(
    dense: np.ndarray, set_starts: np.ndarray, set_elements: np.ndarray, size: np.ndarray
) -> None:
    width = set_starts.shape[1] - 1
    for row in range(len(dense)):
        for one in range(size[row]):
            for entry in range(set_starts[row, one], set_starts[row, one + 1]):
                element = width + set_elements[row, entry]
                dense[row, one, element] = dense[row, element, one] = 1


@kernel(error_model="numpy")
def _step(
    set_starts: np.ndarray, set_elements: np.ndarray, element_starts: np.ndarray,
    element_sets: np.ndarray, costs: np.ndarray, elements: np.ndarray, largest: np.ndarray,
    instance: np.ndarray, mask: np.ndarray, marks: np.ndarray, context: np.ndarray,
    focus: np.ndarray, gains: np.ndarray, covered: np.ndarray, reward: np.ndarray,
    done: np.ndarray, actions: np.ndarray,
) -> None:  # fmt: skip
    width = mask.shape[1]
    for row in range(len(actions)):
        if done[row]:
            continue
        own, picked = instance[row], actions[row]
        covered[row] += gains[row, picked]
        for entry in range(set_starts[own, picked], set_starts[own, picked + 1]):
            element = set_elements[own, entry]
            if marks[row, width + element, 0]:
                continue
            marks[row, width + element, 0] = 1
            for place in range(element_starts[own, element], element_starts[own, element + 1]):
                other = element_sets[own, place]
                gains[row, other] -= 1
                marks[row, other, 1] = gains[row, other] / largest[own]
                mask[row, other] = gains[row, other] > 0
        marks[row, picked, 0] = 1
        context[row, 0] = covered[row] / elements[own]
        focus[row, 0] = picked
        reward[row] = -costs[own, picked]
        done[row] = covered[row] == elements[own]
