"""Play on past the chances to stop, and then go back to the best of them."""

import copy

import numpy as np

from co_gym.rollouts import Rollouts


def stop_rewards(rollouts: Rollouts) -> np.ndarray:
    """(R,): what each rollout would gain by stopping now, found by trying it on a copy; -inf
    where stop is not a way to end well."""
    state = rollouts.state
    rewards = np.full(len(state), -np.inf)
    rows = np.flatnonzero(state.mask[:, -1] & ~state.done)
    if rollouts.problem.has_stop and len(rows):
        trial = copy.copy(rollouts)
        trial.state = state.take(rows)
        trial.step(np.full(len(rows), state.mask.shape[1] - 1))
        rewards[rows] = np.where(
            trial.state.done & ~trial.state.failed, trial.state.reward, -np.inf
        )
    return rewards


class BestPrefix:
    """For each rollout, the step at which stopping would have paid the most."""

    def __init__(self, rollouts: Rollouts) -> None:
        self.rollouts = rollouts
        self.returns = np.full(len(rollouts.state), -np.inf)
        self.steps = np.zeros(len(rollouts.state), np.int64)

    def consider(self, step: int) -> None:
        returns = self.rollouts.state.total + stop_rewards(self.rollouts)
        better = returns > self.returns
        self.returns[better], self.steps[better] = returns[better], step

    def cut(self, actions: list[np.ndarray], lengths: np.ndarray) -> None:
        """Where stopping was better, rewrite the T `actions` (B, K), the `lengths` (R,) and the
        rollouts' outcomes as if they had stopped."""
        state = self.rollouts.state
        for row in np.flatnonzero(self.returns > state.total):
            step = self.steps[row]
            actions[step] = actions[step].copy()  # a forced step is the caller's array
            actions[step].flat[row], lengths[row] = state.mask.shape[1] - 1, step + 1
            state.total[row], state.failed[row] = self.returns[row], False
