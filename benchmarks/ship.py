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
SMALL = "--batch 8 --rollouts 16"
VRP = f"--size 30 75 {MIXED} --option tight_fleets=0.1"
FIRST_STAGES = {
    "tsp": f"--size 30 170 {MIXED} --setting move_features=false --layers 6 "
    "--learning-rate 0.002 --steps 26000",
    "vrp": f"{VRP} --layers 4 --steps 6500",
    "dynamic-routing": f"--size 35 90 {MIXED} --steps 1000",
}
"""Runs whose weights the agent starts from."""
FLAGS = {
    "tsp": f"--size 50 150 {MIXED} --setting move_features=true --rollouts 16 --steps 1200",
    "atsp": f"--size 20 50 {MIXED} {SMALL} --steps 800",
    "cvrp": f"--size 30 80 {MIXED} --layers 5 --baseline shared --steps 12000",
    "vrp": f"{VRP} --learning-rate 0.0015 --seed 1 --steps 5000",
    "sdvrp": f"--size 20 70 {MIXED} --baseline shared --steps 1300",
    "op": "--size 30 70 --layers 4 --steps 10000",
    "pctsp": "--size 30 70 --layers 4 --steps 2500",
    "spctsp": "--size 20 50 --baseline shared --steps 1200",
    "vertex-cover": f"--size 50 100 {S2V} --steps 6000",
    "independent-set": f"--size 50 100 {S2V} --return-steps 3 --steps 3000",
    "clique": f"--size 30 100 --option family=mixed {SMALL} --steps 600",
    "max-cut": f"--size 50 100 {S2V} --return-steps 3 --steps 10000",
    "matching": f"--size 20 70 --option family=mixed {SMALL} --steps 300",
    "set-cover": f"--size 20 60 {SMALL} --steps 400",
    "knapsack": "--size 20 100 --steps 1500",
    "max-sat": "--size 10 30 --steps 600",
    "integer-program": f"--size 10 30 {SMALL} --steps 300",
    "job-shop": "--size 12 30 --option machines=15 --option routing=mixed --steps 1600",
    "flexible-job-shop": "--size 8 24 --option routing=mixed --rollouts 16 --steps 1400",
    "dynamic-routing": "--size 35 90 --option distribution=city --batch 160 --learning-rate 0.006 "
    "--seed 1 --steps 1700",
    "online-matching": f"--size 8 11 {MIXED} --algorithm cross-entropy --teacher stochastic-dp "
    "--reuse 6 --steps 2000",
    "sort": f"--size 5 50 {TAUGHT} --layers 1 --steps 600",
    "convex-hull": f"--size 5 50 {TAUGHT} --steps 1500",
    "delaunay": f"--size 5 15 {TAUGHT} --steps 2000",
    "run-length": "--size 5 20 --agent pointer-generator --learning-rate 0.01 --reuse 2 "
    "--steps 1800",
}


def ship(problem: str) -> None:
    flags, commands, seconds = ["--problem", problem, *FLAGS[problem].split()], [], 0.0
    if problem in FIRST_STAGES:
        first = ["--problem", problem, *FIRST_STAGES[problem].split()]
        seconds += train(first, folder := f"{problem}-first")
        commands.append([*first, "--out", folder])
        flags += ["--init", folder]
    seconds += train(flags, problem)
    card = {
        "command": " && ".join(" ".join(["co-gym train", *one]) for one in [*commands, flags]),
        "cpu_minutes": round(seconds / 60, 1),
        "processor": processor(),
    }
    pack(Run(RUNS / problem), WEIGHTS / problem)
    (WEIGHTS / problem / CARD).write_text(json.dumps(card, indent=1) + "\n")


def train(flags: list[str], name: str) -> float:
    """Finish the run of that name, and return all the CPU seconds that it has taken."""
    run, ledger = Run(RUNS / name), RUNS / f"{name}.cpu-seconds"
    seconds = float(ledger.read_text()) if ledger.exists() else 0.0
    if run.started and run.read_checkpoint()[1].step == run.read_config().limit.steps:
        return seconds
    command = [sys.executable, str(HERE.parent / "train.py"), *flags, "--out", name]
    command += ["--workers", "1"] + ["--resume"] * run.folder.exists()
    RUNS.mkdir(parents=True, exist_ok=True)
    seconds -= _children_seconds()
    try:
        subprocess.run(command, check=True, cwd=RUNS, env=os.environ | {"OMP_NUM_THREADS": "1"})
    finally:
        seconds += _children_seconds()
        ledger.write_text(f"{seconds:.0f}")
    return seconds


def pack(run: Run, folder: Path) -> None:
    """The policy alone, without what only further training would need."""
    arrays, progress = run.read_checkpoint()
    shutil.rmtree(folder, ignore_errors=True)
    packed = Run(folder)
    config = run.read_config()
    packed.create(replace(config, init=config.init and Path(config.init).name))
    policy = {name: array for name, array in arrays.items() if name.startswith("policy.")}
    packed.write_checkpoint(policy, replace(progress, rng_state=None))


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", choices=FLAGS)
    for name in parser.parse_args().problems:
        ship(name)
