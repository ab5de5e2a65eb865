"""MaskablePPO with our policy or its stock one, under the same settings, on one thread.

The budget is in CPU time. Each run adds its row to results/maskable_ppo.json.
"""

import argparse
import time

import torch
from common import save_part
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

import co_gym
from co_gym.catalog import entry_of
from co_gym_agents.sb3 import NodePolicy, ProblemVecEnv

TASKS = {
    "tsp": (20, ["nearest-neighbour", "farthest-insertion"]),
    "vertex-cover": (50, ["greedy"]),
    "knapsack": (50, ["greedy"]),
}
POLICIES = {"NodePolicy": NodePolicy, "MultiInputPolicy": "MultiInputPolicy"}


class Budget(BaseCallback):
    def __init__(self, minutes: float) -> None:
        super().__init__()
        self.seconds, self.began = 60 * minutes, time.process_time()

    def share_left(self) -> float:
        return max(0, 1 - (time.process_time() - self.began) / self.seconds)

    def _on_step(self) -> bool:
        return self.share_left() > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=TASKS)
    parser.add_argument("policy", choices=POLICIES)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--test-seed", type=int, default=1234)
    args = parser.parse_args()
    torch.set_num_threads(1)

    (size, heuristics), budget = TASKS[args.problem], Budget(args.minutes)
    model = MaskablePPO(
        POLICIES[args.policy], ProblemVecEnv(entry_of(args.problem).env_id, 64, size=size),
        learning_rate=lambda _: 3e-3 * budget.share_left(), n_steps=size, batch_size=256,
        n_epochs=1, gamma=1, gae_lambda=0.8, seed=0, device="cpu",
    ).learn(10**12, callback=budget)  # fmt: skip

    test_set = {"problem": args.problem, "size": size, "instances": 1000, "seed": args.test_seed}
    row = {"cpu_minutes": args.minutes, "timesteps": model.num_timesteps, **test_set}
    for record in co_gym.evaluate([model, *heuristics], **test_set).results:
        row[record["solver"]] = [round(record[name], 3) for name in ("gap_percent", "gap_ci95")]
    row["reference_status"] = record["reference_status"]
    save_part("maskable_ppo", f"{args.problem} {args.policy}", row)


if __name__ == "__main__":
    main()
