"""A network that reads each observation afresh, and scores its actions and the state itself.

RL libraries keep no encoding from one step to the next, so here the encoder sees the state: which
nodes are open, and how each lies to every focus. Shapes: S states, N node rows, A actions.
"""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from co_gym.rollouts import Layout

from .base import Decision, Fixed, Moment, Policy, action_scores, open_nodes
from .decider import MASKED
from .recipe import Preset, Recipe, Tuning
from .state_encoders import AttendingEncoder, PassingEncoder

PAIRS_AT_ONCE = 400_000
SHORTCUT_GAIN = 10.0
"""Rules such as "the nearest" or "the highest degree" are linear in the inputs, but steep."""
NODE_VALUE = 0.5


class StatelessPolicy(Policy):
    max_nodes = 1_000
    """An episode takes time in the cube of this."""

    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__(layout)
        network = PassingEncoder if layout.structure == "edges" else AttendingEncoder
        inputs = layout.features + layout.marks + 1 + layout.focus
        self.encoder = network(layout, inputs, width, layers)
        self.from_context = nn.Linear(layout.context, width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.own = nn.Linear(width, width)
        self.whole = nn.Linear(width, width, bias=False)
        self.read = nn.Linear(width, layout.moves + 2)  # the moves, the stop and the value
        self.shortcut = nn.Linear(self.encoder.embed.in_features, layout.moves, bias=False)
        for weights in (*self.read.parameters(), self.shortcut.weight):
            nn.init.zeros_(weights)

    def forward(
        self, fixed: Fixed, context: Tensor, focus: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Logits (S, A) and values (S, 1). Here `fixed.nodes` holds the marks too."""
        layout, rows = self.layout, torch.arange(fixed.present.shape[1], device=focus.device)
        is_focus = focus[:, None] == rows[:, None]
        is_open = open_nodes(layout, mask[:, None], fixed.present)[:, 0]
        # Attention must see a focus to relate to it, while a graph's own links to it are inputs.
        live = (is_open if layout.structure == "edges" else is_open | is_focus.any(dim=2)).float()
        inputs = torch.cat([3.5 * (fixed.nodes - 0.5), is_open[..., None], is_focus], dim=2)
        inputs, nodes = self.encoder(
            fixed, inputs, self.from_context(context)[:, None], focus, live
        )

        nodes, live = self.norm(nodes), live[:, None]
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
        at_once = max(1, self.room * PAIRS_AT_ONCE // encoding.present.shape[1] ** 2)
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


PPO = Recipe(
    ("ppo",),
    {
        "fast": Preset(
            lambda s, shapes, _: StatelessPolicy(shapes.layout, s.width, s.layers),
            {"width": 32, "layers": 2},
            Tuning(entropy_weight=0.01),
        )
    },
    ("width", "layers"),
)
