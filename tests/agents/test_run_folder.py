"""Runs that are interrupted, killed, damaged or in the way."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import co_gym
import co_gym_agents as agents
from co_gym_agents.run import Run

TRAIN = Path(__file__).parents[2] / "train.py"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.fixture
def run(tsp_run, tmp_path):
    return shutil.copytree(tsp_run, tmp_path / "run")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_process_can_be_resumed(cli, tmp_path, stop):
    folder = tmp_path / "run"
    command = [sys.executable, TRAIN, "--problem", "tsp", "--size", "6", "--steps", "600"]
    with subprocess.Popen(
        [*command, "--out", folder], stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("step 30:" in line for line in process.stderr)
        assert "another process" in cli("train", "--out", folder, "--resume")[2]
        time.sleep(0.1)
        process.send_signal(stop)
        last_words = process.stderr.read()
    saved = Run(folder).read_checkpoint()[1].step
    assert 30 <= saved < 600
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert f"saved step {saved}" in last_words
    assert cli("train", "--out", folder, "--resume", "--steps", saved + 3)[0] == 0
    steps = [row["step"] for row in Run(folder).read_checkpoint()[1].metrics]
    assert steps == sorted(set(steps))
    assert steps[-1] == saved + 3


def test_a_run_killed_before_its_first_checkpoint_starts_again(cli, run):
    for name in ("checkpoint.safetensors", "metrics.csv"):
        (run / name).unlink()
    (run / ".checkpoint.safetensors.1.partial").write_text("half")
    assert cli("train", "--out", run, "--resume", "--steps", 1)[0] == 0
    assert contents(run).keys() == {"config.json", "checkpoint.safetensors", "metrics.csv"}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--problem", "tsp"], "already exists"),
        (["--resume", "--problem", "knapsack"], "started with problem tsp"),
        (["--resume", "--size", 11], "started with size"),
        (["--resume", "--baseline", "critic"], "started with baseline preference"),
        (["--resume", "--option", "distribution=clustered"], "started with distribution"),
    ],
)
def test_a_run_is_not_overwritten_by_another(cli, run, flags, cause):
    before = contents(run)
    status, _, error = cli("train", "--out", run, "--steps", 30, *flags)
    assert (status, cause in error, contents(run)) == (2, True, before)


def edit_config(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("checkpoint.safetensors", lambda data: data[: len(data) // 2], "cut short"),
        ("checkpoint.safetensors", lambda data: data[:-4] + b"oops", "checksum"),
        ("checkpoint.safetensors", None, "no checkpoint"),
        ("config.json", lambda data: data[:50], "damaged"),
        ("config.json", lambda data: b"[]", "damaged"),
        ("config.json", edit_config(settings={"width": 32}), "does not hold the network"),
        ("config.json", edit_config(format_version=3), "newer co-gym"),
        ("config.json", None, "not a run folder"),
    ],
)
def test_a_damaged_run_is_named_and_left_alone(cli, run, name, damage, cause):
    if damage is None:
        (run / name).unlink()
    else:
        (run / name).write_bytes(damage((run / name).read_bytes()))
    before = contents(run)
    for command in (
        ["train", "--out", run, "--resume", "--steps", 30],
        ["evaluate", "--problem", "tsp", "--size", 5, "--solvers", run],
    ):
        status, _, error = cli(*command)
        assert (status, error.count("\n"), cause in error) == (2, 1, True)
    assert contents(run) == before


def test_a_run_of_a_problem_that_is_not_installed_is_not_called_damaged(tsp_run, tmp_path):
    config = (tsp_run / "config.json").read_text().replace('"tsp"', '"colouring"')
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(co_gym.InputError, match="'colouring', which is not registered"):
        agents.load(tmp_path)
