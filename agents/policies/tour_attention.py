"""The attention model, for a round trip through points.

At each step the nearest open cities are described afresh, by `tour_moves`. As in
`move_attention`, one hidden layer on those features adds to their logits. They need only the points
and the mask, so the env's plain observation will do. Shapes: C candidates, H hidden units.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.capabilities import RoundTrip
from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts

from .base import Decision, Fixed, Moment, rows_at
from .fast_attention import FastAttentionPolicy
from .fused_decoder import Encoding
from .move_attention import HIDDEN, move_scores, reading_layer
from .tour_moves import COUNT, Map, candidates
from .transfer import HOST, download


def is_plain_tour(problem: Problem, layout: Layout) -> bool:
    picks_cities = (layout.focus, layout.moves, layout.has_stop) == (2, 1, False)
    on_points = layout.structure == "plane" and isinstance(problem, RoundTrip)
    return picks_cities and on_points and problem.free_start


@dataclass
class TourEncoding:
    plain: Encoding
    by_city: Tensor  # (B, N, H)
    map: Map
    """When acting in an env, its penalties are those of the episodes in progress."""


class TourAttentionPolicy(FastAttentionPolicy):
    remembers = True

    def __init__(self, layout: Layout, width: int, layers: int) -> None:
        super().__init__(layout, width, layers)
        self.from_features = nn.Parameter(torch.randn(COUNT, HIDDEN) / COUNT**0.5)
        self.from_node = nn.Linear(width, HIDDEN)
        self.from_query = reading_layer(width, COUNT)

    def encode(self, fixed: Fixed) -> Any:
        (points,), (present,) = download(fixed.nodes[..., :2]), download(fixed.present)
        nodes, relations = self.embedded(fixed)
        plain = self.tables(fixed, nodes, relations)
        return TourEncoding(plain, self.from_node(nodes), Map.of(points, present))

    def moment(self, encoding: TourEncoding, rollouts: Rollouts, copy: bool = False) -> Moment:
        state = rollouts.state
        if not hasattr(state, "penalties"):  # in the state, they follow a beam's choices
            state.penalties = encoding.map.penalties[state.instance]
        return _described(encoding.map, Moment.of(rollouts, HOST, copy), state.penalties)

    def moment_in(self, encoding: TourEncoding, seen: Mapping[str, np.ndarray]) -> Moment:
        moment = Moment.seen_in(seen, self.layout, HOST)
        return _described(encoding.map, moment, encoding.map.penalties).to(self.device)

    def decide(
        self, encoding: Any, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        assert moment.moves is not None
        logits, query, _ = super().decide(encoding.plain, moment)
        features, cities = moment.moves[..., :COUNT], moment.moves[..., COUNT].long()
        own = rows_at(encoding.by_city, cities.flatten(1)).unflatten(1, cities.shape[1:])
        scores = move_scores(features, own, self.from_query(query), self.from_features)
        return Decision(logits.scatter_add(2, cities.clamp(min=0), scores * (cities >= 0)), query)


def _described(known: Map, moment: Moment, penalties: np.ndarray) -> Moment:
    """With `moves` (B, Q, C, ·), as `candidates` gives them."""
    mask, focus = moment.mask.numpy(), moment.focus.numpy()
    own = penalties.reshape(mask.shape)
    found = candidates(known.points, known.edges, known.units, mask, focus, own)
    return moment._replace(moves=torch.from_numpy(found))
