"""Seconds an instance for POMO's default network to decode TSP-100 on one thread, from all starts
under eight symmetries, at the batch size that suits it best. Its weights do not affect the time."""

import json
import time

import numpy as np
import torch
from rl4co.envs import TSPEnv
from rl4co.models import POMO
from train_pomo import tour_lengths

torch.set_num_threads(1)
torch.set_flush_denormal(True)
model = POMO(TSPEnv(generator_params={"num_loc": 100}, check_solution=False)).eval()
cities = np.random.default_rng(0).random((8, 100, 2))
tour_lengths(model, cities[:1], multistart=True)
seconds = []
for batch in (1, 2, 8):
    began = time.perf_counter()
    for some in cities.reshape(-1, batch, 100, 2):
        tour_lengths(model, some, multistart=True)
    seconds.append((time.perf_counter() - began) / len(cities))
print(json.dumps(round(min(seconds), 4)))
