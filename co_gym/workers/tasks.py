"""The messages between a caller and its workers, local or on Ray.

cloudpickle sends what a script defines by value, so a worker never runs the user's script.
"""

import traceback
from collections.abc import Sequence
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
        packed = cloudpickle.dumps(job)
        starts = range(0, len(bare), count)
        return [Task(packed, cloudpickle.dumps(bare[start : start + count])) for start in starts]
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


def _answers(task: Task) -> list[Timed]:
    try:
        job, instances = cloudpickle.loads(task.job), cloudpickle.loads(task.instances)
    except (ImportError, AttributeError) as error:
        raise Unsendable(str(error)) from error
    kind = hash(task.job), instances[0].size
    if kind not in _warmed_up:  # load kernels and libraries off the clock
        list(replace(job, request=replace(job.request, seconds=WARM_UP_SECONDS)).run(instances[:1]))
        _warmed_up.add(kind)
    return list(job.run_singly(instances))
