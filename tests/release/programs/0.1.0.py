"""A user's program, written against the manual of release 0.1.0. It must keep running unchanged.

It writes into the current folder, and needs `tests/release` on PYTHONPATH. It leaves out what needs
a GPU, a Ray cluster, torchrun or a person at the window.
"""

import contextlib
import io
import json
import os
import shlex
import subprocess
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import gymnasium as gym
import networkx as nx
import numpy as np
import recording
import two_teams
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from scipy import sparse
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize
from torch.optim import AdamW

import co_gym
import co_gym_agents as agents
from co_gym.envs import GraphObservation, OracleInfo, RLlibObservation, TianshouObservation
from co_gym_agents.sb3 import GapCallback, NodePolicy, ProblemVecEnv

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]
DISTANCES = np.linalg.norm(np.array(RECTANGLE)[:, None] - RECTANGLE, axis=2)
flags_given = defaultdict(set)


def run(line, status=0):
    """Run `co-gym`, and return its standard output."""
    arguments = shlex.split(line)
    command = "" if line.startswith("-") else arguments[0]
    flags_given[command].update(word for word in arguments if word.startswith("--"))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert recording.command(*arguments) == status, line
    return output.getvalue()


@contextlib.contextmanager
def raises(kind):
    try:
        yield
    except kind:
        return
    raise AssertionError(f"no {kind.__name__} was raised")


def first_legal(observation):
    return observation["action_mask"].argmax()


def rectangle():
    return co_gym.make_instance("tsp", coordinates=RECTANGLE, labels="abcd")


def environments():
    env = gym.make("co_gym:co_gym/TSP-v0", size=(4, 6), reward="terminal", distribution="clustered")
    (observation, info), total, terminated = env.reset(seed=0), 0, False
    assert set(observation) == {"nodes", "present", "context", "focus", "action_mask"}
    while not terminated:
        assert (env.unwrapped.action_masks() == observation["action_mask"]).all()
        action = env.action_space.sample(info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
    assert (info["feasible"], info["masked_action"], truncated) == (True, False, False)
    assert np.isclose(info["objective"], -total)

    env = gym.make("co_gym/TSP-v0", instance=rectangle(), on_masked="terminate")
    env.reset()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "A masked action")
        assert [env.step(0)[2] for _ in range(2)] == [False, True]
    env = gym.make("co_gym/TSP-v0", reward="dense", on_masked="raise", render_mode="rgb_array")
    env.reset()
    env.step(0)
    assert env.render().shape[2] == 3
    with raises(co_gym.InputError):
        env.step(0)
    with raises(co_gym.InputError):
        gym.make("co_gym/TSP-v0", no_such_option=1)
    with gym.make("co_gym/TSP-v0", size=4, render_mode="human") as env:
        env.reset()

    for mode in ("NextStep", "SameStep", gym.vector.AutoresetMode.DISABLED):
        envs = gym.make_vec("co_gym/TSP-v0", 3, size=2, autoreset_mode=mode)
        observations, _ = envs.reset(seed=0)
        for _ in range(2):
            observations, _, done, _, _ = envs.step(observations["action_mask"].argmax(1))
        assert done.all()
    assert envs.reset(options={"reset_mask": done})[0]["action_mask"].all()


def wrappers():
    def first(wrapper):
        return wrapper(gym.make("co_gym/VertexCover-v0", size=8)).reset(seed=0)[0]

    assert set(first(TianshouObservation)) == {"obs", "mask"}
    assert set(first(RLlibObservation)) == {"observations", "action_mask"}
    nodes, edges, edge_links = first(GraphObservation)["graph"]
    assert (len(nodes), edges.shape[1], edge_links.shape) == (8, 1, (len(edges), 2))


def oracle():
    exact = co_gym.Oracle(rectangle())
    moves = exact.moves(played=[0])
    assert moves.values.tolist() == [-np.inf, -14, -16, -14]
    assert moves.regrets[1:].tolist() == [0, 2, 0]
    assert moves.optimal.tolist() == [False, True, False, True]
    assert not moves.dead_ends.any()
    assert list(exact.regrets(actions=[0, 2, 3, 1])) == [0, 2, 2, 0]

    env = OracleInfo(gym.make("co_gym/VertexCover-v0", size=8))
    _, info = env.reset(seed=0)
    assert info["action_values"].shape == info["dead_ends"].shape
    assert env.step(info["optimal_actions"].argmax())[4]["regret"] == 0


