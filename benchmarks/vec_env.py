"""Steps a second of ProblemVecEnv and of SB3's DummyVecEnv, with 256 envs under random play.

Resets and the call for the masks are timed, as MaskablePPO makes them. Choosing actions is not.
"""

import time
from functools import partial

import gymnasium as gym
import numpy as np
from common import save
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from co_gym_agents.sb3 import ProblemVecEnv

COUNT, STEPS, ROUNDS = 256, 100, 3
TASKS = [("TSP", 20), ("TSP", 50), ("CVRP", 50), ("Knapsack", 50), ("VertexCover", 50)]


def speed(envs: VecEnv) -> float:
    rng, seconds = np.random.default_rng(0), 0.0
    envs.reset()
    masks = get_action_masks(envs)
    for _ in range(STEPS):
        actions = (rng.random(masks.shape) + masks).argmax(axis=1)
        began = time.perf_counter()
        envs.step(actions)
        masks = get_action_masks(envs)
        seconds += time.perf_counter() - began
    return COUNT * STEPS / seconds


def main() -> None:
    figures = {}
    for name, size in TASKS:
        env_id = f"co_gym/{name}-v0"
        both = [
            ProblemVecEnv(env_id, COUNT, size=size),
            DummyVecEnv([partial(gym.make, env_id, size=size)] * COUNT),
        ]
        ours, dummy = np.max([list(map(speed, both)) for _ in range(ROUNDS)], axis=0)
        row = {"ProblemVecEnv": round(ours), "DummyVecEnv": round(dummy)}
        figures[f"{name} {size}"] = row | {"ratio": round(ours / dummy, 1)}
    save("vec_env", figures)


if __name__ == "__main__":
    main()
