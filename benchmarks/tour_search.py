"""Our `heuristic` beside LKH on 1,000 uniform cities, at equal time limits on one core.

Gaps are to a longer run of LKH. It needs the `elkai` extra.
"""

import argparse
import os
import sys

import numpy as np
from common import save

import co_gym
from co_gym.evaluation.statistics import half_width
from co_gym.problems.routing.tsp import TSP
from co_gym.support.extras import missing_extra

LIMITS = {"heuristic": (0.1, 0.25, 0.5, 2, None), "lkh": (0.25, 0.5, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=16)
    parser.add_argument("--reference-seconds", type=float, default=10)
    flags = parser.parse_args()
    if advice := missing_extra("elkai"):
        sys.exit(advice)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    instances = TSP().test_instances(1234, flags.instances, 1000)
    co_gym.solve(instances[0], "heuristic")  # compiles
    longer = [co_gym.solve(one, "lkh", seconds=flags.reference_seconds) for one in instances]
    lengths = np.array([one.objective for one in longer])
    figures: dict[str, object] = {"instances": flags.instances, "mean length": lengths.mean()}
    for solver, limits in LIMITS.items():
        for limit in limits:
            found = [co_gym.solve(one, solver, seconds=limit, seed=1) for one in instances]
            gaps = 100 * (np.array([one.objective for one in found]) / lengths - 1)
            figures[f"{solver}, {f'{limit} s' if limit else 'no limit'}"] = {
                "gap": round(gaps.mean(), 3),
                "ci95": round(half_width(gaps), 3),
                "seconds": round(np.mean([one.seconds for one in found]), 3),
                "fell back on a simpler rule": sum(bool(one.remark) for one in found),
            }
    save("tour_search", figures)


if __name__ == "__main__":
    main()
