"""A network that reads each observation afresh, and scores its actions and the state itself.

RL libraries keep no encoding from one step to the next, so here attention sees the state: it passes
over closed nodes, and each node knows how it lies to every focus. Shapes: S states, N node rows.
"""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from co_gym.rollouts import Layout

from .base import MASKED, Decision, Fixed, Moment, Policy, action_scores, open_nodes, rows_at
from .fast_attention import HEADS, EncoderLayer, Relations, first_head_gains

PAIRS_AT_ONCE = 400_000
CLOSED_BIAS = [0.0, -6.0, -6.0, -6.0]
"""Of each head towards a closed node, at first."""
SHORTCUT_GAIN = 10.0
"""Rules such as "the nearest" or "the highest degree" are linear in the inputs, but steep."""
NODE_VALUE = 0.5
TALLIES = 2


class StatelessPolicy(Policy):
    max_nodes = 1_000
    """An episode takes time in the cube of this."""

    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__(layout)
        related = layout.structure != "set"
        inputs = layout.features + layout.marks + 1 + layout.focus * (1 + 2 * related)
        inputs += TALLIES * (layout.structure == "edges")
        self.embed = nn.Linear(inputs, width)
        self.from_context = nn.Linear(layout.context, width, bias=False)
        self.layers = nn.ModuleList(EncoderLayer(width, related) for _ in range(layers))
        self.closed_bias = nn.Parameter(torch.tensor(CLOSED_BIAS).view(HEADS, 1, 1))
        self.head_gains = first_head_gains(layout) if related else None
        self.norm = nn.LayerNorm(width)
        self.own = nn.Linear(width, width)
        self.whole = nn.Linear(width, width, bias=False)
        self.read = nn.Linear(width, layout.moves + 2)  # the moves, the stop and the value
        self.shortcut = nn.Linear(inputs, layout.moves, bias=False)
        for weights in (*self.read.parameters(), self.shortcut.weight):
            nn.init.zeros_(weights)

    def forward(
        self, fixed: Fixed, context: Tensor, focus: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits (S, A) and values (S, 1). Here `fixed.nodes` holds the marks too."""
        layout, relations = self.layout, Relations.of(fixed, self.layout.structure)
        is_focus = focus[:, None] == torch.arange(fixed.present.shape[1]).to(focus)[:, None]
        is_open = open_nodes(layout, mask[:, None], fixed.present)[:, 0]
        columns = [3.5 * (fixed.nodes - 0.5), is_open[..., None], is_focus]
        closed = ~(is_open | is_focus.any(dim=2))
        bias = relations.hidden[:, None] + closed[:, None, None] * self.closed_bias
        if self.head_gains is not None and relations.pairs is not None:
            bias = bias + relations.mixed(self.head_gains)
            for table in relations.pairs.unbind(dim=1):
                to_foci = rows_at(table, focus) * (focus >= 0)[..., None]
                columns.append(0.5 * to_foci.transpose(1, 2))
        if fixed.edges is not None:
            columns.append(_tallies(fixed.edges, is_open))
        inputs = torch.cat(columns, dim=2)

        nodes = self.embed(inputs) + self.from_context(context)[:, None]
        for layer in self.layers:
            nodes = layer(nodes, bias, relations)
        nodes, live = self.norm(nodes), (fixed.present & ~closed)[:, None].float()
        shares = live / live.sum(dim=2, keepdim=True).clamp(min=1)
        read = self.read((self.own(nodes) + self.whole(shares @ nodes)).relu())
        by_node, stops, values = read.split([layout.moves, 1, 1], dim=2)

        by_node = (by_node + SHORTCUT_GAIN * self.shortcut(inputs)).transpose(1, 2)[:, None]
        stop = shares @ stops if layout.has_stop else None
        logits = action_scores(layout, by_node, stop, mask.shape[1])[:, 0]
        # A sum over the nodes that are left grows with the instance, as its return does.
        return torch.where(mask, logits, MASKED), NODE_VALUE * (live @ values)[:, 0]

    def encode(self, fixed: Fixed) -> Fixed:
        return fixed

    def decide(
        self, encoding: Fixed, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        count, queries, _ = moment.mask.shape
        at_once = max(1, PAIRS_AT_ONCE // encoding.present.shape[1] ** 2)
        parts = [
            checkpoint(self._logits, encoding, moment, states, use_reentrant=False)
            if torch.is_grad_enabled()  # active search would else keep N² numbers a state
            else self._logits(encoding, moment, states)
            for states in torch.arange(count * queries, device=self.device).split(at_once)
        ]
        logits = torch.cat(parts).view(count, queries, -1)
        return Decision(logits, logits)

    def _logits(self, fixed: Fixed, moment: Moment, states: Tensor) -> Tensor:
        rows, queries = states // moment.mask.shape[1], states % moment.mask.shape[1]
        nodes = fixed.nodes[rows]
        if moment.marks is not None:
            nodes = torch.cat([nodes, moment.marks[rows, queries]], dim=2)
        own = Fixed(nodes, fixed.present[rows], None if fixed.edges is None else fixed.edges[rows])
        return self(own, *(field[rows, queries] for field in moment[:3]))[0]


def _tallies(edges: Tensor, is_open: Tensor) -> Tensor:
    """(S, N, 2): the weight of a node's edges to open nodes, and its shares of theirs. Attention
    takes means, and so cannot count."""
    weights, counted = edges.abs(), is_open[..., None].float()
    degrees = weights @ counted
    shares = weights @ (counted / (degrees + 1e-6))
    return torch.log1p(torch.cat([degrees, shares], dim=2))
