"""Time our envs. Actions are recorded first and replayed, so that only the env is on the clock."""

import time
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import numpy as np

from co_gym.catalog import CATALOG

SIZE, BATCH, ROUNDS = 50, 1024, 5
OPTIONS = {"vrp": {"variant": "vrptw"}}


def best_rate(work: Callable[[], int], rounds: int = ROUNDS) -> float:
    """The best of a few rounds. `work` returns the number of steps that it took."""
    rates = []
    for _ in range(rounds):
        began = time.perf_counter()
        rates.append(work() / (time.perf_counter() - began))
    return max(rates)


def single_rate(env: gym.Env, steps: int = 50_000) -> float:
    """Resets are included."""
    actions, (_, info) = [], env.reset(seed=0)
    for _ in range(steps):
        actions.append(int(env.action_space.sample(info.get("action_mask"))))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            _, info = env.reset()

    def work() -> int:
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return steps

    return best_rate(work)


def vector_rates(name: str) -> dict[str, float]:
    """Steps a second with resets, whose steps are not counted; without them; and, where the
    observation holds a matrix, copies a second of that alone."""
    make = partial(gym.make_vec, CATALOG[name].env_id, BATCH, size=SIZE, **OPTIONS.get(name, {}))
    envs, rng = make(), np.random.default_rng(0)
    actions, endings, (seen, _) = [], [], envs.reset(seed=0)
    calls, rounds = (102, 3) if "edges" in seen else (306, ROUNDS)  # matrices are slow to copy
    for _ in range(calls):
        mask = seen["action_mask"]
        actions.append((mask * (1 + rng.random(mask.shape))).argmax(axis=1))
        seen, _, ended, _, _ = envs.step(actions[-1])
        endings.append(ended)

    def with_resets() -> int:
        envs.reset(seed=0)
        for action in actions:
            _ = envs.step(action)  # held for a step, as a caller would
        return calls * BATCH - int(np.sum(endings[:-1]))

    rates = {"with_resets": best_rate(with_resets, rounds), "steps_alone": 0.0}
    # Until half of the first episodes have ended, with nothing restarted.
    opening = 1 + int(np.median(np.argmax(endings, axis=0)))
    envs = make(autoreset_mode="Disabled")
    for _ in range(rounds):
        envs.reset(seed=0)
        began = time.perf_counter()
        for action in actions[:opening]:
            _ = envs.step(action)
        rates["steps_alone"] = max(
            rates["steps_alone"], opening * BATCH / (time.perf_counter() - began)
        )

    def copying() -> int:
        for _copy in range(20):
            _ = seen["edges"].copy()
        return 20 * BATCH

    if "edges" in seen:
        rates["copying"] = best_rate(copying, rounds)
    return rates
