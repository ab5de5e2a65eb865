"""A user's program, written against what release 0.2.0 added. It must keep running unchanged.

It writes into the current folder, and needs `tests/release` on PYTHONPATH.
"""

import contextlib
import io
import json
import os
import shlex
import warnings
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import numpy as np
import recording
from torch import nn

import co_gym
import co_gym_agents as agents
from co_gym import problems

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]
DAY = "inputs/visits.csv --matrix inputs/minutes.csv --option capacity=10"
CLINIC = {
    "weights": {"check-up": {"Ada": 30, "Ben": 25}, "scan": {"Ada": 85}},
    "rates": {"check-up": 1, "scan": 1.5},
    "hours": (8, 10),
}
flags_given = defaultdict(set)


def run(line):
    """Run `co-gym`, and return its standard output."""
    arguments = shlex.split(line)
    flags_given[arguments[0]].update(word for word in arguments if word.startswith("--"))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert recording.command(*arguments) == 0, line
    return output.getvalue()


def rectangle():
    return co_gym.make_instance("tsp", coordinates=RECTANGLE, labels="abcd")


def datasets():
    own = co_gym.Dataset(instances=[rectangle()], references=[14], solutions=[list("abcd")])
    assert (own.problem, own.sizes, own.statuses) == ("tsp", [4], ["best-known"])
    drawn = co_gym.Dataset.generate(problem="tsp", size=(5, 6), count=9, seed=1)
    solved = (own + drawn).solved(solver="exact", workers=1, progress=False, seconds=5)
    solved.save(path="set.npz")
    again = co_gym.Dataset.read(paths="set.npz", problem="tsp")
    assert (again.references, again.solutions) == (solved.references, solved.solutions)
    assert [len(part) for part in again.split(0.8, seed=1)] == [8, 2]
    assert [one.feasible for one in co_gym.solve(again[:2], "two-opt")] == [True, True]
    days = co_gym.Dataset.read(["inputs/visits.csv"], matrix="inputs/minutes.csv", capacity=10)
    assert days.problem == "vrp"

    assert "usage" in run("generate --help")
    small = "generate --problem tsp --size 5 --instances 2 --seed 3 --option distribution=mixed"
    run(f"{small} --solver random --polish --seconds 0.05 --workers 1 --out a.npz")
    run(f"{small} --solver pretrained --decode sample --samples 2 --temperature 2 --out b.npz")
    search = "--decode active-search --samples 128 --learning-rate 0.001 --device cpu"
    run(f"{small} --solver untrained {search} --out c.npz")
    run(f"generate --files {DAY} --out d.npz")
    assert [len(co_gym.Dataset.read(f"{name}.npz")) for name in "abcd"] == [2, 2, 2, 1]


def environments():
    env = gym.make("co_gym/TSP-v0", instances=co_gym.Dataset.read("set.npz"))
    env.reset(seed=0, options={"instance": rectangle()})
    env.step(0)
    state = env.unwrapped.get_state()
    first = env.step(1)[1]
    assert env.unwrapped.set_state(state=state)["action_mask"].sum() == 3
    assert env.step(1)[1] == first == -4

    envs = gym.make_vec(
        "co_gym/VertexCover-v0", 2, size=6, copy=False, edges="sparse", max_edges=40
    )
    seen, _ = envs.reset(seed=0)
    assert not seen["nodes"].flags.writeable
    for name in ("JobShop", "FlexibleJobShop", "VRP", "DynamicRouting", "OnlineMatching"):
        seen, _ = gym.make(f"co_gym/{name}-v0", size=5, move_features=True).reset(seed=0)
        assert len(seen["moves"]) == len(seen["action_mask"])


class Linear(nn.Module):
    def __init__(self, observation_space, action_space, hidden=4):
        super().__init__()
        self.embed = nn.Linear(observation_space["nodes"].shape[1], hidden)
        self.score = nn.Linear(hidden, 1)

    def encode(self, observation):
        return self.embed(observation["nodes"])

    def forward(self, observation, nodes):
        return self.score(nodes)[..., 0]


