"""A problem of your own in plain NumPy, passed by `check_problem`: pick the best three numbers."""

from dataclasses import dataclass

import numpy as np

import co_gym


@dataclass(frozen=True)
class BestFew(co_gym.Problem):
    name = "best-few"
    maximize = True

    picks: int = 3

    def generate(self, rng, count, size):
        return co_gym.Arrays(values=rng.random((count, size)))

    def prepare(self, batch):
        batch.nodes = batch.values[:, :, None].astype(np.float32)
        batch.present = np.arange(batch.values.shape[1]) < batch.size[:, None]
        batch.worst = np.full(len(batch), -1.0)

    def start(self, batch):
        return co_gym.Arrays(
            mask=batch.present.copy(),
            context=np.ones((len(batch), 1), np.float32),
            focus=np.full((len(batch), 1), -1),
            left=np.minimum(batch.size, self.picks),
        )

    def step(self, batch, state, actions):
        rows = np.flatnonzero(~state.done)
        state.reward[rows] = batch.values[state.instance[rows], actions[rows]]
        state.mask[rows, actions[rows]] = False
        state.focus[rows, 0] = actions[rows]
        state.left[rows] -= 1
        state.context[rows, 0] = state.left[rows] / self.picks
        state.done[rows] = state.left[rows] == 0

    def check(self, instance, solution):
        if len(set(solution) & set(range(instance.size))) != len(solution):
            raise co_gym.InvalidSolution("a number is repeated or unknown")
        if len(solution) > self.picks:
            raise co_gym.InvalidSolution(f"more than {self.picks} numbers")
        return float(instance.data.values[solution].sum())


if __name__ == "__main__":
    co_gym.check_problem(BestFew)
    print("BestFew meets the contract")
