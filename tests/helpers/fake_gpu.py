"""A stand-in for a CUDA GPU, for testing where tensors are and how often they travel.

Its tensors hold real data on the CPU, under PyTorch's otherwise unused device type `lazy`. As on a
GPU, they refuse `.numpy()` and refuse to mix with the host's. It says nothing about speed, about
CUDA's own kernels, or about races between a copy and the host.
"""

import sys
import weakref
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
import torch
import torch._dynamo  # optimisers load it late, and it must not meet our patches
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
DEVICE = torch.device("lazy", 0)
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.bincount, aten.equal}
"""The host needs their result, or its size, before it can go on."""
TAKES_HOST_TENSORS = {aten._pack_padded_sequence, aten._pack_padded_sequence_backward}


@dataclass
class Traffic:
    uploads: int = 0
    blocking_uploads: int = 0
    """Of those, the ones that were not from pinned memory and non-blocking."""
    reads: list[int] = field(default_factory=list)
    """The bytes of each blocking read."""


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=DEVICE
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise RuntimeError("this tensor has outlived its fake GPU")

    def __repr__(self):
        return f"OnDevice({self.shape}, {self.dtype})"

    def __deepcopy__(self, memo):
        twin = self.detach().clone()
        is_weight = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(twin, self.requires_grad) if is_weight else twin

    def tolist(self):
        return self.cpu().tolist()


class FakeGpu(TorchDispatchMode):
    def __init__(self, memory):
        super().__init__()
        self.memory, self.traffic = memory, Traffic()
        self.largest_tensor = memory
        """Making a larger one runs out of memory."""
        self._pinned = weakref.WeakSet()

    def count_afresh(self):
        self.traffic = Traffic()
        return self.traffic

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        from_device = any(isinstance(one, OnDevice) for one in tensors)
        wanted = kwargs.get("device")
        to_device = from_device if wanted is None else wanted.type == DEVICE.type
        if func._can_decompose():  # inference mode hands over `to`, `item` and the like whole
            with self:
                return func.decompose(*args, **kwargs)
        if kwargs.pop("pin_memory", False):
            made = func(*args, **kwargs)
            self._pinned.add(made.untyped_storage())
            return made
        if not from_device and not to_device:
            return func(*args, **kwargs)

        self._check_and_count(func, args, kwargs, tensors, to_device)
        if wanted is not None:
            kwargs["device"] = torch.device("cpu")
        held_args, held_kwargs = tree_map_only(OnDevice, lambda one: one.held, (args, kwargs))
        made = func(*held_args, **held_kwargs)
        if func._schema.is_mutable and isinstance(made, torch.Tensor):
            target = kwargs.get("out", args[0])
            if target.shape != made.shape or target.stride() != made.stride():  # as by `squeeze_`
                with torch._C._DisableTorchDispatch(), torch.utils._mode_utils.no_dispatch():
                    target.data = OnDevice(made)
            return target
        if not to_device:
            return made
        if func.overloadpacket is aten._pack_padded_sequence:  # its batch sizes stay on the host
            return OnDevice(made[0]), made[1]
        with torch.inference_mode(
            args[0].is_inference() if func.is_view else torch.is_inference_mode_enabled()
        ):
            return tree_map_only(torch.Tensor, self._placed, made)

    def _placed(self, tensor):
        if tensor.untyped_storage().nbytes() > self.largest_tensor:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate\nmore than it has")
        return OnDevice(tensor)

    def _check_and_count(self, func, args, kwargs, tensors, to_device):
        op = func.overloadpacket
        # CUDA takes a host tensor without dimensions as a plain number.
        on_host = [one for one in tensors if not isinstance(one, OnDevice) and one.ndim]
        if op is aten._to_copy:
            self._copy(args[0], to_device, kwargs.get("non_blocking", False))
        elif op is aten.copy_:
            self._copy(args[1], isinstance(args[0], OnDevice), args[2:] == (True,))
        elif op in INDEXING and isinstance(args[0], OnDevice):
            for index in (one for one in args[1] if one is not None):
                self._copy(index, True, False)
                if isinstance(index, OnDevice) and index.dtype == torch.bool:
                    self.traffic.reads.append(8)
        elif op in WAITING:
            self.traffic.reads.append(8)
        elif op in INDEXING or (on_host and op not in TAKES_HOST_TENSORS):
            raise RuntimeError(f"{func} was given tensors of both the device and the host")

    def _copy(self, source, to_device, non_blocking):
        if isinstance(source, OnDevice) and not to_device:
            self.traffic.reads.append(source.numel() * source.element_size())
        elif to_device and not isinstance(source, OnDevice):
            self.traffic.uploads += 1
            pinned = source.untyped_storage() in self._pinned
            self.traffic.blocking_uploads += not (pinned and non_blocking)


class HostGenerator(torch.Generator):
    def __new__(cls, device=None):
        return super().__new__(cls)


@contextmanager
def fake_gpu(memory=8e9):
    """Within it, `device="cuda"` means the stand-in."""
    gpu, move = FakeGpu(memory), torch.nn.Module.to
    properties = SimpleNamespace(total_memory=memory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch.cuda, "device_count", lambda: 1)
        patch.setattr(torch.cuda, "get_rng_state", lambda device: None)
        patch.setattr(torch.cuda, "set_rng_state", lambda state, device: None)
        patch.setattr(torch.cuda, "get_device_properties", lambda device: properties)
        patch.setattr(
            torch.nn.Module,
            "to",
            lambda own, where: move(own, DEVICE if where == "cuda" else where),
        )
        patch.setattr(torch, "Generator", HostGenerator)
        patch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)
        torch._C._set_only_lift_cpu_tensors(True)  # or `torch.tensor` would bypass the mode
        try:
            with gpu:
                yield gpu
        finally:
            torch._C._set_only_lift_cpu_tensors(False)
