"""Additive attention, v·tanh(W_r r + W_q q), from which the recurrent networks are built.

Written with tensors it makes a (B, Q, N, D) array and spends most of a step on that. On the CPU a
kernel does without the array, skips hidden nodes, and needs no tanh, since
tanh(a + b) = 1 − 2 / (1 + exp(2a)·exp(2b)).
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.support.kernels import kernel

from .decider import MASKED

LARGEST_TERM = 20.0
"""Beyond this the product of two exponentials would leave float32."""
FAST_MATH = {"reassoc", "contract", "arcp"}
"""Not all of it: a NaN must still come through to the loss."""


class Keys(NamedTuple):
    plain: Tensor  # (B, N, D)
    grown: np.ndarray | None  # exp(2 × plain), on the CPU


class AdditiveAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.from_reference = nn.Linear(width, width, bias=False)
        self.from_query = nn.Linear(width, width)
        self.gains = nn.Parameter(torch.empty(width).uniform_(-1, 1) / width**0.5)

    def keys(self, references: Tensor) -> Keys:
        plain = self.from_reference(references)
        return Keys(plain, _grown(plain) if plain.is_cpu else None)

    def scores(self, keys: Keys, queries: Tensor, visible: Tensor) -> Tensor:
        """(B, Q, N), and 0 where not `visible`."""
        queries = self.from_query(queries)
        if keys.grown is None:
            return torch.tanh(keys.plain[:, None] + queries[:, :, None]) @ self.gains * visible
        return _FusedScores.apply(*keys, queries, self.gains, visible)

    def weights(self, keys: Keys, queries: Tensor, visible: Tensor) -> Tensor:
        return torch.where(visible, self.scores(keys, queries, visible), MASKED).softmax(dim=2)


def _grown(terms: Tensor) -> np.ndarray:
    clamped = terms.detach().clamp(-LARGEST_TERM, LARGEST_TERM)
    return clamped.mul_(2 / math.log(2)).exp2_().contiguous().numpy()  # twice as quick as exp


class _FusedScores(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, keys: Tensor, grown: np.ndarray, queries: Tensor, gains: Tensor, visible: Tensor
    ) -> Tensor:
        ctx.arrays = grown, _grown(queries), gains.detach().numpy(), visible.contiguous().numpy()
        return torch.from_numpy(_scores(*ctx.arrays))

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> Any:
        keys, queries, gains, visible = ctx.arrays
        gradients = _gradients(keys, queries, gains, visible, upstream[0].contiguous().numpy())
        to_keys, to_queries, to_gains = map(torch.from_numpy, gradients)
        return to_keys, None, to_queries, to_gains, None


@kernel(fastmath=FAST_MATH, error_model="numpy")
def _scores(
    keys: np.ndarray, queries: np.ndarray, gains: np.ndarray, visible: np.ndarray
) -> np.ndarray:
    scores, one, total = np.zeros(visible.shape, np.float32), np.float32(1), gains.sum()
    for row in range(len(keys)):
        for query in range(queries.shape[1]):
            for node in range(keys.shape[1]):
                if visible[row, query, node]:
                    lost = np.float32(0)
                    for unit in range(len(gains)):
                        product = keys[row, node, unit] * queries[row, query, unit]
                        lost += gains[unit] / (one + product)
                    scores[row, query, node] = total - 2 * lost
    return scores


@kernel(fastmath=FAST_MATH, error_model="numpy")
def _gradients(
    keys: np.ndarray, queries: np.ndarray, gains: np.ndarray, visible: np.ndarray,
    upstream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    to_keys, to_queries = np.zeros_like(keys), np.zeros_like(queries)
    to_gains, one = np.zeros_like(gains), np.float32(1)
    for row in range(len(keys)):
        for query in range(queries.shape[1]):
            for node in range(keys.shape[1]):
                weight = upstream[row, query, node]
                if visible[row, query, node] and not abs(weight) < 1e-20:  # denormals are slow
                    for unit in range(len(gains)):
                        product = keys[row, node, unit] * queries[row, query, unit]
                        tanh = one - np.float32(2) / (one + product)
                        slope = weight * gains[unit] * (one - tanh * tanh)
                        to_keys[row, node, unit] += slope
                        to_queries[row, query, unit] += slope
                        to_gains[unit] += weight * tanh
    return to_keys, to_queries, to_gains
