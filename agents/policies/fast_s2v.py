"""structure2vec made to learn in minutes, and to carry over to much larger graphs.

Beside the paper's: rounds with weights of their own and skip connections, inputs in units of the
instance's typical values, and no nodes that are out of play. Shapes: S states, K nodes over all the
states, D the width.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.capabilities import SparseGraph, sparse_edges
from co_gym.instances.sizes import sample
from co_gym.rollouts import Layout, Rollouts
from co_gym.support.options import configure

from .base import Fixed
from .recipe import PUBLISHED, Preset, Recipe
from .s2v import Graphs, Nodes, PaperS2V, QPolicy, States
from .subgraphs import TALLIES, Subgraphs

NODE_VALUE = 0.25
"""A state's value is a sum over its nodes, so that it grows with the graph. This scales each."""


class FastS2V(QPolicy):
    logit_scale = 50.0
    """Good moves differ by hundredths of a typical reward, and sampling should tell them apart."""

    def __init__(self, layout: Layout, width: int, rounds: int, drops_nodes: bool) -> None:
        super().__init__(layout, drops_nodes)
        inputs = layout.features + 2 * layout.marks + layout.moves + layout.focus + TALLIES
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.embed = nn.Linear(inputs, width)
        self.rounds = nn.ModuleList(Round(width) for _ in range(rounds))
        self.own = nn.Linear(width, width)
        self.whole = nn.Linear(width + layout.context, width)
        self.read = nn.Linear(width, 1 + layout.moves)
        nn.init.zeros_(self.read.weight)
        nn.init.zeros_(self.read.bias)

    def encode(self, fixed: Fixed) -> Graphs:
        graphs, features = super().encode(fixed), self.layout.features
        magnitudes = fixed.nodes.abs().numpy()
        units = _means(magnitudes.sum(axis=1), np.count_nonzero(magnitudes, axis=1))
        offsets, _, weights = graphs.adjacency
        counts = np.diff(offsets[:: graphs.present.shape[1]])
        instance = np.arange(len(counts)).repeat(counts)
        typical = _means(np.bincount(instance, np.abs(weights), len(counts)), counts)
        return graphs._replace(
            nodes=graphs.nodes / units[:, None, :features],
            adjacency=graphs.adjacency._replace(weights=weights / typical[instance]),
            mark_units=units[:, features:],
        )

    def calibrate(self, samples: Sequence[tuple[Graphs, States]]) -> None:
        inputs = torch.cat(
            [self._inputs(*self.in_play(*one)[1:], len(one[1].mask)) for one in samples]
        )
        if len(inputs) > 1:
            self.centre.copy_(inputs.mean(dim=0))
            self.spread.copy_(torch.where(inputs.std(dim=0) > 1e-4, inputs.std(dim=0), 1))

    def score(self, graph: Subgraphs, nodes: Nodes, context: Tensor) -> Tensor:
        states = len(context)
        inputs = (self._inputs(graph, nodes, states) - self.centre) / self.spread
        embeddings = self.embed(inputs)
        damping = nodes.tallies[:, :1].clamp(min=1).rsqrt()  # hubs would swamp the rest
        for one in self.rounds:
            embeddings = one(graph, embeddings, damping)
        whole = self.whole(torch.cat([graph.means(embeddings, states), context], dim=1))
        out = self.read((self.own(embeddings) + whole.index_select(0, graph.state)).relu())
        value, advantages = NODE_VALUE * graph.totals(out[:, :1], states), out[:, 1:]
        return value.index_select(0, graph.state) + advantages

    def _inputs(self, graph: Subgraphs, nodes: Nodes, states: int) -> Tensor:
        typical = graph.means(nodes.marks.abs(), states) + 1e-6
        relative = nodes.marks / typical.index_select(0, graph.state)
        joined = torch.cat(
            [nodes.features, nodes.marks, relative, nodes.flags, nodes.tallies], dim=1
        )
        return joined.abs().add_(1).log_().copysign_(joined)


class Round(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.own = nn.Linear(width, width)
        self.others = nn.Linear(width, width, bias=False)

    def forward(self, graph: Subgraphs, embeddings: Tensor, damping: Tensor) -> Tensor:
        normed = self.norm(embeddings)
        plain, weighted = normed.chunk(2, dim=1)
        sums = torch.cat([graph.neighbour_sums(plain), graph.neighbour_sums(weighted, True)], dim=1)
        return (
            embeddings + torch.addmm(self.own(normed), sums * damping, self.others.weight.T).relu_()
        )


def _means(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """1 where there is nothing to average."""
    return np.where(totals > 1e-30, totals / np.maximum(counts, 1), 1).astype(np.float32)


def _needs_a_graph(example: Rollouts) -> str | None:
    problem = example.problem
    if sparse_edges(problem, example.batch) is not None:
        return None
    reason = "structure2vec passes messages over a sparse graph, and the problem has none"
    for option, value in vars(problem).items():
        if value is False:
            other = sample(configure(problem, {option: True}, "option"), example.batch.size[0])
            if sparse_edges(other.problem, other.batch) is not None:
                return f"{reason} unless you add --option {option}=true"
    return reason


S2V_DQN = Recipe(
    ("dqn",),
    {
        "fast": Preset(
            lambda s, shapes, problem: FastS2V(
                shapes.layout, s.width, s.layers, problem.retires_nodes
            ),
            {"width": 32, "layers": 5, "return_steps": 5},
        ),
        "paper": Preset(
            lambda s, shapes, _: PaperS2V(shapes.layout, s.width, s.layers),
            {"learning_rate": 1e-4, "layers": 5, "return_steps": 2},
            PUBLISHED,
        ),
    },
    ("width", "layers"),
    refuse=_needs_a_graph,
    reads_dense_edges=lambda problem: not isinstance(problem, SparseGraph),
)
