"""Workers on a Ray cluster that the user has started."""

import os
import socket
from collections import deque
from collections.abc import Generator, Sequence
from typing import Any
from urllib.parse import urlsplit

import ray

from ..errors import InputError
from ..problem import Instance
from .base import Job, Timed, Workers
from .tasks import perform, split, unpack

CONNECT_SECONDS = 10


class RayCluster(Workers):
    elsewhere = True

    def __init__(self) -> None:
        self._owns_connection = not ray.is_initialized()
        if self._owns_connection:
            _connect()
        self._perform = ray.remote(perform)
        self._pending: set[Any] = set()

    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        cores = max(1, int(ray.cluster_resources().get("CPU", 0)))
        replies: deque[Any] = deque()
        for task in split(job, instances, cores):
            replies.append(self._perform.remote(task))
            self._pending.add(replies[-1])
        while replies:
            try:
                reply = ray.get(replies[0])
            except ray.exceptions.RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise ChildProcessError(f"a task failed on the Ray cluster: {cause}") from error
            self._pending.remove(replies.popleft())
            yield from unpack(reply)

    def close(self) -> None:
        while self._pending:
            ray.cancel(self._pending.pop(), force=True)
        if self._owns_connection:
            ray.shutdown()


def _connect() -> None:
    address = os.environ.get("RAY_ADDRESS")
    if not address:
        raise InputError("name the Ray cluster in RAY_ADDRESS, or call ray.init() first")
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if place.port is not None:  # Ray itself would go on trying for minutes
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        ray.init(address, logging_level="error")
    except (OSError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join a Ray cluster at {address}: {error}") from None
