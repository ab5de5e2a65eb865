"""How S2V-DQN's cost grows on max-cut, beside the attention agent's, whose matrices are dense.

Run `papers/dai.py max-cut` first, for the agent.
"""

import time

import numpy as np
import torch
from common import HERE, measure, save

import co_gym_agents as agents
from co_gym.catalog import make_problem
from co_gym.rollouts import Rollouts
from co_gym_agents.policies.base import Moment

RUN = HERE.parent / "runs" / "papers" / "s2v-max-cut"
GSET_LIKE = {"family": "erdos-renyi", "density": 0.01, "weighted": False}
"""With 2,000 nodes, these are the size and density of G22."""


@torch.inference_mode()
def step_milliseconds(size: int) -> float:
    """The first and dearest step, on a Barabási–Albert graph with about 4 × `size` edges."""
    policy = agents.load(RUN)._policy
    rollouts = Rollouts.of(make_problem("max-cut", {}).test_instances(1234, 1, size))
    encoding, seconds = policy.encode(policy.observe(rollouts)), []
    for _ in range(50):
        began = time.perf_counter()
        policy.decide(encoding, Moment.of(rollouts, policy.device))
        seconds.append(time.perf_counter() - began)
    return round(1000 * float(np.median(seconds)), 2)


def solved(solver: object, size: int, options: dict) -> dict:
    return measure(
        f"(instance,) = make_problem('max-cut', {options}).test_instances(1234, 1, {size})\n"
        f"result = co_gym.solve(instance, {str(solver)!r})"
    )


def main() -> None:
    solvers = {"s2v-dqn": RUN, "attention": "untrained", "greedy": "greedy"}
    solvers["heuristic"] = "heuristic"
    for solver in solvers.values():
        solved(solver, 50, {})  # compiles the kernels
    figures = {name: solved(solver, 2000, GSET_LIKE) for name, solver in solvers.items()}
    steps = {size: step_milliseconds(size) for size in (1000, 4000, 16_000)}
    peaks = {size: solved(RUN, size, {})["peak_mb"] for size in (50, 1000, 4000)}
    save("s2v_scaling", {"gset_like": figures, "step_ms": steps, "peak_mb": peaks})


if __name__ == "__main__":
    main()
