"""Steps a second at size 50: every problem's vector env, and ours beside the peers'."""

import gymnasium as gym
from common import run_peer, save
from stepping import BATCH, SIZE, single_rate, vector_rates

from co_gym.catalog import CATALOG

PEER_SECONDS = 3
PEERS = {
    "tsp": ["rl4co", "jumanji"],
    "cvrp": ["rl4co", "jumanji"],
    "knapsack": ["jumanji"],
    "vrp": ["rl4co"],
}


def main() -> None:
    single = {
        "co-gym": single_rate(gym.make("co_gym/TSP-v0", size=SIZE)),
        "CartPole-v1": single_rate(gym.make("CartPole-v1")),
        "rl4co": run_peer("step_envs.py", "rl4co", "tsp", 1, PEER_SECONDS),
    }
    vector = {}
    for name in CATALOG:
        rates = vector_rates(name)
        for peer in PEERS.get(name, ()):
            rates[peer] = run_peer("step_envs.py", peer, name, BATCH, PEER_SECONDS)
        vector[name] = {key: round(rate) for key, rate in rates.items()}
        print(name, vector[name], flush=True)
    save("envs", {"single": {key: round(rate) for key, rate in single.items()}, "vector": vector})


if __name__ == "__main__":
    main()
