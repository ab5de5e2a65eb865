"""The pointer network of Vinyals et al. (2015), with the glimpses and clipping of Bello et al.
(2017)."""

import torch
from torch import Tensor, nn

from co_gym.rollouts import Layout

from ..settings import Settings
from .additive import AdditiveAttention
from .base import Decision, Moment, action_scores, open_nodes
from .decider import MASKED
from .recipe import TAUGHT, Recipe
from .recurrent import Encoding, Reading, RecurrentPolicy, lstm_presets, needs_no_edges

UNCLIPPED_GAIN = 10.0
"""Near ties need large logits, which small weights would take long to reach."""


class PointerPolicy(RecurrentPolicy):
    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings)
        self.glimpses, self.clip, width = settings.glimpses, settings.clip, settings.width
        # One pointer a move, and last the one glimpse that is applied again and again.
        count = layout.moves + bool(self.glimpses)
        self.attentions.extend(AdditiveAttention(width) for _ in range(count))
        self.stop = nn.Linear(width, 1) if layout.has_stop else None
        self.mark_gains = nn.Linear(width, layout.moves * layout.marks) if layout.marks else None

    def fed(self, reading: Reading) -> Tensor:
        return reading.references if self.fast else reading.embedded

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        _, query, memory = self.advance(encoding, moment, memory, steps)
        layout, visible = self.layout, open_nodes(self.layout, moment.mask, encoding.fixed.present)
        for _ in range(self.glimpses):
            weights = self.attentions[-1].weights(encoding.keys[-1], query, visible)
            glimpse = weights @ encoding.reading.references
            query = query + glimpse if self.fast else glimpse

        pointers = zip(self.attentions[: layout.moves], encoding.keys, strict=False)
        scores = torch.stack([one.scores(keys, query, visible) for one, keys in pointers], dim=2)
        if self.mark_gains is not None:
            gains = self.mark_gains(query).unflatten(2, (layout.moves, -1))
            scores = scores + torch.einsum("bqkm,bqnm->bqkn", gains, moment.marks)
        stop = None if self.stop is None else self.stop(query)
        scores = action_scores(layout, scores, stop, moment.mask.shape[2])
        if self.clip:
            scores = self.clip * torch.tanh(scores)
        elif self.fast:
            scores = UNCLIPPED_GAIN * scores
        return Decision(torch.where(moment.mask, scores, MASKED), query, memory)


POINTER = Recipe(
    ("reinforce", *TAUGHT),
    lstm_presets(lambda shapes, settings: PointerPolicy(shapes.layout, settings)),
    ("width", "glimpses", "clip"),
    refuse=needs_no_edges,
    attends_additively=True,
)