def training():
    rows, small = [], {"steps": 1, "batch": 4}
    data = co_gym.Dataset.read("set.npz")
    agent = agents.train(
        instances=data, augment="symmetries", callback=rows.append, out="first", width=8, **small
    )
    assert [row["step"] for row in rows] == [0, 1]
    assert agent.solve(instance=rectangle(), decode="beam").feasible
    seen, _ = gym.make("co_gym/TSP-v0", size=5).reset(seed=0)
    assert seen["action_mask"][agent.act(observation=seen, rng=np.random.default_rng(0))]
    agents.train(files=["set.npz"], init="first", out="tuned", **small)
    agents.train(
        files=["inputs/visits.csv"] * 2, matrix="inputs/minutes.csv", options={"capacity": 10},
        init="pretrained", out="firm", **small,
    )  # fmt: skip

    agents.train("tsp", size=5, agent=Linear, hidden=2, out="mine", **small)
    assert co_gym.solve(rectangle(), agents.load("mine", agent=Linear)).feasible
    agents.register(network=Linear, name="linear")
    run("train --problem tsp --size 5 --agent linear --setting hidden=3 --steps 1 --out named")
    files = f"--files inputs/visits.csv {DAY}"
    run(f"train {files} --init firm --augment none --steps 1 --batch 4 --out firmer")
    run("train --problem job-shop --size 4 --agent scorer --steps 1 --batch 4 --out shop")


def evaluating():
    def in_order(instance):
        return list(instance.labels or range(instance.size))

    evaluation = co_gym.evaluate(
        {"seeds": ["first", "tuned"], "in order": in_order}, instances=[rectangle()],
        decode=["greedy", "beam"], keep_solutions=True,
    )  # fmt: skip
    assert [row["solver"] for row in evaluation.overall] == ["seeds", "seeds", "in order"]
    assert json.loads(evaluation.to_json())["instances"][-1]["solution"] == list("abcd")
    evaluation.save("table.txt", format="csv")
    day = {"files": ["inputs/visits.csv"], "options": {"capacity": 10}}
    assert co_gym.evaluate("insertion", matrix="inputs/minutes.csv", **day).results
    found = run(f"evaluate --files {DAY} --solvers insertion --keep-solutions --json -")
    assert json.loads(found)["instances"][0]["solution"]


def new_problems():
    """Each problem's data, with the best objective and the solvers that its page names."""
    rules = (
        "tabu-search most-work-remaining most-operations-remaining shortest-processing-time "
        "fdd-mwkr first-come-first-served randomised-rules exact"
    )
    jobs = {"table": [("saw", 3), ("paint", 2)], "chair": [("paint", 4), ("saw", 1)]}
    choices = [[{"saw": 2, "laser": 4}, {"paint": 1}], [{"saw": 3}]]
    day = {
        "coordinates": RECTANGLE, "labels": ["depot", "bakery", "school", "mill"],
        "demands": [0, 6, 3, 5], "capacity": 10, "vehicles": 2, "service": 2, "speed": 1,
        "windows": [(0, 40), (20, 25), (0, 10), (0, 40)], "max_duration": 40, "max_length": 30,
    }  # fmt: skip
    roads = np.linalg.norm(np.array(RECTANGLE)[:, None] - RECTANGLE, axis=2)
    path = {"costs": roads, "times": roads, "end": 3, "vehicles": 1, "unit": "km", "clock": True}
    backhauls = {
        "coordinates": RECTANGLE, "metric": "dimacs", "demands": [0, 0, 1, 1], "capacity": 5,
        "pickups": [0, 1, 0, 0], "lone_pickups": False, "open": True,
    }  # fmt: skip
    calls = {
        "coordinates": [(-1, 0), (2, 0)], "releases": [0, 0], "deadlines": [9, 2], "prizes": [1, 3],
        "labels": ["near", "urgent"], "start": (0, 0), "opens": 0, "closes": 9, "degrees": False,
        "options": {"speed": 1, "radius": 2},
    }  # fmt: skip
    booked = CLINIC | {"arrivals": [(8.5, "check-up"), (9, "scan")], "slots": ["Ada", "Ben"]}
    for problem, data, best, solvers in [
        ("job-shop", {"jobs": jobs}, 6, rules),
        ("flexible-job-shop", {"jobs": choices}, 5, rules),
        ("vrp", day, 18, "pyvrp insertion exact"),
        ("vrp", path, 11, ""),
        ("vrp", backhauls, 10, ""),
        ("dynamic-routing", calls, 4, "scenarios replanning nearest"),
        (
            "online-matching",
            booked,
            110,
            "stochastic-dp opportunity-cost resolving threshold greedy",
        ),
    ]:
        instance = co_gym.make_instance(problem, **data)
        assert co_gym.solve(instance).objective == best, problem
        for solver in ("heuristic", "pretrained", *solvers.split()):
            result = co_gym.solve(instance, solver, seconds=0.2)
            assert np.isclose(instance.score(result.solution), result.objective), (problem, solver)


