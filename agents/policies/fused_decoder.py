"""`FastAttentionPolicy.decide` for play on a CPU, where no gradient is wanted.

A step works on small tensors, so most of its time would go on PyTorch's calls and temporaries.
Here PyTorch multiplies the matrices, and two kernels do all that lies between.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from co_gym.support.kernels import kernel

from .additive import FAST_MATH
from .base import Decision, Moment, open_nodes
from .decider import MASKED

MARK_GAIN = 10.0
"""Marks lie within ±1, and their small differences must be able to decide a move."""
LEAST_AHEAD = 0.02
"""Added to the look-ahead before its log is taken."""


@dataclass
class Encoding:
    present: Tensor  # (B, N)
    focus_queries: list[Tensor]  # (B, N + 1, D) for each focus slot; the last row stands for none
    summaries: Tensor  # (B, N, D / 4), averaged over the open nodes
    logit_keys: Tensor  # (B, D, moves × N)
    mark_gains: Tensor | None  # (B, 1, moves, N, marks)
    focus_pairs: list[Tensor]  # (B, N + 1, N) for each focus slot, and last the logits' own bias
    successors: Tensor | None  # (B, N, N): column j is a distribution over j's successors
    fused: FusedDecoder | None = None


class FusedDecoder:
    """It holds the weights as they were when it was made, so it lasts for one encoding."""

    def __init__(self, policy: Any, encoding: Encoding) -> None:
        count, rows = encoding.present.shape
        self.layout, self.present = policy.layout, encoding.present
        self.successors = encoding.successors
        self.summaries = torch.cat([encoding.summaries, torch.ones(count, rows, 1)], dim=2)
        self.from_state = _array(policy.from_state.weight.T), _array(policy.from_state.bias)
        self.focus_queries = _array(torch.stack(encoding.focus_queries))
        first, _, second = (dict(layer.named_parameters()) for layer in policy.feed_forward)
        self.first, self.second = ((one["bias"], one["weight"].T) for one in (first, second))
        gates = policy.gates.weight.T.expand(count, -1, -1)
        self.keys = torch.cat([gates, encoding.logit_keys], dim=2)
        self.gate_biases = _array(policy.gates.bias)
        self.pairs = _array(torch.stack(encoding.focus_pairs) if encoding.focus_pairs else None)
        gains = encoding.mark_gains
        self.mark_gains = _array(None if gains is None else gains[:, 0].mT)

    def __call__(self, moment: Moment) -> Decision:
        # Through bytes, which PyTorch converts several times as fast as booleans.
        is_open = open_nodes(self.layout, moment.mask, self.present).view(torch.uint8).float()
        focus, sums = moment.focus.numpy(), torch.bmm(is_open, self.summaries).numpy()
        made = _queries(moment.context.numpy(), sums, focus, *self.from_state, self.focus_queries)
        query = torch.from_numpy(made)
        flat = query.view(-1, made.shape[2])
        hidden = torch.addmm(self.first[0], flat, self.first[1]).relu_()
        flat.addmm_(hidden, self.second[1]).add_(self.second[0])
        ahead = is_open
        if self.successors is not None:
            ahead = torch.bmm(is_open, self.successors).add_(LEAST_AHEAD).log_()
        logits = _logits(
            torch.bmm(query, self.keys).numpy(), self.gate_biases, ahead.numpy(), focus, self.pairs,
            _array(moment.marks), self.mark_gains, moment.mask.numpy(), self.layout.moves,
            self.layout.has_stop,
        )  # fmt: skip
        return Decision(torch.from_numpy(logits), query)


_NOTHING = np.zeros((0, 0, 0, 0), np.float32)


def _array(tensor: Tensor | None) -> np.ndarray:
    return _NOTHING if tensor is None else np.ascontiguousarray(tensor.detach().numpy())


@kernel(nogil=True, fastmath=FAST_MATH, error_model="numpy")
def _queries(
    context: np.ndarray, sums: np.ndarray, focus: np.ndarray, weights: np.ndarray,
    biases: np.ndarray, focus_queries: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """(B, Q, D). The last of `sums` (B, Q, ·) counts the open nodes."""
    count, queries, known = context.shape
    width = len(biases)
    made = np.empty((count, queries, width), np.float32)
    for row in range(count):
        for query in range(queries):
            for unit in range(width):
                made[row, query, unit] = biases[unit]
            share = np.float32(1) / max(sums[row, query, -1], np.float32(1))
            for source in range(len(weights)):
                if source < known:
                    value = context[row, query, source]
                else:
                    value = sums[row, query, source - known] * share
                for unit in range(width):
                    made[row, query, unit] += value * weights[source, unit]
            for slot in range(focus.shape[2]):
                node = _table_row(focus[row, query, slot], focus_queries.shape[2])
                for unit in range(width):
                    made[row, query, unit] += focus_queries[slot, row, node, unit]
    return made


@kernel(nogil=True, fastmath=FAST_MATH, error_model="numpy")
def _logits(
    products: np.ndarray, gate_biases: np.ndarray, ahead: np.ndarray, focus: np.ndarray,
    pairs: np.ndarray, marks: np.ndarray, mark_gains: np.ndarray, mask: np.ndarray, moves: int,
    has_stop: bool,
) -> np.ndarray:  # fmt: skip
    """(B, Q, A). `products` holds the gates without their biases, and then (moves × N) scores."""
    logits, gates = np.empty(mask.shape, np.float32), np.empty_like(gate_biases)
    targets, slots, kinds = (mask.shape[2] - has_stop) // moves, focus.shape[2], marks.shape[3]
    scores, masked = np.empty(targets, np.float32), np.float32(MASKED)
    for row in range(mask.shape[0]):
        for query in range(mask.shape[1]):
            for gate in range(len(gates)):
                gates[gate] = products[row, query, gate] + gate_biases[gate]
            logits[row, query, -1] = gates[0] if mask[row, query, -1] else masked
            for move in range(moves):
                first = np.uint64(len(gates) + move * ahead.shape[2])
                for node in range(targets):
                    scores[node] = products[row, query, first + np.uint64(node)]
                for table in range(len(pairs)):
                    at = _table_row(focus[row, query, min(table, slots - 1)], pairs.shape[2])
                    gain = gates[2 + table] if table < slots else np.float32(1)
                    for node in range(targets):
                        scores[node] += gain * pairs[table, row, at, node]
                if len(pairs):
                    gain = gates[1] - np.float32(1)
                    for node in range(targets):
                        scores[node] += gain * ahead[row, query, node]
                for kind in range(kinds):
                    gain = gates[2 + slots + move * kinds + kind]
                    for node in range(targets):
                        whole = (gain + mark_gains[row, move, kind, node]) * np.float32(MARK_GAIN)
                        scores[node] += whole * marks[row, query, node, kind]
                first = np.uint64(move * targets)
                for node in range(targets):
                    action, score = first + np.uint64(node), scores[node]
                    logits[row, query, action] = score if mask[row, query, action] else masked
    return logits


@kernel(inline="always")
def _table_row(node: int, rows: int) -> Any:
    """Unsigned, so that the loops that use it can be vectorised."""
    return np.uint64(node if node >= 0 else rows - 1)
