"""Steps a second of RL4CO's and Jumanji's envs at size 50, resets included, as JSON.

Runs in the peers' environment, and gives a rate for each `PROBLEM:BATCH` on its command line.
Only `reset` and `step` are timed, not the choice of actions. In a batch whose episodes end at
different times, every row counts as a step until the last one ends. `vrp` is RL4CO's MTVRP with
time windows, whose generator is the one that ours follows.
"""

import argparse
import json
import time
from collections.abc import Callable

import numpy as np

SIZE = 50


def best_rate(episode: Callable[[], tuple[int, float]], seconds: float) -> float:
    """The best of three rounds. `episode` returns its steps and the time that they took."""
    episode()
    rates = []
    for _ in range(3):
        steps, spent, began = 0, 0.0, time.perf_counter()
        while time.perf_counter() - began < seconds / 3:
            more_steps, more_time = episode()
            steps, spent = steps + more_steps, spent + more_time
        rates.append(steps / spent)
    return max(rates)


def legal_actions(mask: np.ndarray) -> np.ndarray:
    return (mask * (1 + np.random.default_rng().random(mask.shape))).argmax(axis=1)


def rl4co_rate(problem: str, batch: int, seconds: float) -> float:
    import torch
    from rl4co.envs import get_env

    with_windows = {"variant_preset": "vrptw"} if problem == "vrp" else {}
    name = "mtvrp" if problem == "vrp" else problem
    env = get_env(name, generator_params={"num_loc": SIZE, **with_windows})

    @torch.inference_mode()
    def episode() -> tuple[int, float]:
        began = time.perf_counter()
        state = env.reset(batch_size=[batch])
        steps, spent = 0, time.perf_counter() - began
        while not state["done"].all():
            state["action"] = torch.from_numpy(legal_actions(state["action_mask"].numpy()))
            began = time.perf_counter()
            state = env.step(state)["next"]
            steps, spent = steps + batch, spent + time.perf_counter() - began
        return steps, spent

    return best_rate(episode, seconds)


def jumanji_rate(problem: str, batch: int, seconds: float) -> float:
    import jax
    from jumanji.environments import CVRP, TSP, Knapsack
    from jumanji.environments.packing.knapsack.generator import RandomGenerator as Items
    from jumanji.environments.routing.cvrp.generator import UniformGenerator as Customers
    from jumanji.environments.routing.tsp.generator import UniformGenerator as Cities

    env = {
        "tsp": lambda: TSP(Cities(SIZE)),
        "cvrp": lambda: CVRP(Customers(SIZE, max_capacity=40, max_demand=9)),
        "knapsack": lambda: Knapsack(Items(SIZE, total_budget=12.5)),
    }[problem]()
    reset, step = jax.jit(jax.vmap(env.reset)), jax.jit(jax.vmap(env.step))
    keys = jax.random.split(jax.random.PRNGKey(0), batch)

    def episode() -> tuple[int, float]:
        began = time.perf_counter()
        state, seen = jax.block_until_ready(reset(keys))
        steps, spent, done = 0, time.perf_counter() - began, np.zeros(batch, bool)
        while not done.all():
            actions = legal_actions(np.asarray(seen.observation.action_mask))
            actions = jax.block_until_ready(jax.numpy.asarray(actions))
            began = time.perf_counter()
            state, seen = jax.block_until_ready(step(state, actions))
            steps, spent = steps + batch, spent + time.perf_counter() - began
            done |= np.asarray(seen.last())
        return steps, spent

    return best_rate(episode, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["rl4co", "jumanji"])
    parser.add_argument("seconds", type=float)
    parser.add_argument("cases", nargs="+", metavar="PROBLEM:BATCH")
    args = parser.parse_args()
    rate, rates = rl4co_rate if args.library == "rl4co" else jumanji_rate, {}
    for case in args.cases:
        problem, batch = case.split(":")
        rates[case] = rate(problem, int(batch), args.seconds)
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
