"""Embed the nodes of one state: by attention for points and sets, and along edges for graphs.

Shapes: S states, N node rows, P foci, D the width. `live` (S, N) is 1 for the nodes that still
matter.
"""

import torch
from torch import Tensor, nn

from co_gym.rollouts import Layout

from .base import Fixed
from .fast_attention import HEADS, EncoderLayer, Relations, first_head_gains

CLOSED_BIAS = [0.0, -6.0, -6.0, -6.0]
"""Of each head towards a node that is not live, at first."""


class AttendingEncoder(nn.Module):
    def __init__(self, layout: Layout, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.structure, planar = layout.structure, layout.structure == "plane"
        self.embed = nn.Linear(inputs + 2 * layout.focus * planar, width)
        self.layers = nn.ModuleList(EncoderLayer(width, planar) for _ in range(layers))
        self.closed_bias = nn.Parameter(torch.tensor(CLOSED_BIAS).view(HEADS, 1, 1))
        self.head_gains = first_head_gains(layout) if planar else None

    def forward(
        self, fixed: Fixed, inputs: Tensor, context: Tensor, focus: Tensor, live: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The inputs with what is added to them here, and the embeddings (S, N, D)."""
        relations = Relations.of(fixed, self.structure)
        bias = relations.hidden[:, None] + (1 - live[:, None, None]) * self.closed_bias
        if self.head_gains is not None and relations.pairs is not None:
            bias = bias + relations.mixed(self.head_gains)
            distances = [0.5 * _from_foci(table, focus) for table in relations.pairs.unbind(dim=1)]
            inputs = torch.cat([inputs, *distances], dim=2)
        nodes = self.embed(inputs) + context
        for layer in self.layers:
            nodes = layer(nodes, bias, relations)
        return inputs, nodes


class PassingEncoder(nn.Module):
    def __init__(self, layout: Layout, inputs: int, width: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Linear(inputs + 2 * layout.focus + 2, width)
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))
            for _ in range(layers)
        )

    def forward(
        self, fixed: Fixed, inputs: Tensor, context: Tensor, focus: Tensor, live: Tensor
    ) -> tuple[Tensor, Tensor]:
        assert fixed.edges is not None
        directions, live = (fixed.edges, fixed.edges.transpose(1, 2)), live[..., None]
        # Only products are used, so that an edge list can stand in for the matrix.
        foci = (focus[:, None] == torch.arange(live.shape[1], device=live.device)[:, None]).float()
        links = torch.cat([edges @ foci for edges in reversed(directions)], dim=2)
        links = links.sign() * torch.log1p(fixed.present.sum(dim=1)[:, None, None] * links.abs())
        # The weight of a node's edges to live nodes, and the sum of its shares of theirs.
        weights = fixed.edges.abs()
        degrees = weights @ live
        tallies = torch.cat([degrees, weights @ (live / (degrees + 1e-6))], dim=2)
        inputs = torch.cat([inputs, 0.5 * links, torch.log1p(tallies)], dim=2)

        nodes, damping = self.embed(inputs) + context, degrees.clamp(min=1).rsqrt()
        for layer in self.layers:
            normed = self.norm(nodes)
            halves = zip(directions, (normed * live).chunk(2, dim=2), strict=True)
            sums = [edges @ half * damping for edges, half in halves]
            nodes = nodes + layer(torch.cat([normed, *sums], dim=2))
        return inputs, nodes


def _from_foci(table: Tensor, focus: Tensor) -> Tensor:
    """(S, N, P): the rows of `table` (S, N, N) at the foci, and 0 where there is none."""
    rows = table.gather(1, focus.clamp(min=0)[..., None].expand(-1, -1, table.shape[2]))
    return (rows * (focus >= 0)[..., None]).transpose(1, 2)
