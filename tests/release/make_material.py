"""Store what a user of one release could have kept, in `stored/<its version>/`.

Run it with the Python of a checkout of that release:

    .venv/bin/python tests/release/make_material.py

What an earlier release has stored is left out, but for datasets and the runs in `EVERY_RELEASE`.
"""

import contextlib
import inspect
import io
import json
import os
import re
import signal
import tempfile
import threading
import time
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import recording
import two_teams  # noqa: F401
from sb3_contrib import MaskablePPO

import co_gym
import co_gym.envs
import co_gym.problems
import co_gym_agents as agents
import co_gym_agents.sb3 as sb3


@cache
def earlier(kind, key):
    return [record[key] for record in recording.stored(kind)]


# Runs

TINY = {"size": 6, "width": 8, "batch": 4, "learning_rate": 0.03, "seed": 5}
STEPS = 10
TAUGHT = ("cross-entropy", "scheduled-sampling", "e2e", "mixer")
BASELINES = ("preference", "shared", "rollout", "critic", "exponential")
# Weights keep nodes from tying, which another processor might settle the other way.
COVER = {"problem": "vertex-cover", "options": {"weighted": True, "attachments": 2}}
INSERTION = {"problem": "tsp", "options": {"insertion": True}}
LSTMS = {
    "pointer": "tsp", "pointer-generator": "cvrp", "seq2seq": "tsp", "seq2seq-attention": "tsp",
}  # fmt: skip
ATTENTION = {"problem": "tsp", "layers": 1}
SCORED = ("job-shop", "flexible-job-shop", "dynamic-routing", "online-matching", "integer-program")
WEIGHTED = ("set-cover", "matching", "clique")
RUNS = {
    **{f"attention-{one}": ATTENTION | {"baseline": one} for one in BASELINES},
    **{f"attention-{one}": ATTENTION | {"algorithm": one} for one in TAUGHT if one != "e2e"},
    **{
        f"{agent}-{algorithm}": {"problem": problem, "agent": agent, "algorithm": algorithm}
        for agent, problem in LSTMS.items()
        for algorithm in ("reinforce", *TAUGHT)
    },
    **{
        f"{agent}-paper": {"problem": problem, "agent": agent, "preset": "paper"}
        for agent, problem in LSTMS.items()
    },
    "attention-paper": ATTENTION | {"preset": "paper"},
    "attention-paper-graph": COVER | {"preset": "paper", "layers": 1, "baseline": "shared"},
    "attention-depot": {"problem": "cvrp", "size": (4, 6), "layers": 1},
    "attention-graph": COVER | {"layers": 1},
    "attention-set": {"problem": "knapsack", "options": {"capacity": 1.2}, "layers": 1},
    "attention-two-moves": {"problem": "max-sat", "options": {"weighted": True}, "layers": 1},
    "pointer-rollout": {"problem": "tsp", "agent": "pointer", "baseline": "rollout", "clip": 5},
    "pointer-shared": {"problem": "tsp", "agent": "pointer", "baseline": "shared", "glimpses": 0},
    "s2v-dqn": COVER | {"agent": "s2v-dqn", "double": True},
    "s2v-dqn-paper": COVER | {"agent": "s2v-dqn", "preset": "paper"},
    "s2v-dqn-insertion": INSERTION | {"agent": "s2v-dqn", "flip_rewards": True, "discount": 0.1},
    "ppo": {"problem": "tsp", "agent": "ppo", "layers": 1},
    "ppo-graph": COVER | {"agent": "ppo", "layers": 1},
    "plug-in": {"problem": "two-teams", "options": {"rivalry": 0.7}, "layers": 1},
    "by-minutes": ATTENTION | {"minutes": 0.005},
    "stopped": ATTENTION | {"steps": 60},
    **{f"scorer-{one}": {"problem": one} for one in SCORED},
    **{f"scorer-{one}": {"problem": one, "options": {"weighted": True}} for one in WEIGHTED},
    "scorer-linear": {"problem": "job-shop", "layers": 0, "algorithm": "cross-entropy"},
    **{f"features-{one}": {"problem": one, "layers": 1} for one in ("atsp", "vrp")},
    "no-features": ATTENTION | {"move_features": False},
    "own-days": {"problem": "cvrp", "layers": 1, "dataset": "days.npz"},
}
EVERY_RELEASE = ("attention-preference", "pointer-reinforce", "s2v-dqn", "ppo", "stopped")