def training():
    agent = agents.train(
        problem="tsp", size=(5, 6), options={"distribution": "mixed"}, steps=1, minutes=5,
        out="first", agent="attention", algorithm="reinforce", preset="fast", baseline="shared",
        rollouts=4, batch=4, learning_rate=0.01, width=8, layers=1, seed=1, device="cpu",
        workers=1, tensorboard=True, progress=True,
    )  # fmt: skip
    assert co_gym.solve(rectangle(), agent).feasible
    agents.train(out="first", resume=True, steps=2)
    files = {"config.json", "checkpoint.safetensors", "metrics.csv", "tensorboard"}
    assert files <= set(os.listdir("first"))
    assert json.loads(Path("first/config.json").read_text())["format_version"] >= 1
    with raises(co_gym.InputError):
        agents.train(out="first", resume=True, width=16)

    small = {"size": 5, "steps": 1, "batch": 4, "width": 8}
    agents.train(
        "tsp", out="e2e", agent="pointer", algorithm="e2e", glimpses=0, clip=5, top_k=2,
        teacher="two-opt", reuse=2, **small,
    )  # fmt: skip
    agents.train(
        "run-length", out="words", agent="pointer-generator", source="generate",
        algorithm="scheduled-sampling", decay="exponential", **small,
    )  # fmt: skip
    agents.train(
        "vertex-cover", out="cover", agent="s2v-dqn", return_steps=2, discount=0.9, double=True,
        flip_rewards=False, **small,
    )  # fmt: skip

    small = "--size 5 --steps 1 --batch 4 --width 8"
    for out, flags in {
        "second": "--problem tsp --agent attention --algorithm reinforce --preset paper --seed 2 "
        "--baseline preference --rollouts 4 --layers 1 --learning-rate 0.01 --minutes 5 "
        "--device cpu --workers 1 --tensorboard",
        "blend": "--problem tsp --agent pointer --algorithm e2e --glimpses 2 --clip 5 --top-k 2 "
        "--teacher exact --reuse 2",
        "copier": "--problem run-length --agent pointer-generator --source copy "
        "--algorithm scheduled-sampling --decay linear",
        "inserter": "--problem tsp --option insertion=true --agent s2v-dqn --double "
        "--flip-rewards --discount 0.1 --return-steps 1",
    }.items():
        run(f"train {flags} {small} --out {out}")
        assert recording.csv_rows(Path(out, "metrics.csv"))[-1]["step"] == "1"
    run("train --out blend --resume --steps 2")
    run("train --problem tsp --size 4 6 --steps 1 --agent ppo --batch 4 --out ranged")
    run("train --problem tsp --agent pointer --layers 2 --out refused", status=2)


def solving():
    instance = rectangle()
    assert isinstance(instance, co_gym.Instance)
    assert (instance.size, list(instance.labels)) == (4, list("abcd"))
    assert instance.score(["a", "c", "b", "d"]) == 16
    with raises(co_gym.InvalidSolution):
        instance.score(["a", "a", "b", "d"])

    result = co_gym.solve(instance=instance, solver="exact", seconds=5, seed=1)
    assert isinstance(result, co_gym.Result)
    assert (result.objective, result.bound, result.status) == (14, 14, "optimal")
    assert (result.solver, result.decode, result.remark, result.feasible) == ("exact", None, "", 1)
    assert (result.instance, result.solution[0], len(result.actions)) == (instance, "a", 4)
    assert result.seconds >= 0
    result.save("route.json")
    assert co_gym.solve(instance, "route.json").solution == result.solution
    assert co_gym.solve(instance).status == "optimal"
    assert co_gym.solve(instance, "random", polish=True).solver == "random+polish"
    assert co_gym.solve(instance, first_legal).actions == [0, 1, 2, 3]

    loaded = agents.load(run="first", problem="tsp", device="cpu")
    for solver in (
        "pretrained", agents.load("pretrained"), "first", Path("first"), loaded, "first,second",
        agents.load(["first", "second"]), "untrained", "untrained:pointer",
    ):  # fmt: skip
        assert co_gym.solve(instance, solver).decode == "greedy"
    for decode in ("beam", "multistart", "rebuild"):
        assert co_gym.solve(instance, "pretrained", decode=decode, samples=2).decode == decode
    assert co_gym.solve(instance, loaded, decode="sample", samples=64, temperature=9).feasible
    assert co_gym.solve(
        instance, loaded, decode="active-search", samples=128, learning_rate=0.001
    ).feasible

    towns = co_gym.read(path="inputs/towns.tsp", problem="tsp", rounding="none")
    assert "towns" in towns.name
    with raises(co_gym.InputError):
        co_gym.read("inputs/roads.gr")  # it could be any of five problems

    solve = "solve inputs/towns.tsp"
    assert "TOUR_SECTION" in run(solve)
    run(f"{solve} --solver first --decode sample --samples 4 --temperature 2 --seed 3 --out a.tour")
    run(f"{solve} --solver first --decode active-search --samples 128 --learning-rate 0.001")
    run(f"{solve} --solver pretrained --device cpu --polish --seconds 0.05 --out a.csv")
    assert json.loads(run(f"{solve} --solver a.tour --json -"))["feasible"]
    run("solve inputs/stops.csv --problem cvrp --option capacity=10 --solver savings --json a.json")
    assert json.loads(Path("a.json").read_text())["problem"] == "cvrp"
    run("solve missing.tsp", status=2)


