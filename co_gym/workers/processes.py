"""Workers on this machine.

`multiprocessing` would either run the user's script again in each, or fork a process that has
threads. These are new interpreters that take tasks on their standard input.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from ..problem import Instance
from .base import Job, Timed, Workers
from .tasks import Task, perform, split, unpack

# Replies get standard output to themselves before any import can print.
PROGRAM = f"import os; out = os.dup(1); os.dup2(2, 1); from {__name__} import serve; serve(out)"


class Processes(Workers):
    elsewhere = True

    def __init__(self, count: int) -> None:
        self.count = count
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)

    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        tasks = split(job, instances, self.count)
        while len(self._started) < min(self.count, len(tasks)):
            self._started.append(_start())
            self._idle.put(self._started[-1])
        for reply in self._threads.map(self._ask, tasks):
            yield from unpack(reply)

    def close(self) -> None:
        for process in self._started:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._started:
            with suppress(BrokenPipeError), self._started.pop() as process:  # closes its pipes
                process.wait()

    def _ask(self, task: Task) -> bytes:
        process = self._idle.get()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildProcessError(
                f"a worker ended with status {process.wait()}; if memory ran out, use fewer workers"
            ) from None
        finally:
            self._idle.put(process)


def _start() -> subprocess.Popen[bytes]:
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the caller, which may want to finish its step
    )


def serve(output: int) -> None:
    """A worker's life. It ends with its input, so it does not outlive a caller that is killed."""
    tasks: SimpleQueue[Task] = SimpleQueue()

    def listen() -> None:
        try:
            with open(0, "rb", closefd=False) as source:
                while True:
                    tasks.put(pickle.load(source))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    with suppress(BrokenPipeError), open(output, "wb") as replies:
        while True:
            pickle.dump(perform(tasks.get()), replies)
            replies.flush()
