"""Time our envs. Actions are recorded first and replayed, so that only the env is on the clock."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from co_gym import InputError
from co_gym.capabilities import ListsEdges
from co_gym.catalog import CATALOG

SIZE, BATCH, SECONDS, SINGLE_STEPS = 50, 1024, 1.5, 50_000
LONGEST = 10
"""After this many seconds no further round begins."""
CALLS, FEW_CALLS = 1020, 204
"""In one replay. It must last several episodes, since it leaves its last instances unplayed."""
OPTIONS: dict[str, dict[str, Any]] = {
    "vrp": {"variant": "vrptw"},
    # A shop has a node for each operation, so 50 jobs would be past the limit on dense matrices.
    "job-shop": {"size": 10},
    "flexible-job-shop": {"size": 10},
}


def best_rate(work: Callable[[], int]) -> float:
    """The best of three rounds, as long as the peers'. `work` returns the steps that it took."""
    rates, first_began = [], time.perf_counter()
    while len(rates) < 3 and time.perf_counter() - first_began < LONGEST:
        steps, began = 0, time.perf_counter()
        while time.perf_counter() - began < SECONDS / 3:
            steps += work()
        rates.append(steps / (time.perf_counter() - began))
    return max(rates)


def single_rate(env: gym.Env) -> float:
    """Resets are included."""
    actions, (_, info) = [], env.reset(seed=0)
    for _ in range(SINGLE_STEPS):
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
        return SINGLE_STEPS

    return best_rate(work)


def vector_rates(name: str) -> dict[str, float]:
    """Steps a second with resets, whose steps are not counted: by default and with `copy=False`,
    and for a problem that lists its edges, both again with `edges="sparse"`."""
    entry, rng = CATALOG[name], np.random.default_rng(0)
    make = partial(gym.make_vec, entry.env_id, BATCH, **{"size": SIZE} | OPTIONS.get(name, {}))
    ways: dict[str, dict[str, Any]] = {"with_resets": {}, "no_copy": {"copy": False}}
    if isinstance(entry.problem(), ListsEdges):
        ways |= {
            "sparse": {"edges": "sparse"},
            "sparse_no_copy": {"edges": "sparse", "copy": False},
        }
    envs = make(**list(ways.values())[-1])  # every way plays the same episodes
    actions, endings, (seen, _) = [], [], envs.reset(seed=0)
    slow_to_copy = "edges" in seen or "edge_links" in seen
    for _ in range(FEW_CALLS if slow_to_copy else CALLS):
        mask = seen["action_mask"]
        actions.append((mask * (1 + rng.random(mask.shape))).argmax(axis=1))
        seen, _, ended, _, _ = envs.step(actions[-1])
        endings.append(ended)
    steps = len(actions) * BATCH - int(np.sum(endings[:-1]))

    def replay(envs: gym.vector.VectorEnv) -> int:
        envs.reset(seed=0)
        for action in actions:
            _ = envs.step(action)  # held for a step, as a caller would
        return steps

    rates = {}
    for way, keywords in ways.items():
        try:
            envs = make(**keywords)
        except InputError:  # so many matrices are past the limit
            continue
        rates[way] = best_rate(partial(replay, envs))
    return rates
