"""Weighted partial MaxSAT: satisfy every hard clause, and the most weight of the soft ones."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import Any

import numpy as np

from ...arrays import Arrays
from ...capabilities import EdgeRows
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution, Structure
from ...support.kernels import kernel
from ..inputs import MAX_EXACT, checked_labels, distinct_indices, each_edge_once, numbers, scaled
from . import bipartite, unit_propagation
from .unit_propagation import Clauses

TOP_WEIGHT = 100


@dataclass(frozen=True)
class MaxSAT(Problem):
    """An action sets one variable: move 0 to false, and move 1 to true. `size` counts variables.

    Data: the clauses as sparse rows of signs; `hard` (m,); `weights` (m,), 0 where hard; and
    `in_use` (n,), all true, which carries the number of variables through padding.
    A solution lists one signed literal for each variable, counting from 1.
    """

    name = "max-sat"
    maximize = True
    objective_name = "satisfied"
    max_size = 1_000_000
    moves = 2
    retires_nodes = True
    generator_options = ("clauses_per_variable", "clause_length", "weighted", "hard_share")

    clauses_per_variable: float = 4.26
    """At the default, about half of all random 3-SAT formulas can be satisfied."""
    clause_length: int = 3
    weighted: bool = False
    """Whether generated weights are whole numbers from 1 to 100 instead of 1."""
    hard_share: float = 0.0
    """Generated hard clauses have only negative literals, so they lead to no dead end."""

    def __post_init__(self) -> None:
        whole_number("clause_length", self.clause_length, 1, 100)
        if not 0 < self.clauses_per_variable <= 100:
            wrong = self.clauses_per_variable
            raise InputError(f"clauses_per_variable must be above 0 and at most 100, not {wrong:g}")
        if not 0 <= self.hard_share <= 1:
            raise InputError(f"hard_share must be from 0 to 1, not {self.hard_share:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        rows = max(1, round(self.clauses_per_variable * size))
        length, hard_rows = min(self.clause_length, size), round(self.hard_share * rows)
        starts, variables = bipartite.distinct_draws(rng, count, rows, length, size)
        signs = 2 * rng.integers(0, 2, variables.shape, np.int8) - 1
        signs[:, : hard_rows * length] = -1
        hard = np.tile(np.arange(rows) < hard_rows, (count, 1))
        weights = rng.integers(1, TOP_WEIGHT + 1, hard.shape) if self.weighted else 1
        return Arrays(
            row_count=np.full(count, rows),
            starts=starts,
            variables=variables,
            coefficients=signs,
            weights=np.where(hard, 0.0, weights),
            hard=hard,
            in_use=np.ones((count, size), np.bool_),
        )

    def build(
        self,
        clauses: Any,
        weights: Any = None,
        hard: Any = (),
        size: int | None = None,
        labels: Sequence[Hashable] | None = None,
    ) -> Instance:
        """From soft `clauses` and `hard` ones: each is lists of signed literals that count from 1,
        or a SciPy sparse matrix of signs with a row a clause."""
        soft_lengths, soft_literals, soft_width = _flattened("clauses", clauses)
        hard_lengths, hard_literals, hard_width = _flattened("hard", hard)
        if size is None:
            size = max(soft_width, hard_width) if labels is None else len(labels)
        count = len(soft_lengths)
        weights = np.ones(count) if weights is None else numbers("weights", weights, (count,), 0)
        return self.formula(
            size,
            np.concatenate([soft_lengths, hard_lengths]),
            np.concatenate([soft_literals, hard_literals]),
            np.concatenate([weights, np.full(len(hard_lengths), np.inf)]),
            labels,
        )

    def formula(
        self, size: int, lengths: np.ndarray, literals: np.ndarray, weights: np.ndarray,
        labels: Sequence[Hashable] | None = None,
    ) -> Instance:  # fmt: skip
        """From all the clauses' `literals` in a row. An infinite weight marks a hard clause."""
        size = whole_number("the number of variables", size, 1, self.max_size)
        bipartite.check_entry_count(len(literals))
        for literal in literals[np.abs(literals) > size]:
            raise InputError(f"the literal {literal} is out of range for {size:,} variables")
        hard = np.isinf(weights)
        if weights[~hard].sum() >= MAX_EXACT:
            raise InputError("the soft weights must add up to less than 2^53")
        # A literal written twice in a clause would hide that the clause is a unit.
        rows = np.repeat(np.arange(len(lengths)), lengths)
        kept = np.sort(np.unique(rows * (2 * size + 1) + literals, return_index=True)[1])
        data = Arrays(
            row_count=np.array(len(lengths)),
            starts=np.searchsorted(rows[kept], np.arange(len(lengths) + 1)),
            variables=(np.abs(literals[kept]) - 1).astype(np.int32),
            coefficients=np.sign(literals[kept]).astype(np.int8),
            weights=np.where(hard, 0.0, weights),
            hard=hard,
            in_use=np.ones(size, np.bool_),
        )
        return Instance(self, size, data, labels=checked_labels(labels, size))

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (type, weight satisfied if false, and if true, clause weight, hard)."""
        width = batch.in_use.shape[1]
        bipartite.prepare_sides(batch, width, 5)
        urgency = np.where(batch.hard, 1.0, scaled(batch.weights)).astype(np.float64)
        totals = unit_propagation.literal_weights(Clauses.of(batch), urgency)
        batch.nodes[:, :width, 1:3] = scaled(totals)
        batch.nodes[:, width:, 3], batch.nodes[:, width:, 4] = urgency, batch.hard
        batch.shares = urgency / np.maximum(totals.max(axis=(1, 2)), 1e-300)[:, None]
        batch.soft_total = batch.weights.sum(axis=1)
        batch.worst = np.full(len(batch), -1.0)

    def edges(self, batch: Arrays) -> np.ndarray:
        return bipartite.signed_edges(batch, batch.coefficients)

    def edge_rows(self, batch: Arrays) -> EdgeRows:
        return bipartite.signed_rows(batch, batch.coefficients)

    def sparse_edges(self, batch: Arrays) -> Arrays:
        return each_edge_once(self.edge_rows(batch))

    def most_edges(self, size: int) -> int:
        rows = max(1, round(self.clauses_per_variable * size))
        return 2 * rows * min(self.clause_length, size)

    def start(self, batch: Arrays) -> Arrays:
        count, width = batch.in_use.shape
        rows = batch.present[:, width:]
        lengths = (np.diff(batch.starts, axis=1) * rows).astype(np.int32)
        values, alive = np.zeros((count, width), np.int8), lengths.copy()
        conflict = unit_propagation.imply_units(Clauses.of(batch), values, alive)
        # A variable: its value, and the open weight that it would satisfy if false and if true.
        # A clause: 1 if satisfied and -1 if false, and the share of its literals left to play.
        marks = np.zeros((*batch.present.shape, 3), np.float32)
        marks[:, :width, 0], marks[:, :width, 1:] = values, batch.nodes[:, :width, 1:3]
        marks[:, width:, 0] -= rows & (lengths == 0)
        marks[:, width:, 1] = lengths > 0
        return Arrays(
            mask=np.hstack([batch.in_use & (values <= 0), batch.in_use & (values >= 0)]),
            marks=marks,
            context=np.zeros((count, 2), np.float32),  # shares: weight satisfied, variables set
            focus=np.full((count, 1), -1),  # the variable set last
            values=values,
            alive=alive,
            unplayed=lengths,
            conflict=conflict,
            played=np.zeros(count, np.int64),
        )

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        unit_propagation.step(
            Clauses.of(batch), batch.shares, batch.soft_total, state.instance, state.mask,
            state.marks, state.context, state.focus, state.values, state.alive, state.unplayed,
            state.conflict, state.played, state.total, state.reward, state.done, state.failed,
            actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        data = instance.data
        satisfied = satisfied_clauses(instance, truth_of(instance, solution))
        for clause in np.flatnonzero(data.hard & ~satisfied):
            entries = slice(data.starts[clause], data.starts[clause + 1])
            literals = (data.variables[entries] + 1) * data.coefficients[entries]
            raise InvalidSolution(f"the hard clause {literals[:20].tolist()} is not satisfied")
        total = float((data.weights * satisfied).sum())
        # A tiny weight can be lost in rounding, yet only a full score may equal the ideal.
        if data.weights[~satisfied].any():
            return min(total, math.nextafter(self.ideal(instance), 0))
        return total

    def ideal(self, instance: Instance) -> float:
        return float(instance.data.weights.sum())

    def remark(self, instance: Instance, objective: float) -> str:
        data = instance.data
        if (missing := self.ideal(instance) - objective) > 0:
            return f"unsatisfied weight {missing:.15g}"
        weightless = (data.weights[~data.hard] == 0).any()
        return f"every clause {'that has weight ' if weightless else ''}is satisfied"

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        size = instance.size
        return sorted((a - size + 1 if a >= size else -a - 1 for a in map(int, actions)), key=abs)

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        literals = np.asarray(solution, np.int64)
        return (np.abs(literals) - 1 + instance.size * (literals > 0)).tolist()

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        return map(list, product(*((-one, one) for one in range(1, instance.size + 1))))

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        """Names cannot carry a sign, so with labels a solution is [name, truth] pairs."""
        truth = truth_of(instance, solution)
        if instance.labels is None:
            return literals_of(truth)
        return bipartite.paired(instance.labels, truth.tolist())

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        if instance.labels is None:
            return solution
        values = bipartite.values_in_order(instance.labels, solution)
        if not all(np.isscalar(value) and value in (False, True) for value in values):
            raise InvalidSolution("each variable must be true or false")
        return literals_of(np.array(values, np.bool_))


def literals_of(truth: np.ndarray) -> list[int]:
    return (np.arange(1, len(truth) + 1) * np.where(truth, 1, -1)).tolist()


def truth_of(instance: Instance, solution: Solution) -> np.ndarray:
    """(n,), true where the solution's literal is positive."""
    try:
        literals = np.asarray(solution)
        variables = np.abs(literals) - 1
    except (TypeError, ValueError):
        raise InvalidSolution("a solution is a flat list of signed literals") from None
    variables = distinct_indices(variables, instance.size, "variables")
    if len(variables) < instance.size:
        raise InvalidSolution(f"the solution sets {len(variables)} of {instance.size} variables")
    truth = np.empty(instance.size, np.bool_)
    truth[variables] = literals > 0
    return truth


