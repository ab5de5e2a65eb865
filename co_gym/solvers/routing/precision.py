"""Whether a proof is fine enough for an instance.

A method finds the optimum to within some share of the sums that it works with. That is a proof only
if the error is far below the differences that the instance's choices make.
"""

from typing import Any

import numpy as np

from ...problems.inputs import MAX_EXACT
from ...problems.routing.roads import longest_ordinary
from ..base import Answer
from ..milp import Model

BY_TABLE, BY_HIGHS = 1e-15, 1e-10
"""Those shares: of a dynamic program in float64, and of HiGHS."""
FINER_BY = {BY_TABLE: 10, BY_HIGHS: 10_000}
"""The first share is a worst case, and the second only what HiGHS aims for."""
SCALED_TOTAL = 1e6
CHOICES = 8
"""More than a place on a lattice has equally near neighbours."""
TOO_COARSE = "the numbers differ too much in size for the arithmetic to prove an optimum"


class FineModel(Model):
    """Scaled so that HiGHS's absolute tolerances are well below `BY_HIGHS` of `total`, which is
    about what a good solution's costs add up to."""

    def __init__(self, costs: np.ndarray, total: float, lower: Any = 0.0, upper: Any = 1.0) -> None:
        super().__init__(costs, lower, upper)
        total = max(total if total < np.inf else 0, np.abs(costs).max())
        if not self.whole or BY_HIGHS * total > 0.1:
            self._rescale(SCALED_TOTAL / total)
        self.skip_heuristics()


def least_gain(cost: float, whole: bool) -> float:
    """A bound that comes nearer than this to a solution's `cost` proves it optimal."""
    error = 0.01 * BY_HIGHS * abs(cost)
    return 0.0 if cost == np.inf else max(error, whole * (1 - 1e-3 - 100 * error))


def cost_step(costs: np.ndarray) -> float:
    """The typical difference between one of a place's cheapest roads and the next."""
    count = len(costs)
    if count < 3:
        return np.inf
    cheapest = np.sort(costs[~np.eye(count, dtype=bool)].reshape(count, -1))[:, :CHOICES]
    usable = cheapest <= longest_ordinary(costs)
    rows = usable[:, 1]
    spans = np.where(usable, cheapest, -np.inf)[rows].max(axis=1) - cheapest[rows, 0]
    return typical(spans / (usable[rows].sum(axis=1) - 1))


def typical(steps: np.ndarray) -> float:
    """The lower quartile of those above 0."""
    steps = steps[steps > 0]
    return float(np.quantile(steps, 0.25, method="lower")) if len(steps) else np.inf


def is_whole(*amounts: np.ndarray) -> bool:
    return all((one == np.floor(one)).all() for one in amounts)


def resolves(share: float, total: float, step: float, whole: bool) -> bool:
    """Whether sums of about `total` are known well enough to tell choices `step` apart."""
    exact = total < MAX_EXACT if share == BY_TABLE else share * total < 0.5
    return (whole and exact) or FINER_BY[share] * share * total <= step


def unproved(answer: Answer, cost: float, share: float, total: float) -> Answer:
    """An answer of this `cost` without its proof, and with a bound that allows for the error."""
    bound = cost if answer.proved else answer.bound
    safe = None if bound is None else bound - 100 * share * total
    return Answer(answer.solution, bound=safe, reason=TOO_COARSE)
