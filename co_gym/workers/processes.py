"""Workers on this machine."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

from ..problem import Instance
from ..support.child_process import Child, Tell
from .base import Job, Timed, Workers
from .tasks import Task, perform, split, unpack


class Processes(Workers):
    elsewhere = True

    def __init__(self, count: int) -> None:
        self.count = count
        self._started: list[Child] = []
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._threads = ThreadPoolExecutor(count)

    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        tasks = split(job, instances, self.count)
        while len(self._started) < min(self.count, len(tasks)):
            self._started.append(Child(__name__))
            self._idle.put(self._started[-1])
        for reply in self._threads.map(self._ask, tasks):
            yield from unpack(reply)

    def close(self) -> None:
        for child in self._started:
            child.kill()
        self._threads.shutdown(cancel_futures=True)
        while self._started:
            self._started.pop().close()

    def _ask(self, task: Task) -> bytes:
        child = self._idle.get()
        try:
            return child.ask(task)
        except ChildProcessError as end:
            raise ChildProcessError(
                f"a worker {end}; if memory ran out, use fewer workers"
            ) from None
        finally:
            self._idle.put(child)


def answer(task: Task, tell: Tell) -> bytes:
    """What a worker does with each request."""
    return perform(task)
