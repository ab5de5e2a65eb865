import gc
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import co_gym
from co_gym import catalog
from co_gym_agents.cli.first_use import ANNOUNCER
from co_gym_agents.cli.main import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
# A shell starts background jobs with Ctrl-C ignored, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
ANNOUNCER.told = True  # or what a command prints would depend on which tests ran before it
# Compiling makes millions of objects, and each full collection visits all of PyTorch's too.
gc.set_threshold(50_000, 20, 20)

SHARED = Path(__file__).parents[2] / "shared" / "instances"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CO_GYM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def forget_registered_problems():
    before = set(catalog.CATALOG)
    yield
    for name in catalog.CATALOG.keys() - before:
        catalog.remove(name)
    sys.modules.pop("graph_colouring", None)  # so that the next import registers it again


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public benchmark files are not in ../shared/instances")
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Write text exactly as given, and return its path."""

    def write(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.fixture
def cli(capsys):
    """Run `co-gym` in this process; returns the exit status, standard output and standard error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tsp_run(tmp_path_factory):
    """A briefly trained TSP agent. Tests must not change the folder."""
    import co_gym_agents as agents

    folder = tmp_path_factory.mktemp("runs") / "tsp"
    agents.train("tsp", size=10, steps=20, out=folder)
    return folder


@pytest.fixture
def road_network():
    """Make a routing instance in which each place has roads to its `near` nearest others, and
    `no_road` is the cost of the rest. Unless `near` is 0, a round trip is sure to exist."""

    def make(problem, places, near, no_road=np.inf, seed=0):
        rng = np.random.default_rng(seed)
        points = rng.random((places, 2))
        costs = np.linalg.norm(points[:, None] - points, axis=2)
        roads = costs <= np.sort(costs)[:, near, None]
        if near:
            ring = np.argsort(np.arctan2(*(points - 0.5).T))
            roads[ring, np.roll(ring, 1)] = True
        if problem == "atsp":
            costs *= 1 + rng.random(costs.shape) / 2
        prizes, penalties, luck = rng.random((3, places)) * (np.arange(places) > 0)
        arrays = {
            "cvrp": {"demands": np.ceil(3 * prizes), "capacity": 3 * places // 2 + 6},
            "op": {"prizes": prizes, "max_length": places**0.5 / 2},
            "pctsp": {"prizes": prizes, "penalties": penalties / 9, "quota": prizes.sum() / 2},
        }
        arrays["sdvrp"] = arrays["cvrp"]
        arrays["spctsp"] = arrays["pctsp"] | {"true_prizes": prizes * (0.5 + luck)}
        costs = np.where(roads | roads.T, costs, no_road)
        return co_gym.make_instance(problem, costs=costs, display=points, **arrays.get(problem, {}))

    return make
