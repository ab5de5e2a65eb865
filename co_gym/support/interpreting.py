"""Run kernels as plain Python for as long as that is quicker than compiling them.

A kernel takes seconds to compile, and on a small instance it then runs for microseconds. So one
that is not compiled yet may first run a number of lines in the interpreter. If a call needs more,
or Python cannot follow it, its arguments are put back as they were, and the kernel is compiled.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from .pauses import paused

LINES = 500_000
"""For each kernel, over all its calls. They take a fraction of the time that compiling it would."""
MOST_BYTES = 2**21
"""Larger arguments mean a large instance."""
_NUMBERS = frozenset(map(np.dtype, (bool, np.int32, np.int64, np.float64)))
"""Numba widens the other types before it calculates, and NumPy does not."""


class NeedsCompilingError(Exception):
    """The call was given up, and has changed nothing."""


@dataclass
class Interpreter:
    lines_left: dict[Callable[..., Any], int] = field(default_factory=dict)
    """Of each kernel that it has met."""
    running: bool = False

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(*arguments)`, with its result in the types that compiled code would give."""
        left, self.lines_left[function] = self.lines_left[function], 0
        restore, package = _remembered(arguments), function.__module__.partition(".")[0]

        def on_line(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal left
            left -= 1
            if left < 0:
                raise NeedsCompilingError
            return on_line

        def on_call(frame: FrameType, event: str, argument: Any) -> Any:
            """A library is never stopped halfway."""
            return on_line if frame.f_globals.get("__name__", "").startswith(package) else None

        debugger, self.running = sys.gettrace(), True
        try:
            # An integer that overflows would go on differently in compiled code.
            with paused(), np.errstate(all="ignore", over="raise"):
                sys.settrace(on_call)
                try:
                    result = function(*arguments)
                finally:
                    sys.settrace(debugger)
        except (NeedsCompilingError, ArithmeticError, LookupError, TypeError, ValueError,
                NotImplementedError, AttributeError):  # fmt: skip
            restore()
            raise NeedsCompilingError from None
        finally:
            self.running = False
        self.lines_left[function] = left
        return _plain(result)


INTERPRETER: ContextVar[Interpreter | None] = ContextVar("interpreter", default=None)
"""Other threads have none: their kernels may share arrays, which could not be put back."""


@contextmanager
def interpreting() -> Iterator[None]:
    """For a process that is likely to solve one instance and end."""
    token = INTERPRETER.set(Interpreter())
    try:
        yield
    finally:
        INTERPRETER.reset(token)


def _remembered(arguments: tuple[Any, ...]) -> Callable[[], None]:
    """A function that puts the arguments back as they are now."""
    arrays, generators = [], []
    for value in _leaves(arguments):
        if isinstance(value, np.random.Generator):
            generators.append((value.bit_generator, value.bit_generator.state))
        elif isinstance(value, np.ndarray | np.generic) and value.dtype in _NUMBERS:
            arrays += [value] if isinstance(value, np.ndarray) else []
        elif not isinstance(value, int | float | None):
            raise NeedsCompilingError
    if sum(array.nbytes for array in arrays) > MOST_BYTES:
        raise NeedsCompilingError
    copies = [(array, array.copy()) for array in arrays if array.flags.writeable]

    def restore() -> None:
        for array, copy in copies:
            array[...] = copy
        for generator, state in generators:
            generator.state = state

    return restore


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _plain(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value
