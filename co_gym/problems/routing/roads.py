"""Roads that cannot be used, or should not be.

In a matrix of costs, a road is *missing* if it costs `inf`. It is *prohibitive* if it costs far
more than the ordinary ones, as where someone wrote 1e9 to mean "never". That road is still legal.
"""

import numpy as np

from ...arrays import Arrays
from ...support.kernels import kernel

GAP = 100.0
"""A prohibitive road costs over this many times as much as the longest ordinary one."""


def cost_bands(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the largest (K,) of the positive finite costs, for each power of two that has
    any, in rising order. It shows their gaps without sorting them."""
    lows, highs = _bands(np.ascontiguousarray(costs).ravel())
    return lows[highs > 0], highs[highs > 0]


def longest_ordinary(costs: np.ndarray) -> float:
    """The largest magnitude among the costs (n, n) that are neither missing nor prohibitive.

    Ordinary roads must connect most places. Otherwise a few very short ones would pass for them.
    """
    (lows, highs), below_zero = cost_bands(costs), -float(costs.min())
    highs = np.maximum(highs, below_zero)
    for longest in highs[:-1][lows[1:] > GAP * highs[:-1]]:
        if 2 * _largest_group(costs, longest) > len(costs):
            return float(longest)
    return float(highs.max(initial=below_zero))


@kernel(nogil=True)
def shortest_paths(costs: np.ndarray, source: int) -> np.ndarray:
    """(n,), by Dijkstra's algorithm on costs (n, n) of 0 or more."""
    lengths, settled = costs[source].copy(), np.zeros(len(costs), np.bool_)
    for _ in range(len(costs)):
        nearest = np.where(settled, np.inf, lengths).argmin()
        settled[nearest] = True
        for place in range(len(costs)):
            lengths[place] = min(lengths[place], lengths[nearest] + costs[nearest, place])
    return lengths


def restore_masks(batch: Arrays, state: Arrays) -> None:
    """Before a step: give the rules back their own mask, which knows nothing of roads."""
    rows = batch.blocked[state.instance] & ~state.done
    state.mask[rows] = state.allowed[rows]


def keep_to_roads(batch: Arrays, state: Arrays, moved: np.ndarray) -> None:
    """After a step of the rollouts that `moved` (R,): mask each place with no road to it, and
    fail where that leaves no move, or where the way home was missing."""
    _keep_to_roads(
        batch.geometry, batch.blocked, batch.avoided, state.instance, state.focus, state.mask,
        state.allowed, state.reward, state.done, state.failed, moved,
    )  # fmt: skip


def mask_first_moves(batch: Arrays, state: Arrays) -> None:
    """Where no road leaves the depot, the mask stays as it is, and any first step fails."""
    state.allowed = state.mask.copy()
    for row in np.flatnonzero(batch.blocked & (state.focus[:, -1] >= 0)):
        _narrow(state.mask[row], batch.geometry[row, state.focus[row, -1]], batch.avoided[row])


@kernel()
def _keep_to_roads(
    costs: np.ndarray, blocked: np.ndarray, avoided: np.ndarray, instance: np.ndarray,
    focus: np.ndarray, mask: np.ndarray, allowed: np.ndarray, reward: np.ndarray,
    done: np.ndarray, failed: np.ndarray, moved: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(moved)):
        own = instance[row]
        if not (moved[row] and blocked[own]):
            continue
        allowed[row] = mask[row]
        if reward[row] == -np.inf:
            reward[row], done[row], failed[row] = 0.0, True, True
        elif not done[row] and not _narrow(mask[row], costs[own, focus[row, -1]], avoided[own]):
            done[row] = failed[row] = True


@kernel()
def _narrow(mask: np.ndarray, onward: np.ndarray, avoided: float) -> bool:
    """Keep the moves that cost less than `avoided`, or failing any, those that have a road."""
    for limit in (avoided, np.inf):
        for place in range(len(mask)):
            if mask[place] and onward[place] < limit:
                for other in range(len(mask)):
                    mask[other] &= onward[other] < limit
                return True
    return False


@kernel(nogil=True)
def _bands(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lows, highs, bits = np.full(2048, np.inf), np.zeros(2048), costs.view(np.int64)
    for index, cost in enumerate(costs):
        if 0 < cost < np.inf:
            exponent = bits[index] >> 52
            if cost < lows[exponent]:
                lows[exponent] = cost
            if cost > highs[exponent]:
                highs[exponent] = cost
    return lows, highs


@kernel(nogil=True)
def _largest_group(costs: np.ndarray, longest: float) -> int:
    """How many places the roads up to `longest` join, whichever way those run."""
    group = np.arange(len(costs))
    for a in range(len(costs)):
        for b in range(len(costs)):
            if group[a] != group[b] and costs[a, b] <= longest:
                group[group == group[b]] = group[a]
    return np.bincount(group).max()
