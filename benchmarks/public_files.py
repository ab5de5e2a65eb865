"""The shipped agents on public benchmark files, alone and polished, beside the best heuristic.

It takes a table of published values, as `evaluate --known` does, with the files beside it.
"""

import argparse
import csv
from pathlib import Path
from typing import Any

from common import save

import co_gym

MULTISTART = {"decode": "multistart"}
TRIALS: list[tuple[str, dict[str, Any], float]] = [
    # The files, how the agent decodes them, and the seconds of polish.
    ("eil51.tsp berlin52.tsp kroA100.tsp a280.tsp pcb442.tsp", MULTISTART, 2),
    ("dsj1000.tsp pr1002.tsp", {}, 2),
    ("bays29.tsp si175.tsp ftv33.atsp", MULTISTART, 2),
    ("A-n32-k5.vrp X-n101-k25.vrp", MULTISTART, 2),
    ("vc-exact_005.gr brock200_2.clq", MULTISTART, 2),
    ("G11.txt G14.txt", {}, 5),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("known", type=Path)
    known = parser.parse_args().known
    with known.open() as table:
        rows = {Path(row["file"]).name: row for row in csv.DictReader(table)}

    def measured(name: str, solver: str, **settings: Any) -> dict[str, Any]:
        where = {"files": [known.parent / rows[name]["file"]], "problem": rows[name]["problem"]}
        (record,) = co_gym.evaluate(solver, known=known, **where, **settings).results
        figures = {"gap": round(record["gap_percent"], 3), "seconds": round(record["seconds"], 2)}
        return figures | {"decode": record["decode"]}

    figures = {
        name: {
            "pretrained": measured(name, "pretrained", **decoding),
            "polished": measured(name, "pretrained", **decoding, polish=True, seconds=seconds),
            "heuristic": measured(name, "heuristic"),
        }
        for names, decoding, seconds in TRIALS
        for name in names.split()
    }
    save("public_files", figures)


if __name__ == "__main__":
    main()
