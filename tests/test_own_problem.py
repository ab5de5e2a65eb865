"""Problems from outside the package: `register`, entry points and the graph colouring example."""

import importlib
import json
import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import co_gym
from co_gym.problems.routing.atsp import ATSP
from co_gym.problems.routing.tsp import TSP
from co_gym.problems.selection.knapsack import Knapsack

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_problem"
SUBCLASS = "import co_gym, graph_colouring\nclass {}(graph_colouring.GraphColouring): name = {!r}\n"
BROKEN_PLUGINS = {
    "raises": ("raise RuntimeError('no\\nlicence')", "RuntimeError: no licence"),
    "exits": ("raise SystemExit(3)", "SystemExit: 3"),
    "forgets": ("import co_gym", "importing it registers no problem; call co_gym.register there"),
    "clashes": (
        SUBCLASS.format("Mine", "tsp") + "co_gym.register(Mine)",
        "the name 'tsp' is taken by co_gym.problems.routing.tsp.TSP",
    ),
}


@pytest.fixture
def colouring():
    return importlib.import_module("graph_colouring").GraphColouring


@pytest.fixture
def python_with(tmp_path):
    """Run Python where the example, and the given modules before it, are installed as plug-ins."""

    def run(modules, *arguments):
        project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
        points = {name: name for name in modules} | project["entry-points"]["co_gym.problems"]
        metadata = tmp_path / "plugins-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: plugins\nVersion: 1\n")
        lines = ["[co_gym.problems]", *map(" = ".join, points.items())]
        (metadata / "entry_points.txt").write_text("\n".join(lines))
        for name, source in modules.items():
            (tmp_path / f"{name}.py").write_text(source)
        path = os.pathsep.join([str(tmp_path), str(EXAMPLE), os.environ.get("PYTHONPATH", "")])
        command, variables = [sys.executable, *arguments], os.environ | {"PYTHONPATH": path}
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

    return run


def test_the_example_is_short_and_conforms(colouring):
    assert len((EXAMPLE / "graph_colouring.py").read_text().splitlines()) < 100
    co_gym.check_problem("graph-colouring")


def test_a_ring_of_five_needs_three_colours(colouring):
    ring = np.roll(np.eye(5, dtype=bool), 1, axis=1)
    (instance,) = colouring().unstack(co_gym.Arrays(adjacent=(ring | ring.T)[None]), 5)
    result = co_gym.solve(instance, "largest-first")
    assert (result.objective, result.solution) == (3, [[0, 2], [1, 3], [4]])
    with pytest.raises(co_gym.InvalidSolution, match="share a colour"):
        instance.score([[0, 2, 4], [1, 3]])


def test_each_broken_plugin_costs_one_line_and_no_other_problem(python_with):
    sources = {name: source for name, (source, _) in BROKEN_PLUGINS.items()}
    done = python_with(sources, "-c", "from co_gym_agents.cli.main import main; main(['list'])")
    assert done.stderr.splitlines() == [
        f"co-gym: skipped the plug-in {name} = {name}: {cause}"
        for name, (_, cause) in BROKEN_PLUGINS.items()
    ]
    assert "tsp  (co_gym/TSP-v0; minimise" in done.stdout
    assert "graph-colouring  (co_gym/GraphColouring-v0; minimise colours" in done.stdout
    assert "heuristic = largest-first" in done.stdout


def test_help_loads_no_plugin(python_with):
    code = "from co_gym_agents.cli.main import main; main(['--help'])"
    assert "loaded" not in python_with({"loud": "print('loaded')"}, "-c", code).stdout


@pytest.mark.parametrize("arguments", [("-c", "import graph_colouring"), ("-m", "graph_colouring")])
def test_an_installed_plugin_may_come_before_co_gym(python_with, arguments):
    assert python_with({}, *arguments).stderr == ""


def test_the_command_trains_evaluates_and_draws_it(colouring, cli, tmp_path):
    run, picture = tmp_path / "run", tmp_path / "colours.png"
    problem = ["--problem", "graph-colouring", "--size", 8, "--option", "density=0.3"]
    assert cli("train", *problem, "--steps", 3, "--out", run)[0] == 0
    _, output, _ = cli("evaluate", *problem, "--instances", 5, "--solvers", run, "--json", "-")
    (record,) = json.loads(output)["results"]
    assert (record["feasible_share"], record["reference_status"]) == (1, {"best-found": 5})
    assert cli("watch", "--solver", run, "--out", picture)[0] == 0
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("base", [TSP, ATSP, Knapsack], ids=["plane", "edges", "set"])
def test_a_bare_problem_is_solved_at_random_and_drawn(base):
    co_gym.register(type("Mine", (base,), {"name": "mine"}))
    (instance,) = co_gym.catalog.make_problem("mine", {}).test_instances(0, 1, 8)
    result = co_gym.solve(instance, seconds=0.1)
    assert (result.solver, result.status) == ("random", "feasible")
    env = gym.make("co_gym/Mine-v0", instance=instance, render_mode="rgb_array")
    env.reset()
    first = env.render()
    env.step(result.actions[0])
    assert (first[80:-50] != env.render()[80:-50]).any()


def test_a_heuristic_may_answer_with_an_array_and_is_checked():
    heuristics = {"in-order": lambda one: np.arange(one.size), "cheat": lambda one: [0]}
    co_gym.register(type("Mine", (TSP,), {"name": "mine"}), heuristics=heuristics)
    (instance,) = co_gym.catalog.make_problem("mine", {}).test_instances(0, 1, 4)
    assert co_gym.solve(instance, "heuristic").solution == [0, 1, 2, 3]
    with pytest.raises(co_gym.InvalidSolution):
        co_gym.solve(instance, "cheat")


def test_a_notebook_may_define_its_problem_again_but_no_other_module_may():
    def define(module, size):
        return type("Mine", (TSP,), {"name": "mine", "__module__": module, "default_size": size})

    co_gym.register(define("__main__", 5))
    co_gym.register(define("__main__", 6))
    with pytest.raises(co_gym.InputError, match=r"'mine' is taken by __main__\.Mine"):
        co_gym.register(define("other", 7))
    assert gym.make("co_gym/Mine-v0").action_space.n == 6


@dataclass(frozen=True, kw_only=True)
class NoDefault(TSP):
    name = "no-default"
    cities: int


@pytest.mark.parametrize(
    ("problem", "heuristics", "cause"),
    [
        (TSP(), None, "takes a subclass of co_gym.Problem"),
        (type("Mine", (co_gym.Problem,), {}), None, "needs a `name`"),
        (type("Mine", (co_gym.Problem,), {"name": "mine"}), None, "needs `maximize`"),
        (type("Mine", (co_gym.Problem,), {"name": "a", "maximize": True}), None, "abstract"),
        (NoDefault, None, "cannot be made with its defaults.*cities"),
        (type("TSP", (TSP,), {"__module__": "__main__"}), None, "'tsp' is taken"),
        (type("TSP", (TSP,), {"name": "mine"}), None, "co_gym/TSP-v0 is taken"),
        (type("Mine", (TSP,), {"name": "mine"}), [sorted], "dict from names to functions"),
        (type("Mine", (TSP,), {"name": "mine"}), {"exact": sorted}, "'exact' is reserved"),
    ],
)
def test_a_mistake_is_named_and_registers_nothing(problem, heuristics, cause):
    before = dict(co_gym.catalog.CATALOG)
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.register(problem, heuristics=heuristics)
    assert before == co_gym.catalog.CATALOG
