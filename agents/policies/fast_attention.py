"""The default network: an attention model reshaped to learn quickly on a CPU.

Distances, or the problem's edges, bias the attention and the logits, so training starts from
something like nearest neighbour. The decoder's glimpse, which costs most of a step, gives way to a
look-ahead: the encoder guesses each node's successors, and a node's logit sees how much of that
guess is still open. Nodes about to be stranded stand out.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from co_gym.rollouts import Layout

from .base import (
    Decision,
    Fixed,
    Moment,
    Policy,
    action_scores,
    join_heads,
    open_nodes,
    rows_at,
    split_heads,
)
from .decider import MASKED
from .fused_decoder import LEAST_AHEAD, MARK_GAIN, Encoding, FusedDecoder

HEADS = 4
SUCCESSOR_WIDTH = 16
MOST_AT_ONE_GO, ROWS_AT_ONCE = 1000, 32
"""Above so many nodes, play on a CPU attends from a few rows at a time, which stay in the cache."""
LEAST_SCORE = -50.0
"""Below a row's best. Smaller weights change no sum, but soon are denormal and slow to multiply."""


class Relations(NamedTuple):
    pairs: Tensor | None  # (B, 2, N, N): distance and its log, or edges and their transpose
    points: Tensor | None  # (B, N, 2), in units of the typical gap between neighbours
    hidden: Tensor  # (B, N, N): added to scores, it hides padding and a node from itself

    @classmethod
    def of(cls, fixed: Fixed, structure: str) -> "Relations":
        present = fixed.present
        count = present.sum(dim=1)[:, None, None]
        itself = torch.eye(present.shape[1], device=present.device)
        hidden = MASKED * ~present[:, None] - 1e4 * itself  # a lone node falls back on itself
        if structure == "plane":
            points = fixed.nodes[..., :2] * count.sqrt()
            apart = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
            return cls(torch.stack([apart, torch.log(apart + 0.1)], dim=1), points, hidden)
        if fixed.edges is None:
            return cls(None, None, hidden)
        # On this scale a few neighbours, or a few cheap edges, can outweigh all the other nodes.
        edges = fixed.edges.sign() * torch.log1p(count * fixed.edges.abs())
        return cls(torch.stack([edges, edges.transpose(1, 2)], dim=1), None, hidden)

    def mixed(self, gains: Tensor) -> Tensor:
        """(B, K, N, N): the two matrices of `pairs`, weighted by `gains` (K, 2)."""
        assert self.pairs is not None
        return (gains @ self.pairs.flatten(2)).unflatten(2, self.pairs.shape[2:])


def first_head_gains(layout: Layout) -> nn.Parameter:
    """In a plane nearer is better. Edges may be costs or links, so heads try both signs."""
    planar, near = layout.structure == "plane", [[0, 0], [-0.5, 0], [-1.5, 0], [-3, 0]]
    heads = near if planar else [[1.5, 0], [0, 1], [-2, 0], [0, -2]]
    return nn.Parameter(torch.tensor(heads), requires_grad=not planar)


class EncoderLayer(nn.Module):
    def __init__(self, width: int, related: bool) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.combine = nn.Linear(width, width)
        self.from_offsets = nn.Linear(2 * HEADS, width, bias=False) if related else None
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, nodes: Tensor, bias: Tensor, relations: Relations) -> Tensor:
        queries, keys, values = split_heads(self.project(nodes), 3 * HEADS).chunk(3, dim=1)
        count, queries = nodes.shape[1], queries / keys.shape[3] ** 0.5
        in_parts = count > MOST_AT_ONE_GO and nodes.is_cpu and not torch.is_grad_enabled()
        at_once, parts = ROWS_AT_ONCE if in_parts else count, []
        if in_parts:
            keys, values = keys.contiguous(), values.contiguous()
        for rows in (slice(at, at + at_once) for at in range(0, count, at_once)):
            scores = queries[:, :, rows] @ keys.transpose(2, 3) + bias[:, :, rows]
            if in_parts:
                scores.sub_(scores.amax(dim=3, keepdim=True)).clamp_(min=LEAST_SCORE)
            weights = torch.softmax(scores, dim=3)
            part = nodes[:, rows] + self.combine(join_heads(weights @ values))
            if self.from_offsets is not None:
                part = part + self.from_offsets(join_heads(self._offsets(weights, relations, rows)))
            parts.append(part)
        nodes = torch.cat(parts, dim=1) if in_parts else parts[0]
        return nodes + self.feed_forward(nodes)

    def _offsets(self, weights: Tensor, relations: Relations, rows: slice) -> Tensor:
        """(B, heads, rows, 2): where the nodes that a head attends to lie, seen from each row."""
        if relations.points is not None:
            centres = (weights.flatten(1, 2) @ relations.points).unflatten(1, (HEADS, -1))
            return centres - relations.points[:, None, rows]
        assert relations.pairs is not None
        return torch.einsum("bhij,bcij->bhic", weights, relations.pairs[:, :, rows])


