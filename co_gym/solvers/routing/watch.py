"""Run a long kernel so that the time limit and Ctrl-C can stop it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from ..base import Budget

QUICK_SIZE = 1000
"""Up to this many places a kernel takes moments, and is left to finish."""
OUT_OF_TIME = "time ran out, so the solution was finished by a simpler rule"


def _is_set(typing_context: Any, halt: Any) -> Any:
    """`halt[0]`, read anew each time. The compiler may move a plain read out of its loop."""

    def read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = context.make_array(halt)(context, builder, arguments[0]).data
        return builder.load_atomic(flag, "monotonic", 1)

    return types.uint8(halt), read


is_set: Callable[[np.ndarray], bool] = intrinsic(_is_set)  # type: ignore[assignment]


def watched(budget: Budget, size: int, kernel: Callable[..., Any], *arguments: Any) -> Any:
    """`kernel(*arguments, halt)`. It must release the GIL, and return soon after `is_set(halt)`."""
    halt = np.zeros(1, np.bool_)
    if size <= QUICK_SIZE:
        return kernel(*arguments, halt)
    halt[0] = budget.spent
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(kernel, *arguments, halt)
            while not budget.spent and not running.done():
                wait([running], min(budget.left, 0.1))
        finally:
            halt[0] = True
    return running.result()
