"""`generate`, and datasets in `solve` and `watch`."""

import json

import pytest

import co_gym
from co_gym import Dataset, InputError, make_instance
from co_gym_agents.cli import solve as solve_command

TOURS = "0 0 3 4 3 0 0 4 output 1 2 3 4 1\n0 0 3 0 3 4 output 2 1 3 2\n"
CORNERS = [(0, 0), (3, 4), (3, 0), (0, 4)]


@pytest.fixture(autouse=True)
def files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days").mkdir()
    write("days/day2.csv", "name,x,y\na,0,0\nb,3,4\n")
    write("days/day10.csv", "name,x,y\na,0,0\nb,3,4\nc,3,0\n")
    write("tours.txt", TOURS)


def hashes(data):
    return [one.content_hash() for one in data]


def test_generate_saves_what_python_draws(cli):
    flags = "--size 4 6 --instances 9 --seed 3 --option distribution=clustered --out set.npz"
    out = cli("generate", "--problem", "tsp", *flags.split())[1]
    assert out == "Wrote set.npz: 9 tsp instances, size 4 to 6\n"
    drawn = Dataset.generate("tsp", (4, 6), 9, 3, distribution="clustered")
    assert hashes(Dataset.read("set.npz")) == hashes(drawn)


def test_generate_packs_files_with_proved_references(cli):
    out = cli("generate", "--files", "days", "--solver", "exact", "--workers", 2, "--out", "a.npz")[
        1
    ]
    assert out.endswith("size 2 to 3; references: 2 optimal\n")
    data = Dataset.read("a.npz")
    assert ([one.name for one in data], data.references) == (["day2", "day10"], [10, 12])
    assert sorted(data.solutions[1]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("generate --out a.npz", "name a --problem"),
        ("generate --problem tsp --out a.pkl", "must end in .npz"),
        ("generate --problem tsp --instances 0 --out a.npz", "from 1 to"),
        ("generate --problem tsp --size 9999 --instances 999999 --out a.npz", "4 GB"),
        ("generate --problem tsp --seconds 3 --out a.npz", "--seconds applies to a solver"),
        ("generate --problem tsp --solver best --out a.npz", "unknown tsp solver"),
        ("generate --files days --size 5 --out a.npz", "not to --files"),
        ("generate --files days --out days/a.npz", "among the instances"),
        ("solve days --json days/all.json", "among the instances"),
        ("solve tours.txt --out a.tour", "name a .npz or use --json"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(cli, tmp_path, flags, cause):
    before = sorted(tmp_path.rglob("*"))
    status, out, error = cli(*flags.split())
    assert (status, out, error.count("\n"), cause in error) == (2, "", 1, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_only_a_proof_is_marked_optimal_and_nothing_better_is_lost():
    square = make_instance("tsp", coordinates=CORNERS)
    crossed, round_it = [0, 1, 2, 3], [0, 2, 1, 3]
    data = Dataset([square] * 4, [None, None, None, 13], [None, crossed, round_it, None])
    found = data.solved("heuristic")
    assert found.references == [14, 14, 14, 13]
    assert found.statuses == ["best-found", "best-found", "best-known", "best-known"]
    assert [square.score(one) for one in found.solutions] == [14] * 4
    proved = found.solved("exact").solved("random")
    assert (proved.references, proved.statuses) == ([14] * 4, ["optimal"] * 4)
    assert [square.score(one) for one in proved.solutions] == [14] * 4
    assert data.references == [None, 18, 14, 13]


@pytest.mark.parametrize("solver", ["exact", "pretrained"])
def test_solve_gives_a_result_for_each_instance_in_order(solver):
    data = Dataset.generate("tsp", size=(5, 7), count=8)
    results = co_gym.solve(data, solver)
    assert hashes(result.instance for result in results) == hashes(data)
    alone = [co_gym.solve(one, solver).objective for one in data]
    assert [result.objective for result in results] == pytest.approx(alone)
    assert co_gym.solve(data[:0], solver) == []
    with pytest.raises(InputError, match="must come from"):
        co_gym.solve(CORNERS, solver)


def test_the_command_gives_a_line_and_a_record_an_instance(cli):
    Dataset([make_instance("tsp", coordinates=CORNERS)]).save("set.npz")
    lines = cli("solve", "days", "tours.txt", "set.npz")[1].splitlines()
    titles = ["days/day2.csv", "days/day10.csv", "tours[0]", "tours[1]", "set[0]"]
    assert [line.split(": ")[0] for line in lines] == titles
    out = cli("solve", "days", "tours.txt", "--json", "-")[1]
    assert [(r["file"], r["name"], r["objective"]) for r in map(json.loads, out.splitlines())] == [
        ("days/day2.csv", "day2", 10),
        ("days/day10.csv", "day10", 12),
        ("tours.txt", "tours[0]", 14),
        ("tours.txt", "tours[1]", 12),
    ]


def test_out_keeps_the_solutions_even_after_an_interruption(cli, monkeypatch):
    assert cli("solve", "tours.txt", "--out", "all.npz")[0] == 0
    assert Dataset.read("all.npz").statuses == ["optimal"] * 2

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(solve_command, "_summary", interrupt)
    assert cli("solve", "tours.txt", "--out", "some.npz")[0] == 130
    data = Dataset.read("some.npz")
    assert (data.references, data.statuses) == ([14, 12], ["optimal", "best-known"])


def test_watch_draws_a_folders_first_instance(cli, tmp_path):
    _, _, said = cli("watch", "days", "--solver", "exact", "--out", "a.png")
    assert "shows the first instance" in said
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_split_shares_out_every_instance_once():
    data = Dataset.generate("tsp", size=(4, 6), count=10)
    parts = data.split(0.6, 0.2, seed=1)
    assert [len(part) for part in parts] == [6, 2, 2]
    assert sorted(hashes(parts[0] + parts[1] + parts[2])) == sorted(hashes(data))
    assert hashes(parts[0]) != hashes(data.split(0.6, seed=2)[0])
