"""Pure integer programs: bounded whole variables, linear rows of any sense, and either goal."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, cast

import numpy as np

from ...arrays import Arrays
from ...capabilities import EdgeRows
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution, Structure
from ...rollouts import Rollouts, replay
from ..features import MOST_DESCRIBED, rollout_starts
from ..inputs import checked_labels, each_edge_once, numbers, scaled
from . import bipartite, bound_propagation, program_moves
from .bound_propagation import Program, Ranges
from .program_data import program_data

ROWS_OF_A_VARIABLE = 2
"""With more, HiGHS needs seconds to prove an optimum at size 50."""
TOP_COEFFICIENT = 100


class _Sense:
    """`maximize`, which follows the family. On the class it is that of the default family."""

    def __get__(self, problem: Any, owner: Any) -> bool:
        return (problem or owner).family == "packing"


@dataclass(frozen=True)
class IntegerProgram(Problem):
    """An action keeps the lower (move 0) or upper (move 1) half of a variable's range.

    Data: `costs`, `lower` and `upper` (n,); `offset`; `sense`, 1 to maximise and -1 to minimise;
    and the sparse rows with `row_lower`, `row_upper` and `allowance` (m,). The transition reads
    the sense from the data, so a batch may mix both. A solution pairs variables with values.
    """

    name = "integer-program"
    maximize = cast(bool, _Sense())
    moves = 2
    has_stop = True
    retires_nodes = True
    generator_options = ("family", "rows_per_variable", "upper_bound")
    move_feature_count, most_described = program_moves.COUNT, MOST_DESCRIBED

    family: Literal["packing", "covering"] = "packing"
    """Packing is maximised and covering minimised. A user's model takes the family of its sense."""
    rows_per_variable: float = 0.25
    upper_bound: int = 1
    """Of every generated variable."""

    def __post_init__(self) -> None:
        whole_number("upper_bound", self.upper_bound, 1, 1_000_000)
        if not 0 < self.rows_per_variable <= 100:
            wrong = self.rows_per_variable
            raise InputError(f"rows_per_variable must be above 0 and at most 100, not {wrong:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        """Each row's limit is half of its largest activity. Costs follow the coefficients, which
        keeps the ratios close and greedy choice fallible."""
        rows = max(1, round(self.rows_per_variable * size))
        length = min(ROWS_OF_A_VARIABLE, rows)
        bipartite.check_entry_count(count * rows)
        use_starts, use_rows = bipartite.distinct_draws(rng, count, size, length, rows)
        factors = rng.integers(1, TOP_COEFFICIENT + 1, use_rows.shape).astype(np.float64)
        starts, variables, coefficients = bipartite.transposed(
            use_starts, use_rows, factors, np.full(count, size), rows
        )
        cells = (use_rows + rows * np.arange(count)[:, None]).ravel()
        halves = np.bincount(cells, factors.ravel(), count * rows) * self.upper_bound / 2
        halves, endless = halves.reshape(count, rows), np.full((count, rows), np.inf)
        means = factors.reshape(count, size, length).mean(axis=2).round()
        return Arrays(
            costs=means + rng.integers(1, TOP_COEFFICIENT + 1, means.shape),
            offset=np.zeros(count),
            lower=np.zeros((count, size)),
            upper=np.full((count, size), float(self.upper_bound)),
            row_count=np.full(count, rows),
            starts=starts,
            variables=variables,
            coefficients=coefficients,
            row_lower=-endless if self.maximize else np.ceil(halves),
            row_upper=np.floor(halves) if self.maximize else endless,
            allowance=np.zeros((count, rows)),
            sense=np.full(count, 1.0 if self.maximize else -1.0),
        )

    def build(
        self, costs: Any, matrix: Any = None, row_lower: Any = -np.inf, row_upper: Any = np.inf,
        lower: Any = 0, upper: Any = np.inf, maximize: bool = False, offset: float = 0,
        labels: Sequence[Hashable] | None = None,
    ) -> Instance:  # fmt: skip
        """The objective is `costs @ x + offset`, for whole `lower <= x <= upper` such that
        `row_lower <= matrix @ x <= row_upper`."""
        if not isinstance(maximize, bool | np.bool_):
            raise InputError(f"maximize must be True or False, not {maximize!r}")
        costs = numbers("costs", costs, (None,))
        size = whole_number("the number of variables", len(costs), 1, self.max_size)
        labels = checked_labels(labels, size)
        names = labels or range(size)
        data = program_data(costs, offset, matrix, (row_lower, row_upper), (lower, upper), names)
        data.sense = np.array(1.0 if maximize else -1.0)
        return self.adopt(Instance(self, size, data, labels=labels))

    def adopt(self, instance: Instance) -> Instance:
        """An instance keeps its own sense, whichever family these options would generate."""
        instance = super().adopt(instance)
        own = replace(self, family="packing" if instance.data.sense > 0 else "covering")
        return replace(instance, problem=own)

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (type, gain, pressure on the rows, gain's share of both, width, two-sided).

        Gains are to be maximised, and a row with only a lower limit is negated. So an agent sees
        the same in a model and in its mirror image.
        """
        width = batch.costs.shape[1]
        bipartite.prepare_sides(batch, width, 6)
        batch.gains = batch.sense[:, None] * batch.costs
        widths, capped = np.maximum(batch.upper - batch.lower, 0), np.isfinite(batch.row_upper)
        batch.strengths, batch.spans, pressure = bound_propagation.strengths(
            batch.starts, batch.variables, batch.coefficients, batch.row_count, widths,
            np.where(capped, 1.0, -1.0),
        )  # fmt: skip
        gain, pressure = scaled(batch.gains * widths), scaled(pressure)
        share = gain / np.maximum(np.abs(gain) + np.abs(pressure), 1e-30)
        batch.nodes[:, :width, 1:5] = np.stack([gain, pressure, share, 1 - 1 / (1 + widths)], 2)
        batch.nodes[:, width:, 5] = capped & np.isfinite(batch.row_lower) & batch.present[:, width:]
        lowest = np.minimum(batch.gains * batch.lower, batch.gains * batch.upper).sum(axis=1)
        lowest += batch.sense * batch.offset
        batch.worst = lowest - np.maximum(1, 1e-9 * np.abs(lowest))

    def edges(self, batch: Arrays) -> np.ndarray:
        return bipartite.signed_edges(batch, batch.strengths)

    def edge_rows(self, batch: Arrays) -> EdgeRows:
        return bipartite.signed_rows(batch, batch.strengths)

    def sparse_edges(self, batch: Arrays) -> Arrays:
        return each_edge_once(self.edge_rows(batch))

    def most_edges(self, size: int) -> int:
        return 2 * size * ROWS_OF_A_VARIABLE

    def start(self, batch: Arrays) -> Arrays:
        (count, width), rows = batch.costs.shape, batch.spans.shape
        unfixed = batch.lower < batch.upper
        nearest_zero = np.clip(0, batch.lower, batch.upper)
        state = Arrays(
            mask=np.hstack([unfixed, unfixed, np.zeros((count, 1), np.bool_)]),
            # A variable: the ends of its range. A row: its slack to the upper and the lower limit.
            marks=np.zeros((*batch.present.shape, 2), np.float32),
            focus=np.full((count, 1), -1),  # the variable halved last
            low=batch.lower.copy(),
            high=batch.upper.copy(),
            least=np.zeros(rows),
            most=np.zeros(rows),
            widest=np.zeros(rows),
            queued=np.zeros(rows, np.bool_),
            queue=np.zeros(rows, np.int32),
            unfixed=unfixed.sum(axis=1),
            owed=(batch.gains * nearest_zero).sum(axis=1) + batch.sense * batch.offset,
        )
        state.marks[:, :width, 1] = unfixed
        state.conflict = (batch.lower > batch.upper).any(axis=1)
        bound_propagation.first_look(Program.of(batch), Ranges.of(state), state.conflict)
        state.mask[state.conflict] = False
        state.mask[:, -1] = ~state.mask.any(axis=1)  # an episode needs one step
        state.context = (1 - state.unfixed / batch.size).astype(np.float32)[:, None]  # share fixed
        return state

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        bound_propagation.step(
            Program.of(batch), Ranges.of(state), state.instance, state.context, state.focus,
            state.conflict, state.reward, state.done, state.failed, actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return program_moves.move_features(
            Program.of(batch), state.instance, state.low, state.high, state.least, state.most, rows,
            actions, rollout_starts(rows),
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        data, values = instance.data, values_of(instance, solution)
        broken, activity = broken_rows(instance, values)
        for row in broken:
            limits = f"{data.row_lower[row] + 0:.12g} to {data.row_upper[row]:.12g}"
            raise InvalidSolution(f"constraint {row + 1} is {activity[row]:.12g}, outside {limits}")
        for index in np.flatnonzero((values < data.lower) | (values > data.upper)).tolist():
            name = index if instance.labels is None else instance.labels[index]
            limits = f"{data.lower[index]:.0f} to {data.upper[index]:.0f}"
            raise InvalidSolution(f"variable {name!r} is {values[index]:.0f}, outside {limits}")
        return math.fsum([*(data.costs * values).tolist(), float(data.offset)])

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        """What a half means depends on the ranges at the time, so the actions are played again."""
        return pairs_of(replay(instance, actions).state.low[0])

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        pairs = np.array(solution, np.float64)
        return actions_to(Rollouts.of([instance]), pairs[:, 0].astype(np.int64), pairs[:, 1].copy())

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        ends = zip(instance.data.lower, instance.data.upper, strict=True)
        return map(pairs_of, product(*(range(int(low), int(high) + 1) for low, high in ends)))

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        values = values_of(instance, solution).astype(np.int64).tolist()
        return bipartite.paired(instance.labels or range(instance.size), values)

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        indices = range(instance.size)
        values = bipartite.values_in_order(instance.labels or indices, solution)
        return bipartite.paired(indices, values)


def actions_to(opening: Rollouts, variables: np.ndarray, values: np.ndarray) -> list[int]:
    """The actions that give `variables` their `values` in turn. They are played on `opening`."""
    played = []
    if not opening.state.conflict[0]:
        program, ranges = Program.of(opening.batch), Ranges.of(opening.state)
        played = bound_propagation.halvings_to(program, ranges, variables, values)
    return played or [opening.state.mask.shape[1] - 1]


def broken_rows(instance: Instance, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `values` (n,) break, and every row's activity (m,)."""
    data = instance.data
    activity = bipartite.row_sums(data.starts, data.variables, data.coefficients, values)
    low, high = data.row_lower - data.allowance, data.row_upper + data.allowance
    return np.flatnonzero((activity < low) | (activity > high)), activity


def pairs_of(values: Any) -> Solution:
    return np.column_stack([np.arange(len(values)), values]).astype(np.int64).tolist()


def values_of(instance: Instance, solution: Solution) -> np.ndarray:
    """(n,), as float64."""
    given = bipartite.values_in_order(range(instance.size), solution)
    try:
        values = numbers("the values", given, (instance.size,))
    except InputError as error:
        raise InvalidSolution(str(error)) from None
    for value in values[values % 1 != 0]:
        raise InvalidSolution(f"the values must be whole numbers, not {value:.12g}")
    return values
