"""The README's table and plot: gap against training time, and against solving time.

It needs nothing but a clone. Gaps are to the exact solver's tours of Kool's test instances, or to
LKH's if you have a table of their lengths. A rival that is not installed is left out.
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
from common import HERE, RESULTS, missing_peers, run_peer, save
from headline_plot import plot, table

from co_gym.evaluation.references import references
from co_gym.evaluation.statistics import half_width
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Request
from co_gym.solving import find_solver, results
from co_gym.support.extras import missing_extra
from co_gym.support.progress import collect

SHORT_RUNS = (5, 10, 20, 30, 60)
"""In seconds. The schedules follow the budget, so each is a run of its own."""
CLASSICAL = ("nearest-neighbour", "farthest-insertion", "two-opt", "iterated-search", "lkh")
REFERENCE_SECONDS = 10
OUT = HERE.parent / "runs" / "headline"
Figures = dict[str, Any]


class TestSet:
    def __init__(self, lkh: Path | None, size: int, count: int) -> None:
        self.instances = TSP().test_instances(1234, count, size)
        if lkh is None:
            solved = references(self.instances, REFERENCE_SECONDS, quick=False)
            found = collect(solved, count, f"optimal tours of {size} cities", show=True)
            proved = all(one.status == "optimal" for one in found)
            self.reference = "the optimum" if proved else "the exact solver's best"
            self.lengths = np.array([one.value for one in found])
            return
        with lkh.open() as file:
            rows = [row for row in csv.DictReader(file) if int(row["size"]) == size]
        self.reference = "LKH"
        self.lengths = np.array([float(row["length"]) for row in rows[:count]])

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

    def classical(self) -> Figures:
        """Each rival that is installed, run to its end."""
        absent = "lkh" if missing_extra("elkai") else None
        return {name: self.solved(name) for name in CLASSICAL if name != absent}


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
    ours = {
        "untrained": tests.solved("untrained"),
        "greedy": [train_ours(tests, folder / str(one), one) for one in budgets],
        "multistart": tests.solved(folder / str(seconds), decode="multistart"),
    }
    figures: Figures = {"reference": tests.reference, "co-gym": ours}
    if not missing_peers():
        figures["RL4CO POMO"] = train_pomo(tests, folder / "cities.npy", seconds)
    return figures | {"classical": tests.classical()}


def solving(tests: TestSet, agent: Figures | None = None) -> Figures:
    """All on one core. The searches that can use any time get just what the `agent` took, which is
    measured too unless it is given."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    with_peer = agent is None and not missing_peers()
    agent = agent or {
        "greedy": tests.solved("pretrained"),
        "8 starts": tests.solved("pretrained", decode="multistart", samples=8),
        "multistart": tests.solved("pretrained", decode="multistart"),
    }
    times = [one["seconds"] for one in agent.values()]
    figures = {
        "reference": tests.reference,
        "pretrained": agent,
        "two-opt+polish": [tests.solved("two-opt", polish=True, seconds=one) for one in times],
        "classical": tests.classical(),
    }
    if not missing_extra("ortools"):
        figures["or-tools"] = [tests.solved("or-tools", seconds=times[-1])]
    if with_peer:
        figures["RL4CO multistart seconds"] = run_peer("decode_pomo.py")
    return figures


def rerun_classical(figures: Figures, small: TestSet, large: TestSet) -> None:
    """Beside the networks' stored figures, whose reference they must share."""
    for part, tests in (("training", small), ("solving", large)):
        if (stored := figures[part].get("reference", "LKH")) != tests.reference:
            sys.exit(f"the stored gaps are to {stored}, and these would be to {tests.reference}")
    figures["training"]["classical"] = small.classical()
    figures["solving"] |= solving(large, figures["solving"]["pretrained"])


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "lkh", type=Path, nargs="?", help="a table with the columns size, index and length"
    )
    parser.add_argument("--minutes", type=float, default=10, help="of the longest training run")
    parser.add_argument("--instances", type=int, default=256)
    parser.add_argument(
        "--only",
        choices=["training", "solving", "classical", "plot"],
        help="do only this, and take the other figures from results/headline.json; "
        "classical runs the classical solvers of both parts, and no network",
    )
    parser.add_argument(
        "--store",
        action="store_true",
        help="replace the stored figures and plot, instead of writing to runs/headline",
    )
    return parser.parse_args()


def main() -> None:
    args = arguments()
    absent = {
        "RL4CO": args.only != "classical" and missing_peers(),
        "OR-Tools": missing_extra("ortools"),
        "LKH": missing_extra("elkai"),
    }
    for rival, advice in absent.items():
        if advice and args.only != "plot":
            print(f"{rival} is left out, since {advice}", file=sys.stderr)
    data, images = (RESULTS, HERE.parent / "docs" / "images") if args.store else (OUT, OUT)
    data.mkdir(parents=True, exist_ok=True)
    stored = json.loads((RESULTS / "headline.json").read_text())
    figures = {part: stored[part] for part in ("training", "solving")} if args.only else {}
    if args.only in (None, "training"):
        with tempfile.TemporaryDirectory() as folder:
            tests = TestSet(args.lkh, 50, args.instances)
            figures["training"] = training(tests, Path(folder), 60 * args.minutes)
        save("headline", figures, data)
    if args.only in (None, "solving"):
        figures["solving"] = solving(TestSet(args.lkh, 100, args.instances))
        save("headline", figures, data)
    if args.only == "classical":
        rerun_classical(figures, *(TestSet(args.lkh, size, args.instances) for size in (50, 100)))
        save("headline", figures, data)
    plot(figures, images / "headline.png")
    print(table(figures))
    print(f"The plot is {images / 'headline.png'}", file=sys.stderr)


if __name__ == "__main__":
    main()
