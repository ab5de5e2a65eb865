"""The baselines of Vinyals et al. (2015): an LSTM with one output an action, with or without
attention. Each serves the one size that it was built for."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from co_gym.rollouts import Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings
from .additive import AdditiveAttention
from .base import Decision, Moment
from .decider import MASKED
from .recipe import TAUGHT, Recipe
from .recurrent import Encoding, RecurrentPolicy, lstm_presets, needs_no_edges


class Seq2SeqPolicy(RecurrentPolicy):
    takes_any_size = False

    def __init__(self, shapes: Shapes, settings: Settings) -> None:
        super().__init__(shapes.layout, settings)
        self.size, width = shapes.size, settings.width
        if settings.agent == "seq2seq-attention":
            self.attentions.append(AdditiveAttention(width))
        self.output = nn.Linear((1 + len(self.attentions)) * width, shapes.actions)

    def refuse(self, rollouts: Rollouts) -> str | None:
        if rollouts.state.mask.shape[1] != self.output.out_features:
            return (
                f"its size is {rollouts.batch.size[0]:,}, and a sequence-to-sequence agent has "
                f"outputs for size {self.size:,} alone"
            )
        return super().refuse(rollouts)

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        _, states, memory = self.advance(encoding, moment, memory, steps)
        seen = states
        if self.attentions:
            visible = encoding.fixed.present[:, None].expand(-1, states.shape[1], -1)
            weights = self.attentions[0].weights(encoding.keys[0], states, visible)
            seen = torch.cat([states, weights @ encoding.reading.references], dim=2)
        return Decision(torch.where(moment.mask, self.output(seen), MASKED), states, memory)


SEQ2SEQ = Recipe(
    (*TAUGHT, "reinforce"), lstm_presets(Seq2SeqPolicy), refuse=needs_no_edges, one_size=True
)
SEQ2SEQ_ATTENTION = replace(SEQ2SEQ, attends_additively=True)
