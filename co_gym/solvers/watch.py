"""Run a long kernel so that the time limit and Ctrl-C can stop it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numba import types
from numba.core.extending import _Intrinsic

from .base import Budget

QUICK_SIZE = 1000
"""Up to this many places or nodes a kernel takes moments, and is left to finish."""
OUT_OF_TIME = "time ran out, so the solution was finished by a simpler rule"


def _read_flag(typing_context: Any, halt: Any) -> Any:
    """`halt[0]`, read anew each time. The compiler may move a plain read out of its loop."""

    def read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flag = context.make_array(halt)(context, builder, arguments[0]).data
        return builder.load_atomic(flag, "monotonic", 1)

    return types.uint8(halt), read


class _FlagReader(_Intrinsic):  # type: ignore[misc]
    def __call__(self, halt: np.ndarray) -> bool:  # type: ignore[override]
        """For a kernel that is being interpreted."""
        return halt[0]


is_set: Any = _FlagReader("is_set", _read_flag)
is_set._register()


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
