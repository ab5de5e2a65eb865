"""End-to-end backpropagation (Ranzato et al., 2016): in more and more of an episode's last steps,
the decoder is fed a blend of its k likeliest picks, and gradients flow through the blend.

As in scheduled sampling, the mask and the target follow the teacher.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..policies.base import pointed_rows
from .cross_entropy import CrossEntropy, Demonstration, cross_entropy, taught_steps


class EndToEnd(CrossEntropy):
    def loss(
        self, encoding: Any, shown: Demonstration, rng: np.random.Generator, share_used: float
    ) -> Tensor:
        policy, length = self.policy, len(shown.moments)
        taught = taught_steps(length, share_used)
        if taught == length:
            return super().loss(encoding, shown, rng, share_used)
        rows = pointed_rows(policy.layout, shown.moments[0].mask.shape[2], policy.device)
        nodes = shown.lesson.batch.present.shape[1]
        logits: list[Tensor] = []
        memory = None
        for step, moment in enumerate(shown.moments):
            if step > taught:
                blend = top_blend(logits[-1], self.config.settings.top_k, rows, nodes)
                moment = moment._replace(blend=blend)
            own, _, memory = policy.decide(encoding, moment, memory)
            logits.append(own)
        return cross_entropy(torch.cat(logits, dim=1), shown.actions)


def top_blend(logits: Tensor, count: int, rows: Tensor, nodes: int) -> Tensor:
    """(B, Q, N + 1): the `count` likeliest actions' renormalised chances, on their `rows` (A,)."""
    best, actions = logits.topk(min(count, logits.shape[2]), dim=2)
    blend = logits.new_zeros(*logits.shape[:2], nodes + 1)
    return blend.scatter_add(2, rows[actions] % (nodes + 1), best.softmax(dim=2))
