"""Episodes a second on a GPU and on the CPU, in training and in solving, and whether they agree."""

import argparse
import shutil
import time
from statistics import fmean
from typing import Any

from common import HERE, save

import co_gym
import co_gym_agents as agents
from co_gym_agents.run import Run

WORK = HERE.parent / "runs" / "cuda"
TRIALS: dict[str, dict[str, Any]] = {
    "tsp": {"problem": "tsp"},
    "tsp without move features": {"problem": "tsp", "move_features": False},
    "cvrp": {"problem": "cvrp"},
}


def rates(device: str, trial: dict[str, Any], steps: int) -> dict[str, float]:
    shutil.rmtree(WORK / device, ignore_errors=True)
    agents.train(**trial, size=50, steps=steps, device=device, out=WORK / device)
    run = Run(WORK / device)
    settings, seconds = run.read_config().settings, run.read_checkpoint()[1].seconds

    shipped = agents.load("pretrained", device=device)
    instances = co_gym.Dataset.generate(trial["problem"], size=50, count=64, seed=1234)
    instances[:2].solved(shipped, decode="multistart")
    began = time.perf_counter()
    solved = instances.solved(shipped, decode="multistart")
    return {
        "batch": settings.batch,
        "training_episodes": round(steps * settings.batch * settings.rollouts / seconds),
        "solved_instances": round(len(instances) / (time.perf_counter() - began), 1),
        "mean_objective": fmean(solved.references),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    parser.add_argument("--steps", type=int, default=100)
    given = parser.parse_args()
    save("cuda", {
        name: {device: rates(device, trial, given.steps) for device in given.devices}
        for name, trial in TRIALS.items()
    })  # fmt: skip
