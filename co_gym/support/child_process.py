"""A new interpreter that answers requests over a pipe, and ends when its parent does.

`multiprocessing` would either run the user's script again in it, or fork a process that has
threads. This file imports only the standard library, so that a child can start quickly.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

PULSE_SECONDS = 0.25

# Replies get standard output to themselves before any import can print.
_FIRST = "import os, sys, types; out = os.dup(1); os.dup2(2, 1)"
_EMPTY_PACKAGE = "sys.modules['co_gym'] = top = types.ModuleType('co_gym'); top.__path__ = {!r}"

Tell = Callable[[Any], None]
"""Passes on news of a request that is not yet answered."""


class Child:
    def __init__(self, module: str, *, light: bool = False) -> None:
        """`module` has a function `answer(request, tell)`. A `light` child does not run
        `co_gym/__init__.py`, and so loads only what that module imports."""
        package = _EMPTY_PACKAGE.format(list(sys.modules["co_gym"].__path__)) if light else ""
        serving = f"from {__name__} import serve; from {module} import answer; serve(answer, out)"
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", "\n".join([_FIRST, package, serving])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent, which may want to finish its step
        )

    def ask(self, request: Any, hear: Tell = lambda news: None) -> Any:
        """The reply. Raises ChildProcessError if the child ends first."""
        requests, replies = self.process.stdin, self.process.stdout
        assert requests is not None
        assert replies is not None
        try:
            pickle.dump(request, requests, pickle.HIGHEST_PROTOCOL)
            requests.flush()
            while True:
                final, message = pickle.load(replies)
                if final:
                    return message
                if message is not None:
                    hear(message)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            if isinstance(error, TimeoutError):  # from the caller's alarm, and not from the pipe
                raise
            raise ChildProcessError(f"ended with status {self.process.wait()}") from None

    def kill(self) -> None:
        """Safe while another thread is in `ask`, which then raises."""
        self.process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:  # closes its pipes
            self.process.wait()


def serve(answer: Callable[[Any, Tell], Any], output: int) -> None:
    """A child's life. Between requests, it learns of its parent's end from the end of its input.

    During a request no thread may wait on that input: on Windows, loading a library such as SciPy
    would wait with it. Instead a thread writes a pulse, which fails once the parent is gone.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to the whole console
    busy, writing = threading.Event(), threading.Lock()

    def send(message: Any, final: bool = False) -> None:
        with writing:
            try:
                pickle.dump((final, message), replies, pickle.HIGHEST_PROTOCOL)
                replies.flush()
            except OSError:
                os._exit(0)

    def pulse() -> None:
        while busy.wait():
            time.sleep(PULSE_SECONDS)
            send(None)

    with open(0, "rb", closefd=False) as requests, open(output, "wb") as replies:
        threading.Thread(target=pulse, daemon=True).start()
        while True:
            try:
                request = pickle.load(requests)
            except (EOFError, pickle.UnpicklingError):
                os._exit(0)
            busy.set()
            send(answer(request, send), final=True)
            busy.clear()
