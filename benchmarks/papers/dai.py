"""Dai et al. (2017): S2V-DQN, trained on small graphs and tested on larger ones too."""

from collections import Counter
from pathlib import Path

import numpy as np
from experiment import Figures, main, measured, trained

import co_gym
from co_gym.catalog import make_problem
from co_gym.evaluation.statistics import half_width

SHALLOW = {"agent": "s2v-dqn", "layers": 3, "return_steps": 3}


def vertex_cover() -> Figures:
    agent = trained("s2v-vertex-cover", "vertex-cover", 8000, size=(50, 100), agent="s2v-dqn")
    return {
        "50-100": ratios(agent, "vertex-cover", range(50, 101), 10, reference_seconds=10),
        "1000": ratios(agent, "vertex-cover", range(1000, 1001), 20, reference_seconds=2),
    }


def max_cut() -> Figures:
    """Proofs take too long at these sizes, so most references are the best that annealing found."""
    agent = trained("s2v-max-cut", "max-cut", 6000, size=(50, 100), **SHALLOW)
    return {
        "50-100": ratios(agent, "max-cut", range(50, 101), 4, reference_seconds=0.2),
        "1000": ratios(agent, "max-cut", range(1000, 1001), 10, reference_seconds=1),
    }


def insertion_tsp50() -> Figures:
    agent = trained("s2v-tsp50", "tsp", 10_000, size=50, options={"insertion": True}, **SHALLOW)
    solvers = {
        "s2v-dqn": agent,
        "farthest-insertion": "farthest-insertion",
        "heuristic": "heuristic",
    }
    return {name: measured(solver, "tsp", 50, 256) for name, solver in solvers.items()}


def ratios(agent: Path, name: str, sizes: range, each: int, reference_seconds: float) -> Figures:
    """The paper's measure: the larger of a solution's value and the reference, over the smaller."""
    problem, solvers = make_problem(name, {}), {"s2v-dqn": agent, "greedy": "greedy"}
    solvers["heuristic"] = "heuristic"
    instances = [one for size in sizes for one in problem.test_instances(1234 + size, each, size)]
    rows = co_gym.evaluate(
        list(solvers.values()), instances=instances, reference_seconds=reference_seconds
    ).instances
    figures: Figures = {"instances": len(instances)}
    for label, solver in solvers.items():
        own = [row for row in rows if row["solver"] == str(solver)]
        pairs = np.array([(row["objective"], row["reference"]) for row in own])
        found = pairs.max(axis=1) / pairs.min(axis=1)
        figures[label] = {"ratio": found.mean(), "ci95": half_width(found)}
    return figures | {"reference_status": Counter(row["reference_status"] for row in own)}


if __name__ == "__main__":
    main(__doc__, vertex_cover, max_cut, insertion_tsp50)
