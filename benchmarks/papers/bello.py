"""Bello et al. (2017): a pointer network that learns by REINFORCE with a critic, and searches."""

from pathlib import Path

import numpy as np
from experiment import Figures, main, measured, paired, trained

import co_gym
from co_gym.catalog import make_problem
from co_gym.rollouts import Rollouts

SEARCHED = 100
"""Instances for active search, which trains on each."""
SEARCH_EPISODES = 2560


def _tsp_agent(size: int, steps: int, seed: int = 0) -> Path:
    name = f"pointer-tsp{size}-{steps}-{seed}"
    return trained(name, "tsp", steps, size=size, agent="pointer", seed=seed)


def _tsp(size: int, steps: int, instances: int) -> Figures:
    agent = _tsp_agent(size, steps)
    return {
        "greedy": measured(agent, "tsp", size, instances),
        "sample-1280": measured(agent, "tsp", size, instances // 4, decode="sample"),
        "farthest-insertion": measured("farthest-insertion", "tsp", size, instances),
        "heuristic": measured("heuristic", "tsp", size, instances),
        "or-tools": measured("or-tools", "tsp", size, instances),
    }


def tsp20() -> Figures:
    return _tsp(20, 2000, 1000)


def tsp50() -> Figures:
    return _tsp(50, 600, 256)


def tsp100() -> Figures:
    return _tsp(100, 250, 32)


def tsp20_search() -> Figures:
    agent, episodes = _tsp_agent(20, 2000), {"samples": SEARCH_EPISODES}
    active = {"decode": "active-search", **episodes}
    return {
        "episodes": SEARCH_EPISODES,
        "active-search-against-sampling": paired(
            agent, "tsp", 20, SEARCHED, active, {"decode": "sample", **episodes}
        ),
        "from-scratch": measured("untrained:pointer", "tsp", 20, SEARCHED // 10, **active),
    }


def tsp20_best_of() -> Figures:
    agents = [str(_tsp_agent(20, 250, seed)) for seed in range(4)]
    return {f"greedy@{k}": measured(",".join(agents[:k]), "tsp", 20) for k in (1, 2, 4)}


def knapsack() -> Figures:
    agent = trained("pointer-knapsack50", "knapsack", 800, size=50, agent="pointer", batch=64)
    search = {"decode": "active-search", "samples": 1280}
    figures = {"active-search-50": measured(agent, "knapsack", 50, SEARCHED, **search)}
    for size in (50, 100, 200):
        figures[f"greedy-{size}"] = measured(agent, "knapsack", size)
        figures[f"ratio-rule-{size}"] = measured("greedy", "knapsack", size)
        figures[f"random-search-{size}"] = random_search(size, SEARCHED, 1280)
    return figures


def random_search(size: int, instances: int, episodes: int) -> Figures:
    """The best of many episodes of uniformly random legal moves."""
    rng, gaps = np.random.default_rng(0), []
    for instance in make_problem("knapsack", {}).test_instances(1234, instances, size):
        rollouts = Rollouts.of([instance], episodes)
        state = rollouts.state
        while not state.done.all():
            rollouts.step((rng.random(state.mask.shape) + state.mask).argmax(axis=1))
        gaps.append(1 - state.total.max() / co_gym.solve(instance, "exact").objective)
    return {"size": size, "instances": instances, "gap_percent": 100 * float(np.mean(gaps))}


if __name__ == "__main__":
    main(__doc__, tsp20, tsp20_search, tsp20_best_of, tsp50, tsp100, knapsack)
