"""Steps a second at size 50: the vector envs, and ours beside the peers'.

Name some problems to measure only those; the saved figures of the others are kept.
"""

import argparse
import json

import gymnasium as gym
from common import RESULTS, run_peer, save
from stepping import BATCH, SECONDS, SIZE, single_rate, vector_rates

from co_gym.catalog import CATALOG

PEERS = {"rl4co": ["tsp", "cvrp", "vrp"], "jumanji": ["tsp", "cvrp", "knapsack"]}


def peer_rates(names: list[str]) -> dict[str, dict[str, float]]:
    """By peer and `PROBLEM:BATCH`. Each peer is started once, since that takes seconds."""
    rates = {}
    for peer, offered in PEERS.items():
        cases = [f"{name}:{BATCH}" for name in names if name in offered]
        cases += ["tsp:1"] * (peer == "rl4co" and "tsp" in names)
        rates[peer] = run_peer("step_envs.py", peer, SECONDS, *cases) if cases else {}
    return rates


def ratios(rates: dict[str, float]) -> dict[str, float]:
    rates = rates | {"peer": max(rates.get(peer, 0) for peer in PEERS)}
    pairs = {
        "default_over_peer": ("with_resets", "peer"),
        "no_copy_over_peer": ("no_copy", "peer"),
        "sparse_no_copy_over_default": ("sparse_no_copy", "with_resets"),
        "sparse_over_dense_both_copying": ("sparse", "with_resets"),
        "sparse_over_dense_neither_copying": ("sparse_no_copy", "no_copy"),
    }
    return {
        name: round(rates[ours] / rates[other], 1)
        for name, (ours, other) in pairs.items()
        if rates.get(ours) and rates.get(other)
    }


def rounded(rates: dict[str, float]) -> dict[str, int]:
    return {key: round(rate) for key, rate in rates.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="by default, all")
    names = parser.parse_args().problems or list(CATALOG)
    for name in set(names) - CATALOG.keys():
        parser.error(f"there is no problem {name!r}; see co-gym list")
    path = RESULTS / "envs.json"
    saved = json.loads(path.read_text()) if path.exists() else {}
    single, vector, peers = saved.get("single", {}), saved.get("vector", {}), peer_rates(names)
    if "tsp" in names:
        single = {
            "co-gym": single_rate(gym.make("co_gym/TSP-v0", size=SIZE)),
            "CartPole-v1": single_rate(gym.make("CartPole-v1")),
            "rl4co": peers["rl4co"]["tsp:1"],
        }
    for name in names:
        case = f"{name}:{BATCH}"
        rates = vector_rates(name) | {peer: own[case] for peer, own in peers.items() if case in own}
        vector[name] = rounded(rates) | ratios(rates)
        print(name, vector[name], flush=True)
    save("envs", {"single": rounded(single), "vector": vector})


if __name__ == "__main__":
    main()
