"""Credit for a move from the hours that follow it, where episodes run through simulated time.

Late in a long day, rewards owe little to an early move, and would only add noise to its advantage.
"""

import numpy as np

HORIZONS = 0.6, 1.6
"""Rewards count fully for this long on the problem's clock, and then fade to nothing."""
STEP, MOST_STEPS = 0.05, 2000


def timed_advantages(clocks: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(T, B, K): how far each rollout pulls ahead of its instance's others after each step, from
    their `clocks` and rewards so far (T + 1, B, K)."""
    advantages = np.zeros(clocks[1:].shape)
    for own in range(clocks.shape[1]):
        times, earned = clocks[:, own].T, totals[:, own].T
        first = times[0, 0]
        last = times[:, 1:].max(where=np.diff(earned) != 0, initial=first)
        step = max(STEP, (last - first) / MOST_STEPS)
        near, far = (1 + int(horizon / step) for horizon in HORIZONS)
        grid = first + step * np.arange(2 + int((last - first) / step) + far + 1)
        leads = np.array([np.interp(grid, *one) for one in zip(times, earned, strict=True)])
        leads -= leads.mean(axis=0)
        sums, count = leads.cumsum(axis=1), len(grid) - far - 1
        later = (sums[:, far + 1 :] - sums[:, near : near + count]) / (far + 1 - near)
        for rollout, gains in enumerate(later - leads[:, :count]):
            advantages[:, own, rollout] = np.interp(times[rollout, :-1], grid[:count], gains)
    return advantages
