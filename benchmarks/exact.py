"""Held–Karp beside python-tsp, its memory at 23 cities, and proofs for TSPLIB files."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from common import measure, run_peer, save

from co_gym.catalog import CATALOG
from co_gym.problems.routing.distances import EUCLIDEAN, distance_matrix
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Request
from co_gym.solving import results

BATCH, PEER_BATCH = 1000, 5


def held_karp() -> dict[str, float]:
    instances, exact = TSP().test_instances(1234, BATCH, 15), CATALOG["tsp"].solvers["exact"]
    list(results("exact", exact, instances[:2], Request()))  # load the kernels
    began = time.perf_counter()
    ours = list(results("exact", exact, instances, Request()))
    seconds = (time.perf_counter() - began) / BATCH
    with tempfile.TemporaryDirectory() as folder:
        matrices = [distance_matrix(EUCLIDEAN, one.data.geometry) for one in instances[:PEER_BATCH]]
        np.save(Path(folder) / "costs.npy", matrices)
        peer = run_peer("held_karp.py", Path(folder) / "costs.npy")
    np.testing.assert_allclose([one.objective for one in ours[:PEER_BATCH]], peer["lengths"])
    return {"co-gym_ms": round(1000 * seconds, 3), "python-tsp_ms": round(1000 * peer["seconds"])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="such as berlin52.tsp and kroA100.tsp")
    files = parser.parse_args().files
    figures = {"held_karp_15": held_karp()}
    sources = {"held_karp_23": "make_problem('tsp', {}).test_instances(1234, 1, 23)[0]"}
    sources |= {file.stem: f"co_gym.read({str(file)!r})" for file in files}
    for name, source in sources.items():
        code = f"result = co_gym.solve({source}, 'exact')"
        measure(code)  # compile
        figures[name] = measure(code)
    save("exact", figures)


if __name__ == "__main__":
    main()
