"""Pick each rollout's action from its logits, on the host, where the transition runs."""

import math

import numpy as np

from co_gym.support.kernels import kernel

NEGLIGIBLE = -17.0
"""A logit this far below the highest has a chance of under 1e-7, and is not worth its `exp`."""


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
