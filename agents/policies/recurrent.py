"""The LSTM encoder and decoder that the sequence-to-sequence and pointer networks share.

As published, the encoder reads one way and the decoder is fed the last pick alone. In the `fast`
preset the encoder reads both ways, the decoder is fed every focus, and both have skip connections.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings
from .additive import Keys
from .base import Fixed, Moment, Policy, rows_at
from .recipe import PUBLISHED, Preset

PAPER_WEIGHT_RANGE = 0.08


class Reading(NamedTuple):
    embedded: Tensor  # (B, N, D)
    references: Tensor  # (B, N, D): the encoder's state at each node
    final: Tensor  # (B, 1, 2D): its last hidden state, then its last cell


class Encoder(nn.Module):
    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__()
        self.fast, width = settings.preset == "fast", settings.width
        self.embed = nn.Linear(layout.features, width)
        self.lstm = nn.LSTM(width, width // (1 + self.fast), bidirectional=self.fast)

    def forward(self, fixed: Fixed) -> Reading:
        embedded = self.embed(3.5 * (fixed.nodes - 0.5) if self.fast else fixed.nodes)
        if fixed.present.all():
            states, final = self.lstm(embedded.transpose(0, 1))
            states = states.transpose(0, 1)
        else:
            states, final = self._skipping_padding(embedded, fixed.present)
        final = torch.cat([direction for part in final for direction in part], dim=1)
        return Reading(embedded, states + embedded if self.fast else states, final[:, None])

    def _skipping_padding(self, embedded: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        order, lengths = torch.argsort(~present, dim=1, stable=True), present.sum(dim=1).cpu()
        packed = pack_padded_sequence(rows_at(embedded, order), lengths, True, False)
        packed, final = self.lstm(packed)
        states, _ = pad_packed_sequence(packed, True, total_length=present.shape[1])
        return rows_at(states, order.argsort(dim=1)), final


class Encoding(NamedTuple):
    fixed: Fixed
    reading: Reading
    feeds: list[Tensor]  # (B, N + 1, D) for each focus that is fed; the last row stands for none
    keys: list[Keys]  # for each of the network's attentions


class RecurrentPolicy(Policy):
    reads_in_order = remembers = True

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__(layout)
        self.fast, width = settings.preset == "fast", settings.width
        self.encoder = Encoder(layout, settings)
        self.decoder = nn.LSTM(width, width)
        slots = layout.focus if self.fast else 1
        self.placeholders = nn.Parameter(torch.zeros(slots, 1, 1, width))
        self.from_focus = nn.ModuleList(
            nn.Linear(width, width, bias=False) if self.fast else nn.Identity()
            for _ in range(slots)
        )
        self.from_context = nn.Linear(layout.context, width, bias=False)
        self.attentions: Any = nn.ModuleList()

    def fed(self, reading: Reading) -> Tensor:
        """(B, N, D): what the decoder is told of a node once it is picked."""
        return reading.embedded

    def encode(self, fixed: Fixed) -> Encoding:
        reading = self.encoder(fixed)
        nodes = self.fed(reading)
        feeds = [
            torch.cat([project(nodes), placeholder.expand(len(nodes), 1, -1)], dim=1)
            for project, placeholder in zip(self.from_focus, self.placeholders, strict=True)
        ]
        keys = [attention.keys(reading.references) for attention in self.attentions]
        return Encoding(fixed, reading, feeds, keys)

    def advance(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None, steps: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The decoder's inputs and states, both (B, Q, D), and its memory (B, K, 2D)."""
        *earlier, last = encoding.feeds
        inputs = self.from_context(moment.context)
        for slot, table in enumerate(earlier):
            inputs = inputs + rows_at(table, moment.focus[..., slot])
        if moment.blend is None:
            inputs = inputs + rows_at(last, moment.focus[..., -1])
        else:
            inputs = inputs + moment.blend @ last

        count, queries, width = inputs.shape
        if memory is None:
            memory = encoding.reading.final.expand(-1, queries // steps, -1)
        hidden, cell = (part.reshape(1, -1, width).contiguous() for part in memory.chunk(2, dim=2))
        by_step = inputs.view(count, steps, -1, width).transpose(0, 1).flatten(1, 2)
        states, final = self.decoder(by_step, (hidden, cell))
        states = states.view(steps, count, -1, width).transpose(0, 1).flatten(1, 2)
        memory = torch.cat(final, dim=2).view(count, -1, 2 * width)
        return inputs, states + inputs if self.fast else states, memory


def initialise_as_published(network: nn.Module) -> None:
    for weights in network.parameters():
        nn.init.uniform_(weights, -PAPER_WEIGHT_RANGE, PAPER_WEIGHT_RANGE)


def lstm_presets(network: Callable[[Shapes, Settings], RecurrentPolicy]) -> dict[str, Preset]:
    def build(settings: Settings, shapes: Shapes, problem: Problem) -> RecurrentPolicy:
        policy = network(shapes, settings)
        if not policy.fast:
            initialise_as_published(policy)
        return policy

    values = {"baseline": "critic", "batch": 128}
    as_bello = replace(PUBLISHED, step_decay=(0.96, 5000))
    paper = Preset(build, values | {"learning_rate": 1e-3, "width": 128}, as_bello)
    return {"fast": Preset(build, values), "paper": paper}


def needs_no_edges(example: Rollouts) -> str | None:
    return "an LSTM reads the nodes and not the edges" if example.structure == "edges" else None
