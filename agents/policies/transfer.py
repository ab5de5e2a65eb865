"""Move arrays between the host and a device in as few copies as possible.

A plain `.to(device)` makes the host wait until the GPU has done all the work in its queue, and so
does every read. On the CPU nothing here copies.
"""

from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

HOST = torch.device("cpu")
ALIGNMENT = 256
"""In bytes, as CUDA's own allocations have it."""


def upload(device: torch.device, *arrays: np.ndarray | Tensor | None) -> list[Any]:
    """The host's arrays as tensors on the device, in one copy that the host does not wait for.
    None stays None. On the CPU the tensors share the arrays' memory."""
    tensors = [torch.from_numpy(one) if isinstance(one, np.ndarray) else one for one in arrays]
    if device.type == "cpu" or all(one is None for one in tensors):
        return tensors
    sizes = [0 if one is None else one.nbytes for one in tensors]
    *starts, total = accumulate((size + -size % ALIGNMENT for size in sizes), initial=0)
    # A new buffer each time: PyTorch keeps a pool, and reuses none until its copy is done.
    pinned = torch.empty(total, dtype=torch.uint8, pin_memory=True)
    staged = pinned.numpy()
    for one, start, size in zip(tensors, starts, sizes, strict=True):
        if one is not None:
            array = one.numpy()
            staged[start : start + size].view(array.dtype).reshape(array.shape)[...] = array
    sent = pinned.to(device, non_blocking=True)
    return [
        None if one is None else sent[start : start + size].view(one.dtype).view(one.shape)
        for one, start, size in zip(tensors, starts, sizes, strict=True)
    ]


def upload_floats(device: torch.device, *arrays: np.ndarray) -> list[Tensor]:
    """The same, in the networks' single precision."""
    return upload(device, *(torch.from_numpy(one).float() for one in arrays))


def download(*tensors: Tensor) -> list[np.ndarray]:
    """Tensors of one type as arrays, in one read."""
    if tensors[0].is_cpu:
        return [one.numpy() for one in tensors]
    flat = torch.cat([one.flatten() for one in tensors]).cpu()
    parts = flat.split([one.numel() for one in tensors])
    return [part.view(one.shape).numpy() for part, one in zip(parts, tensors, strict=True)]
