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
FLAGS = {
    "tsp": "--size 30 170 --option distribution=mixed --layers 6 --width 96 "
    "--learning-rate 0.002 --steps 22000",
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
