"""With nothing compiled, small files are solved at once, and any compiling is announced."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import co_gym
from co_gym.solvers import clock
from co_gym.support import kernels
from co_gym.support.interpreting import interpreting
from co_gym_agents.cli.first_use import NOTE

EXAMPLES = Path(__file__).parents[1] / "examples"


def first_solve(cache, *arguments):
    """The record of the result, standard error, and the number of kernels that were compiled."""
    code = "from co_gym_agents.cli.main import main; main()"
    command = [sys.executable, "-c", code, "solve", *map(str, arguments), "--json", "-"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), done.stderr, len(list(cache.rglob("*.nbi")))


@pytest.mark.parametrize("name", ["stops.csv", "workshop.csv"])
def test_a_small_file_is_proved_without_compiling_and_as_compiled_code_would(tmp_path, name):
    record, error, compiled = first_solve(tmp_path, EXAMPLES / name, "--seconds", 600)
    assert (record["status"], compiled, NOTE in error) == ("optimal", 0, False)
    result = co_gym.solve(co_gym.read(EXAMPLES / name), seconds=600)
    assert (record["objective"], record["solution"]) == (result.objective, result.solution)


def test_compiling_is_announced_once_and_costs_no_proof(tmp_path, write):
    """Compiling Held–Karp takes longer than this limit, and running it far less."""
    ring = "".join(f"{x},{x * x}\n" for x in range(9))
    arguments = write("ring.csv", "x,y\n" + ring), "--solver", "exact", "--seconds", 0.5
    for notes in (1, 0):
        record, error, compiled = first_solve(tmp_path / "cache", *arguments)
        assert (record["status"], error.count(NOTE), compiled > 0) == ("optimal", notes, True)


def uncached(function, **options):
    compiled = kernels.kernel(**options)(function)
    compiled._cache.disable()
    return compiled


def add_draws(totals, rng, rounds=1):
    for _ in range(rounds):
        totals[0] += rng.random()
    return totals[0], totals[0] > 0


def test_a_call_that_outgrows_the_interpreter_starts_again_compiled(monkeypatch):
    monkeypatch.setattr(kernels, "LINES", 100)
    kernel, totals, rng = uncached(add_draws), np.zeros(1), np.random.default_rng(0)
    draws = np.random.default_rng(0).random(101)
    with interpreting():
        first = kernel(totals, rng)
        assert (first, [*map(type, first)]) == ((draws[0], True), [float, bool])
        assert kernel.signatures == []
        assert kernel(totals, rng, 100) == (draws.cumsum()[-1], True)
    assert len(kernel.signatures) == 1


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        (lambda values: values[0] * 4, np.array([2**62 + 1]), 4),
        (lambda values: values[0] << 4, np.array([100], np.int8), 1600),
    ],
    ids=["overflow", "narrow type"],
)
def test_what_python_would_work_out_differently_is_compiled(function, values, expected):
    with interpreting():
        assert uncached(function)(values) == expected


def test_the_clock_stands_still_while_a_kernel_is_interpreted():
    kernel = uncached(lambda: clock.now() - clock.now())
    with interpreting():
        assert kernel() == 0