def problems():
    """Each problem's data, with its optimum and the solvers that its page names."""
    depot = {"coordinates": RECTANGLE, "labels": ["depot", "x", "y", "z"]}
    roads = {"costs": DISTANCES, "display": RECTANGLE}
    loads, prizes = {"demands": [0, 6, 4, 5], "capacity": 10}, {"prizes": [0, 1, 2, 1]}
    quota = prizes | {"penalties": [0, 9, 9, 9], "quota": 2}
    path = {"edges": [(0, 1), (1, 2)], "size": 4, "labels": "wxyz"}
    tours = "iterated-search nearest-neighbour nearest-insertion random-insertion or-tools"
    program = {"costs": [5, 4], "row_upper": [24, 6], "maximize": True}
    matrix = [[6, 4], [1, 2]]
    bounds = {"row_lower": 0, "lower": 1, "upper": [3, 9], "offset": 2, "labels": ["u", "v"]}
    formula = {"clauses": [[1, 2], [-1]], "weights": [4, 3], "hard": [[-2, 3]]}
    crews = {"sets": {"a": [1, 2], "b": [2, 3], "c": [3]}, "costs": [3, 3, 1]}
    kit = {"weights": [6, 5, 5], "values": [12, 9, 9], "capacity": 10, "labels": "abc"}
    points = {"coordinates": [*RECTANGLE, (2, 1)], "labels": "abcde"}
    for problem, data, optimum, solvers in [
        ("tsp", depot | {"metric": "euclidean"}, 14, f"{tours} two-opt christofides"),
        ("tsp", roads, 14, "farthest-insertion"),
        ("atsp", roads, 14, f"{tours} farthest-insertion"),
        ("cvrp", depot | loads, 18, "savings-search savings nearest-neighbour or-tools pyvrp"),
        ("cvrp", roads | loads, 18, ""),
        ("sdvrp", depot | loads, None, "savings-search savings nearest-neighbour pyvrp"),
        ("op", depot | prizes | {"max_length": 12}, 3, "iterated-search tsiligirides"),
        ("pctsp", depot | quota, 14, "iterated-search nearest-neighbour"),
        ("spctsp", depot | quota | {"true_prizes": [0, 2, 1, 1]}, None, "replanning"),
        ("vertex-cover", path | {"weights": [1, 3, 1, 1]}, 2, "greedy annealing"),
        ("independent-set", path, 3, "greedy annealing"),
        ("clique", {"graph": nx.complete_graph("abc")}, 3, "greedy annealing"),
        ("max-cut", path | {"weights": [2.5, -1]}, 2.5, "greedy annealing"),
        ("matching", {"graph": nx.path_graph(4)}, 2, "greedy alternating-paths"),
        ("set-cover", crews | {"elements": [1, 2, 3]}, 4, "greedy weighting-search"),
        ("set-cover", {"matrix": sparse.eye(2), "labels": ["p", "q"]}, 2, ""),
        ("knapsack", kit, 18, "greedy core"),
        ("max-sat", formula | {"size": 3, "labels": ["p", "q", "r"]}, 7, "greedy clause-weighting"),
        ("integer-program", program | {"matrix": matrix}, 20, "greedy tabu-search"),
        ("integer-program", program | bounds | {"matrix": sparse.csr_array(matrix)}, 21, ""),
        ("sort", {"values": [3, 1, 2], "labels": "cab"}, 1, "greedy"),
        ("convex-hull", points, 1, "monotone-chain"),
        ("delaunay", points, 1, "sweep"),
        ("run-length", {"words": ["owl", "owl", "7"]}, 1, "scan"),
    ]:
        instance = co_gym.make_instance(problem, **data)
        if optimum is not None:
            assert co_gym.solve(instance, "exact").objective == optimum, problem
        for solver in ("heuristic", "random", "pretrained", *solvers.split()):
            result = co_gym.solve(instance, solver, seconds=0.2)
            assert result.feasible, (problem, solver)
            assert np.isclose(instance.score(result.solution), result.objective)

    for metric in ("great-circle", "rounded", "ceiling", "att", "geo"):
        tour = co_gym.make_instance("tsp", coordinates=RECTANGLE, metric=metric)
        assert tour.score([0, 1, 2, 3]) > 0
    inserting = co_gym.make_instance(problem="tsp", options={"insertion": True}, **depot)
    assert gym.make("co_gym/TSP-v0", instance=inserting).reset()[0]["nodes"].shape == (4, 5)
    model = co_gym.make_instance("integer-program", matrix=matrix, labels=["u", "v"], **program)
    assert model.problem.maximize
    assert dict(co_gym.solve(model).solution) == {"u": 4, "v": 0}
    assert model.score({"u": 1, "v": 1}) == 9
    assert "satisfied" in co_gym.solve(co_gym.make_instance("max-sat", **formula)).remark


