"""Choose the batch size and learning rate of RL4CO's POMO, on Kool's validation instances."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from common import run_peer, save

BATCHES = (4, 16)
RATES = (1e-4, 3e-4, 1e-3)
SECONDS = 150


def main() -> None:
    trials = []
    with tempfile.TemporaryDirectory() as folder:
        cities = Path(folder) / "cities.npy"
        np.save(cities, np.random.RandomState(4321).uniform(size=(256, 50, 2)))
        for batch, rate in itertools.product(BATCHES, RATES):
            settings = ["--batch", batch, "--rate", rate, "--seconds", SECONDS]
            lengths = run_peer("train_pomo.py", cities, *settings)["greedy"][-1]["lengths"]
            trials.append({"batch": batch, "rate": rate, "length": round(np.mean(lengths), 4)})
    save("pomo_grid", {"seconds": SECONDS, "trials": trials})


if __name__ == "__main__":
    main()
