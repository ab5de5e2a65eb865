"""Two gloo ranks on loopback, started by torchrun."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from co_gym_agents.run import Run
from co_gym_agents.training.group import Group

SCRIPT = Path(__file__).with_name("on_each_rank.py")
ALGORITHMS = ["shared", "rollout", "critic", "exponential", "ppo"]
ALGORITHMS += ["cross-entropy", "scheduled-sampling", "e2e", "mixer"]
ON_A_DATASET = ["dataset", "solutions", "own"]


def torchrun(folder, *arguments, restarts=0):
    command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    command += ["--local-addr=127.0.0.1", f"--max-restarts={restarts}", *map(str, arguments)]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    return subprocess.run(
        command, cwd=folder, env=os.environ | loopback, capture_output=True, text=True
    )


def test_ranks_learn_as_one_from_different_instances(tmp_path):
    done = torchrun(tmp_path, SCRIPT, "every_algorithm")
    assert done.returncode == 0, done.stderr
    first, second = (json.loads((tmp_path / rank / "seen.json").read_text()) for rank in "01")
    for name in ALGORITHMS + ON_A_DATASET:
        assert len({step["state"] for step in first[name]["steps"]}) == 5, name
        for ours, theirs in zip(first[name]["steps"], second[name]["steps"], strict=True):
            assert ours["state"] == theirs["state"], name
            mixes_sizes = name == "ppo" or name in ON_A_DATASET
            assert ours["size"] == theirs["size"] or mixes_sizes, name
            assert ours["instances"] != theirs["instances"], name
        assert first[name]["tour"] == second[name]["tour"]
        assert Run(tmp_path / "0" / name).read_checkpoint()[1].step == 5
    assert [step["state"] for step in first["timed"]] == [step["state"] for step in second["timed"]]
    assert len(first["timed"]) == Run(tmp_path / "0" / "timed").read_checkpoint()[1].step

    for name, cause in {
        "diverged": "stopped being finite at step 3",
        "shared": "already exists",
        "dqn": "dqn trains in one process, not on 2 ranks",
        "one-sided": "rank 1: workers must be",
    }.items():
        assert cause in first[f"error {name}"] == second[f"error {name}"]
    assert "another rank has stopped" in first["error abandoned"]
    runs = {*ALGORITHMS, *ON_A_DATASET, "timed", "diverged", "abandoned"}
    assert {*os.listdir(tmp_path / "0")} == {*runs, "seen.json"}
    assert os.listdir(tmp_path / "1") == ["seen.json"]


def test_a_run_survives_a_killed_rank_a_ctrl_c_and_fewer_ranks(cli, tmp_path, tsp_run):
    other = shutil.copytree(tsp_run, tmp_path / "0" / "other")
    flags = ["--problem", "tsp", "--size", 6, "--batch", 4, "--layers", 1, "--steps", 20]
    done = torchrun(tmp_path, SCRIPT, "killed_then_interrupted", *flags, "--out", "run", restarts=1)
    lines = [line for line in done.stderr.splitlines() if line.startswith("co-gym:")]
    assert lines.count("co-gym: interrupted; saved step 9 in run; --resume continues") == 1
    # The restart resumed its own run, but not one that was in the way.
    assert (
        lines.count("co-gym: error: other already exists; add --resume, or choose another --out")
        == 2
    )
    assert Run(other).read_checkpoint()[1].step == 20
    steps = (tmp_path / "1" / "steps.txt").read_text().splitlines()
    assert [int(line.split()[0]) for line in steps] == [1, 2, 3, 4, 5, 6, 7, 6, 7, 8, 9]
    assert steps[5:7] == steps[7:9]  # the lost steps are made again exactly
    assert (tmp_path / "0" / "steps.txt").read_text().splitlines()[-4:] == steps[-4:]

    assert cli("train", "--out", tmp_path / "0" / "run", "--resume")[0] == 0
    metrics = Run(tmp_path / "0" / "run").read_checkpoint()[1].metrics
    assert [row["step"] for row in metrics] == [0, 5, *range(9, 21)]


def test_one_rank_a_machine_reports_a_wrong_flag(cli, monkeypatch):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    for local_rank, expected in (("0", (2, 1)), ("1", (0, 0))):
        monkeypatch.setenv("LOCAL_RANK", local_rank)
        status, _, error = cli("train", "--out", "run", "--sise", 5)
        assert (status, error.count("\n")) == expected


def test_averaging_by_hand():
    """The other rank used the second weight, and neither used the third."""
    network = torch.nn.ParameterList(torch.zeros(1) for _ in range(3))
    network.register_buffer("mean", torch.tensor([1.0]))
    network[0].grad = torch.tensor([2.0])
    loss, used, gradients, buffers = [3.0], [1.0, 1.0, 0.0], [4.0, 8.0, 0.0], [2.0]
    group = Group.__new__(Group)
    group.count = 2
    group._reduce = lambda flat: flat + torch.tensor(loss + used + gradients + buffers)
    assert group.average(network, torch.tensor(1.0)) == 2
    assert [one.grad and one.grad.item() for one in network] == [3, 4, None]
    assert network.mean.item() == pytest.approx(1.5)
