"""LKH as a solver and for references. It needs the `elkai` extra."""

import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import numpy as np
import pytest

import co_gym
from co_gym.catalog import entry_of
from co_gym.evaluation.references import references
from co_gym.problems.routing.distances import METRICS
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Answer, Classical
from co_gym.solvers.routing import lkh
from co_gym.solvers.watch import OUT_OF_TIME

pytest.importorskip("elkai")

LONG_RUN = """
import co_gym
small, large = (co_gym.Dataset.generate("tsp", size=size, count=1)[0] for size in (5, 3000))
co_gym.solve(small, "lkh")
print("ready", flush=True)
co_gym.solve(large, "lkh", seconds=60)
"""


@pytest.mark.parametrize("kind", [*METRICS, "tiny", "huge", "duplicates", "in line", "one way"])
def test_it_finds_the_optimum_of_a_small_instance(kind):
    rng = np.random.default_rng(0)
    for size in (1, 2, 3, 4, 12):
        points = rng.uniform(-60, 60, (size, 2))
        data = {
            "tiny": {"coordinates": 1e-9 * points},
            "huge": {"coordinates": 1e9 * points, "metric": "rounded"},
            "duplicates": {"coordinates": np.round(points / 70)},
            "in line": {"coordinates": points * [1, 0]},
            "one way": {"costs": rng.normal(size=(size, size))},
        }.get(kind, {"coordinates": points, "metric": kind})
        instance = co_gym.make_instance("atsp" if kind == "one way" else "tsp", **data)
        found, best = (co_gym.solve(instance, name) for name in ("lkh", "exact"))
        assert found.objective == pytest.approx(best.objective, rel=1e-9, abs=0)
        assert (found.status, found.remark) == ("feasible", "")


def test_killed_it_gives_the_best_tour_that_it_has_written(monkeypatch):
    (instance,) = TSP().test_instances(0, 1, 30)
    optimum, reply = co_gym.solve(instance, "exact").objective, lkh._reply
    monkeypatch.setattr(lkh, "_reply", lambda *given: reply(*given) and "it was killed")
    assert co_gym.solve(instance, "lkh").objective == pytest.approx(optimum)


def test_without_a_tour_from_it_the_result_says_so(monkeypatch):
    (instance,) = TSP().test_instances(0, 1, 3000)
    assert co_gym.solve(instance, "lkh", seconds=0.02).remark == OUT_OF_TIME
    monkeypatch.setattr(lkh, "GRACE_SECONDS", -599.9)
    assert "LKH gave no tour" in co_gym.solve(instance, "lkh", seconds=600).remark


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it runs on to its time limit")
@pytest.mark.parametrize("stop", [signal.SIGINT, getattr(signal, "SIGKILL", None)])
def test_it_ends_with_ctrl_c_or_with_its_parent(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", LONG_RUN], **pipes) as script:
        assert script.stdout.readline() == b"ready\n"
        time.sleep(1)
        script.send_signal(stop)
        # LKH's process holds standard error too, so that closes only when it has ended.
        script.communicate(timeout=30)
    assert script.returncode == -stop


def test_it_gives_the_references_that_the_exact_solver_cannot(monkeypatch):
    instances, in_order = TSP().test_instances(0, 1, 501), list(range(501))
    monkeypatch.setitem(entry_of("tsp").heuristics, "lkh", Classical(lambda *_: Answer(in_order)))
    (found,) = references(instances, 0.01, quick=False)
    assert (found.status, found.solution) == ("best-found", in_order)


def test_a_process_that_dies_on_starting_costs_only_its_tour(monkeypatch):
    monkeypatch.setattr(lkh._idle, "take", Mock(side_effect=ChildProcessError("was killed")))
    (instance,) = TSP().test_instances(0, 1, 30)
    assert "LKH gave no tour (it was killed)" in co_gym.solve(instance, "lkh").remark
