"""The `device` argument, its memory, and torch's generator. Torch is loaded only when needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from co_gym.errors import InputError, unknown


class OutOfMemory(InputError):
    """The GPU's memory was too small for what was asked."""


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


def device_memory(device: Any) -> float:
    """A GPU's bytes in all. What is free changes, and would make a seed's results change too."""
    import torch

    return torch.cuda.get_device_properties(device).total_memory


@contextmanager
def explaining_memory(advice: Callable[[], str]) -> Iterator[None]:
    """Turn running out of a GPU's memory into one line that ends with the `advice`."""
    try:
        yield
    except (RuntimeError, OutOfMemory) as error:
        # PyTorch's allocator, CUDA itself and its libraries each have an error of their own.
        if not any(sign in str(error) for sign in ("out of memory", "_ALLOC_FAILED")):
            raise
        raise OutOfMemory(f"the GPU ran out of memory {advice()}") from error


def placed(network: Any, device: str) -> Any:
    """The network on the device, ready to play."""
    with explaining_memory(lambda: "for the agent's weights; free some, or use the device cpu"):
        return network.to(device).eval()


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Seed the CPU's generator, which makes the networks. The caller gets it back as it was."""
    import torch

    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        torch.default_generator.manual_seed(seed)
        yield
