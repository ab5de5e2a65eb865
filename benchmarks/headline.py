"""The README's table and plot: gap against training time, and against solving time.

Gaps are to the LKH tours of Kool's test instances, from a table with the columns size, index and
length. Without that table, the saved figures are printed and plotted again.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import HERE, RESULTS, run_peer, save
from headline_plot import plot, table

from co_gym.evaluation.statistics import half_width
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Request
from co_gym.solving import find_solver, results

SHORT_RUNS = (5, 10, 20, 30, 60)
"""In seconds. The schedules follow the budget, so each is a run of its own."""
CLASSICAL = ("nearest-neighbour", "farthest-insertion", "two-opt", "iterated-search")
Figures = dict[str, Any]


class TestSet:
    def __init__(self, lkh: Path, size: int, count: int) -> None:
        with lkh.open() as file:
            rows = [row for row in csv.DictReader(file) if int(row["size"]) == size]
        self.lengths = np.array([float(row["length"]) for row in rows[:count]])
        self.instances = TSP().test_instances(1234, count, size)

    def gap(self, lengths: list[float]) -> Figures:
        percents = 100 * (np.array(lengths) / self.lengths - 1)
        return {"gap": round(percents.mean(), 3), "ci95": round(half_width(percents), 3)}

    def solved(self, solver: Any, **settings: Any) -> Figures:
        """The gap, and the seconds an instance after a warm-up, with the checker's included."""
        name, found = find_solver(self.instances[0], solver)
        list(results(name, found, self.instances[:2], Request(**settings)))
        began = time.perf_counter()
        answers = list(results(name, found, self.instances, Request(**settings)))
        seconds = (time.perf_counter() - began) / len(answers)
        return self.gap([one.objective for one in answers]) | {"seconds": round(seconds, 6)}


def train_ours(tests: TestSet, run: Path, seconds: float) -> Figures:
    """By the command, as a user would."""
    command = [sys.executable, str(HERE.parent / "train.py"), "--problem=tsp", "--size=50"]
    began = time.perf_counter()
    subprocess.run([*command, f"--minutes={seconds / 60}", f"--out={run}"], check=True)
    times = {"seconds": seconds, "wall_seconds": round(time.perf_counter() - began, 1)}
    return tests.solved(run) | times


def train_pomo(tests: TestSet, cities: Path, seconds: float) -> Figures:
    """With the best settings that `pomo_grid.py` found."""
    trials = json.loads((RESULTS / "pomo_grid.json").read_text())["trials"]
    best = min(trials, key=lambda trial: trial["length"])
    np.save(cities, [instance.data.geometry for instance in tests.instances])
    settings = ["--batch", best["batch"], "--rate", best["rate"], "--seconds", seconds]
    found = run_peer("train_pomo.py", cities, *settings, "--points", 10, "--multistart")
    curve = [
        tests.gap(one["lengths"]) | {"seconds": round(one["seconds"])} for one in found["greedy"]
    ]
    return {"greedy": curve, "multistart": tests.gap(found["multistart"])}


def training(tests: TestSet, folder: Path, seconds: float) -> Figures:
    train_ours(tests, folder / "warm-up", 1)  # compiles, and caches the validation references
    budgets = [*(short for short in SHORT_RUNS if short < seconds), seconds]
    ours = {"greedy": [train_ours(tests, folder / str(one), one) for one in budgets]}
    return {
        "co-gym": ours | {"multistart": tests.solved(folder / str(seconds), decode="multistart")},
        "RL4CO POMO": train_pomo(tests, folder / "cities.npy", seconds),
        "classical": {name: tests.solved(name) for name in CLASSICAL},
    }


def solving(tests: TestSet) -> Figures:
    """All on one core. The searches that can use any time get just what the agent took."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    agent = {
        "greedy": tests.solved("pretrained"),
        "8 starts": tests.solved("pretrained", decode="multistart", samples=8),
        "multistart": tests.solved("pretrained", decode="multistart"),
    }
    times = [one["seconds"] for one in agent.values()]
    return {
        "pretrained": agent,
        "two-opt+polish": [tests.solved("two-opt", polish=True, seconds=one) for one in times],
        "or-tools": [tests.solved("or-tools", seconds=times[-1])],
        "classical": {name: tests.solved(name) for name in CLASSICAL},
        "RL4CO multistart seconds": run_peer("decode_pomo.py"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lkh", type=Path, nargs="?", help="the table of LKH tour lengths")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--instances", type=int, default=256)
    parser.add_argument("--only", choices=["training", "solving"], help="keep the other's figures")
    args = parser.parse_args()
    saved = RESULTS / "headline.json"
    figures = json.loads(saved.read_text()) if saved.exists() else {}
    if args.lkh and args.only != "solving":
        with tempfile.TemporaryDirectory() as folder:
            tests = TestSet(args.lkh, 50, args.instances)
            figures["training"] = training(tests, Path(folder), 60 * args.minutes)
        save("headline", figures)
    if args.lkh and args.only != "training":
        figures["solving"] = solving(TestSet(args.lkh, 100, args.instances))
        save("headline", figures)
    plot(figures, HERE.parent / "docs" / "images" / "headline.png")
    print(table(figures))


if __name__ == "__main__":
    main()
