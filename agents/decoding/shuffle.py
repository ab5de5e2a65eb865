"""Show a network the nodes in another order, without the problem or the decoder knowing."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from co_gym.rollouts import Rollouts

from ..policies.base import Decision, Fixed, Moment, Policy
from ..policies.transfer import upload


class Shuffled(Policy):
    """For one instance. Only rows that actions point at change places, and not those of the
    vocabulary, such as a depot, which a network has only ever met in one place."""

    def __init__(self, policy: Policy, opening: Rollouts, sampler: np.random.Generator) -> None:
        super().__init__(policy.layout)
        self.policy, layout, device = policy, policy.layout, policy.device
        actions = opening.state.mask.shape[1]
        targets = (actions - layout.has_stop) // layout.moves
        moved = torch.arange(layout.vocabulary, targets, device=device)
        # Place i shows row `rows[i]`, and the network's action i is our `actions[i]`.
        self.rows = torch.arange(opening.batch.present.shape[1], device=device)
        self.rows[moved] = moved[upload(device, sampler.permutation(len(moved)))[0]]
        self.actions = torch.arange(actions, device=device)
        pointing = self.actions[: layout.moves * targets].view(layout.moves, targets)
        pointing[:] = pointing[:, self.rows[:targets]]
        self.row_places, self.action_places = self.rows.argsort(), self.actions.argsort()

    def encode(self, fixed: Fixed) -> Any:
        rows = self.rows
        edges = None if fixed.edges is None else fixed.edges[:, rows][:, :, rows]
        return self.policy.encode(fixed._replace(nodes=fixed.nodes[:, rows], edges=edges))

    def decide(
        self, encoding: Any, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        shown = moment._replace(
            focus=torch.where(moment.focus < 0, -1, self.row_places[moment.focus]),
            mask=moment.mask[..., self.actions],
            marks=None if moment.marks is None else moment.marks[:, :, self.rows],
        )
        decision = self.policy.decide(encoding, shown, memory, steps)
        return decision._replace(logits=decision.logits[..., self.action_places])