class FastAttentionPolicy(Policy):
    scored_share = 0.12

    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__(layout)
        related, planar = layout.structure != "set", layout.structure == "plane"
        self.embed = nn.Linear(layout.features, width)
        self.layers = nn.ModuleList(EncoderLayer(width, related) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, (layout.focus + layout.moves) * width, bias=False)
        self.placeholders = nn.Parameter(torch.zeros(layout.focus, 1, width))
        self.summarise = nn.Linear(width, width // 4, bias=False)
        self.from_state = nn.Linear(layout.context + width // 4, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width)
        )
        # One gate each for the stop, the look-ahead, the focus slots and the marks.
        self.gate_widths = [1, 1, layout.focus, layout.moves * layout.marks]
        self.gates = nn.Linear(width, sum(self.gate_widths))
        nn.init.zeros_(self.gates.weight)
        nn.init.zeros_(self.gates.bias)
        if layout.marks:
            self.mark_gains = nn.Linear(width, layout.moves * layout.marks)
        if related:
            self.to_successors = nn.Linear(width, 2 * SUCCESSOR_WIDTH, bias=False)
            self.head_gains = first_head_gains(layout)
            self.pair_gains = nn.Parameter(torch.tensor([[-1.0, -1], [-1.5, 0]]) * planar)

    def encode(self, fixed: Fixed) -> Encoding:
        return self.tables(fixed, *self.embedded(fixed))

    def embedded(self, fixed: Fixed) -> tuple[Tensor, Relations]:
        relations = Relations.of(fixed, self.layout.structure)
        bias = relations.hidden[:, None]
        if relations.pairs is not None:
            bias = bias + relations.mixed(self.head_gains)
        nodes = self.embed(3.5 * (fixed.nodes - 0.5))  # about unit variance, if uniform on [0, 1]
        for layer in self.layers:
            nodes = layer(nodes, bias, relations)
        return self.norm(nodes), relations

    def tables(self, fixed: Fixed, nodes: Tensor, relations: Relations) -> Encoding:
        """What a step looks up, from the nodes' embeddings (B, N, D)."""
        layout, width = self.layout, nodes.shape[2]
        projected = self.project(nodes).split(width, dim=2)
        focus_queries = [
            torch.cat([queries, placeholder.expand(len(nodes), 1, -1)], dim=1)
            for queries, placeholder in zip(projected, self.placeholders, strict=False)
        ]
        logit_keys = torch.cat(projected[layout.focus :], dim=1).transpose(1, 2) * (3 / width**0.5)
        mark_gains = (
            split_heads(self.mark_gains(nodes), layout.moves)[:, None] if layout.marks else None
        )
        return Encoding(
            fixed.present, focus_queries, self.summarise(nodes), logit_keys.contiguous(),
            mark_gains, *self._pair_tables(nodes, relations),
        )  # fmt: skip

    def _pair_tables(
        self, nodes: Tensor, relations: Relations
    ) -> tuple[list[Tensor], Tensor | None]:
        if relations.pairs is None:
            return [], None
        logit_bias, successor_bias = relations.mixed(self.pair_gains).unbind(dim=1)
        # The last focus is where the rollout stands; the others are places to head for.
        onward = relations.pairs[:, 0]
        tables = [onward.transpose(1, 2)] * (self.layout.focus - 1) + [onward, logit_bias]
        sources, targets = self.to_successors(nodes).chunk(2, dim=2)
        scores = sources / SUCCESSOR_WIDTH**0.5 @ targets.transpose(1, 2)
        successors = torch.softmax(scores + successor_bias + relations.hidden, dim=2)
        padded = [pad(table, (0, 0, 0, 1)) for table in tables]
        return padded, successors.transpose(1, 2).contiguous()

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        if moment.mask.is_cpu and not torch.is_grad_enabled():
            encoding.fused = encoding.fused or FusedDecoder(self, encoding)
            return encoding.fused(moment)
        layout = self.layout
        is_open = open_nodes(layout, moment.mask, encoding.present).float()
        summary = is_open @ encoding.summaries / is_open.sum(dim=2, keepdim=True).clamp(min=1)
        query = self.from_state(torch.cat([moment.context, summary], dim=2))
        for slot, table in enumerate(encoding.focus_queries):
            query = query + rows_at(table, moment.focus[..., slot])
        query = query + self.feed_forward(query)
        stop, look_gate, focus_gates, mark_gates = self.gates(query).split(self.gate_widths, dim=2)

        scores = (query @ encoding.logit_keys).unflatten(2, (layout.moves, -1))
        if encoding.successors is not None:
            bias = rows_at(encoding.focus_pairs[-1], moment.focus[..., -1])
            bias = bias.addcmul(
                look_gate - 1, torch.log(is_open @ encoding.successors + LEAST_AHEAD)
            )
            for slot, gate in enumerate(focus_gates.split(1, dim=2)):
                bias = bias.addcmul(
                    gate, rows_at(encoding.focus_pairs[slot], moment.focus[..., slot])
                )
            scores = scores + bias[:, :, None]
        if moment.marks is not None and encoding.mark_gains is not None:
            gates = mark_gates.unflatten(2, (layout.moves, 1, -1))
            for mark in range(layout.marks):
                gains = gates[..., mark] + encoding.mark_gains[..., mark]
                scores = scores.addcmul(gains, moment.marks[:, :, None, :, mark], value=MARK_GAIN)
        scores = action_scores(
            layout, scores, stop if layout.has_stop else None, moment.mask.shape[2]
        )
        return Decision(torch.where(moment.mask, scores, MASKED), query)
