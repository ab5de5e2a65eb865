"""Loading 100,000 TSP-100 instances, beside `np.load` of the same points.

The target for a saved dataset is 2 s, in at most twice the arrays' memory.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import save

import co_gym

COUNT, SIZE, REPEATS = 100_000, 100, 3

# In a new process, so that the peak memory is the load's own. Imports are off the clock.
SCRIPT = """
import json, sys, time
import numpy as np
import co_gym

def megabytes(key):
    return int(open("/proc/self/status").read().split(key)[1].split()[0]) * 1024 / 1e6

path = sys.argv[1]
before, began, cpu = megabytes("VmRSS:"), time.perf_counter(), time.process_time()
loaded = {load}
print(json.dumps({{
    "seconds": round(time.perf_counter() - began, 3),
    "cpu_seconds": round(time.process_time() - cpu, 3),
    "added_peak_mb": round(megabytes("VmHWM:") - before),
}}))
"""


def timed(load: str, path: Path, repeats: int = REPEATS) -> dict[str, float]:
    """The median run."""
    command = [sys.executable, "-c", SCRIPT.format(load=load), str(path)]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(repeats)]
    return sorted(runs, key=lambda run: run["seconds"])[repeats // 2]


def measured(folder: Path) -> dict[str, object]:
    data = co_gym.Dataset.generate("tsp", SIZE, COUNT)
    points = np.array([instance.data.geometry for instance in data])
    tours = np.random.default_rng(0).permuted(np.tile(np.arange(SIZE), (COUNT, 1)), axis=1)
    data.save(folder / "saved.npz")
    co_gym.Dataset(data, solutions=list(tours)).save(folder / "saved with solutions.npz")
    np.savez(folder / "plain.npz", locs=points)
    np.savez(folder / "RL4CO.npz", locs=points.astype(np.float32))
    layout = "%.8f " * 2 * SIZE + "output" + " %d" * SIZE
    np.savetxt(folder / "text.txt", np.hstack([points.reshape(COUNT, -1), tours + 1]), layout)

    plain = timed("np.load(path)['locs']", folder / "plain.npz")
    figures: dict[str, object] = {"arrays_mb": points.nbytes / 1e6, "np.load": plain}
    for name in ("saved.npz", "saved with solutions.npz", "RL4CO.npz", "text.txt"):
        run = timed("co_gym.Dataset.read(path)", folder / name, 1 if "txt" in name else REPEATS)
        figures[Path(name).stem] = run | {
            "times_np_load": round(run["seconds"] / plain["seconds"], 1),
            "times_arrays_memory": round(run["added_peak_mb"] * 1e6 / points.nbytes, 2),
        }
    return figures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        save("datasets", measured(Path(temporary)))
