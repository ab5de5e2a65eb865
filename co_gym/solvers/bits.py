"""Sets that are held as the bits of an integer, in compiled code."""

from typing import Any

from numba import boolean, int64
from numba.extending import intrinsic


def _trailing_zeros(typing_context: Any, word: Any) -> Any:
    """The processor's count of trailing zeros, which NumPy does not offer."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(boolean, False))

    return int64(word), generate


lowest_bit: Any = intrinsic(_trailing_zeros)
