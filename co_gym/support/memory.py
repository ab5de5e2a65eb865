"""Help for code whose speed is set by memory, as that of a thousand envs in one call is."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

AHEAD = 8
"""How many rollouts ahead a transition asks for the data that it will need."""


def keep_freed_memory() -> None:
    """glibc gives freed memory back to the system once that exceeds twice the largest block freed
    so far, and each page of the next batch then costs a fault. Freeing one large block, which is
    never touched, raises that threshold."""
    np.empty(30_000_000, np.uint8)


def prefetch(array: np.ndarray, row: int, column: int) -> None:
    """In a kernel, start loading that entry. It is only a hint, so any indices are safe."""


@type_callable(prefetch)
def _prefetch_type(context: Any) -> Any:
    return lambda array, row, column: types.void


@lower_builtin(prefetch, types.Array, types.int64, types.int64)
def _prefetch_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = builder.ptrtoint(array.data, cgutils.intp_t)
    strides = cgutils.unpack_tuple(builder, array.strides)
    for index, stride in zip(arguments[1:], strides, strict=False):
        address = builder.add(address, builder.mul(index, stride))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    to_read, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
    pointer = builder.inttoptr(address, cgutils.voidptr_t)
    builder.call(function, [pointer, to_read, into_every_cache, as_data])
    return context.get_dummy_value()


@intrinsic
def _copy_bytes(typing: Any, target: Any, source: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        to, start = (builder.inttoptr(address, cgutils.voidptr_t) for address in arguments[:2])
        cgutils.raw_memcpy(builder, to, start, arguments[2], 1)
        return context.get_dummy_value()

    return types.void(types.uint64, types.uint64, types.uint64), emit


copy_bytes: Any = _copy_bytes
"""In a kernel, `copy_bytes(target, source, count)` copies between two addresses."""
