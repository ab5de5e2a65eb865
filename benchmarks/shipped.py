"""Measure the shipped agents beside the heuristics, and write the gaps into their cards.

Without arguments, print the table of `docs/pretrained.md` from the cards.
"""

import argparse
import json
from typing import Any, NamedTuple

import co_gym
from co_gym.catalog import entry_of
from co_gym_agents.shipped import CARD, WEIGHTS

INSTANCES = 256


class Trial(NamedTuple):
    sizes: tuple[int, ...]
    rule: str
    """The problem's plain greedy rule."""
    reference_seconds: float = 10.0
    search: str | None = "multistart"


TRIALS = {
    "tsp": Trial((50,), "nearest-neighbour"),
    "atsp": Trial((50,), "nearest-neighbour"),
    "cvrp": Trial((50,), "nearest-neighbour", 1.0),
    "vrp": Trial((50,), "insertion", 0.5),
    "sdvrp": Trial((50,), "nearest-neighbour", 0.3),
    "op": Trial((50,), "tsiligirides", 1.0),
    "pctsp": Trial((50,), "nearest-neighbour", 1.0),
    "spctsp": Trial((20,), "nearest-neighbour", search=None),
    "vertex-cover": Trial((50, 100), "greedy"),
    "independent-set": Trial((50, 100), "greedy"),
    "clique": Trial((50,), "greedy"),
    "max-cut": Trial((50, 100), "greedy", 0.1),
    "matching": Trial((50,), "greedy"),
    "set-cover": Trial((50,), "greedy", 0.5),
    "knapsack": Trial((50,), "greedy"),
    "max-sat": Trial((20,), "greedy"),
    "integer-program": Trial((20,), "greedy"),
    "job-shop": Trial((10,), "fdd-mwkr", 0.3, "sample"),
    "flexible-job-shop": Trial((10,), "most-work-remaining", 0.3, "sample"),
    "dynamic-routing": Trial((60,), "nearest", search=None),
    "online-matching": Trial((10,), "greedy", search=None),
    "sort": Trial((20,), "greedy", search="beam"),
    "convex-hull": Trial((20,), "monotone-chain", search="beam"),
    "delaunay": Trial((10,), "sweep", search="beam"),
    "run-length": Trial((20,), "scan", search="beam"),
}
KEPT = ("mean", "gap_percent", "gap_ci95", "feasible_share", "matched_share")


def measure(problem: str, size: int) -> dict[str, Any]:
    trial = TRIALS[problem]
    how = {"problem": problem, "size": size, "instances": INSTANCES}
    how["reference_seconds"] = trial.reference_seconds
    # The best heuristic joins each comparison, since it can improve a reference that is unproved.
    solvers = ["pretrained", "heuristic", trial.rule, "random"]
    records = co_gym.evaluate(solvers, decode="greedy", **how).results
    found = dict(zip(["greedy", "heuristic", "rule", "random"], records, strict=True))
    if trial.search:
        found["search"] = co_gym.evaluate(solvers[:2], decode=trial.search, **how).results[0]
    names = {"heuristic": next(iter(entry_of(problem).heuristics)), "rule": trial.rule}
    return {"size": size, "references": records[0]["reference_status"]} | {
        role: {"name": names.get(role) or record["decode"] or role}
        | {key: round(record[key], 4) for key in KEPT}
        for role, record in found.items()
    }


def table() -> str:
    def cell(one: dict[str, Any] | None) -> str:
        if one is None:
            return ""
        failed = 1 - one["feasible_share"]
        return f"{one['gap_percent']:.2f}" + (f" ({failed:.1%} fail)" if failed else "")

    lines = [
        "| Problem | CPU minutes | Size | Greedy | Searched | Plain rule | Best heuristic | Random "
        "| Proved |",
        "|---" * 9 + "|",
    ]
    for problem in TRIALS:
        card = json.loads((WEIGHTS / problem / CARD).read_text())
        head = [f"`{problem}`", f"{card['cpu_minutes']:.0f}"]
        for row in card["measured"]:
            gaps = [
                cell(row.get(one)) for one in ("greedy", "search", "rule", "heuristic", "random")
            ]
            gaps[0] += f" ± {row['greedy']['gap_ci95']:.2f}"
            proved = row["references"].get("optimal", 0)
            lines.append(f"| {' | '.join([*head, str(row['size']), *gaps, str(proved)])} |")
            head = ["", ""]
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", metavar="PROBLEM")
    problems = parser.parse_args().problems
    for name in problems:
        path = WEIGHTS / name / CARD
        measured = [measure(name, size) for size in TRIALS[name].sizes]
        card = json.loads(path.read_text()) | {"instances": INSTANCES, "measured": measured}
        path.write_text(json.dumps(card, indent=1) + "\n")
    if not problems:
        print(table())