def evaluating():
    evaluation = co_gym.evaluate(
        solvers=["first", "two-opt"], problem="tsp", size=[5, 6], instances=2, seed=7,
        options={"distribution": "clustered"}, decode="sample", samples=2, temperature=2,
        polish=True, seconds=0.01, reference_seconds=5, workers=2, progress=True,
    )  # fmt: skip
    assert isinstance(evaluation, co_gym.Evaluation)
    assert (len(evaluation.results), len(evaluation.instances)) == (4, 8)
    assert evaluation.results[0]["reference_status"] == {"optimal": 2}
    assert "two-opt" in str(evaluation)
    for name, start in {"e.json": "{", "e.csv": "size,solver,name", "e.html": "<"}.items():
        evaluation.save(name)
        assert Path(name).read_text("utf-8-sig").startswith(start)
    own = co_gym.evaluate(
        "first", instances=[rectangle()], decode="active-search", samples=128, learning_rate=0.001
    )
    assert own.results[0]["reference_mean"] == 14
    files = co_gym.evaluate(["heuristic"], files=["inputs/towns.tsp"], known="inputs/known.csv")
    assert files.results[0]["reference_status"] == {"best-known": 1}

    run(
        "evaluate --problem tsp --option distribution=mixed --size 5 6 --instances 2 --seed 7 "
        "--solvers first heuristic --decode sample --samples 2 --temperature 2 --polish "
        "--seconds 0.01 --device cpu --reference-seconds 5 --workers 1 "
        "--json f.json --csv f.csv --report f.html"
    )
    assert all(Path(f"f.{kind}").stat().st_size for kind in ("json", "csv", "html"))
    search = "--decode active-search --samples 128 --learning-rate 0.001"
    found = json.loads(run(f"evaluate --solvers first --instances 1 {search} --json -"))
    assert (found["format_version"], found["results"][0]["size"]) == (1, 6)
    assert "best-known" in run("evaluate --files inputs/towns.tsp --known inputs/known.csv")


def watching():
    co_gym.watch(instances=[rectangle()], solvers=["first", first_legal], out="a.png", seed=1)
    co_gym.watch(rectangle(), "pretrained", out="a.gif", decode="beam", samples=2)
    run(
        "watch --problem tsp --option distribution=clustered --size 5 --seed 1 --solver first "
        "--decode sample --samples 2 --temperature 2 --polish --seconds 0.05 --device cpu "
        "--out b.png"
    )
    search = "--decode active-search --samples 128 --learning-rate 0.001"
    run(f"watch inputs/towns.tsp --solvers first two-opt {search} --out c.png")
    run("watch --solver human --out d.png", status=2)
    assert Path("a.gif").read_bytes().startswith(b"GIF")
    assert all(Path(f"{name}.png").read_bytes().startswith(b"\x89PNG") for name in "abc")


