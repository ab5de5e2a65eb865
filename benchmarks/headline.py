"""Train on TSP-50 for ten minutes, co-gym and then RL4CO's POMO, and plot gap against time.

Gaps are to the LKH tours of Kool's first 1,000 test instances, from a table with the columns
size, index and length. POMO gets the best settings that `pomo_grid.py` found.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from common import HERE, RESULTS, run_peer, save

from co_gym.evaluation.statistics import half_width
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Request
from co_gym.solving import find_solver, results
from co_gym_agents.run import CHECKPOINT, CONFIG, Run

SIZE, COUNT = 50, 1000
INSTANCES = TSP().test_instances(1234, COUNT, SIZE)


def tour_lengths(solver: Any, decode: str | None = None) -> list[float]:
    """Passed through the checker, with no reference computed."""
    found = results(*find_solver(INSTANCES[0], solver), INSTANCES, Request(decode=decode))
    return [result.objective for result in found]


def train_ours(folder: Path, minutes: float) -> dict[str, Any]:
    """Run the command as a user would, copying each checkpoint to measure it afterwards."""
    run, copies, seen = folder / "run", [], None
    command = [sys.executable, str(HERE.parent / "train.py"), "--problem", "tsp"]
    command += ["--size", str(SIZE), "--minutes", str(minutes), "--out", str(run)]
    began, process, finished = time.perf_counter(), subprocess.Popen(command), 0
    while not finished:
        time.sleep(1)
        finished, status, usage = os.wait4(process.pid, os.WNOHANG)
        if (run / CHECKPOINT).exists() and seen != (seen := (run / CHECKPOINT).stat().st_mtime):
            copies.append(folder / str(len(copies)))
            copies[-1].mkdir()
            for name in (CONFIG, CHECKPOINT):
                shutil.copy(run / name, copies[-1])
    if status:
        raise RuntimeError("training failed")
    wall_seconds = time.perf_counter() - began
    curve = [
        {"seconds": Run(copy).read_checkpoint()[1].seconds, "lengths": tour_lengths(copy)}
        for copy in copies
    ]
    extra = {"wall_seconds": round(wall_seconds), "peak_gb": round(usage.ru_maxrss / 1e6, 2)}
    return {"greedy": curve, "multistart": tour_lengths(run, "multistart"), "extra": extra}


def train_pomo(folder: Path, minutes: float) -> dict[str, Any]:
    trials = json.loads((RESULTS / "pomo_grid.json").read_text())["trials"]
    best = min(trials, key=lambda trial: trial["length"])
    np.save(folder / "cities.npy", [instance.data.geometry for instance in INSTANCES])
    settings = ["--batch", best["batch"], "--rate", best["rate"], "--seconds", 60 * minutes]
    found = run_peer(
        "train_pomo.py", folder / "cities.npy", *settings, "--points", 10, "--multistart"
    )
    return found | {"extra": {"batch": best["batch"], "rate": best["rate"]}}


def plot(figures: dict[str, Any]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, colour in (("co-gym", "#0072B2"), ("RL4CO POMO", "#D55E00")):
        seconds, gaps = np.array([point for point in figures[name]["curve"] if point[0]]).T
        axes.plot(seconds / 60, gaps, "o-", color=colour, markersize=3, label=f"{name}, greedy")
        best = figures[name]["multistart"][0]
        axes.plot(seconds[-1] / 60, best, "*", color=colour, ms=11, label=f"{name}, multistart")
    for name, style in (("farthest-insertion", "--"), ("iterated-search", ":")):
        axes.axhline(figures[name][0], color="grey", linestyle=style, label=name)
    axes.set(xlabel="minutes of training on two cores", ylabel="gap to LKH on TSP-50 (%)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    figure.savefig(HERE.parent / "docs" / "images" / "training.png", dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lkh", type=Path, help="the table of LKH tour lengths")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--keep", type=Path, help="copy our run folder here")
    args = parser.parse_args()
    with args.lkh.open() as file:
        lkh = [float(row["length"]) for row in csv.DictReader(file) if int(row["size"]) == SIZE]

    def gap(lengths: list[float]) -> list[float]:
        """The mean, and half the width of its 95% interval."""
        percents = 100 * (np.array(lengths) / lkh - 1)
        return [round(percents.mean(), 3), round(half_width(percents), 3)]

    heuristics = ("nearest-neighbour", "farthest-insertion", "two-opt", "iterated-search")
    figures: dict[str, Any] = {name: gap(tour_lengths(name)) for name in heuristics}
    with tempfile.TemporaryDirectory() as folder:
        for name, trainer in (("co-gym", train_ours), ("RL4CO POMO", train_pomo)):
            found = trainer(Path(folder), args.minutes)
            figures[name] = found["extra"] | {
                "greedy": gap(found["greedy"][-1]["lengths"]),
                "multistart": gap(found["multistart"]),
                "curve": [
                    [round(one["seconds"]), gap(one["lengths"])[0]] for one in found["greedy"]
                ],
            }
            print(name, figures[name], flush=True)
        if args.keep:
            shutil.copytree(Path(folder) / "run", args.keep)
    save("training", figures)
    plot(figures)


if __name__ == "__main__":
    main()
