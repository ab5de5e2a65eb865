"""The pointer-generator of See et al. (2017): a gate mixes a fixed vocabulary with copying.

The vocabulary is the problem's first node rows, which mean the same in every instance, and its
stop. All other rows are the input.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from co_gym.rollouts import Layout, Rollouts

from ..settings import Settings
from .additive import AdditiveAttention
from .base import Decision, Moment
from .decider import MASKED
from .recipe import TAUGHT, Recipe
from .recurrent import Encoding, Reading, RecurrentPolicy, lstm_presets, needs_no_edges

UNLIKELY = 1e-20
"""The probability of a legal action that neither source offers; the loss stays finite."""


class PointerGeneratorPolicy(RecurrentPolicy):
    copies_words = True

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout, settings)
        self.source, width = settings.source, settings.width
        self.attentions.append(AdditiveAttention(width))
        self.to_vocabulary = nn.Sequential(
            nn.Linear(2 * width, width), nn.Linear(width, layout.vocabulary + layout.has_stop)
        )
        self.gate = nn.Linear(3 * width, 1)

    def fed(self, reading: Reading) -> Tensor:
        return reading.references if self.fast else reading.embedded

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        inputs, states, memory = self.advance(encoding, moment, memory, steps)
        layout, fixed, mask = self.layout, encoding.fixed, moment.mask
        rows = torch.arange(fixed.present.shape[1], device=mask.device)
        writes = rows.expand_as(fixed.present) if fixed.writes is None else fixed.writes
        writes = writes[:, None].expand(-1, mask.shape[1], -1)  # (B, Q, N)
        copyable = (fixed.present & (rows >= layout.vocabulary))[:, None] & mask.gather(2, writes)
        attention = self.attentions[0].weights(encoding.keys[0], states, copyable) * copyable
        seen = torch.cat([states, attention @ encoding.reading.references], dim=2)

        words = torch.arange(layout.vocabulary + layout.has_stop, device=mask.device)
        words[layout.vocabulary :].fill_(mask.shape[2] - 1)
        sayable = mask[..., words]
        if self.source == "copy":  # only the stop is left, as in a plain pointer network
            sayable = pad(sayable[..., layout.vocabulary :], (layout.vocabulary, 0))
        vocabulary = torch.where(sayable, self.to_vocabulary(seen), MASKED).softmax(dim=2) * sayable

        gate = self.gate(torch.cat([seen, inputs], dim=2))
        if self.source == "generate":
            gate = torch.full_like(gate, -MASKED)
        chances = mixture(gate, vocabulary, words, attention, writes, mask.shape[2])
        return Decision(torch.where(mask, torch.log(chances + UNLIKELY), MASKED), states, memory)


def mixture(
    gate: Tensor, vocabulary: Tensor, words: Tensor, attention: Tensor, writes: Tensor,
    actions: int,
) -> Tensor:  # fmt: skip
    """(B, Q, A): p_gen·P_vocab(w) + (1 − p_gen)·(the attention on all the rows that write w).

    p_gen is the sigmoid of `gate` (B, Q, 1), and `vocabulary` (B, Q, V) covers the actions `words`.
    """
    copied = (-gate).sigmoid() * attention
    chances = attention.new_zeros(*attention.shape[:2], actions).scatter_add(2, writes, copied)
    return chances.index_add(2, words, gate.sigmoid() * vocabulary)


def _needs_words(example: Rollouts) -> str | None:
    layout = example.layout
    if not layout.vocabulary and not layout.has_stop:
        return "it has no stop, depot or known word to generate"
    return needs_no_edges(example) or ("a copy makes one move a node" if layout.moves > 1 else None)


POINTER_GENERATOR = Recipe(
    (*TAUGHT, "reinforce"),
    lstm_presets(lambda shapes, settings: PointerGeneratorPolicy(shapes.layout, settings)),
    ("width", "source"),
    refuse=_needs_words,
    attends_additively=True,
)