def stable_baselines3():
    envs = ProblemVecEnv(env_id="co_gym/TSP-v0", num_envs=4, size=5, render_mode="rgb_array")
    shape = {"width": 8, "layers": 1, "optimizer_class": AdamW, "optimizer_kwargs": {"eps": 1e-6}}
    quick = {"n_steps": 5, "batch_size": 20, "n_epochs": 1, "device": "cpu"}
    scaled = VecNormalize(VecMonitor(envs), norm_obs=False)
    callback = GapCallback(every=20)
    model = MaskablePPO(NodePolicy, scaled, policy_kwargs=shape, **quick).learn(40, callback)
    fields = {"timesteps", "gap_percent", "objective", "feasible_share", "reference"}
    assert fields <= set(callback.history[-1])
    assert len(envs.env_method("action_masks")) == len(envs.env_method("render")) == 4
    envs.set_attr("note", 1)
    assert envs.get_attr("note") == [1] * 4

    observation, _ = gym.make("co_gym/TSP-v0", size=9).reset(seed=0)
    assert 0 <= model.predict(observation, action_masks=observation["action_mask"])[0] < 9
    env = gym.make("co_gym/TSP-v0", size=5)
    stock = MaskablePPO("MultiInputPolicy", env, **quick | {"batch_size": 5}).learn(5)
    assert evaluate_policy(stock, VecMonitor(envs), 4)[0] < 0
    records = co_gym.evaluate([model, stock, first_legal], problem="tsp", size=4, instances=2)
    assert [record["feasible_share"] for record in records.results] == [1, 1, 1]
    assert co_gym.solve(rectangle(), model).feasible
    co_gym.watch(rectangle(), model, out="model.png")


def own_problem():
    assert issubclass(two_teams.TwoTeams, co_gym.Problem)
    co_gym.check_problem(problem=two_teams.TwoTeams, sizes=(1, 2, 3), rivalry=0.3)
    co_gym.register(problem=two_teams.TwoTeams, heuristics={"best": two_teams.best_player})
    co_gym.check_problem("two-teams", sizes=(2,))
    rivals = co_gym.make_instance("two-teams", rivals=1 - np.eye(3), skill=[0.5, 1, 0.25])
    assert isinstance(rivals.data, co_gym.Arrays)
    assert co_gym.solve(rivals, "heuristic").solution == [[1], []]
    assert co_gym.Oracle(rivals).moves([]).values.max() == 1.5
    run("train --problem two-teams --option rivalry=0.3 --size 5 --steps 1 --width 8 --out teams")
    assert "best-found" in run("evaluate --solvers teams best --instances 2")
    run("watch --solver teams --out teams.png")

    Path("teams-1.dist-info").mkdir()
    Path("teams-1.dist-info/METADATA").write_text("Name: teams\nVersion: 1\n")
    Path("teams-1.dist-info/entry_points.txt").write_text("[co_gym.problems]\nteams = two_teams\n")
    installed = "import co_gym, gymnasium; gymnasium.make('co_gym/TwoTeams-v0')"
    subprocess.run([sys.executable, "-c", installed], check=True)


def help_and_list():
    assert run("--version")[0].isdigit()
    assert "co_gym/TSP-v0" in run("list")
    for command in ("", "train ", "evaluate ", "solve ", "watch ", "list "):
        assert "usage" in run(f"{command}--help")


if __name__ == "__main__":
    os.environ |= {"SDL_VIDEODRIVER": "dummy", "CO_GYM_CACHE": os.path.abspath("cache")}
    Path("inputs").symlink_to(recording.HERE / "inputs")
    for part in (
        environments, wrappers, oracle, training, solving, problems, evaluating, watching,
        stable_baselines3, own_problem, help_and_list,
    ):  # fmt: skip
        part()
    assert os.listdir("cache")
    Path("flags.json").write_text(json.dumps(flags_given, default=sorted))
