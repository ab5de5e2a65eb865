"""The shapes of an observation and of an action, from which envs and networks are both built."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from .rollouts import Layout, Rollouts


@dataclass(frozen=True)
class Shapes:
    layout: Layout
    size: int
    rows: int
    """Of nodes."""
    actions: int
    move_features: int = 0
    """The width of the key `moves`, or 0 where the observation has none."""
    edge_slots: int = 0
    """The length of the edge list, or 0 where the observation has none."""

    @classmethod
    def of(cls, rollouts: Rollouts, moves: bool = False) -> Shapes:
        batch = rollouts.batch
        width = getattr(rollouts.problem, "move_feature_count", 0) if moves else 0
        actions = rollouts.state.mask.shape[1]
        return cls(rollouts.layout, int(batch.size.max()), batch.present.shape[1], actions, width)

    @classmethod
    def of_space(cls, space: Any) -> Shapes:
        """From a space that `observation_space` made."""
        rows, actions = (space[key].shape[0] for key in ("present", "action_mask"))
        width = space["moves"].shape[1] if "moves" in space.spaces else 0
        slots = space["edge_weights"].shape[0] if "edge_weights" in space.spaces else 0
        return cls(Layout(**space.layout), space.size, rows, actions, width, slots)

    def observation_space(self) -> spaces.Dict:
        layout, rows = self.layout, self.rows
        boxes: dict[str, spaces.Space] = {
            "nodes": spaces.Box(-1, 1, (rows, layout.features + layout.marks), np.float32),
            "present": spaces.Box(0, 1, (rows,), np.bool_),
            "context": spaces.Box(-1, 1, (layout.context,), np.float32),
            "focus": spaces.Box(-1, rows - 1, (layout.focus,), np.int64),
            "action_mask": spaces.Box(0, 1, (self.actions,), np.bool_),
        }
        if self.edge_slots:
            boxes["edge_links"] = spaces.Box(0, rows - 1, (self.edge_slots, 2), np.int32)
            boxes["edge_weights"] = spaces.Box(-1, 1, (self.edge_slots,), np.float32)
        elif layout.structure == "edges":
            boxes["edges"] = spaces.Box(-1, 1, (rows, rows), np.float32)
        if self.move_features:
            boxes["moves"] = spaces.Box(-1, 1, (self.actions, self.move_features), np.float32)
        space = spaces.Dict(boxes)
        # Libraries hand a policy its spaces and nothing else, and save them with a model.
        vars(space).update(layout=asdict(layout), size=self.size)
        return space

    def action_space(self) -> spaces.Discrete:
        return spaces.Discrete(self.actions)
