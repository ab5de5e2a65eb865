"""Train the shipped agents, each on one thread, and copy them into `agents/weights`.

Budgets are in steps, so an agent does not depend on how busy the machine is. Run again, it resumes.
`shipped.py` then adds the measured gaps to each agent's card.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from common import HERE, processor

from co_gym_agents.run import Run
from co_gym_agents.shipped import CARD, WEIGHTS

RUNS = HERE.parent / "runs" / "shipped"
MIXED = "--option distribution=mixed"
S2V = "--agent s2v-dqn --option family=mixed"
TAUGHT = "--algorithm cross-entropy --teacher exact --reuse 2"
FLAGS = {
    "tsp": f"--size 30 170 {MIXED} --layers 6 --learning-rate 0.002 --steps 26000",
    "atsp": f"--size 20 70 {MIXED} --steps 2500",
    "cvrp": f"--size 30 80 {MIXED} --layers 5 --baseline shared --steps 12000",
    "vrp": f"--size 30 75 {MIXED} --option tight_fleets=0.1 --layers 4 --steps 6500",
    "sdvrp": f"--size 20 70 {MIXED} --baseline shared --steps 1300",
    "op": "--size 30 70 --layers 4 --steps 10000",
    "pctsp": "--size 30 70 --layers 4 --steps 2500",
    "spctsp": "--size 20 50 --baseline shared --steps 1200",
    "vertex-cover": f"--size 50 100 {S2V} --layers 5 --return-steps 5 --steps 6000",
    "independent-set": f"--size 50 100 {S2V} --layers 5 --steps 3000",
    "clique": f"--size 30 70 {S2V} --steps 1500",
    "max-cut": f"--size 50 100 {S2V} --layers 5 --steps 10000",
    "matching": "--size 20 70 --option family=mixed --steps 1000",
    "set-cover": "--size 20 50 --steps 600",
    "knapsack": "--size 20 100 --steps 1500",
    "max-sat": "--size 10 30 --steps 600",
    "integer-program": "--size 10 50 --steps 1200",
    "job-shop": "--size 12 30 --option machines=15 --option routing=mixed --steps 1600",
    "flexible-job-shop": "--size 8 24 --option routing=mixed --rollouts 16 --steps 1400",
    "sort": f"--size 5 50 {TAUGHT} --layers 1 --steps 600",
    "convex-hull": f"--size 5 50 {TAUGHT} --steps 1500",
    "delaunay": f"--size 5 15 {TAUGHT} --steps 2000",
    "run-length": "--size 5 20 --agent pointer-generator --learning-rate 0.01 --reuse 2 "
    "--steps 1800",
}


def train(problem: str) -> None:
    folder, ledger = RUNS / problem, RUNS / f"{problem}.cpu-seconds"
    flags = ["--problem", problem, *FLAGS[problem].split()]
    command = [sys.executable, str(HERE.parent / "train.py"), *flags, "--out", str(folder)]
    command += ["--workers", "1"] + ["--resume"] * folder.exists()
    seconds = (float(ledger.read_text()) if folder.exists() else 0.0) - _children_seconds()
    try:
        subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    finally:
        seconds += _children_seconds()
        ledger.write_text(f"{seconds:.0f}")
    card = {
        "command": " ".join(["co-gym train", *flags]),
        "cpu_minutes": round(seconds / 60, 1),
        "processor": processor(),
    }
    pack(Run(folder), WEIGHTS / problem)
    (WEIGHTS / problem / CARD).write_text(json.dumps(card, indent=1) + "\n")


def pack(run: Run, folder: Path) -> None:
    """The policy alone, without what only further training would need."""
    arrays, progress = run.read_checkpoint()
    shutil.rmtree(folder, ignore_errors=True)
    packed = Run(folder)
    packed.create(run.read_config())
    policy = {name: array for name, array in arrays.items() if name.startswith("policy.")}
    packed.write_checkpoint(policy, replace(progress, rng_state=None))


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", choices=FLAGS)
    for name in parser.parse_args().problems:
        train(name)
