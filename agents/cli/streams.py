"""Standard output and error that neither an encoding nor a closed pipe can stop the work on."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO


class _Stream:
    """After a failure it discards what it is given, and keeps the error as `failure`."""

    def __init__(self, stream: TextIO | None, name: str, carry_on: bool) -> None:
        self._stream = stream or io.StringIO()  # None where the shell closed it
        self._name, self._carry_on = name, carry_on
        self.failure: OSError | None = None
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._guard():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._guard():
            self._stream.flush()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
            self.failure = OSError(error.errno, error.strerror, self._name)
            if not self._carry_on:
                raise self.failure from None


@contextmanager
def guarded_streams(writes_files: bool) -> Iterator[None]:
    """A command that `writes_files` still writes them after its standard output has failed."""
    output = _Stream(sys.stdout, "standard output", carry_on=writes_files)
    with redirect_stdout(output), redirect_stderr(_Stream(sys.stderr, "standard error", True)):
        yield
        output.flush()
    if output.failure and not isinstance(output.failure, BrokenPipeError):
        raise output.failure
