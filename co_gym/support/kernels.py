"""Compile a function with Numba, and keep it on disk for as long as its code stays the same.

Numba's own `cache=True` watches only the file that a kernel is in. It would keep running an old
copy of any function or constant that the kernel takes from another file.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher, OmittedArg

from .interpreting import INTERPRETER, LINES, NeedsCompilingError
from .pauses import paused

F = TypeVar("F", bound=Callable[..., Any])
PLAIN = {"nogil": True, "error_model": "numpy", "_nrt": False}
"""Options for kernels that allocate nothing. They spare them counting references to arrays."""
_UNLIKE_IN_PYTHON = frozenset(("argsort", "float32", "seed", "uint64"))
"""With these, Numba breaks ties, rounds or draws otherwise than NumPy."""


def kernel(**options: Any) -> "Callable[[F], Dispatcher[F]]":
    """Use in place of `numba.njit(cache=True, ...)`."""

    def decorate(function: F) -> Any:
        compiled: Any = njit(**options)(function)
        compiled.options_text = _text(options)
        compiled.runs_alike = not (
            "fastmath" in options or _UNLIKE_IN_PYTHON & _names(function.__code__)
        )
        compiled._compile_for_args = partial(_implementation, compiled)
        with suppress(RuntimeError):  # no folder can be written, so each process compiles anew
            compiled._cache = _Cache(function, compiled)
        return compiled

    return decorate


def _implementation(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """Numba asks for this when Python calls a kernel that it has no machine code for."""
    if (interpreter := INTERPRETER.get()) is None:
        return _machine_code(compiled, arguments)
    function = compiled.py_func
    if interpreter.running:  # one kernel is calling another
        if not compiled.runs_alike:
            raise NeedsCompilingError
        return partial(_with_defaults, function) if function.__defaults__ else function
    if function not in interpreter.lines_left:
        with paused():
            cold = compiled.runs_alike and not _is_on_disk(compiled, arguments)
        interpreter.lines_left[function] = LINES if cold else 0
    if not interpreter.lines_left[function]:
        return _machine_code(compiled, arguments)

    def attempt(*arguments: Any) -> Any:
        with suppress(NeedsCompilingError):
            return _with_defaults(partial(interpreter.run, function), *arguments)
        return _machine_code(compiled, arguments)(*arguments)

    return attempt


def _machine_code(compiled: Any, arguments: tuple[Any, ...]) -> Callable[..., Any]:
    with paused():
        return type(compiled)._compile_for_args(compiled, *arguments)


def _with_defaults(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*(one.value if isinstance(one, OmittedArg) else one for one in arguments))


def _is_on_disk(compiled: Any, arguments: tuple[Any, ...]) -> bool:
    """Much quicker than trying to load it, which sets up the whole compiler."""
    cache, signature = compiled._cache, tuple(map(compiled.typeof_pyval, arguments))
    with suppress(Exception):  # there is no cache, or its files are damaged
        index = cache._cache_file._load_index()
        return bool(index) and cache._index_key(signature, compiled.targetctx.codegen()) in index
    return False


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Numba turns a Ctrl-C during a kernel that returns a tuple of arrays into a SystemError."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any], compiled: Any) -> None:
        super().__init__(function)
        self._compiled = compiled

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        digest = hashlib.sha256()
        for part in _ingredients(self._compiled, set()):
            digest.update(part.encode())
        return *super()._index_key(sig, codegen), digest.hexdigest()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # the files are damaged, or name a class that newer code has moved
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next process its compile time
            super().save_overload(sig, data)


def _ingredients(value: Any, seen: set[int]) -> Iterator[str]:
    """Text that changes whenever `value` does, or any function or constant that it refers to."""
    yield getattr(value, "options_text", "")
    function = inspect.unwrap(value) if callable(value) else value
    if not isinstance(function, FunctionType):
        yield _text(value)
    elif id(function) not in seen and not _is_library(function.__module__):
        seen.add(id(function))
        yield _text((function.__code__, function.__defaults__))
        names = sorted(_names(function.__code__))
        for name in names:
            used = function.__globals__.get(name)
            if not isinstance(used, ModuleType):
                yield from _ingredients(used, seen)
            elif not _is_library(used.__name__):
                for member in names:
                    yield from _ingredients(vars(used).get(member), seen)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in ("numba", "numpy", "math")


def _names(code: CodeType) -> set[str]:
    inner = (_names(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*inner)


def _text(value: Any) -> str:
    """Like `repr`, but whole, and the same in every process."""
    if isinstance(value, CodeType):
        return _text((value.co_code, value.co_consts, value.co_names, value.co_varnames))
    if isinstance(value, np.ndarray):
        return _text((value.dtype.str, value.shape, value.tobytes()))
    if isinstance(value, tuple | list):
        return f"({', '.join(map(_text, value))})"
    if isinstance(value, set | frozenset):
        return _text(sorted(map(_text, value)))
    if isinstance(value, dict):
        return _text(sorted(value.items()))
    if isinstance(value, type):
        return _text((value.__qualname__, getattr(value, "_fields", ())))
    return "module" if isinstance(value, ModuleType) else repr(value)
