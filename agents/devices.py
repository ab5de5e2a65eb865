"""The `device` argument, and torch's generator. Torch is loaded only where it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

from co_gym.errors import InputError, unknown


def check_device(name: str) -> str:
    if name == "cpu":
        return name
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if str(name).startswith("cuda") and not gpus:
        raise InputError(f"device {name} was asked for, but PyTorch finds no CUDA GPU here")
    if name not in ("cuda", *gpus):
        raise unknown("device", name, ["cpu", "cuda", *gpus])
    return name


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """For making networks. The caller gets the global generator back as it was."""
    import torch

    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        torch.default_generator.manual_seed(seed)
        yield
