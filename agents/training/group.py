"""Ranks that torchrun started, joined by gloo. They exchange plain tensors, never pickles."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor, nn

from co_gym.errors import InputError
from co_gym.support.output import PathLike

from .ranks import Ranks, SharedError

TIMEOUT = timedelta(minutes=30)
"""For a machine that falls silent. A process that dies is noticed at once."""


class Group(Ranks):
    def __init__(self) -> None:
        self.rank, self.count = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self.local_rank = int(os.environ["LOCAL_RANK"])
        self.local_count = int(os.environ["LOCAL_WORLD_SIZE"])
        # Not torch's default group, which the user's script may have made or may want to make.
        store = dist.PrefixStore(self._meeting(), _store())
        self._gloo: Any = dist.ProcessGroupGloo(store, self.rank, self.count, TIMEOUT)

    def leave(self) -> None:
        """Close the connections, so that no rank goes on waiting for this one."""
        del self._gloo

    def own_stream(self, shared: np.random.Generator) -> np.random.Generator:
        if self.count == 1:
            return shared
        return np.random.default_rng([int(shared.integers(2**63)), self.rank])

    @torch.no_grad()
    def average(self, network: nn.Module, figures: Tensor) -> Tensor:
        weights = [one for one in network.parameters() if one.requires_grad]
        # A weight that no rank used must keep having no gradient, or the optimiser would move it.
        used = figures.new_tensor([one.grad is not None for one in weights])
        gradients = [torch.zeros_like(one) if one.grad is None else one.grad for one in weights]
        buffers = [one for one in network.buffers() if one.is_floating_point()]
        figures = figures.clone()
        tensors = [figures, used, *gradients, *buffers]
        flat = torch.cat([one.reshape(-1) for one in tensors])
        means = self._reduce(flat.cpu()).div_(self.count).to(flat.device)
        for tensor, mean in zip(tensors, means.split([t.numel() for t in tensors]), strict=True):
            tensor.copy_(mean.view_as(tensor))
        for weight, gradient, share in zip(weights, gradients, used.tolist(), strict=True):
            weight.grad = gradient if share else None
        return figures

    def highest(self, *values: float) -> list[float]:
        return self._reduce(torch.tensor(values, dtype=torch.float64), highest=True).tolist()

    def gather(self, values: np.ndarray) -> np.ndarray:
        rows = np.zeros((self.count, len(values)), values.dtype)
        rows[self.rank] = values
        return self._reduce(torch.from_numpy(rows)).numpy().ravel()

    def broadcast(self, data: bytes, source: int = 0) -> bytes:
        (length,) = self.highest(len(data) if self.rank == source else 0)
        buffer = torch.zeros(int(length), dtype=torch.uint8)
        if self.rank == source:
            buffer.numpy()[:] = np.frombuffer(data, np.uint8)
        _wait(self._gloo.broadcast(buffer, source))
        return buffer.numpy().tobytes()

    @contextmanager
    def together(self) -> Iterator[None]:
        mistake = None
        try:
            yield
        except (InputError, OSError) as error:
            mistake = error
        failed = np.flatnonzero(self.gather(np.array([mistake is not None], np.int64)))
        if len(failed):
            text = self.broadcast(str(mistake).encode(errors="replace"), int(failed[0])).decode()
            raise SharedError(f"rank {failed[0]}: {text}" if failed[0] else text) from mistake

    def note_created(self, folder: PathLike) -> None:
        _store().set(_creator_key(folder), str(os.getpid()))

    def created_before_restart(self, folder: PathLike) -> bool:
        key = _creator_key(folder)
        return _store().check([key]) and int(_store().get(key)) != os.getpid()

    def _reduce(self, tensor: Tensor, highest: bool = False) -> Tensor:
        _wait(self._gloo.allreduce([tensor], dist.ReduceOp.MAX if highest else dist.ReduceOp.SUM))
        return tensor

    def _meeting(self) -> str:
        """A new name that all the ranks agree on.

        torchrun's store outlives a restart, with the dead ranks' addresses in it, and its count of
        restarts can differ between machines. So each rank asks the leader, under a new name too.
        """
        store, name = _store(), uuid.uuid4().hex
        if self.leads:
            while store.add(f"{name}/heard", 0) < self.count - 1:
                for rank in range(1, self.count):
                    store.set(f"{store.get(f'asking/{rank}').decode()}/answer", name)
                time.sleep(0.02)
            return name
        store.set(f"asking/{self.rank}", name)
        name = store.get(f"{name}/answer").decode()
        store.add(f"{name}/heard", 1)
        return name


@cache
def _store() -> dist.Store:
    store, _, _ = next(dist.rendezvous("env://", timeout=TIMEOUT))
    return dist.PrefixStore("co-gym", store)


def _creator_key(folder: PathLike) -> str:
    return f"creator/{os.path.abspath(folder)!a}"


def _wait(work: dist.Work) -> None:
    try:
        work.wait()
    except RuntimeError as error:
        raise ConnectionError(
            "another rank has stopped; --resume continues from the last checkpoint"
        ) from error