def interrupt_at_third_checkpoint(run):
    metrics = run / "metrics.csv"
    while not metrics.exists() or len(recording.csv_rows(metrics)) < 3:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)


def store_runs(folder, scratch):
    co_gym.Dataset.generate("cvrp", 6, 12).save(folder / "days.npz")
    for name, own in RUNS.items():
        if name in earlier("runs", "name") and name not in EVERY_RELEASE:
            continue
        run, settings = folder / "trained" / name, TINY | own
        if dataset := settings.pop("dataset", None):
            settings |= {"size": None, "instances": co_gym.Dataset.read(folder / dataset)}
        if name == "stopped":
            threading.Thread(target=interrupt_at_third_checkpoint, args=[run], daemon=True).start()
        with contextlib.suppress(*[KeyboardInterrupt] * (name == "stopped")):
            agents.train(out=run, **({} if "minutes" in own else {"steps": STEPS}) | settings)
        (run / ".lock").unlink(missing_ok=True)
        agents.train(out=scratch / name, **settings | {"steps": 1, "learning_rate": 1e-12})
        test = {"problem": own["problem"], "options": own.get("options", {}), "size": 6}
        if "insertion" in test["options"]:  # any order of insertion builds a small tour well
            test["size"] = 15
        yield {
            "name": name,
            "test": test,
            "dataset": dataset,
            "objectives": recording.objectives(run, **test),
            "distance_trained": recording.weights_apart(run, scratch / name),
        }


# Stable-Baselines3

MODELS = {
    "points": ("co_gym/TSP-v0", {"problem": "tsp"}, sb3.NodePolicy, {"width": 8, "layers": 1}),
    "graph": ("co_gym/VertexCover-v0", COVER, sb3.NodePolicy, {"width": 8, "layers": 1}),
    "stock": ("co_gym/TSP-v0", {"problem": "tsp"}, "MultiInputPolicy", {"net_arch": [8]}),
    "shop": ("co_gym/JobShop-v0", {"problem": "job-shop"}, sb3.NodePolicy, {"width": 8}),
    "sparse": ("co_gym/VertexCover-v0", COVER, sb3.NodePolicy, {"width": 8, "layers": 1}),
}
KEYWORDS = {"shop": {"move_features": True}, "sparse": {"edges": "sparse"}}


