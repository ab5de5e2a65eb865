"""The shipped TSP agent on 1,000 and 10,000 uniform cities, beside the best heuristic.

Gaps are to a longer run of that heuristic, from another seed.
"""

import argparse

import numpy as np
from common import measure, save

import co_gym
from co_gym.catalog import make_problem
from co_gym.evaluation.statistics import half_width

SOLVERS = ("pretrained", "heuristic")
REFERENCE_SECONDS = {1000: 3, 10_000: 30}
SOLVE = """
(instance,) = make_problem("tsp", dict()).test_instances(1234, 1, {})
result = co_gym.solve(instance, {!r})
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=16, help="of 1,000 cities")
    figures = {}
    for size, count in (1000, parser.parse_args().instances), (10_000, 1):
        instances = make_problem("tsp", {}).test_instances(1234, count, size)
        seconds = REFERENCE_SECONDS[size]
        longer = [co_gym.solve(one, "heuristic", seconds=seconds, seed=1) for one in instances]
        for solver in SOLVERS:
            found = [co_gym.solve(one, solver) for one in instances] if count > 1 else []
            alone = measure(SOLVE.format(size, solver))
            lengths = [one.objective for one in found] or [alone["objective"]]
            gaps = 100 * (np.array(lengths) / [one.objective for one in longer] - 1)
            figures[f"{solver} {size}"] = {
                "instances": count,
                "gap": round(gaps.mean(), 2),
                "ci95": round(half_width(gaps), 2) if found else None,
                "seconds": round(np.median([one.seconds for one in found] or alone["seconds"]), 2),
                "peak_mb": alone["peak_mb"],
            }
    save("large_tours", figures)


if __name__ == "__main__":
    main()
