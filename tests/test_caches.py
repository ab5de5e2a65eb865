"""Nothing that older code cached is used by newer code, and no cache is needed to run."""

import os
import subprocess
import sys

import numpy as np
import pytest

import co_gym
from co_gym.evaluation import cache
from co_gym.solvers.base import Answer

CALLER = """
from co_gym.support.kernels import kernel
import callee
from callee import OFFSET

@kernel()
def outer(x):
    return callee.inner(x) + OFFSET

print(outer(1), sum(outer.stats.cache_hits.values()))
"""
CALLEE = """
from co_gym.support.kernels import kernel
OFFSET = {offset}

@kernel()
def inner(x):
    return x * {factor}
"""


def run(folder, code="import caller", **environment):
    command = [sys.executable, "-B", "-c", code]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_kernel_is_compiled_again_when_anything_that_it_uses_changes(write, tmp_path):
    write("caller.py", CALLER)
    for factor, offset, result, hits in (
        (2, 10, 12, 0),
        (2, 10, 12, 1),
        (3, 10, 13, 0),
        (3, 20, 23, 0),
    ):
        write("callee.py", CALLEE.format(factor=factor, offset=offset))
        assert run(tmp_path) == [str(result), str(hits)]
    for index in tmp_path.glob("__pycache__/*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert run(tmp_path) == ["23", "0"]


def test_it_works_where_no_folder_can_be_written(write, tmp_path):
    blocked = write("a-file", "") / "below"
    code = """
import tempfile
def refuse(*_, **__):
    raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tries a folder; permissions would not stop root
import co_gym
print(co_gym.evaluate("exact", problem="sort", size=3, instances=2).results[0]["matched_share"])
print(co_gym.evaluate("random", problem="sort", size=1, instances=2).results[0]["matched_share"])
"""
    assert run(tmp_path, code, CO_GYM_CACHE=str(blocked), HOME=str(blocked)) == ["1.0", "1.0"]


def test_a_proof_cached_by_other_code_is_not_used(monkeypatch):
    instance = co_gym.make_instance("tsp", coordinates=np.random.default_rng(5).random((6, 2)))
    optimum = co_gym.solve(instance, "exact").objective
    with monkeypatch.context() as older:
        older.setattr(cache, "_code_digest", lambda: "older")
        cache.remember(instance, Answer(list(range(6)), proved=True), 10)
        assert cache.recall(instance, 10).proved
    assert instance.score(list(range(6))) > optimum
    (record,) = co_gym.evaluate("random", instances=[instance]).results
    assert record["reference_mean"] == pytest.approx(optimum)
