"""The schedule of the graph problems' simulated annealing. A sweep offers every move once."""

from collections.abc import Iterator

import numpy as np

from ...support.kernels import kernel
from ..base import Budget

SWEEPS_PER_NODE = 80
FEWEST_SWEEPS = 50
MOST_WORK = 200_000_000
"""Sweeps times their cost. Work, not time, ends a search, so that a seed repeats its answer."""
WORK_BETWEEN_CLOCKS = 500_000
POLISH_SHARE = 0.2
"""Polish runs only this much of the schedule, the coldest, to stay near what it was given."""


def cooling(
    hot: float, size: int, sweep_cost: int, budget: Budget, polishing: bool
) -> Iterator[np.ndarray]:
    """Falling temperatures, one a sweep, in short runs for as long as the budget lasts."""
    sweeps = max(FEWEST_SWEEPS, min(SWEEPS_PER_NODE * size, MOST_WORK // sweep_cost))
    temperatures = np.linspace(hot, 0, sweeps)
    run = max(1, WORK_BETWEEN_CLOCKS // sweep_cost)
    first, seconds = int(sweeps * (1 - POLISH_SHARE)) if polishing else 0, budget.left
    while first < sweeps and not budget.spent:
        yield temperatures[first : first + run]
        # A search that ends hot is wasted, so in the second half of its time it skips ahead.
        first = max(first + run, int(sweeps * (1 - 2 * budget.left / max(seconds, 1e-9))))


@kernel(inline="always")
def accepts(gain: float, temperature: float, rng: np.random.Generator) -> bool:
    """Metropolis's rule, with a toss for ties, which ordered sweeps would cycle through."""
    if gain >= 0:
        return gain > 0 or rng.random() < 0.5
    return gain > -10 * temperature and gain > -temperature * rng.standard_exponential()
