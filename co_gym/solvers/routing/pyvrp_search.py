"""The one call of PyVRP, for `cvrp` and `vrp`. A model's depot is place 0, and client k is place
k + 1."""

import warnings
from collections.abc import Callable
from typing import Any

from ...support.pauses import paused

RESOLUTION = 1e7
"""PyVRP takes whole numbers, so the largest ordinary real one is scaled to about this."""

Routes = list[list[int]]
Prices = tuple[list[float], float, float]
"""The penalties for a unit too much of each load, of time, and of distance."""


def load_pyvrp() -> Any:
    """Late, so that other problems do not wait for it."""
    with paused():
        import pyvrp.stop
    return pyvrp


def searched(
    model: Any, start: Routes, stop: Callable[[int], bool], seed: int, prices: Prices,
    penalty: dict[str, float], **settings: Any,
) -> Routes | None:  # fmt: skip
    """The best feasible routes found. `stop` is asked before each iteration, with their cost.

    `penalty` and `settings` go to PyVRP's `PenaltyParams` and `SolveParams`.
    """
    pyvrp = load_pyvrp()

    class Penalties(pyvrp.PenaltyParams):  # type: ignore[name-defined]
        """PyVRP starts its penalties halfway up their range, and lowers them slowly."""

        def midpoint_penalties(self, data: Any) -> Prices:
            return prices

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pyvrp.exceptions.PenaltyBoundWarning)
        result = pyvrp.solve(
            model,
            stop,
            seed=seed,
            collect_stats=False,
            params=pyvrp.SolveParams(penalty=Penalties(**penalty), **settings),
            initial_solution=pyvrp.Solution(
                model, [[place - 1 for place in route] for route in start if len(route)]
            ),
        )
    if not result.is_feasible():
        return None
    return [[one.idx + 1 for one in route if one.is_client()] for route in result.best.routes()]
