"""What a person waits for: frames, a GIF, the help, and the oracle. It needs a display."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from common import save

import co_gym
from co_gym.catalog import make_problem
from co_gym.solvers.base import Request
from co_gym.solving import find_solver
from co_gym.viewer.comparison import Comparison
from co_gym.viewer.player import Player

COMMAND = str(Path(sys.executable).with_name("co-gym"))


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def command_seconds(*command: object) -> float:
    """The median of three runs, after one that compiles."""
    run = partial(subprocess.run, list(map(str, command)), check=True, capture_output=True)
    return round(median([seconds(run) for _ in range(4)][1:]), 2)


def frames_a_second() -> int:
    """Over a whole episode, with a new step in every frame."""
    (instance,) = make_problem("tsp", {}).test_instances(1234, 1, 1000)
    solvers = [find_solver(instance, "farthest-insertion")]
    player = Player(iter([Comparison(instance, solvers, Request(), False)]))
    player.draw()
    spent = 0.0
    for step in range(1, instance.size + 1):
        player.position = step
        spent += seconds(player.draw)
    return round(instance.size / spent)


def oracle() -> dict[str, float]:
    (instance,) = make_problem("tsp", {}).test_instances(1234, 1, 20)
    oracle, rng = co_gym.Oracle(instance), np.random.default_rng(0)
    oracle.moves([1])  # compiles
    table = seconds(partial(oracle.moves, [0]))
    states = [[0, *rng.permutation(np.arange(1, 20))[: rng.integers(19)]] for _ in range(1000)]
    queries = [seconds(partial(oracle.moves, state)) for state in states]
    return {"table_seconds": round(table, 2), "query_ms": round(1000 * np.mean(queries), 3)}


def gif(solver: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tour.gif"
        flags = "--problem=tsp", "--size=50", f"--solver={solver}", f"--out={path}"
        spent = command_seconds(COMMAND, "watch", *flags)
        return {"seconds": spent, "mb": round(path.stat().st_size / 1e6, 2)}


if __name__ == "__main__":
    figures = {
        "frames_a_second": frames_a_second(),
        "gif": {solver: gif(solver) for solver in ("nearest-neighbour", "pretrained")},
        "help_seconds": command_seconds(COMMAND, "--help"),
        "import_gymnasium_seconds": command_seconds(sys.executable, "-c", "import gymnasium"),
        "oracle": oracle(),
    }
    save("viewer", figures)
