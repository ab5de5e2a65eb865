"""Routing solvers that run out of time stop, and still answer."""

import _thread
import threading
import time

import numpy as np
import pytest
from installed import installed_solvers

import co_gym
from co_gym.catalog import entry_of
from co_gym.problems.routing.distances import EUCLIDEAN, cycle_length
from co_gym.problems.routing.neighbours import neighbour_lists
from co_gym.solvers.base import Budget
from co_gym.solvers.routing.construction import nearest_neighbour_tour
from co_gym.solvers.routing.curve import along_curve
from co_gym.solvers.watch import OUT_OF_TIME, QUICK_SIZE

NO_TIME = 1e-6
HANG = 20
"""Seconds. Left to finish, each job that is held to this takes minutes."""


def generated(problem, size):
    return entry_of(problem).problem().test_instances(0, 1, size)[0]


@pytest.mark.parametrize("problem", ["tsp", "atsp", "cvrp", "sdvrp", "op", "pctsp", "spctsp"])
def test_with_no_time_every_solver_gives_a_valid_answer(problem):
    entry, instance = entry_of(problem), generated(problem, QUICK_SIZE + 50)
    for name in [None, *installed_solvers(entry).keys() - {"exact"}]:
        result = co_gym.solve(instance, name, seconds=NO_TIME, polish=entry.polish is not None)
        assert result.status == "feasible"
        if problem != "atsp" and name in ("nearest-neighbour", "random-insertion", "christofides"):
            assert result.remark == OUT_OF_TIME


@pytest.mark.parametrize("solver", ["nearest-neighbour", "random-insertion", "nearest-insertion"])
def test_a_hurried_tour_is_still_short(solver):
    result = co_gym.solve(generated("tsp", 20_000), solver, seconds=0.05)
    assert result.objective < 2 * 0.7124 * 20_000**0.5  # twice the expected optimum


def test_the_limit_and_ctrl_c_stop_a_kernel():
    points = np.random.default_rng(0).uniform(-60, 60, (100_000, 2))
    instance = co_gym.make_instance("tsp", coordinates=points, metric="great-circle")
    co_gym.solve(generated("tsp", 5), "farthest-insertion")  # compiles
    began = time.monotonic()
    assert co_gym.solve(instance, "farthest-insertion", seconds=0.1).remark == OUT_OF_TIME
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        co_gym.solve(instance, "farthest-insertion")
    assert time.monotonic() - began < HANG


def test_neighbours_are_found_among_many_coincident_places():
    points, began = np.zeros((100_000, 2)), time.monotonic()
    points[:3, 0] = 1, 3, 4
    near = neighbour_lists(EUCLIDEAN, points, 2)
    assert time.monotonic() - began < HANG
    assert near[1].tolist() == [2, 0]
    assert (near[3:] >= 3).all()
    assert (near != np.arange(len(points))[:, None]).all()


@pytest.mark.parametrize("lattice", [False, True])
def test_neighbour_lists_do_not_change_the_nearest_neighbour_tour(lattice):
    points = np.random.default_rng(0).random((1500, 2))
    points = np.round(30 * points) if lattice else points
    listed, plain = (
        nearest_neighbour_tour(EUCLIDEAN, points, Budget(), near=near)[0]
        for near in (None, np.empty((1500, 0), np.int64))
    )
    assert (listed == plain).all()


def test_the_curve_walks_a_lattice_one_step_at_a_time():
    points = np.argwhere(np.ones((16, 16))).astype(float)
    assert cycle_length(EUCLIDEAN, points, along_curve(points)) == 255 + 15
