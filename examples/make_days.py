"""Made-up delivery days of one firm, as folders of CSV files: `python examples/make_days.py`."""

from pathlib import Path

import numpy as np

ADDRESSES, CLUSTERS = 300, 7


def write_days(folder, count, seed, town=0, stops=(45, 55)):
    """Each day has some of a town's fixed addresses, with demands of 1 to 9."""
    rng = np.random.default_rng([town, 0])
    centres = rng.uniform(5, 45, (CLUSTERS, 2))
    places = rng.normal(centres[rng.integers(CLUSTERS, size=ADDRESSES)], 2.5).round(2)
    depot = rng.uniform(15, 35, 2).round(2)

    rng, folder = np.random.default_rng([town, 1, seed]), Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for day in range(1, count + 1):
        rows = ["name,x,y,demand", f"depot,{depot[0]},{depot[1]},0"]
        for address in rng.permutation(ADDRESSES)[: rng.integers(stops[0], stops[1] + 1)]:
            x, y = places[address]
            rows.append(f"customer {address},{x},{y},{rng.integers(1, 10)}")
        (folder / f"day-{day:03}.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    write_days("days", 200, seed=0)
    write_days("new-days", 50, seed=1)
