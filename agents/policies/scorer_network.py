"""The scorer in torch, for learning. It plays through the same kernel as `scorer.Scorer`.

A moment would be mostly zeros if it held every action's features. So the legal moves' features
go into one table, and a moment's `focus` says where its own begin, or -1 if it had no choice.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.rollouts import Layout, Rollouts

from ..settings import Settings
from .base import Decision, Fixed, Moment, Policy
from .decider import MASKED, Judgement
from .scorer import INPUT_GAIN, ScoresMoves, Weights
from .transfer import download, upload


@dataclass
class Encoding:
    weights: Weights
    tables: list[np.ndarray] = field(default_factory=list)  # each (L, F)
    length: int = 0

    def moment(
        self, mask: np.ndarray, count: int, rows: np.ndarray, features: np.ndarray
    ) -> Moment:
        """Of `count` instances, whose rollouts have the `mask` (R, A)."""
        starts = np.full(len(mask), -1)
        starts[rows[::-1]] = np.arange(self.length + len(rows) - 1, self.length - 1, -1)
        self.tables.append(features)
        self.length += len(rows)
        focus = torch.from_numpy(starts.reshape(count, -1, 1))
        own_mask = torch.from_numpy(mask.reshape(count, -1, mask.shape[1]).copy())
        return Moment(focus, focus, own_mask, None)

    def features(self, places: np.ndarray) -> np.ndarray:
        """Rows of the tables as if those were joined. Few are wanted, so joining would be waste."""
        ends = np.cumsum([len(table) for table in self.tables])
        order = places.argsort()
        found = np.empty((len(places), self.tables[0].shape[1]), np.float32)
        parts = np.split(order, places[order].searchsorted(ends[:-1]))
        for table, end, part in zip(self.tables, ends, parts, strict=True):
            found[part] = table.take(places[part] - (end - len(table)), axis=0)
        return found


class ScorerNetwork(ScoresMoves, Policy):
    scored_share = 0.15
    reads_on_host = True

    def __init__(
        self, settings: Settings, layout: Layout, feature_count: int, blank: int = 0
    ) -> None:
        """The last `blank` features begin with no weight. So if training never meets them, they
        change nothing where they do appear."""
        Policy.__init__(self, layout)
        self.settings, self.feature_count = settings, feature_count
        shapes = Weights.shapes(feature_count, settings.width, settings.layers)
        self.skip, self.read = (
            nn.Parameter(torch.zeros(shapes[name])) for name in ("skip", "read")
        )
        first = torch.randn(shapes["first"]) / (feature_count - blank) ** 0.5
        first[feature_count - blank :] = 0
        self.first = nn.Parameter(first)
        squares = [shape for name, shape in shapes.items() if name.startswith("hidden")]
        self.hidden = nn.ParameterList(torch.randn(one) / one[0] ** 0.5 for one in squares)
        self.biases = nn.ParameterList(torch.zeros(one[0]) for one in squares)

    @property
    def plays_on_device(self) -> bool:
        """Its kernel plays beside the transition, and only the learning is done on a device."""
        return False

    def weights(self) -> Weights:
        named = self.state_dict()
        return Weights.of(dict(zip(named, download(*named.values()), strict=True)))

    def observe(self, rollouts: Rollouts) -> Fixed:
        """For a critic. The scorer itself reads none of it."""
        return Fixed(*upload(self.device, rollouts.batch.nodes, rollouts.batch.present, None))

    def encode(self, fixed: Fixed) -> Encoding:
        return Encoding(self.weights())

    def moment(self, encoding: Encoding, rollouts: Rollouts, copy: bool = False) -> Moment:
        moments: list[Moment] = []
        self.judge(encoding, rollouts, record=moments)
        return moments[0]

    def judge(
        self, encoding: Encoding, rollouts: Rollouts, memory: Any = None,
        record: list[Any] | None = None, at_once: int | None = None,
    ) -> Judgement:  # fmt: skip
        logits, *moves = encoding.weights.logits(rollouts)
        if record is not None:
            record.append(encoding.moment(rollouts.state.mask, len(rollouts.batch), *moves))
        return Judgement(logits)

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        mask, starts = moment.mask.flatten(0, 1).numpy(), moment.focus.numpy().ravel()
        states, actions = np.nonzero(mask & (starts >= 0)[:, None])
        _, firsts, groups, sizes = np.unique(states, True, True, True)
        features = encoding.features(starts[states] + np.arange(len(states)) - firsts[groups])
        *tensors, places, legal = upload(
            self.device, features, groups, sizes, states * mask.shape[1] + actions, mask
        )
        logits = (MASKED * ~legal).flatten()
        logits = logits.index_copy(0, places, self._scores(*tensors)).view(moment.mask.shape)
        return Decision(logits, logits)

    def _scores(self, features: Tensor, groups: Tensor, sizes: Tensor) -> Tensor:
        """(L,), for moves (L, F) in `groups` (L,) of those `sizes`."""
        inputs = INPUT_GAIN * features
        if not self.hidden:
            return inputs @ self.skip
        *later, own, whole = self.hidden
        *biases, whole_bias = self.biases
        values = inputs
        for matrix, bias in zip([self.first, *later], biases, strict=True):
            values = torch.addmm(bias, values, matrix).relu()
        sums = values.new_zeros(len(sizes), values.shape[1]).index_add(0, groups, values)
        means = torch.addmm(whole_bias, sums / sizes[:, None], whole).index_select(0, groups)
        return torch.addmm(means, values, own).relu() @ self.read + inputs @ self.skip
