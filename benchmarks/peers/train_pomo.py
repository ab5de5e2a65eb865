"""Train RL4CO's POMO for a fixed time and print its tour lengths as JSON.

Runs in the peers' environment. The clock stops during measurement, and Lightning is left out,
both of which favour POMO.
"""

import argparse
import json
import time

import numpy as np
import torch
from rl4co.data.transforms import StateAugmentation
from rl4co.envs import TSPEnv
from rl4co.models import POMO
from rl4co.utils.ops import unbatchify
from tensordict import TensorDict


@torch.inference_mode()
def tour_lengths(model: POMO, cities: np.ndarray, multistart: bool) -> list[float]:
    """Greedy from city 0, or the best of every start under eight symmetries."""
    lengths = []
    for chunk in torch.tensor(cities, dtype=torch.float32).split(10 if multistart else 250):
        state = model.env.reset(TensorDict({"locs": chunk}, batch_size=len(chunk)))
        views, starts = (8, cities.shape[1]) if multistart else (1, 2)
        if multistart:
            state = StateAugmentation(num_augment=8, augment_fn="dihedral8")(state)
        rewards = model.policy(state, model.env, phase="test", num_starts=starts)["reward"]
        rewards = unbatchify(rewards, (views, starts))
        lengths += (-(rewards.amax((1, 2)) if multistart else rewards[:, 0, 0])).tolist()
    return lengths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cities", help="a .npy file of shape (instances, size, 2)")
    parser.add_argument("--batch", type=int, required=True)
    parser.add_argument("--rate", type=float, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--points", type=int, default=1)
    parser.add_argument("--multistart", action="store_true")
    args = parser.parse_args()

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    cities = np.load(args.cities)
    env = TSPEnv(generator_params={"num_loc": cities.shape[1]}, check_solution=False)
    model = POMO(env)
    model.log_metrics = lambda *_, **__: {}
    optimiser = torch.optim.Adam(model.parameters(), lr=args.rate, weight_decay=1e-6)

    spent, curve = 0.0, []
    for point in range(1, args.points + 1):
        while spent < args.seconds * point / args.points:
            began = time.perf_counter()
            # POMO's released schedule ends with a tenfold cut.
            optimiser.param_groups[0]["lr"] = args.rate * (0.1 if spent > 0.9 * args.seconds else 1)
            loss = model.shared_step(env.generator(args.batch), 0, "train")["loss"]
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            spent += time.perf_counter() - began
        curve.append({"seconds": spent, "lengths": tour_lengths(model, cities, False)})
    final = tour_lengths(model, cities, True) if args.multistart else None
    print(json.dumps({"greedy": curve, "multistart": final}))


if __name__ == "__main__":
    main()
