"""The messages between a caller and its workers, local or on Ray.

cloudpickle sends what a script defines by value, so a worker never runs the user's script.
"""

import inspect
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

import cloudpickle

from ..errors import InputError
from ..problem import Instance
from .base import WARM_UP_SECONDS, Job, Timed

TASKS_A_WORKER, MOST_INSTANCES = 8, 64

_warmed_up: set[tuple[int, int]] = set()


class Unsendable(InputError):
    def __str__(self) -> str:
        return f"the problem or its solver cannot be sent to workers: {self.args[0]}"


class Task(NamedTuple):
    job: bytes
    instances: bytes


def split(job: Job, instances: Sequence[Instance], workers: int) -> list[Task]:
    """Small tasks, so that no worker is left with all the hard instances."""
    count = max(1, min(MOST_INSTANCES, len(instances) // (TASKS_A_WORKER * workers)))
    bare = [replace(instance, labels=None) for instance in instances]  # answers are in indices
    try:
        with _scripts_by_value():
            packed, starts = cloudpickle.dumps(job), range(0, len(bare), count)
            return [Task(packed, cloudpickle.dumps(bare[at : at + count])) for at in starts]
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise Unsendable(str(error)) from error


def perform(task: Task) -> bytes:
    """In a worker: the answers, or the exception that stopped them."""
    try:
        return cloudpickle.dumps(_answers(task))
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return cloudpickle.dumps(error)


def unpack(reply: bytes) -> list[Timed]:
    outcome = cloudpickle.loads(reply)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@contextmanager
def _scripts_by_value() -> Iterator[None]:
    """A module whose top level is still running is a script too: to import it would run it."""
    frames = [frame for frame, _ in traceback.walk_stack(inspect.currentframe())]
    running = {one.f_globals.get("__name__") for one in frames if one.f_code.co_name == "<module>"}
    names = (sys.modules.keys() & running) - cloudpickle.cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name in names:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        yield


def _answers(task: Task) -> list[Timed]:
    try:
        job, instances = cloudpickle.loads(task.job), cloudpickle.loads(task.instances)
    except Exception as error:  # such as a module that is missing here
        raise Unsendable(str(error)) from error
    kind = hash(task.job), instances[0].size
    if kind not in _warmed_up:  # load kernels and libraries off the clock
        list(replace(job, request=replace(job.request, seconds=WARM_UP_SECONDS)).run(instances[:1]))
        _warmed_up.add(kind)
    return list(job.run_singly(instances))