def store_models(folder, scratch):
    (folder / "sb3").mkdir()
    for name, (env_id, test, policy, shape) in MODELS.items():
        if name in earlier("models", "name"):
            continue
        keywords = KEYWORDS.get(name, {})
        envs = sb3.ProblemVecEnv(env_id, 8, size=6, **test.get("options", {}), **keywords)
        settings = {"n_steps": 8, "batch_size": 64, "n_epochs": 1, "seed": 0, "device": "cpu"}
        model = MaskablePPO(policy, envs, 0.03, policy_kwargs=shape, **settings).learn(640)
        model.save(scratch / "model.zip")
        with (
            zipfile.ZipFile(scratch / "model.zip") as saved,
            zipfile.ZipFile(folder / "sb3" / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as kept,
        ):
            for member in saved.namelist():
                if member != "system_info.txt":  # it describes the machine
                    kept.writestr(member, saved.read(member))
        test = test | {"size": 6}
        scores = recording.objectives(model, **test)
        record = {"name": name, "env_id": env_id, "keywords": keywords, "test": test}
        yield record | {"objectives": scores}


# Results

POINTS = [[0, 0], [4, 0.5], [5, 4], [0.5, 3], [2, 1]]
PRIZES = {"coordinates": POINTS, "prizes": [0, 2, 3, 1, 1]}
PENALTIES = PRIZES | {"penalties": [0, 1, 9, 2, 1], "quota": 3}
CLINIC = {
    "weights": {"check-up": {"Ada": 30, "Ben": 25}, "scan": {"Ada": 85}},
    "rates": {"check-up": 1, "scan": 1.5},
    "arrivals": [[0.25, "check-up"], [0.5, "scan"]],
}
PLANNED = ("tsp", "cvrp", "vrp", "job-shop", "flexible-job-shop")
# Each instance, with the suffix of its field's own format.
SOLVED = [
    ({"problem": "tsp", "file": "towns.tsp"}, ".tour"),
    ({"problem": "tsp", "file": "stops.csv"}, ".tour"),
    ({"problem": "atsp", "file": "streets.atsp"}, ".tour"),
    ({"problem": "cvrp", "file": "shops.vrp"}, ".sol"),
    ({"problem": "cvrp", "file": "stops.csv", "capacity": 10}, ".sol"),
    ({"problem": "sdvrp", "file": "shops.vrp"}, ".sol"),
    ({"problem": "op", **PRIZES, "max_length": 13}, ".txt"),
    ({"problem": "pctsp", **PENALTIES}, ".txt"),
    ({"problem": "spctsp", **PENALTIES, "true_prizes": [0, 1, 4, 2, 0.5]}, ".txt"),
    ({"problem": "vertex-cover", "file": "roads.gr"}, ".vc"),
    ({"problem": "independent-set", "file": "roads.gr"}, ".txt"),
    ({"problem": "clique", "file": "friends.csv", "weighted": False}, ".txt"),
    ({"problem": "max-cut", "file": "friends.csv"}, ".txt"),
    ({"problem": "matching", "file": "friends.csv"}, ".txt"),
    ({"problem": "set-cover", "file": "crews.txt"}, ".txt"),
    ({"problem": "knapsack", "file": "kit.csv"}, ".txt"),
    ({"problem": "max-sat", "file": "rules.wcnf"}, ".txt"),
    ({"problem": "integer-program", "file": "workshop.lp"}, ".txt"),
    ({"problem": "sort", "values": [30, 10, 40, 20]}, ".txt"),
    ({"problem": "convex-hull", "coordinates": POINTS}, ".txt"),
    ({"problem": "delaunay", "coordinates": POINTS}, ".txt"),
    ({"problem": "run-length", "words": ["owl", "owl", "7", "elk"]}, ".txt"),
    ({"problem": "job-shop", "file": "jobs.csv"}, ".txt"),
    ({"problem": "flexible-job-shop", "file": "choices.csv"}, ".txt"),
    ({"problem": "vrp", "file": "visits.csv", "matrix": "minutes.csv", "capacity": 10}, ".sol"),
    ({"problem": "dynamic-routing", "file": "calls.csv", "speed": 15}, ".txt"),
    ({"problem": "online-matching", **CLINIC}, ".txt"),
]
OUTPUTS = {
    "generated": "evaluate --problem tsp --size 5 6 --instances 3 --solvers nearest-neighbour "
    "{folder}/trained/attention-preference",
    "known": "evaluate --files inputs/towns.tsp --known inputs/known.csv "
    "--solvers nearest-neighbour",
    "metrics": "evaluate --problem convex-hull --size 6 --instances 2 --solvers heuristic",
    "no-solution": "evaluate --files inputs/impossible.lp --solvers exact greedy",
    "tours": "solve inputs/towns.tsp inputs/stops.csv --solver nearest-neighbour",
    "routes": "solve inputs/shops.vrp --solver nearest-neighbour",
    "agent": "solve inputs/towns.tsp --solver {folder}/trained/attention-preference",
    "programs": "solve inputs/workshop.lp inputs/impossible.lp --solver exact",
    "overall": "evaluate --problem job-shop --size 3 4 --instances 2 --solvers fdd-mwkr "
    "--keep-solutions",
    "online": "evaluate --problem online-matching --size 4 --instances 2 --solvers greedy",
    "deliveries": "solve inputs/visits.csv --matrix inputs/minutes.csv --option capacity=10 "
    "--solver insertion",
}


def name_of(given):
    return "-".join([given["problem"], *given.get("file", "").split(".")[:-1]])


def saved_results(folder, cases, save):
    """Solve each instance that is new to this kind of folder, and save it under each suffix."""
    folder.mkdir()
    for given, suffixes in cases:
        if (name := name_of(given)) in earlier(folder.name, "name"):
            continue
        result = co_gym.solve(recording.instance(**given), "heuristic")
        files = [name + suffix for suffix in suffixes]
        for file in files:
            save(result, folder / file)
        yield {"name": name, "instance": given, "files": files, "objective": result.objective}


def store_solutions(folder, scratch):
    cases = [(given, (own, ".json", ".csv")) for given, own in SOLVED]
    return saved_results(folder / "solutions", cases, co_gym.Result.save)


def store_plans(folder, scratch):
    cases = [(given, (".csv", ".xlsx")) for given, _ in SOLVED if given["problem"] in PLANNED]
    return saved_results(folder / "plans", cases, co_gym.Result.save_plan)


def store_datasets(folder, scratch):
    """Each has a user's own instance with its solution, and generated ones of mixed sizes."""
    (folder / "datasets").mkdir()
    for given, _ in SOLVED:
        own = co_gym.Dataset([recording.instance(**given)]).solved("heuristic")
        path = folder / "datasets" / f"{name_of(given)}.npz"
        (own + co_gym.Dataset.generate(given["problem"], (4, 6), 2)).save(path)
        yield {"name": path.stem, "contents": recording.dataset(path)}


def store_outputs(folder, scratch):
    (folder / "outputs").mkdir()
    for name, line in OUTPUTS.items():
        if name in earlier("outputs", "name"):
            continue
        arguments = line.format(folder=folder.as_posix()).split()
        kinds = ["json", "csv"] if arguments[0] == "evaluate" else ["json"]
        flags = [f"--{kind}={folder}/outputs/{name}.{kind}" for kind in kinds]
        assert recording.command(*arguments, *flags) == 0
        yield {"name": name, "arguments": arguments, "kinds": kinds}


# Episodes and test sets

GRAPHS = [
    {"family": "erdos-renyi", "density": 0.4, "weighted": True},
    {"family": "barabasi-albert", "attachments": 2, "weighted": False},
    {"family": "mixed"},
]
DELIVERIES = [{"capacity": 12}, {"distribution": "mixed"}]
ENVS = {
    "tsp": ("TSP", [{"distribution": "clustered"}, {"distribution": "mixed"}, {"insertion": True}]),
    "atsp": ("ATSP", [{"triangle": True}, {"distribution": "mixed"}]),
    "cvrp": ("CVRP", DELIVERIES),
    "sdvrp": ("SDVRP", DELIVERIES),
    "op": ("OP", [{"prize": "uniform", "max_length": 2.5}, {"prize": "constant"}]),
    "pctsp": ("PCTSP", []),
    "spctsp": ("SPCTSP", []),
    "vertex-cover": ("VertexCover", GRAPHS),
    "independent-set": ("IndependentSet", GRAPHS),
    "clique": ("Clique", GRAPHS),
    "max-cut": ("MaxCut", GRAPHS),
    "matching": ("Matching", GRAPHS),
    "set-cover": ("SetCover", [{"density": 0.3, "weighted": True}]),
    "knapsack": ("Knapsack", [{"capacity": 1.2}]),
    "max-sat": (
        "MaxSAT",
        [{"clauses_per_variable": 3, "clause_length": 2}, {"weighted": True, "hard_share": 0.2}],
    ),
    "integer-program": (
        "IntegerProgram",
        [{"family": "covering"}, {"rows_per_variable": 0.5, "upper_bound": 3}],
    ),
    "sort": ("Sort", []),
    "convex-hull": ("ConvexHull", []),
    "delaunay": ("Delaunay", []),
    "run-length": ("RunLength", []),
    "two-teams": ("TwoTeams", [{"rivalry": 0.2}]),
    "job-shop": ("JobShop", [{"machines": 3, "routing": "flow"}, {"routing": "mixed"}]),
    "flexible-job-shop": ("FlexibleJobShop", [{"machines": 3, "choices": 2, "routing": "mixed"}]),
    "vrp": ("VRP", [{"variant": "ovrpbltw"}, {"distribution": "mixed", "tight_fleets": 0.5}]),
    "dynamic-routing": (
        "DynamicRouting",
        [{"distribution": "city", "city": 1}, {"distribution": "mixed"}],
    ),
    "online-matching": (
        "OnlineMatching",
        [{"types": 4, "demand": 1.5, "fit": 0.5}, {"distribution": "mixed"}],
    ),
}
VIEWS = {
    **{one: {"move_features": True} for one in (*SCORED, *WEIGHTED, "atsp", "vrp")},
    "vertex-cover": {"edges": "sparse"},
    "max-sat": {"edges": "sparse"},
}


def store_episodes(folder, scratch):
    for problem, (name, options) in ENVS.items():
        cases = [
            ("single", {}),
            ("single", {"size": [3, 8], "reward": "terminal"}),
            ("vector", {"size": 7}),
            ("vector", {"size": [3, 8], "autoreset_mode": "SameStep"}),
            ("vector", {"size": [3, 8], "autoreset_mode": "Disabled", "reward": "terminal"}),
            ("sb3", {"size": 7}),
            ("sb3", {"size": [3, 8]}),
            *((kind, {"size": 8} | own) for own in options for kind in ("single", "vector")),
            *(("single", {"instance": one}) for one, _ in SOLVED if one["problem"] == problem),
            *([("vector", {"size": 7} | VIEWS[problem])] if problem in VIEWS else []),
        ]
        for kind, keywords in cases:
            given = {"env_id": f"co_gym/{name}-v0", "kind": kind, "keywords": keywords}
            if given not in earlier("episodes", "given"):
                yield {"name": problem, "given": given, "digest": recording.episodes(**given)}


def store_test_sets(folder, scratch):
    for problem, (_, options) in ENVS.items():
        for own in [{}, *({"size": 6, "seed": 7, "options": one} for one in [{}, *options])]:
            given = {"problem": problem, **own}
            if given not in earlier("test_sets", "given"):
                digest = recording.evaluated_instances(**given)
                yield {"name": problem, "given": given, "digest": digest}


# The interface, to hold the release's program in `programs/` against


def store_flags(folder, scratch):
    for command in ("", "train", "evaluate", "solve", "watch", "generate", "list"):
        with contextlib.redirect_stdout(io.StringIO()) as text:
            recording.command(*command.split(), "--help")
        flags = re.findall(r"(?:^  |, )(--[a-z-]+)", text.getvalue(), re.MULTILINE)
        stored = [one["flags"] for one in recording.stored("flags") if one["name"] == command]
        yield {"name": command, "flags": sorted(set(flags).difference(*stored))}


def store_names(folder, scratch):
    classes = co_gym.Dataset, agents.Dispatcher, agents.Matcher
    modules = co_gym, co_gym.envs, co_gym.problems, agents, sb3
    public = [(name, getattr(module, name)) for module in modules for name in module.__all__]
    public += [
        (name, getattr(one, name)) for one in classes for name in vars(one) if name[0] != "_"
    ]
    for name, value in public:
        called = inspect.isroutine(value) or value in classes
        parameters = inspect.signature(value).parameters if called else {}
        named = {key for key, one in parameters.items() if "VAR_" not in one.kind.name} - {"self"}
        stored = [one["arguments"] for one in recording.stored("names") if one["name"] == name]
        if (new := named.difference(*stored)) or not stored:
            yield {"name": name, "arguments": sorted(new)}


def main():
    os.chdir(recording.HERE)  # so that outputs hold relative paths
    folder = Path("stored", version("combopt-gym"))
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CO_GYM_CACHE"] = f"{scratch}/cache"
        for store in (
            store_runs, store_models, store_solutions, store_plans, store_datasets, store_outputs,
            store_episodes, store_test_sets, store_flags, store_names,
        ):  # fmt: skip
            lines = [json.dumps(record) + "\n" for record in store(folder, Path(scratch))]
            (folder / f"{store.__name__.removeprefix('store_')}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
