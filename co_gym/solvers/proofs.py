"""A model whose proofs and bounds allow for HiGHS's tolerances on the objective.

Its rows must be ones that HiGHS handles well, such as those of small whole numbers.
"""

import math
from typing import Any

import numpy as np

from .base import Budget
from .bounds import LEAST_BLUR, TOO_FINE, are_whole, can_prove
from .milp import Model, Outcome

RESOLUTION = 1e-11
"""HiGHS is trusted to this share of the sum of the sizes of a solution's costs."""
TOLERANCE = 1e-5
"""And to this much of its own units: ten times its tolerance."""
LARGEST_WHOLE = 1e9
"""Whole costs go to HiGHS as they are, until a solution's add up to more than this."""
STRICT = 1e-9
"""For a second try, if HiGHS gained by taking a fraction for a whole number."""
INCONSISTENT = "HiGHS's answer does not hold in exact arithmetic"


class CheckedModel(Model):
    """Every variable must have whole, finite bounds. The values of an integer model are rounded,
    and are never worse than the start. With a proof, the bound is their cost."""

    def __init__(self, costs: np.ndarray, lower: Any = 0.0, upper: Any = 1.0) -> None:
        super().__init__(np.zeros(len(costs)), lower, upper)
        self.all_costs = costs
        self.lower, self.upper = (np.broadcast_to(one, len(costs)) for one in (lower, upper))
        self._focus(None)

    def solve(self, budget: Budget, start: np.ndarray | None = None) -> Outcome:
        if not self.integer:
            outcome = self._solve(budget, None)
            if outcome.values is None or outcome.bound is None:
                return outcome
            return Outcome(outcome.values, False, self._safe(outcome.bound, outcome.values))
        best = None if start is None else start.astype(np.float64)
        self._focus(best)
        outcome = self._solve_checked(budget, best)
        if outcome.reason == TOO_FINE and self._focus(outcome.values):
            outcome = self._solve_checked(budget, outcome.values)
        if outcome.reason == INCONSISTENT:
            self.highs.setOptionValue("mip_feasibility_tolerance", STRICT)
            outcome = self._solve_checked(budget, outcome.values)
        return outcome

    def _focus(self, point: np.ndarray | None) -> bool:
        """Leave out what cannot beat `point`, and scale the costs that are still open. So one huge
        cost, as people use for "never" or "always", blurs nothing. Says if the scale changed."""
        before = self.scale
        if point is not None:
            self.lower, self.upper = worth_trying(self.all_costs, self.lower, self.upper, point)
            columns = np.arange(self.count, dtype=np.int32)
            self.highs.changeColsBounds(self.count, columns, self.lower, self.upper)
        fixed = self.lower == self.upper
        self.fixed_terms = (self.all_costs * self.lower)[fixed]
        self.costs = np.where(fixed, 0.0, self.all_costs)
        self.unit = 1.0
        if are_whole(self.costs):
            self.unit = float(np.gcd.reduce(self.costs.astype(np.int64))) or 1.0
            self.costs = self.costs / self.unit
            self._rescale(min(1.0, LARGEST_WHOLE / max(self._size(point), 1.0)))
        else:
            self._rescale(TOLERANCE / RESOLUTION / max(self._size(point), LEAST_BLUR))
        return self.scale != before

    def _size(self, point: np.ndarray | None) -> float:
        sizes = np.abs(self.costs)
        return float(max(sizes.max(), 0.0 if point is None else sizes @ np.abs(point)))

    def _blur(self, point: np.ndarray | None) -> float:
        sizes, least = np.abs(self.costs), TOLERANCE / self.scale
        unseen = float(sizes @ ((self.upper - self.lower) * (sizes < least)))  # taken for zero
        return max(least, RESOLUTION * self._size(point)) + unseen

    def _safe(self, bound: float, point: np.ndarray | None) -> float:
        """HiGHS's bound on the open costs, as a bound on them all."""
        bound -= max(self._blur(point), RESOLUTION * abs(bound))
        least = math.ceil(bound) if are_whole(self.costs) else bound
        return math.fsum([*self.fixed_terms.tolist(), least * self.unit])

    def _solve_checked(self, budget: Budget, start: np.ndarray | None) -> Outcome:
        said = self._solve(budget, start)
        found = [one.round() for one in (said.values, start) if one is not None]
        best = min(found, key=lambda point: float(self.costs @ point), default=None)
        if said.proved and said.values is None:
            return said if start is None else Outcome(start, False, None, INCONSISTENT)
        if said.bound is None:
            return Outcome(best, False, None, said.reason)
        excess = math.inf if best is None else self.costs @ best - said.bound
        blur = self._blur(best)
        if excess < -blur:
            return Outcome(best, False, None, INCONSISTENT)
        if best is None or not said.proved:
            return Outcome(best, False, self._safe(said.bound, best))
        if not can_prove(self.costs, blur):
            return Outcome(best, False, self._safe(said.bound, best), TOO_FINE)
        if excess > (0.5 if are_whole(self.costs) else blur):
            return Outcome(best, False, self._safe(said.bound, best), INCONSISTENT)
        return Outcome(best, True, math.fsum((self.all_costs * best).tolist()))


def worth_trying(
    costs: np.ndarray, lower: np.ndarray, upper: np.ndarray, point: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds (n,) within which lies every whole point that costs no more than `point`."""
    sizes = np.abs(costs)
    # What `point` pays beyond the least that the bounds alone allow
    slack = float(sizes @ np.abs(point - np.where(costs > 0, lower, upper))) * (1 + 1e-9)
    with np.errstate(over="ignore"):
        steps = np.floor(np.divide(slack, sizes, out=np.full(len(sizes), np.inf), where=sizes > 0))
    return (
        np.where(costs < 0, np.maximum(lower, upper - steps), lower),
        np.where(costs > 0, np.minimum(upper, lower + steps), upper),
    )
