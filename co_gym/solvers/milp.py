"""Linear and integer models, solved by HiGHS within a time limit.

What HiGHS proves holds only to its tolerances. `proofs.CheckedModel` takes those into account.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..support.pauses import paused
from .base import Budget
from .highs.remote import RemoteHighs

SCALED_SIZE = 1e3
"""HiGHS's tolerances are absolute, about 1e-6, so real costs are scaled until a solution's add up
to about this."""
LARGEST_COST = 1e18
UNEVEN_COSTS = "the costs differ too much in size for HiGHS to give a proof"


@dataclass(frozen=True)
class Outcome:
    values: np.ndarray | None
    """The best feasible point found."""
    proved: bool
    """That point is optimal or, if there is none, the model is infeasible."""
    bound: float | None
    """No feasible point costs less."""
    reason: str = ""
    """Why there is no proof, unless time ran out."""


class Model:
    """Minimise `costs @ x` for `lower <= x <= upper`, under rows added as they are needed."""

    def __init__(self, costs: np.ndarray, lower: Any = 0.0, upper: Any = 1.0) -> None:
        self.highs = RemoteHighs()
        # The default gaps stop the search before the optimum is proved.
        self.highs.setOptionValue("mip_rel_gap", 0.0)
        self.highs.setOptionValue("mip_abs_gap", 0.0)
        self.count = len(costs)
        self.integer = False
        self._reduced_costs: np.ndarray | None = None
        self.costs, self.whole = costs, not (costs % 1).any()
        self.highs.addVars(self.count, _filled(lower, self.count), _filled(upper, self.count))
        sizes, factor = np.abs(costs[costs != 0]), 1.0
        if not self.whole:
            factor = max(SCALED_SIZE / sizes.max(), 1 / np.median(sizes))
            factor = min(factor, LARGEST_COST / sizes.max())
        self._rescale(factor)

    def _rescale(self, factor: float) -> None:
        self.scale = 2.0 ** min(np.ceil(np.log2(factor)), 1000)  # a power of two loses no digits
        self.highs.changeColsCost(self.count, _indices(self.count), self.costs * self.scale)

    def add_rows(self, matrix: Any, lower: Any = -np.inf, upper: Any = np.inf) -> None:
        """Require `lower <= matrix @ x <= upper`, for a dense or SciPy sparse matrix."""
        from scipy.sparse import csr_array

        rows = csr_array(matrix, dtype=np.float64)
        count = rows.shape[0]
        self.highs.addRows(
            count, _filled(lower, count), _filled(upper, count), rows.nnz,
            rows.indptr[:-1].astype(np.int32), rows.indices.astype(np.int32), rows.data,
        )  # fmt: skip

    def make_integer(self) -> None:
        chosen = _indices(self.count)
        self.highs.changeColsIntegrality(len(chosen), chosen, np.ones(len(chosen), np.uint8))
        self.integer = True

    def skip_heuristics(self) -> None:
        """For many short solves from a good start, where they only find what is already known."""
        for name in ("feasibility_jump", "rins", "rens", "root_reduced_cost"):
            self.highs.setOptionValue(f"mip_heuristic_run_{name}", False)

    def reduced_costs(self) -> np.ndarray:
        """Those of the last solve, which must have been of the linear model."""
        assert self._reduced_costs is not None
        return self._reduced_costs / self.scale

    def solve(self, budget: Budget, start: np.ndarray | None = None) -> Outcome:
        """Solve within the budget, from the feasible point `start` if one is known."""
        outcome = self._solve(budget, start)
        while not self.whole and outcome.values is not None:
            # A few huge costs, such as those of forbidden roads, can shrink all the others.
            sizes = np.abs(self.costs)
            used = float(sizes @ np.abs(outcome.values)) or sizes[sizes > 0].min()
            if used * self.scale >= SCALED_SIZE / 10:
                break
            if not outcome.proved:
                return Outcome(outcome.values, False, None, outcome.reason)
            if sizes.max() * SCALED_SIZE > LARGEST_COST * used:
                return Outcome(outcome.values, False, None, UNEVEN_COSTS)
            self._rescale(SCALED_SIZE / used)
            again = self._solve(budget, start)
            outcome = Outcome(outcome.values, False, None) if again.values is None else again
        return outcome

    def _solve(self, budget: Budget, start: np.ndarray | None) -> Outcome:
        if budget.spent:
            return Outcome(None, False, None)
        hint = None
        if start is not None:
            hint = "setSolution", (self.count, _indices(self.count), start.astype(np.float64))
        report = self.highs.run(budget, self.integer, hint)
        self._reduced_costs = report.reduced_costs
        bound = report.bound / self.scale if np.isfinite(report.bound) else None
        return Outcome(report.values, report.finished, bound, report.trouble)


def incidence(members: np.ndarray, columns: int) -> Any:
    """A sparse 0/1 matrix with one row for each row of column indices in `members` (rows, k)."""
    with paused():
        from scipy.sparse import csr_array
    rows, width = members.shape
    starts = np.arange(rows + 1) * width
    return csr_array((np.ones(members.size), members.ravel(), starts), shape=(rows, columns))


def _filled(value: Any, count: int) -> np.ndarray:
    return np.array(np.broadcast_to(value, count), np.float64)


def _indices(count: int) -> np.ndarray:
    return np.arange(count, dtype=np.int32)