def files_and_plans():
    day = co_gym.read("inputs/visits.csv", matrix="inputs/minutes.csv", capacity=10)
    result = co_gym.solve(day)
    for plan in ("plan.csv", "plan.xlsx", "plan.html"):
        result.save_plan(path=plan)
    assert co_gym.solve(day, "plan.xlsx").objective == result.objective
    run(f"solve {DAY} --plan drivers.csv")
    assert Path("drivers.csv").read_text("utf-8") == Path("plan.csv").read_text("utf-8")
    run(f"watch {DAY} --solver insertion --out day.png")

    Path("due.csv").write_text("job,machine,duration,due date\ntable,saw,3,9\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert "due date" in " ".join(co_gym.read("due.csv").notes)
    assert [one.category for one in caught] == [co_gym.InputWarning]


def live():
    dispatcher = agents.Dispatcher(
        solver="pretrained", start=(0, 0), opens=0, closes=20, speed=2, radius=10, degrees=False,
        seed=1,
    )  # fmt: skip
    dispatcher.add(name="mill", place=(6, 8), release=1, deadline=6, prize=2)
    decision = dispatcher.decide(now=1, place=(0, 0))
    assert decision == agents.Decision(action="serve", request="mill", place=(6, 8), arrival=6)
    day = co_gym.make_instance("online-matching", **CLINIC)
    assert agents.Matcher(solver="pretrained", day=day).decide(now=9, type="scan") == "Ada"


@dataclass(frozen=True)
class Tolled(problems.TSP):
    name = "tolled"


def variants():
    for problem in (
        problems.ATSP, problems.CVRP, problems.OP, problems.PCTSP, problems.SDVRP, problems.SPCTSP,
        problems.VRP, problems.Clique, problems.ConvexHull, problems.Delaunay,
        problems.DynamicRouting, problems.FlexibleJobShop, problems.IndependentSet,
        problems.IntegerProgram, problems.JobShop, problems.Knapsack, problems.Matching,
        problems.MaxCut, problems.MaxSAT, problems.OnlineMatching, problems.RunLength,
        problems.SetCover, problems.Sort, problems.VertexCover,
    ):  # fmt: skip
        assert issubclass(problem, co_gym.Problem)

    drawn = []
    co_gym.register(
        Tolled,
        exact=lambda instance: [0, 1, 2, 3],
        exact_size=4,
        polish=lambda instance, solution: [0, 1, 2, 3],
        formats={".toll": lambda text, problem: problem.build(coordinates=json.loads(text))},
        view=lambda axes, instance, actions: drawn.append(len(actions)),
        env_version=1,
    )
    Path("a.toll").write_text(json.dumps(RECTANGLE))
    instance = co_gym.read("a.toll")
    assert co_gym.solve(instance, "exact").status == "optimal"
    assert co_gym.solve(instance, "random", polish=True).objective == 14
    co_gym.watch(instance, "random", out="tolled.png")
    assert 4 in drawn
    gym.make("co_gym/Tolled-v1", size=4).reset(seed=0)


if __name__ == "__main__":
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "CO_GYM_CACHE": os.path.abspath("cache")}
    Path("inputs").symlink_to(recording.HERE / "inputs")
    for part in (
        datasets, environments, training, evaluating, new_problems, files_and_plans, live, variants,
    ):  # fmt: skip
        part()
    Path("flags.json").write_text(json.dumps(flags_given, default=sorted))
