"""The scorer beside the rules, tabu search and CP-SAT, on Taillard's and Brandimarte's shops.

It takes a table of best known values, with the files beside it, as `evaluate --known` does. Each
measurement has one core to itself, and two run at a time. Run again, it goes on where it stopped;
delete `runs/shops` to start afresh.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from typing import Any

import numpy as np
from common import HERE, measure, save
from shops_plot import plot

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG
from co_gym.solvers.base import Budget
from co_gym.solvers.scheduling import cp_sat, floor, lower_bound, rules

WORK = HERE.parent / "runs" / "shops"
RULES = [
    name
    for name in CATALOG["job-shop"].heuristics
    if name not in ("tabu-search", "randomised-rules")
]
SETS = {"taillard": "/ta", "brandimarte": "/mk"}
LIMITS = (0.01, 0.1, 1, 5)
CURVE_EVERY = 5
"""The curves use every fifth of Taillard's shops: two of each shape."""


def jobs() -> dict[str, dict[str, Any]]:
    """The longest first."""
    found: dict[str, dict[str, Any]] = {"tabu 5 s": {"solver": "heuristic", "seconds": 5}}
    found |= {f"trained, seed {seed}": {"train": {"seed": seed}} for seed in range(3)}
    found["trained, linear"] = {"train": {"layers": 0, "learning_rate": 0.05}}
    found["shipped, best of 512"] = {"solver": "pretrained", "decode": "sample", "samples": 512}
    found["shipped, greedy"] = {"solver": "pretrained"}
    found |= {rule: {"solver": rule} for rule in RULES}
    for limit in LIMITS[::-1]:
        curves = {
            "tabu search from the rules": {"solver": "heuristic"},
            "tabu search from the agent": {"solver": "pretrained", "polish": True},
            "randomised rules": {"solver": "randomised-rules"},
            "agent, sampled": {"solver": "pretrained", "decode": "sample", "samples": 10**9},
            "CP-SAT": {"solver": "cp-sat"},
        }
        for name, how in curves.items():
            if limit < 5 or name.startswith(("tabu", "CP")):
                found[f"curve: {name}: {limit}"] = how | {"seconds": limit, "every": CURVE_EVERY}
    flexible = {"shipped, greedy": {"solver": "pretrained"}, "tabu 5 s": found["tabu 5 s"]}
    flexible |= {name: found[name] for name in ("shipped, best of 512", *RULES)}
    return found | {
        f"flexible: {name}": how | {"set": "brandimarte"} for name, how in flexible.items()
    }


def by_cp_sat(instance: co_gym.Instance, seconds: float) -> Any:
    """From the best rule's schedule, and without the tabu search that `exact` begins with."""
    budget, shop = Budget(seconds), floor.floor_of(instance)
    start = rules.best_rule(shop, budget, np.random.default_rng(0))
    found, _ = cp_sat.by_cp_sat(shop, start, lower_bound.lower_bound(shop), budget)
    return floor.answer_of(instance, shop, found).solution


def run(name: str, table: Path) -> list[dict[str, Any]]:
    how = dict(jobs()[name])
    part, every = SETS[how.pop("set", "taillard")], how.pop("every", 1)
    rows = [row for row in csv.DictReader(table.read_text().splitlines()) if part in row["file"]]
    if "train" in how:
        settings, folder = how.pop("train"), WORK / name.replace(", ", "-").replace(" ", "-")
        how["solver"] = agents.train("job-shop", minutes=3, out=folder, resume=True, **settings)
    if how["solver"] == "cp-sat":
        limit = how.pop("seconds")
        how["solver"] = lambda instance: by_cp_sat(instance, limit)
    if how["solver"] == "pretrained":
        how["solver"] = agents.load("pretrained")
    results = []
    for row in [rows[0], *rows[::every]]:  # the first only loads the code
        instance = co_gym.read(table.parent / row["file"], row["problem"])
        began = time.perf_counter()
        objective = co_gym.solve(instance, **how).objective
        seconds, best = time.perf_counter() - began, float(row["value"])
        assert objective >= best or row["status"] != "optimal", f"{name} beats {row['file']}"
        shape = f"{instance.size}×{len(instance.data.has_machine)}"
        results.append({"shape": shape, "gap": 100 * (objective / best - 1), "seconds": seconds})
    return results[1:]


def on_a_core(name: str, table: Path, cores: Queue[int]) -> list[dict[str, Any]]:
    path = WORK / f"{name.replace(':', '')}.json"
    if not path.exists():
        core = cores.get()
        command = ["taskset", "-c", str(core), sys.executable, __file__, str(table), "--only", name]
        path.write_bytes(subprocess.check_output(command))
        cores.put(core)
    return json.loads(path.read_text())


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    def means(some: list[dict[str, Any]]) -> dict[str, float]:
        return {
            key: round(float(np.mean([one[key] for one in some])), 4) for key in ("gap", "seconds")
        }

    shapes = dict.fromkeys(one["shape"] for one in results)
    by_shape = {shape: means([one for one in results if one["shape"] == shape]) for shape in shapes}
    return means(results) | {"by_shape": by_shape}


def large_shop() -> dict[str, Any]:
    """A new process, with its start-up."""
    return {
        solver: measure(
            'shop = make_problem("job-shop", {"machines": 20}).test_instances(1234, 1, 1000)[0]\n'
            f"result = co_gym.solve(shop, {solver!r})"
        )
        for solver in ("pretrained", "most-work-remaining")
    }


def flow_shops() -> dict[str, Any]:
    """Where local search is slow to mend a poor start. Gaps are to a lower bound."""
    shops = co_gym.Dataset.generate("job-shop", 300, 5, seed=1234, machines=20, routing="flow")
    bounds = np.array([lower.bound for lower in co_gym.solve(shops, "heuristic", seconds=0.01)])
    ways: dict[str, dict[str, Any]] = {
        "fdd-mwkr": {"solver": "fdd-mwkr"},
        "shipped, greedy": {"solver": "pretrained"},
        "tabu 5 s": {"solver": "heuristic", "seconds": 5},
        "the default solver": {},
    }
    figures = {}
    for name, how in ways.items():
        results = co_gym.solve(shops, **how)
        gap = 100 * np.mean([one.objective for one in results] / bounds - 1)
        seconds = np.mean([one.seconds for one in results])
        figures[name] = {"gap": round(gap, 2), "seconds": round(seconds, 3)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.only:
        return print(json.dumps(run(given.only, given.table)))
    WORK.mkdir(parents=True, exist_ok=True)
    cores: Queue[int] = Queue()
    for core in sorted(os.sched_getaffinity(0))[:2]:
        cores.put(core)
    with ThreadPoolExecutor(cores.qsize()) as pool:
        found = dict(
            zip(
                jobs(),
                pool.map(lambda one: on_a_core(one, given.table, cores), jobs()),
                strict=True,
            )
        )
    for name in ("shipped, greedy", *RULES):
        found[f"curve: {name}: 0"] = found[name][::CURVE_EVERY]
    figures = {name: summary(results) for name, results in found.items()}
    plot(figures, HERE.parent / "docs" / "images" / "shops.png")
    for name in [name for name in figures if name.startswith(("curve", "flexible"))]:
        del figures[name]["by_shape"]
    larger = {"1,000 jobs on 20 machines": large_shop(), "300 jobs that flow": flow_shops()}
    return save("shops", figures | larger)


if __name__ == "__main__":
    main()
