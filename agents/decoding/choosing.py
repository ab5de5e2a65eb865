"""Pick each rollout's action from its logits, on the host. `on_device.py` does so on a GPU."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from co_gym.rollouts import Rollouts
from co_gym.support.kernels import kernel

from ..policies.decider import Decider, stop_without_gain

NEGLIGIBLE = -17.0
"""A logit this far below the highest has a chance of under 1e-7, and is not worth its `exp`."""


@dataclass
class Chooser:
    """Asks a policy for the actions of R rollouts, step after step."""

    policy: Decider
    encoding: Any
    rollouts: Rollouts
    sampler: np.random.Generator | None
    """Without one it takes the likeliest actions."""
    temperature: float
    moments: list[Any] | None
    """Where to record what the policy saw, if anywhere."""
    keeps_log_probs: bool
    stops_without_gain: bool
    _memory: Any = None
    _logits: Any = None
    _log_probs: list[np.ndarray] = field(default_factory=list)

    def choose(self, forced: np.ndarray | None, hurried: bool) -> np.ndarray:
        """The next actions (R,), which are the `forced` ones if any are. When `hurried`, the last
        logits serve again."""
        state, log_probs = self.rollouts.state, None
        if not hurried:
            self._logits, self._memory, values = self.policy.judge(
                self.encoding, self.rollouts, self._memory, self.moments
            )
            if self.stops_without_gain and values is not None:
                stop_without_gain(self._logits, values, state.mask)
        logits = np.where(state.mask, self._logits, -np.inf) if hurried else self._logits
        if forced is not None:
            chosen = forced
        elif self.sampler is None:
            chosen = logits.argmax(axis=1)
        else:
            uniforms = self.sampler.random(len(state))
            chosen, log_probs = draw(logits, state.mask, uniforms, self.temperature)
        if self.keeps_log_probs:
            if log_probs is None or self.temperature != 1:
                log_probs = log_probs_at(logits, chosen)
            self._log_probs.append(np.where(state.done, 0, log_probs))
        return chosen

    def log_probs(self) -> np.ndarray:
        """(T, R): of the actions so far, and 0 after an episode's end."""
        return np.stack(self._log_probs)


@kernel(nogil=True)
def draw(
    logits: np.ndarray, mask: np.ndarray, uniforms: np.ndarray, temperature: float
) -> tuple[np.ndarray, np.ndarray]:
    """Legal actions (R,) from softmax(logits / temperature), and the logs of their chances."""
    chosen, log_probs = np.zeros(len(logits), np.int64), np.full(len(logits), np.nan)
    likely, sums = np.empty(logits.shape[1], np.int64), np.empty(logits.shape[1])
    for row in range(len(logits)):
        highest, count, total = logits[row, 0], 0, 0.0
        for action in range(logits.shape[1]):
            highest = max(highest, logits[row, action])
        lowest = highest + NEGLIGIBLE * temperature
        for action in range(logits.shape[1]):  # no branch, since none could be predicted
            likely[count] = action
            count += (logits[row, action] >= lowest) & mask[row, action]
        for rank in range(count):
            total += math.exp((logits[row, likely[rank]] - highest) / temperature)
            sums[rank] = total
        for rank in range(count):
            if sums[rank] > uniforms[row] * total:
                chosen[row] = likely[rank]
                lowered = (logits[row, chosen[row]] - highest) / temperature
                log_probs[row] = lowered - math.log(total)
                break
    return chosen, log_probs


def log_probs_at(logits: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(R,): log softmax(logits) at the `chosen` actions."""
    lowered = logits - logits.max(axis=1, keepdims=True)
    return lowered[np.arange(len(logits)), chosen] - np.log(np.exp(lowered).sum(axis=1))
