"""Time limits and Ctrl-C. The waits here only guard against a hang; `benchmarks/time_limits.py`
measures the times."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest

import co_gym
from co_gym.catalog import CATALOG, entry_of, make_problem
from co_gym.rollouts import replay
from co_gym.solvers import random_draws
from co_gym.solvers.automatic import automatic
from co_gym.solvers.base import Answer, Budget, Classical
from co_gym.solvers.highs import remote
from co_gym.solvers.logic import formula
from co_gym.solvers.milp import Model
from co_gym.support.child_process import Child

posix = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")
DRAWN = [
    name
    for name, entry in CATALOG.items()
    if getattr(entry.random, "func", None) is random_draws._play_or_draw
]
ENDLESS = """
import numpy as np
from co_gym.solvers.base import Budget
from co_gym.solvers.highs import remote
from co_gym.solvers.milp import Model

Model(np.ones(1)).solve(Budget())
matrix = np.random.default_rng(0).integers(100, size=(7, 60))  # a market split problem
model = Model(np.ones(60))
model.add_rows(matrix, matrix.sum(axis=1) // 2, matrix.sum(axis=1) // 2)
model.make_integer()
(child,) = remote._idle
try:
    print(child.process.pid, flush=True)
    model.solve(Budget(600))
except KeyboardInterrupt:
    print(child.process.poll(), Model(np.ones(1)).solve(Budget()).proved)
"""


def one_of_two():
    model = Model(np.array([2.0, 3.0]))
    model.add_rows([[1, 1]], lower=1)
    model.make_integer()
    return model


@posix
def test_highs_is_killed_if_it_does_not_return_and_the_model_can_be_solved_again():
    model = one_of_two()
    assert model.solve(Budget()).proved
    frozen = remote._idle[-1].process
    frozen.send_signal(signal.SIGSTOP)
    assert not model.solve(Budget(0.1)).proved
    assert frozen.poll() == -signal.SIGKILL
    assert model.solve(Budget()).bound == 2


def test_if_highs_dies_on_starting_nothing_is_proved_and_the_reason_is_given(monkeypatch):
    monkeypatch.setattr(remote._idle, "take", Mock(side_effect=ChildProcessError("was killed")))
    outcome = one_of_two().solve(Budget())
    assert not outcome.proved
    assert "HiGHS was killed" in outcome.reason


def test_what_highs_found_before_it_was_killed_is_kept(monkeypatch):
    monkeypatch.setattr(remote, "GRACE_SECONDS", -598)
    rng = np.random.default_rng(0)
    matrix = rng.integers(1000, size=(30, 200))
    model = Model(-matrix.sum(axis=0) - rng.integers(500, size=200) * 1.0)
    model.add_rows(matrix, upper=matrix.sum(axis=1) // 2)
    model.make_integer()
    outcome = model.solve(Budget(600))
    assert (outcome.proved, outcome.reason) == (False, "")
    assert outcome.bound <= model.costs @ outcome.values


def test_models_that_take_turns_keep_their_own_rows():
    first, second = one_of_two(), one_of_two()
    second.add_rows([[1, 0]], upper=0)
    assert [model.solve(Budget()).bound for model in (first, second, first)] == [2, 3, 2]


@pytest.mark.parametrize("seed", range(3))
def test_rows_on_which_highs_can_hang_get_their_optimum(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(9, size=(2, 14)) * 10**9 + rng.integers(3, size=(2, 14))
    costs, limits = rng.integers(-45, 45, 14), matrix @ rng.integers(2, size=14)
    instance = co_gym.make_instance(
        "integer-program", costs=costs, matrix=matrix, row_lower=[limits[0], -np.inf],
        row_upper=limits, upper=1,
    )  # fmt: skip
    points = (np.arange(2**14)[:, None] >> np.arange(14)) & 1
    points = points[(points @ matrix[0] == limits[0]) & (points @ matrix[1] <= limits[1])]
    result = co_gym.solve(instance, "exact", seed=seed)
    assert (result.status, result.objective) == ("optimal", (points @ costs).min())


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_highs_ends_with_ctrl_c_or_with_its_parent(stop):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], text=True, **pipes) as script:
        assert int(script.stdout.readline())
        time.sleep(0.5)
        script.send_signal(getattr(signal, stop))
        # HiGHS's process holds standard error too, so that closes only when it has ended.
        output, error = script.communicate(timeout=120)
    expected = (0, "-9 True\n") if stop == "SIGINT" else (-9, "")
    assert (script.returncode, output, error) == (*expected, "")


@posix
def test_ctrl_c_during_a_kernel_that_returns_arrays_is_a_keyboard_interrupt():
    (instance,) = make_problem("set-cover", {}).test_instances(0, 1, 5000)
    co_gym.solve(instance, "heuristic", seconds=0.2)  # compile
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            co_gym.solve(instance, "heuristic")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_no_thread_of_a_worker_reads_its_input_while_it_works(write, monkeypatch):
    """On Windows such a read blocks the loading of SciPy. Here it would swallow the message."""
    source = "import os\ndef answer(request, tell):\n    tell('go')\n    return os.read(0, 5)\n"
    monkeypatch.syspath_prepend(write("reads_input.py", source).parent)
    child = Child("reads_input", light=True)
    try:
        assert (
            child.ask(None, lambda _: os.write(child.process.stdin.fileno(), b"hello")) == b"hello"
        )
    finally:
        child.close()


@pytest.mark.parametrize("name", DRAWN)
def test_a_random_draw_replays_to_its_objective(name, monkeypatch):
    monkeypatch.setattr(random_draws, "LARGEST_PLAYED", 0)
    options = {"max-sat": {"hard_share": 0.3}, "integer-program": {"upper_bound": 5}}.get(name, {})
    (instance,), solutions = make_problem(name, options).test_instances(0, 1, 12), set()
    for seed in range(8):
        result = co_gym.solve(instance, "random", seed=seed)
        state = replay(instance, result.actions).state
        assert (state.done[0], state.failed[0]) == (True, False)
        assert abs(state.total[0]) == pytest.approx(result.objective)
        solutions.add(str(result.solution))
    assert len(solutions) > 4


@pytest.mark.parametrize(
    "name", ["vertex-cover", "independent-set", "clique", "max-cut", "max-sat"]
)
def test_with_no_time_left_a_large_instance_still_gets_a_fair_answer(name):
    options = {"clique": {"family": "barabasi-albert"}, "max-sat": {"hard_share": 0.1}}.get(
        name, {}
    )
    (instance,) = make_problem(name, options).test_instances(0, 1, 3000)
    unhurried = co_gym.solve(instance, "greedy").objective
    for solver in ("greedy", "heuristic", "exact"):
        result = co_gym.solve(instance, solver, seconds=1e-9, polish=True)
        assert result.objective == pytest.approx(unhurried, rel=0.15)
        assert result.objective != unhurried or name == "clique"
        assert replay(instance, result.actions).state.done[0]


def test_a_formula_too_large_to_index_in_time_is_answered_without_an_index(monkeypatch):
    monkeypatch.setattr(formula, "ALWAYS_INDEXED", 0)
    instance = co_gym.make_instance("max-sat", clauses=[[1, -2], [1], [-2], [3]], hard=[[-3]])
    result = co_gym.solve(instance, "heuristic", seconds=1e-9)
    assert (result.solution, "time ran out" in result.remark) == ([1, -2, -3], True)


@pytest.mark.parametrize("rising", [False, True])
def test_greedy_matching_takes_the_heaviest_edges_by_either_method(rising):
    ends = np.argwhere(np.triu(np.ones((60, 60)), 1))
    weights = (ends**2).sum(axis=1) if rising else np.random.default_rng(0).permutation(len(ends))
    expected = []
    for pair in ends[np.argsort(-weights)].tolist():
        expected += [pair] * set(pair).isdisjoint(np.ravel(expected))
    instance = co_gym.make_instance("matching", edges=ends, weights=weights)
    assert co_gym.solve(instance, "greedy").solution == sorted(expected)


def test_random_play_takes_no_step_once_time_is_up():
    (instance,) = make_problem("sort", {}).test_instances(0, 1, 50)
    answer = entry_of("sort").random(instance, Budget(0))
    assert (sorted(answer.solution), answer.actions) == (list(range(50)), None)


def test_the_default_solver_starts_nothing_that_it_has_no_time_for():
    calls = []

    def slow(name, solution):
        def run(instance, *rest):
            calls.append(name)
            time.sleep(0.3)
            return solution

        return run

    instance = co_gym.make_instance("vertex-cover", edges=[(0, 1)])
    heuristics = {"guess": Classical(slow("heuristic", Answer([0])))}
    entry = replace(
        entry_of("vertex-cover"), exact=None, heuristics=heuristics, polish=slow("polish", [0])
    )
    assert automatic(entry.heuristics, entry.exact, entry.polish).run(
        instance, Budget(0.2)
    ).solution == [0]
    assert calls == ["heuristic"]
