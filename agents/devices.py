"""The `device` argument."""

import torch

from co_gym.errors import InputError, unknown


def find_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device(name)
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name.startswith("cuda") and not gpus:
        raise InputError(f"device {name} was asked for, but PyTorch finds no CUDA GPU here")
    if name not in ("cuda", *gpus):
        raise unknown("device", name, ["cpu", "cuda", *gpus])
    return torch.device(name)
