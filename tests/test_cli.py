import json
import subprocess
import sys

import pytest
from PIL import Image

from co_gym.catalog import CATALOG

SQUARE = """TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 10 10
3 10 0
4 0 10
"""


@pytest.fixture(autouse=True)
def square(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("cut.tsp", SQUARE[:-8])
    return write("square.tsp", SQUARE)


def test_solve_writes_a_tour_that_it_can_score(cli):
    status, out, _ = cli("solve", "square.tsp", "--out", "best.tour")
    assert (status, "length 40, proved optimal" in out) == (0, True)
    assert "length 40, feasible" in cli("solve", "square.tsp", "--solver", "best.tour")[1]


def test_solve_prints_the_fields_format_or_else_the_users_names(cli, write):
    _, tour = cli("solve", "square.tsp")[1].split("\n", 1)
    assert "length 40, " in cli("solve", "square.tsp", "--solver", write("printed.tour", tour))[1]
    _, names = cli("solve", write("a.csv", "name,x,y\nOslo,0,0\nRome,1,1\n"))[1].split("\n", 1)
    assert sorted(json.loads(names)) == ["Oslo", "Rome"]


def test_solve_prints_only_json_when_asked(cli, tsp_run):
    _, out, _ = cli("solve", "square.tsp", "square.tsp", "--solver", tsp_run, "--json", "-")
    record, _ = map(json.loads, out.splitlines())
    assert record.pop("seconds") > 0
    assert sorted(record.pop("solution")) == [1, 2, 3, 4]
    assert record == {
        "file": "square.tsp",
        "problem": "tsp",
        "solver": str(tsp_run),
        "decode": "greedy",
        "objective": 40,
        "feasible": True,
        "status": "feasible",
        "bound": None,
        "remark": "",
        "best_of": 1,
        "notes": [],
        "name": "square",
    }


def test_evaluate_gives_a_record_for_each_size_and_solver(cli, tsp_run):
    flags = ["--size", 5, 8, "--instances", 6, "--decode", "multistart", "--json", "-"]
    _, out, table = cli("evaluate", "--solvers", tsp_run, "exact", *flags)
    records = json.loads(out)["results"]
    pairs = [(size, solver) for size in (5, 8) for solver in (str(tsp_run), "exact")]
    assert [(record["size"], record["solver"]) for record in records] == pairs
    assert all(record["reference_status"] == {"optimal": 6} for record in records)
    assert "(multistart)" in table
    assert "(6 optimal)" in table


def test_watch_saves_a_frame_for_each_step(cli, tmp_path):
    assert cli("watch", "square.tsp", "--out", "a.gif")[0] == 0
    assert cli("watch", "--problem", "knapsack", "--out", "b.png")[0] == 0
    with Image.open(tmp_path / "a.gif") as gif, Image.open(tmp_path / "b.png") as png:
        assert (gif.n_frames, png.format) == (5, "PNG")


def test_list_shows_every_problem_and_solver(cli):
    blocks = cli("list")[1].split("\n\n")
    for block, (name, entry) in zip(blocks, CATALOG.items(), strict=True):
        assert all(word in block for word in (name, entry.env_id, *entry.solvers))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required"),
        ("train --problem tsp --out out --sise 5", "--sise"),
        ("train --problem tps --out out", "choose from: tsp"),
        ("train --problem tsp --out out --size x", "invalid int"),
        ("train --problem tsp --out out --size 90000", "lower the size"),
        ("train --problem tsp --out out --baseline best", "shared, rollout"),
        ("train --problem tsp --out out --agent lstm", "attention"),
        ("train --problem tsp --out out --option shape=round", "distribution"),
        ("train --problem tsp --out out --option distribution=round", "clustered"),
        ("train --problem tsp --out out --minutes nan", "finite"),
        ("train --problem tsp --out out --seed -1", "seed"),
        ("train --problem tsp --out out --device tpu", "cpu"),
        ("train --problem tsp --out square.tsp", "already exists"),
        ("train --out out --resume", "does not exist"),
        ("evaluate --problem tsp --solvers greedy --json out", "farthest-insertion"),
        ("evaluate --problem tsp --size 600 --solvers exact --json out", "the limit is 500"),
        ("evaluate --problem tsp --instances 0 --json out", "instances"),
        ("evaluate --problem tsp --size 90000 --instances 90000", "limit"),
        ("evaluate --problem tsp --decode sample --solvers random", "trained agents"),
        ("evaluate --files square.tsp --json square.tsp", "already in use"),
        ("evaluate --solvers RUN --json RUN/config.json", "already in use"),
        ("train --problem tsp --out out --size 2 --batch 1000 --rollouts 10000", "lower the size"),
        ("solve square.tsp --problem clique", "looks like a file for tsp"),
        ("solve missing.tsp --out out", "missing.tsp: No such file"),
        ("solve square.tsp cut.tsp --json out", "cut.tsp, line 7"),
        ("solve square.tsp --out square.tsp", "already in use"),
        ("solve square.tsp --out square.tsp/out", "cannot be written"),
        ("solve square.tsp --seconds 0", "positive"),
        ("solve square.tsp --solver RUN --decode beem --out out", "greedy, sample"),
        ("watch square.tsp", "no display"),
        ("watch square.tsp --out out", ".gif or .png"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(cli, tmp_path, tsp_run, command, cause):
    status, out, error = cli(*command.replace("RUN", str(tsp_run)).split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error
    assert {path.name for path in tmp_path.iterdir()} == {"square.tsp", "cut.tsp"}
    assert (tmp_path / "square.tsp").read_text() == SQUARE


def in_new_python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.split()


def test_importing_and_stepping_load_no_heavy_library_and_reuse_compiled_kernels():
    code = """if True:
        import sys, gymnasium, co_gym
        from co_gym.problems.routing.tsp import _step
        env = gymnasium.make("co_gym/TSP-v0")
        env.reset(), env.step(0)
        print(len(_step.stats.cache_hits), *sys.modules)
    """
    in_new_python(code)
    cache_hits, *modules = in_new_python(code)
    assert cache_hits == "1"
    assert not {"torch", "pygame", "highspy", "networkx", "matplotlib"} & set(modules)


def test_reading_the_flags_loads_no_numerical_library():
    code = "import sys, co_gym_agents.cli.main as cli; cli.build_parser(); print(*sys.modules)"
    assert "numpy" not in in_new_python(code)
