"""HiGHS, set up so that `proved` means proved."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from .base import Budget

SCALED_SIZE = 1e3
"""HiGHS's tolerances are absolute, about 1e-6, so real costs are scaled until a solution's add up
to about this."""
LARGEST_COST = 1e18


@dataclass(frozen=True)
class Outcome:
    values: np.ndarray | None
    """The best feasible point found."""
    proved: bool
    """That point is optimal or, if there is none, the model is infeasible."""
    bound: float | None
    """No feasible point costs less."""


class Model:
    """Minimise `costs @ x` for `lower <= x <= upper`, under rows added as they are needed."""

    def __init__(self, costs: np.ndarray, lower: Any = 0.0, upper: Any = 1.0) -> None:
        import highspy

        self.highs = highspy.Highs()
        self.highs.silent()
        # The default gaps stop the search before the optimum is proved.
        self.highs.setOptionValue("mip_rel_gap", 0.0)
        self.highs.setOptionValue("mip_abs_gap", 0.0)
        self.count = len(costs)
        self.integer = False
        self.costs, self.whole = costs, not (costs % 1).any()
        self.highs.addVars(self.count, _filled(lower, self.count), _filled(upper, self.count))
        sizes, factor = np.abs(costs[costs != 0]), 1.0
        if not self.whole:
            factor = max(SCALED_SIZE / sizes.max(), 1 / np.median(sizes))
            factor = min(factor, LARGEST_COST / sizes.max())
        self._rescale(factor)

    def _rescale(self, factor: float) -> None:
        self.scale = 2.0 ** np.ceil(np.log2(factor))  # a power of two loses no digits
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
        return np.array(self.highs.getSolution().col_dual) / self.scale

    def solve(self, budget: Budget, start: np.ndarray | None = None) -> Outcome:
        """Solve within the budget, from the feasible point `start` if one is known."""
        outcome = self._solve(budget, start)
        while not self.whole and outcome.values is not None:
            # A few huge costs, such as those of forbidden roads, can shrink all the others.
            sizes = np.abs(self.costs)
            used = float(sizes @ np.abs(outcome.values)) or sizes[sizes > 0].min()
            if used * self.scale >= SCALED_SIZE / 10:
                break
            if not outcome.proved or sizes.max() * SCALED_SIZE / used > LARGEST_COST:
                return Outcome(outcome.values, False, None)
            self._rescale(SCALED_SIZE / used)
            again = self._solve(budget, start)
            outcome = Outcome(outcome.values, False, None) if again.values is None else again
        return outcome

    def _solve(self, budget: Budget, start: np.ndarray | None) -> Outcome:
        import highspy

        highs = self.highs
        if budget.spent:
            return Outcome(None, False, None)
        if start is not None:
            highs.setSolution(self.count, _indices(self.count), start.astype(np.float64))
        # For an LP the limit is on the time of all runs together; for a MIP, on this run's.
        used = 0.0 if self.integer else highs.getRunTime()
        highs.setOptionValue("time_limit", used + budget.left)
        if self.integer:
            self._run_interruptibly()
        else:
            highs.run()

        status, info = highs.getModelStatus(), highs.getInfo()
        if status == highspy.HighsModelStatus.kInfeasible:
            return Outcome(None, True, None)
        proved = status == highspy.HighsModelStatus.kOptimal
        found = info.primal_solution_status == int(highspy.SolutionStatus.kSolutionStatusFeasible)
        values = np.array(highs.getSolution().col_value) if found else None
        if self.integer:
            bound = info.mip_dual_bound
        else:
            bound = info.objective_function_value if proved else -np.inf
        return Outcome(values, proved, bound / self.scale if np.isfinite(bound) else None)

    def _run_interruptibly(self) -> None:
        """Python sees Ctrl-C only while its main thread is outside HiGHS."""
        cancelled = False

        def poll(event: Any) -> None:
            if cancelled:
                event.interrupt()

        self.highs.cbMipInterrupt.subscribe(poll)
        with ThreadPoolExecutor(1) as pool:
            try:
                pool.submit(self.highs.run).result()
            finally:
                cancelled = True
        self.highs.cbMipInterrupt.unsubscribe(poll)


def incidence(members: np.ndarray, columns: int) -> Any:
    """A sparse 0/1 matrix with one row for each row of column indices in `members` (rows, k)."""
    from scipy.sparse import csr_array

    rows, width = members.shape
    starts = np.arange(rows + 1) * width
    return csr_array((np.ones(members.size), members.ravel(), starts), shape=(rows, columns))


def _filled(value: Any, count: int) -> np.ndarray:
    return np.array(np.broadcast_to(value, count), np.float64)


def _indices(count: int) -> np.ndarray:
    return np.arange(count, dtype=np.int32)
