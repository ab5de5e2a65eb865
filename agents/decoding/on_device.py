"""Choose actions where the network runs, so that a GPU sends back actions instead of logits.

The transition runs on the host, so a step with a choice must wait for one read. A step's state and
random numbers go up in one copy, and log-probabilities come back once, at the episodes' end.
Shapes: B instances, K rollouts of each, R = B × K, and A actions.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..policies.decider import MASKED
from ..policies.transfer import download
from .choosing import Chooser

COLDEST = 1e-300
"""CUDA divides by multiplying with the reciprocal, which must be finite."""


@dataclass
class DeviceChooser(Chooser):
    """It draws the same random numbers as its parent, and so plays the same up to rounding."""

    _unread: list[tuple[Tensor, np.ndarray]] = field(default_factory=list)
    """For each step, the log-probabilities (R,), and which rollouts had ended."""

    @torch.no_grad()
    def choose(self, forced: np.ndarray | None, hurried: bool) -> np.ndarray:
        if hurried:
            if isinstance(self._logits, Tensor):
                self._read_log_probs()
                (self._logits,) = download(self._logits)
            return super().choose(forced, hurried)

        policy: Any = self.policy
        state, uniforms = self.rollouts.state, None
        if forced is None and self.sampler is not None:
            uniforms = self.sampler.random(len(state)).astype(np.float32)
        known = _only_actions(state.mask) if forced is None else forced
        (logits, _, self._memory), (picked, sent_uniforms) = policy.consult(
            self.encoding, self.rollouts, self._memory, self.moments, along=(known, uniforms)
        )
        self._logits = logits = logits.flatten(0, 1)
        if known is None and uniforms is None:
            picked = logits.argmax(dim=1)
        elif known is None:
            picked = draw_on_device(logits, sent_uniforms, self.temperature)
        chosen = picked.cpu().numpy() if known is None else known
        if self.keeps_log_probs:  # queued after the read, so that it runs during the transition
            log_probs = logits.log_softmax(dim=1).gather(1, picked[:, None])[:, 0]
            self._unread.append((log_probs, state.done.copy()))
        return chosen

    def log_probs(self) -> np.ndarray:
        self._read_log_probs()
        return super().log_probs()

    def _read_log_probs(self) -> None:
        if self._unread:
            log_probs, ended = zip(*self._unread, strict=True)
            found = torch.stack(log_probs).cpu().numpy().astype(float)
            self._log_probs.extend(np.where(ended, 0, found))
            self._unread.clear()


def draw_on_device(logits: Tensor, uniforms: Tensor, temperature: float) -> Tensor:
    """Legal actions (R,) from softmax(logits / temperature), as `choosing.draw` picks them."""
    if temperature != 1:
        lowered = (logits - logits.amax(dim=1, keepdim=True)).double() / max(temperature, COLDEST)
        logits = lowered.masked_fill(logits <= MASKED, -torch.inf)
    chances = logits.softmax(dim=1)
    # A parallel sum may round upwards even at an action with no chance, which must never win.
    sums = torch.where(chances > 0, chances.cumsum(dim=1), -1)
    return (sums >= uniforms[:, None] * sums.amax(dim=1, keepdim=True)).byte().argmax(dim=1)


def _only_actions(mask: np.ndarray) -> np.ndarray | None:
    """Each rollout's one legal action, unless any has a choice."""
    if np.count_nonzero(mask) > len(mask) or mask.sum(axis=1).max() > 1:
        return None
    return mask.argmax(axis=1)


def highest_on_device(
    logits: Tensor, memory: Tensor | None, scores: Tensor, allowed: Tensor, width: int
) -> tuple[np.ndarray, np.ndarray, Tensor | None]:
    """A step of beam search, as `beam.highest` takes it, of which only the winners are read."""
    log_probs = logits.nan_to_num(MASKED).double().log_softmax(dim=2)
    totals = torch.where(allowed, log_probs + scores[..., None], -torch.inf).flatten(1)
    best, indices = totals.max(dim=1, keepdim=True) if width == 1 else totals.topk(width, dim=1)
    if memory is not None:
        parents = indices // logits.shape[2]
        memory = memory.gather(1, parents[..., None].expand(-1, -1, memory.shape[2]))
    found, chosen = download(best, indices.double())
    return found, chosen.astype(np.int64), memory
