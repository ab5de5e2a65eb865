"""Solve cost matrices by python-tsp's dynamic program; print the lengths and the time as JSON."""

import json
import sys
import time

import numpy as np
from python_tsp.exact import solve_tsp_dynamic_programming

matrices = np.load(sys.argv[1])
began = time.perf_counter()
lengths = [float(solve_tsp_dynamic_programming(costs)[1]) for costs in matrices]
print(json.dumps({"seconds": (time.perf_counter() - began) / len(matrices), "lengths": lengths}))
