"""Run a long kernel so that the time limit and Ctrl-C can stop it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from .base import Budget

QUICK_SIZE = 1000
"""Up to this many places or nodes a kernel takes moments, and is left to finish."""
OUT_OF_TIME = "time ran out, so the solution was finished by a simpler rule"


def is_set(halt: np.ndarray) -> bool:
    """`halt[0]`, read anew each time. In a kernel, a plain read may be moved out of its loop."""
    return halt[0]


@type_callable(is_set)
def _is_set_type(context: Any) -> Any:
    return lambda halt: types.uint8


@lower_builtin(is_set, types.Array)
def _is_set_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    flag = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.load_atomic(flag, "monotonic", 1)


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


def if_hurried(budget: Budget, size: int) -> str:
    """The reason to give with what a watched construction has just built."""
    return OUT_OF_TIME if size > QUICK_SIZE and budget.spent else ""
