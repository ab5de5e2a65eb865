"""Instances a second of two one-thread ranks against one process with one thread.

Both train the default TSP agent for the same number of steps, so they meet the same sizes. The
seconds are the run's own, which count validation and checkpoints but not start-up.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import HERE, save

from co_gym_agents.run import Run

TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}


def instances_a_second(ranks: int, size: int, steps: int) -> float:
    launcher = [*TORCHRUN, f"--nproc-per-node={ranks}"] if ranks > 1 else []
    with tempfile.TemporaryDirectory() as folder:
        run = Run(Path(folder) / "run")
        flags = ["--problem=tsp", f"--size={size}", f"--steps={steps}", f"--out={run.folder}"]
        command = [sys.executable, *launcher, str(HERE.parent / "train.py"), *flags]
        subprocess.run(command, check=True, env=os.environ | ENVIRONMENT, stdout=sys.stderr)
        seconds = run.read_checkpoint()[1].seconds
        return ranks * steps * run.read_config().settings.batch / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=20)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=5)
    flags = parser.parse_args()
    instances_a_second(1, flags.size, 2)  # compile
    speed = partial(instances_a_second, size=flags.size, steps=flags.steps)
    rounds = [[speed(1), speed(2)] for _ in range(flags.rounds)]
    with ThreadPoolExecutor(2) as pool:  # what the two cores give when neither waits for the other
        apart = sum(pool.map(speed, (1, 1)))
    figures = {
        "size": flags.size,
        "steps": flags.steps,
        "one_rank_instances_a_second": [round(one) for one, _ in rounds],
        "two_ranks_instances_a_second": [round(two) for _, two in rounds],
        "two_separate_runs_instances_a_second": round(apart),
        "ratio": round(statistics.median(two / one for one, two in rounds), 2),
    }
    save("ranks", figures)


if __name__ == "__main__":
    main()
