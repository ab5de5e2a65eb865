"""Evaluation and labelling in other processes."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import co_gym
from co_gym.catalog import CATALOG
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Answer, Classical, Request
from co_gym.workers import on_demand, tasks
from co_gym.workers.base import Job
from co_gym.workers.processes import Processes

INSTANCES = TSP().test_instances(0, 6, 5)
UNGUARDED = """
import time
import co_gym
from co_gym.problems.routing.tsp import TSP

print("the script began", flush=True)

class Round(TSP):
    name = "round"

def waiting(instance):
    print("solving", flush=True)
    time.sleep(600)

co_gym.register(Round, heuristics={"waiting": waiting})
co_gym.evaluate("waiting", problem="round", size=5, instances=4, workers=2)
"""


def whose(baggage=None):
    """A job whose answers name the process that gave them."""

    def run(instance, budget, baggage=baggage):
        return Answer(None, bound=os.getpid())

    return Job(Classical(run), Request())


def test_results_equal_serial_ones(tmp_path, monkeypatch, tsp_run):
    def evaluation(workers):
        monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / str(workers)))
        found = co_gym.evaluate(
            ["heuristic", "random", tsp_run], problem="tsp", size=[7, 12], instances=9,
            decode="sample", samples=2, polish=True, workers=workers,
        )  # fmt: skip
        return [record | {"seconds": None} for record in found.results + found.instances]

    assert evaluation(2) == evaluation(1) == evaluation(None)


def test_every_solver_of_the_catalog_can_be_sent():
    for entry in CATALOG.values():
        instances = entry.problem().test_instances(0, 1, 5)
        for solver in entry.solvers.values():
            (task,) = tasks.split(Job(solver, Request(), entry.polish), instances, 2)
            assert tasks.cloudpickle.loads(task.job).solver.max_size == solver.max_size


def test_a_worker_passes_on_seconds_errors_and_its_own_death():
    def sleeping(instance, budget):
        time.sleep(0.02)
        return Answer(None)

    def refusing(instance, budget):
        raise co_gym.InputError("not this one")

    with Processes(2) as workers:
        # Seconds shared out among the workers would come to less.
        timed = list(workers.run(Job(Classical(sleeping), Request()), INSTANCES))
        assert [seconds >= 0.02 for _, seconds in timed] == [True] * 6
        with pytest.raises(co_gym.InputError) as raised:
            list(workers.run(Job(Classical(refusing), Request()), INSTANCES))
        assert str(raised.value) == "not this one"
        with pytest.raises(co_gym.InputError, match="cannot be sent to workers"):
            list(workers.run(whose(threading.Lock()), INSTANCES))
        with pytest.raises(ChildProcessError, match="a worker ended with status 9"):
            list(workers.run(Job(Classical(lambda *_: os._exit(9)), Request()), INSTANCES))


@pytest.mark.parametrize(
    ("start", "stop"), [(["script.py"], signal.SIGINT), (["-c", "import script"], signal.SIGKILL)]
)
def test_an_unguarded_script_runs_once_and_leaves_no_worker(write, start, stop):
    folder = write("script.py", UNGUARDED).parent
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, *start], cwd=folder, text=True, **pipes) as script:
        words = ""
        while words.count("solving") < 2:
            words += (line := script.stderr.readline())
            assert line, words
            assert "began" not in line
        script.send_signal(stop)
        # The workers hold the pipe too, so it closes only when they have ended.
        output, error = script.communicate(timeout=300)
    assert (output + words + error).count("the script began") == 1
    assert script.returncode == -stop


def test_workers_start_by_themselves_only_where_they_pay(monkeypatch):
    def own(job, cores=2):
        with on_demand.OnDemand(cores) as workers:
            return [answer.bound == os.getpid() for answer, _ in workers.run(job, INSTANCES)]

    ticks = iter(range(1000))
    monkeypatch.setattr(on_demand.clock, "now", lambda: float(next(ticks)))
    monkeypatch.setattr(on_demand, "PATIENCE_SECONDS", 4.5)  # an instance takes one tick
    assert own(whose()) == [True] * 5 + [False]
    assert all(own(whose(), cores=1))
    assert all(own(whose(threading.Lock())))
    monkeypatch.setattr(on_demand, "LEAST_SECONDS_EACH", 3.0)
    assert all(own(whose()))


def test_labels_from_workers_teach_the_same(tmp_path, monkeypatch):
    import co_gym_agents as agents
    from co_gym_agents.run import Run

    def weights(workers):
        monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / f"cache{workers}"))
        settings = {"algorithm": "cross-entropy", "teacher": "two-opt", "batch": 8, "reuse": 1}
        agents.train(
            "tsp", size=6, steps=3, out=tmp_path / str(workers), workers=workers, **settings
        )
        return Run(tmp_path / str(workers)).read_checkpoint()[0]

    np.testing.assert_equal(weights(2), weights(1))


@pytest.mark.parametrize("workers", ["0", "-1", "2.5", "all", "5000"])
@pytest.mark.parametrize("command", ["evaluate", "train --out run"])
def test_a_wrong_count_is_refused(cli, tmp_path, monkeypatch, command, workers):
    monkeypatch.chdir(tmp_path)
    status, _, error = cli(*command.split(), "--problem", "tsp", "--workers", workers)
    assert (status, error.count("\n"), "workers must be ray or" in error) == (2, 1, True)
    assert list(tmp_path.iterdir()) == []
