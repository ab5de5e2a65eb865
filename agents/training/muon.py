"""Muon (Jordan et al., 2024): momentum whose update to a matrix is made nearly orthogonal.

PyTorch's own version works in bfloat16, which most laptop CPUs emulate slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], lr: float) -> None:
        super().__init__([{"params": list(matrices)}], {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        by_shape: dict[tuple[int, ...], list[Tensor]] = {}
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape.setdefault(tuple(sorted(matrix.shape)), []).append(matrix)
        for shape, matrices in by_shape.items():  # stacked, since each is too small to fill a call
            updates = orthogonalise(torch.stack([_wide(self._ahead(one)) for one in matrices]))
            for matrix, update in zip(matrices, updates, strict=True):
                # This factor gives the update the size of Adam's, so that the two can share a rate.
                _wide(matrix).add_(update, alpha=-group["lr"] * 0.2 * shape[1] ** 0.5)

    def _ahead(self, matrix: Any) -> Tensor:
        """The gradient with Nesterov's momentum."""
        if "momentum" not in (state := self.state[matrix]):
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)


def _wide(matrix: Tensor) -> Tensor:
    return matrix.T if matrix.shape[0] > matrix.shape[1] else matrix


def orthogonalise(matrices: Tensor) -> Tensor:
    """(K, m, n) with m <= n: the same singular vectors, with singular values near 1."""
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        mixing = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, mixing, matrices, beta=a)
    return matrices
