"""How long each solver takes with `seconds=1`, on the largest generated instance that it accepts.

The time is that of the whole call to `co_gym.solve`, with the check of the answer, once the
solver's code is loaded. Name some problems to time only those, and then nothing is saved.
"""

import argparse
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from common import save

import co_gym
from co_gym.catalog import CATALOG, make_problem

SECONDS, ALLOWED = 1.0, 3.0
WARM_UP_SIZES = 12, 300
"""A solver may use other code on a tiny instance."""
OTHER_SHAPES: dict[str, list[tuple[dict[str, Any], int]]] = {
    "clique": [({"family": "barabasi-albert"}, 1_000_000)],
    "vertex-cover": [({"family": "erdos-renyi", "density": 0.5}, 2000)],
    "integer-program": [({"family": "covering", "upper_bound": 1000}, 100_000)],
    "set-cover": [({"density": 0.03}, 20_000)],
    "max-sat": [({"weighted": True, "hard_share": 0.3}, 1_000_000)],
}
"""Options and sizes to try besides the default options."""


@lru_cache(maxsize=3)
def largest(name: str, options: tuple[tuple[str, Any], ...], size: int) -> co_gym.Instance:
    """Of `size` or, if the generator refuses that, of the first smaller size that it accepts."""
    while True:
        try:
            return make_problem(name, dict(options)).test_instances(1234, 1, size)[0]
        except co_gym.InputError:
            size = size * 19 // 20


def timings(name: str, options: dict[str, Any], top: int) -> Iterator[tuple[str, dict[str, Any]]]:
    entry = CATALOG[name]
    limits = {solver: one.max_size for solver, one in entry.solvers.items()}
    runs: list[tuple[str | None, bool]] = [(one, False) for one in limits if one != "heuristic"]
    runs.append((None, False))
    if entry.polish:
        runs.append(("heuristic", True))
    sizes = [min(top, limits[solver or "heuristic"] or top) for solver, _ in runs]
    if limits.get("exact"):  # the default solver does most where it may also try `exact`
        runs, sizes = [*runs, (None, False)], [*sizes, min(top, limits["exact"] or top)]
    for (solver, polish), size in dict.fromkeys(zip(runs, sizes, strict=True)):
        problem, instance = make_problem(name, options), largest(name, (*options.items(),), size)
        try:
            for small in WARM_UP_SIZES:
                (warming,) = problem.test_instances(0, 1, min(small, instance.size))
                for seconds in (0.1, 1e-6):  # so may one that is out of time
                    co_gym.solve(warming, solver, polish=polish, seconds=seconds)
            began, began_cpu = time.perf_counter(), time.process_time()
            result = co_gym.solve(instance, solver, polish=polish, seconds=SECONDS)
        except co_gym.InputError as refusal:  # such as an extra that is not installed
            print(f"{name} {solver}: {refusal}")
            continue
        shape = "".join(f" {key}={value}" for key, value in options.items())
        label = f"{name}{shape} {instance.size} {solver or 'default'}{'+polish' * polish}"
        yield (
            label,
            {
                "seconds": round(time.perf_counter() - began, 2),
                "cpu_seconds": round(time.process_time() - began_cpu, 2),
                "status": result.status,
            },
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", help="by default, all of the catalog")
    chosen, figures = parser.parse_args().problems, {}
    for name in chosen or CATALOG:
        for options, size in [({}, CATALOG[name].problem.max_size), *OTHER_SHAPES.get(name, [])]:
            for label, figure in timings(name, options, size):
                figures[label] = figure
                print(label, *figure.values(), "LATE" * (figure["seconds"] > ALLOWED), flush=True)
    if not chosen:
        save("time_limits", figures)
    if late := [label for label, figure in figures.items() if figure["seconds"] > ALLOWED]:
        raise SystemExit(f"over {ALLOWED:g} seconds: {', '.join(late)}")


if __name__ == "__main__":
    main()
