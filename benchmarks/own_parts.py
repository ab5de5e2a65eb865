"""What it costs to bring your own network or data, and to snapshot an env, beside doing without."""

import runpy
import tempfile
import time
import timeit
from functools import partial

import gymnasium as gym
import torch
from common import HERE, save

import co_gym
import co_gym_agents as agents

Pointer = runpy.run_path(str(HERE.parent / "examples" / "own_network.py"))["Pointer"]
SIZE, ROUNDS = 50, 3


class Stateless(Pointer):
    def forward(self, observation):
        return super().forward(observation, self.encode(observation))


def fastest(work, number=1):
    return min(timeit.repeat(work, number=number, repeat=ROUNDS)) / number


def network_in_evaluate(count=256):
    """The whole call, with its checks, beside a vector env and the same network in a plain loop."""
    envs = gym.make_vec("co_gym/TSP-v0", count, size=SIZE)
    network = Stateless(envs.single_observation_space, envs.single_action_space).eval()
    data = co_gym.Dataset(co_gym.Dataset.generate("tsp", SIZE, count), references=[5.7] * count)

    @torch.no_grad()
    def by_hand():
        observations, _ = envs.reset()
        for _ in range(SIZE):
            seen = {key: torch.from_numpy(one) for key, one in observations.items()}
            actions = network(seen).masked_fill(~seen["action_mask"], -torch.inf).argmax(dim=1)
            observations, *_ = envs.step(actions.numpy())

    hand, ours = fastest(by_hand), fastest(lambda: co_gym.evaluate(network, instances=data))
    return {"by_hand_seconds": hand, "evaluate_seconds": ours, "ratio": ours / hand}


def snapshot(env_id):
    env = gym.make(env_id, size=SIZE).unwrapped
    observation, _ = env.reset(seed=0)
    opening, actions, terminated = env.get_state(), [], False
    while not terminated:
        actions.append(int(observation["action_mask"].argmax()))
        observation, _, terminated, *_ = env.step(actions[-1])

    def episode(with_snapshots):
        env.set_state(opening)
        for action in actions:
            if with_snapshots:  # between steps, since the next step does their copying
                env.set_state(env.get_state())
            env.step(action)

    step, stepped = (fastest(partial(episode, one), 200) / len(actions) for one in (False, True))
    both = stepped - step
    return {"step_us": 1e6 * step, "get_and_set_us": 1e6 * both, "in_steps": both / step}


def training_on_a_dataset(steps=100):
    """Steps a second on TSP-100, between the first row of metrics and the last."""
    data, speeds = co_gym.Dataset.generate("tsp", 100, 100_000), {}
    for name, source in {"generated": {"size": 100}, "dataset": {"instances": data}}.items():
        times = []
        with tempfile.TemporaryDirectory() as folder:
            note = lambda row: times.append(time.perf_counter())  # noqa: B023, E731
            agents.train("tsp", steps=steps, out=f"{folder}/run", callback=note, **source)
        speeds[name] = steps / (times[-1] - times[0])
    return speeds | {"ratio": speeds["dataset"] / speeds["generated"]}


if __name__ == "__main__":
    save(
        "own_parts",
        {
            "network_in_evaluate": network_in_evaluate(),
            "snapshot": {
                name: snapshot(f"co_gym/{name}-v0")
                for name in ("TSP", "CVRP", "Knapsack", "VertexCover")
            },
            "training_steps_a_second": training_on_a_dataset(),
        },
    )
