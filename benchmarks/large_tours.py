"""The shipped TSP agent on 1,000 and 10,000 uniform cities, beside the best heuristic.

At 1,000 the gap is to the published mean optimum of such instances. At 10,000 there is one
instance, and the gap is to what a minute of our own search finds.
"""

import argparse
import json

import numpy as np
from common import RESULTS, measure, save

import co_gym
from co_gym.catalog import make_problem
from co_gym.evaluation.statistics import half_width

SOLVERS = ("pretrained", "heuristic")
MEAN_OPTIMUM = 23.12
"""As in Luo et al. (2023), over 128 other instances."""
SOLVE = """
(instance,) = make_problem("tsp", dict()).test_instances(1234, 1, {})
result = co_gym.solve(instance, {})
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=256)
    parser.add_argument("--only", choices=SOLVERS, help="keep the other's stored figures")
    flags = parser.parse_args()
    instances = make_problem("tsp", {}).test_instances(1234, flags.instances, 1000)
    figures = json.loads((RESULTS / "large_tours.json").read_text()) if flags.only else {}
    figures.pop("machine", None)
    for solver in [flags.only] if flags.only else SOLVERS:
        found = [co_gym.solve(instance, solver) for instance in instances]
        gaps = np.array([100 * (one.objective / MEAN_OPTIMUM - 1) for one in found])
        figures[f"{solver} 1000"] = {
            "instances": len(found),
            "gap": round(gaps.mean(), 2),
            "ci95": round(half_width(gaps), 2),
            "seconds": round(np.median([one.seconds for one in found]), 2),
            "peak_mb": measure(SOLVE.format(1000, repr(solver)))["peak_mb"],
        }
        figures[f"{solver} 10000"] = measure(SOLVE.format(10_000, repr(solver)))
    figures["reference 10000"] = measure(SOLVE.format(10_000, "'heuristic', seconds=60"))
    save("large_tours", figures)


if __name__ == "__main__":
    main()
