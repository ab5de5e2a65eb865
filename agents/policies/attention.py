"""The attention model as Kool, van Hoof and Welling (2019) published it.

One input map serves all nodes; a depot differs by its features. Where a problem has edges, which
none of the paper's do, each head adds a learned multiple of them to its attention scores.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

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

HEADS = 8
CLIP = 10.0


class EncoderLayer(nn.Module):
    def __init__(self, width: int, has_edges: bool) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width, bias=False)
        self.combine = nn.Linear(width, width, bias=False)
        self.edge_gain = nn.Parameter(torch.randn(HEADS, 1, 1)) if has_edges else None
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(2))

    def forward(self, nodes: Tensor, fixed: Fixed) -> Tensor:
        bias = (MASKED * ~fixed.present)[:, None, None]
        if self.edge_gain is not None and fixed.edges is not None:
            bias = bias + self.edge_gain * fixed.edges[:, None]
        queries, keys, values = split_heads(self.project(nodes), 3 * HEADS).chunk(3, dim=1)
        heard = scaled_dot_product_attention(queries, keys, values, bias)
        nodes = self._normalise(0, nodes + self.combine(join_heads(heard)))
        return self._normalise(1, nodes + self.feed_forward(nodes))

    def _normalise(self, index: int, nodes: Tensor) -> Tensor:
        # A training batch has one size, so no padding enters the statistics.
        return self.norms[index](nodes.flatten(0, 1)).view_as(nodes)


class Encoder(nn.Module):
    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Linear(layout.features, width)
        has_edges = layout.structure == "edges"
        self.layers = nn.ModuleList(EncoderLayer(width, has_edges) for _ in range(layers))

    def forward(self, fixed: Fixed) -> tuple[Tensor, Tensor]:
        """The nodes (B, N, D) and their mean (B, 1, D)."""
        nodes = self.embed(fixed.nodes)
        for layer in self.layers:
            nodes = layer(nodes, fixed)
        weights = fixed.present / fixed.present.sum(dim=1, keepdim=True)
        return nodes, weights[:, None] @ nodes


class Encoding(NamedTuple):
    present: Tensor  # (B, N)
    graph_query: Tensor  # (B, 1, D)
    focus_queries: list[Tensor]  # (B, N + 1, D) for each focus slot; the last row stands for none
    keys: Tensor  # (B, heads, N, D / heads)
    values: Tensor
    logit_keys: Tensor  # (B, D, moves × N)


class AttentionPolicy(Policy):
    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__(layout)
        self.encoder = Encoder(layout, width, layers)
        self.placeholders = nn.Parameter(torch.empty(layout.focus, width).uniform_(-1, 1))
        self.from_graph = nn.Linear(width, width, bias=False)
        self.from_context = nn.Linear(layout.context, width, bias=False)
        self.from_focus = nn.ModuleList(
            nn.Linear(width, width, bias=False) for _ in range(layout.focus)
        )
        self.project = nn.Linear(width, (2 + layout.moves) * width, bias=False)
        self.combine = nn.Linear(width, width, bias=False)
        self.stop = nn.Linear(width, 1) if layout.has_stop else None
        # Changing features shift the keys and values, as the paper does for split deliveries.
        shape = (2 + layout.moves, width, layout.marks)
        self.from_marks = nn.Parameter(torch.empty(shape).uniform_(-1, 1)) if layout.marks else None

    def encode(self, fixed: Fixed) -> Encoding:
        nodes, mean = self.encoder(fixed)
        keys, values, *logit_keys = self.project(nodes).split(nodes.shape[2], dim=2)
        focus_queries = [
            project(torch.cat([nodes, placeholder.expand(len(nodes), 1, -1)], dim=1))
            for project, placeholder in zip(self.from_focus, self.placeholders, strict=True)
        ]
        return Encoding(
            fixed.present,
            self.from_graph(mean),
            focus_queries,
            split_heads(keys, HEADS).contiguous(),
            split_heads(values, HEADS).contiguous(),
            torch.cat(logit_keys, dim=1).transpose(1, 2),
        )

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        query = encoding.graph_query + self.from_context(moment.context)
        for slot, table in enumerate(encoding.focus_queries):
            query = query + rows_at(table, moment.focus[..., slot])
        glimpse = self.combine(join_heads(self._glimpse(encoding, moment, query)))

        scores = (glimpse @ encoding.logit_keys).unflatten(2, (self.layout.moves, -1))
        if self.from_marks is not None:
            gains = torch.einsum("bqd,kdm->bqkm", glimpse, self.from_marks[2:])
            scores = scores + torch.einsum("bqkm,bqnm->bqkn", gains, moment.marks)
        stop = None if self.stop is None else self.stop(glimpse)
        scores = action_scores(self.layout, scores, stop, moment.mask.shape[2])
        scores = CLIP * torch.tanh(scores / query.shape[2] ** 0.5)
        return Decision(torch.where(moment.mask, scores, MASKED), glimpse)

    def _glimpse(self, encoding: Encoding, moment: Moment, query: Tensor) -> Tensor:
        visible = open_nodes(self.layout, moment.mask, encoding.present)
        visible = visible | (encoding.present[:, None] & ~visible.any(dim=2, keepdim=True))
        bias, queries = (MASKED * ~visible)[:, None], split_heads(query, HEADS)
        if self.from_marks is None:
            return scaled_dot_product_attention(queries, encoding.keys, encoding.values, bias)
        to_keys, to_values = self.from_marks[:2].unflatten(1, (HEADS, -1))  # (heads, d, marks)
        scores = queries @ encoding.keys.transpose(2, 3)
        scores = scores + torch.einsum("bhqm,bqnm->bhqn", queries @ to_keys, moment.marks)
        weights = torch.softmax(scores / queries.shape[3] ** 0.5 + bias, dim=3)
        mean_marks = torch.einsum("bhqn,bqnm->bhqm", weights, moment.marks)
        return weights @ encoding.values + mean_marks @ to_values.transpose(1, 2)