def satisfied_clauses(instance: Instance, truth: np.ndarray) -> np.ndarray:
    data = instance.data
    return _satisfied(data.starts, data.variables, data.coefficients, truth)


@kernel()
def _satisfied(
    starts: np.ndarray, variables: np.ndarray, signs: np.ndarray, truth: np.ndarray
) -> np.ndarray:
    satisfied = np.zeros(len(starts) - 1, np.bool_)
    for clause in range(len(satisfied)):
        for entry in range(starts[clause], starts[clause + 1]):
            satisfied[clause] |= truth[variables[entry]] == (signs[entry] > 0)
    return satisfied


def _flattened(name: str, clauses: Any) -> tuple[np.ndarray, np.ndarray, int]:
    """The clauses' lengths, their literals in a row, and the number of variables that they span."""
    if hasattr(clauses, "tocsr"):
        matrix = clauses.tocsr(copy=True)
        matrix.eliminate_zeros()
        if matrix.ndim != 2 or (np.abs(matrix.data) != 1).any():
            raise InputError(f"a sparse matrix of {name} must have two axes, and hold -1, 0 and 1")
        literals = (matrix.indices + 1) * matrix.data.astype(np.int64)
        return np.diff(matrix.indptr), literals, matrix.shape[1]
    try:
        lists = [list(clause) for clause in clauses]
    except TypeError:
        raise InputError(f"{name} must be a list of lists of signed literals") from None
    flat = numbers(f"the literals of {name}", list(chain.from_iterable(lists)), (None,))
    if (flat % 1).any() or not flat.all():
        raise InputError(f"the literals of {name} must be whole numbers that count from 1, not 0")
    lengths = np.array([len(clause) for clause in lists], np.int64)
    return lengths, flat.astype(np.int64), int(np.abs(flat).max(initial=0))
