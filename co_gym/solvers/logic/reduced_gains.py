"""What each variable of an integer program is worth once its use of the rows is paid for."""

import numpy as np

from ...problems.logic.bound_propagation import Program
from ...support.kernels import kernel

FIRST_STEP, LAST_STEP = 0.3, 0.002


@kernel(nogil=True, error_model="numpy")
def reduced_gains(
    program: Program, low: np.ndarray, high: np.ndarray, units: np.ndarray, steps: int
) -> np.ndarray:
    """(n,): the gains less the rows' Lagrangian prices, which subgradient steps of about `units`
    (m,) bring near the duals of the linear relaxation. Solving that would take unbounded work."""
    starts, variables, factors = program.starts[0], program.variables[0], program.coefficients[0]
    gains, prices = program.gains[0].copy(), np.zeros(len(units))
    for turn in range(steps):
        step = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (turn / steps)
        for row in range(len(units)):
            activity, spread = 0.0, 1e-300
            for entry in range(starts[row], starts[row + 1]):
                other = variables[entry]
                activity += factors[entry] * (high[other] if gains[other] > 0 else low[other])
                spread += (factors[entry] * (high[other] - low[other])) ** 2
            # A positive price is for the upper limit, and a negative one for the lower.
            stride, spread = step * units[row], np.sqrt(spread)
            up = prices[row] + stride * min((activity - program.row_upper[0, row]) / spread, 1.0)
            down = prices[row] + stride * max((activity - program.row_lower[0, row]) / spread, -1.0)
            price = up if up > 0 else min(down, 0.0)
            for entry in range(starts[row], starts[row + 1]):
                gains[variables[entry]] -= factors[entry] * (price - prices[row])
            prices[row] = price
    return gains
