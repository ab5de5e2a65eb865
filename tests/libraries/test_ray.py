"""Evaluation and labelling on a Ray instance of the tests' own, which stays on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.problems.routing.tsp import TSP
from co_gym.solvers.base import Classical, Request
from co_gym.workers.base import Job
from co_gym.workers.choice import open_workers
from co_gym_agents.run import Run

EVALUATE = Path(__file__).parents[2] / "evaluate.py"
UNGUARDED = """
import os, pathlib, time
import co_gym, ray
from co_gym.problems.routing.tsp import TSP

class Round(TSP):
    name = "round"

def waiting(instance):
    pathlib.Path({folder!r}, str(os.getpid())).touch()
    time.sleep(600)

co_gym.register(Round, heuristics=dict(waiting=waiting))
ray.init()
try:
    co_gym.evaluate("waiting", problem="round", size=5, instances=4, workers="ray")
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()  # the connection stays open, so only co-gym can have ended the tasks
"""


@pytest.fixture(scope="module")
def address():
    # A short path, since Ray's sockets lie under it.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the clouds' metadata servers, even with usage reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        import ray

        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER  # loopback only; see conftest.py
        context = ray.init(
            "local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
            object_store_memory=100 * 2**20, _temp_dir=home,
        )  # fmt: skip
        try:
            yield context.address_info["gcs_address"]
        finally:
            ray.shutdown()


def figures(evaluation):
    return [one | {"seconds": None} for one in evaluation["results"] + evaluation["instances"]]


def test_results_equal_serial_ones(address, tmp_path, monkeypatch):
    settings = {"problem": "tsp", "size": 12, "instances": 20, "polish": True}
    monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / "serial"))
    serial = co_gym.evaluate(**settings, workers=1)
    monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / "python"))
    assert figures(vars(co_gym.evaluate(**settings, workers="ray"))) == figures(vars(serial))

    monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / "command"))
    monkeypatch.setenv("RAY_ADDRESS", address)
    flags = "--problem tsp --size 12 --instances 20 --polish --workers ray --json -"
    output = subprocess.check_output([sys.executable, EVALUATE, *flags.split()])
    assert figures(json.loads(output)) == figures(vars(serial))


def test_labels_from_ray_teach_the_same(address, tmp_path, monkeypatch):
    def weights(workers):
        monkeypatch.setenv("CO_GYM_CACHE", str(tmp_path / f"cache-{workers}"))
        settings = {"algorithm": "cross-entropy", "teacher": "two-opt", "batch": 8, "reuse": 1}
        out = tmp_path / str(workers)
        agents.train("tsp", size=6, steps=3, out=out, workers=workers, **settings)
        return Run(out).read_checkpoint()[0]

    np.testing.assert_equal(weights("ray"), weights(1))


def test_a_mistake_in_a_task_stays_one_line(address):
    def refusing(instance, budget):
        raise co_gym.InputError(f"not in {os.getpid()}")

    with open_workers("ray") as workers, pytest.raises(co_gym.InputError) as raised:
        list(workers.run(Job(Classical(refusing), Request()), TSP().test_instances(0, 2, 5)))
    assert int(str(raised.value).removeprefix("not in ")) != os.getpid()


def test_ctrl_c_ends_the_tasks_of_a_scripts_own_problem(address, tmp_path, write, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", address)
    (folder := tmp_path / "workers").mkdir()
    command = [sys.executable, write("script.py", UNGUARDED.format(folder=str(folder)))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        wait_for(lambda: len(os.listdir(folder)) == 2 or script.poll() is not None)
        script.send_signal(signal.SIGINT)
        assert b"interrupted\n" in iter(script.stdout.readline, b"")
        wait_for(lambda: not any(is_running(int(pid)) for pid in os.listdir(folder)))
        script.communicate(b"\n")
    assert script.returncode == 0


def test_without_a_cluster_nothing_is_started_or_awaited(monkeypatch):
    command = [sys.executable, EVALUATE, "--problem", "tsp", "--workers", "ray"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nobody = f"127.0.0.1:{deaf.getsockname()[1]}"
        for given, cause in (
            ("", "RAY_ADDRESS"),
            (nobody, f"cannot join a Ray cluster at {nobody}"),
        ):
            monkeypatch.setenv("RAY_ADDRESS", given)
            done = subprocess.run(command, capture_output=True, text=True)
            assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (2, 1, True)


def wait_for(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True
