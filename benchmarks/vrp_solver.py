"""`co-gym solve` on public vrp files, beside PyVRP called directly with its own settings.

It takes a table of published values, as `evaluate --known` does, with the files beside it. Each
file is solved once for each seed, for 10 s, or 60 s at 1,000 customers.
"""

import argparse
import csv
import json
import resource
import subprocess
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyvrp
import pyvrp.stop
import vrplib
from common import save

SMALL = ["C101.txt", "C201.txt", "R101.txt", "R201.txt", "RC101.txt", "RC201.txt", "CMT6.vrp"]
LARGE = "R1_10_1.vrp"
SECONDS = dict.fromkeys(SMALL, 10) | {LARGE: 60}
SCALES = {"dimacs": 10, "none": 10_000}


def by_command(path: Path, rounding: str, seed: int) -> float:
    command = [
        Path(sys.executable).with_name("co-gym"), "solve", path, "--problem", "vrp", "--option",
        f"rounding={rounding}", "--seconds", SECONDS[path.name], "--seed", seed, "--json", "-",
    ]  # fmt: skip
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return json.loads(done.stdout)["objective"] or np.inf


def pyvrp_model(path: Path, rounding: str) -> pyvrp.ProblemData:
    """Read without co-gym. `pyvrp.read` takes neither Solomon's text nor CMT's `DISTANCE`."""
    file = vrplib.read_instance(path, "solomon" if path.suffix == ".txt" else "vrplib")
    scale, count = SCALES[rounding], len(file["demand"])
    whole = np.trunc if rounding == "dimacs" else np.round
    roads = whole(scale * file["edge_weight"]).astype(np.int64)
    service = (scale * np.broadcast_to(file["service_time"], count)).astype(np.int64)
    windows = [
        {"tw_early": a, "tw_late": b} for a, b in scale * file.get("time_window", np.zeros((0, 2)))
    ] or [{}] * count
    shift = {"shift_duration": int(scale * file["distance"])} if "distance" in file else {}
    return pyvrp.ProblemData(
        locations=[pyvrp.Location(*point) for point in file["node_coord"]],
        clients=[
            pyvrp.Client(
                at, [scale * file["demand"][at]], service_duration=service[at], **windows[at]
            )
            for at in range(1, count)
        ],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[
            pyvrp.VehicleType(
                file.get("vehicles", count - 1), [scale * file["capacity"]], **windows[0], **shift
            )
        ],
        distance_matrices=[roads],
        duration_matrices=[roads],
    )


def directly(path: Path, rounding: str, seed: int) -> float:
    stop = pyvrp.stop.MaxRuntime(SECONDS[path.name])
    result = pyvrp.solve(pyvrp_model(path, rounding), stop, seed, collect_stats=False)
    return result.cost() / SCALES[rounding]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("known", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    with given.known.open() as table:
        rows = {Path(row["file"]).name: row for row in csv.DictReader(table)}

    def gaps(solve: Any, name: str) -> list[float]:
        row = rows[name]
        path, value = given.known.parent / row["file"], float(row["value"])
        found = (solve(path, row["rounding"], seed) for seed in range(given.seeds))
        return [round(100 * (length / value - 1), 3) for length in found]

    by_command(given.known.parent / rows[SMALL[0]]["file"], "dimacs", 0)  # compile
    figures: dict[str, Any] = {}
    for side, solve in ("co-gym", by_command), ("pyvrp", directly):
        each = {name: gaps(solve, name) for name in SECONDS}
        figures[side] = {
            "gaps": each,
            "mean_gap_small": round(fmean(gap for name in SMALL for gap in each[name]), 3),
            "mean_gap_large": round(fmean(each[LARGE]), 3),
        }
    figures["co-gym"]["peak_mb"] = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000
    save("vrp_solver", figures)


if __name__ == "__main__":
    main()
