"""A folder, or a list of files, as a dataset."""

import pytest

import co_gym
from co_gym import Dataset, InputError

SQUARE = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
SQUARE += "1 0 0\n2 3 4\n3 3 0\n4 0 4\n"
DAY = "name,x,y,demand\ndepot,0,0,0\nbakery,3,4,2\ndock,0,4,3\n"


def tour(cities):
    return f"TYPE: TOUR\nTOUR_SECTION\n{cities}\n-1\n"


def test_files_come_in_natural_order_and_clutter_is_skipped(write, tmp_path, cli):
    for name in ("day10.csv", "Day2.csv", "day1.csv", "day1b.csv"):
        write(name, DAY)
    for name in (".DS_Store", "~$day1.xlsx", "README.md", "lost.sol"):
        write(name, b"\0")
    (tmp_path / "old").mkdir()
    data = Dataset.read(tmp_path, "cvrp", capacity=4)
    assert [one.name for one in data] == ["day1", "day1b", "Day2", "day10"]
    assert (data[0].labels, data[0].data.capacity) == (["depot", "bakery", "dock"], 4)
    assert len(data._contents.blocks) == 1
    _, _, said = cli("solve", tmp_path, "--problem=cvrp", "--option=capacity=4", "--solver=random")
    assert "skipped .DS_Store, lost.sol, old/, README.md, ~$day1.xlsx\n" in said


def test_a_solution_beside_its_instance_is_its_reference(write, tmp_path):
    write("a.tsp", SQUARE), write("a.opt.tour", tour("1 3 2 4")), write("a.tour", tour("1 2 3 4"))
    write("b.tsp", SQUARE)
    for paths in (tmp_path, sorted(tmp_path.iterdir())):
        data = Dataset.read(paths)
        assert (data.references, data.statuses) == ([14, None], ["best-known", None])
        assert data.solutions == [[1, 3, 2, 4], None]
    assert Dataset.read([tmp_path / "a.tsp"]).references == [None]


def test_routes_beside_a_table_keep_its_names(write, tmp_path):
    write("day.csv", DAY), write("day.sol", "Route #1: 2 1\nCost 999\n")
    data = Dataset.read(tmp_path, "cvrp", capacity=5)
    assert (data.solutions, data.references) == ([[["dock", "bakery"]]], [12])
    with pytest.raises(InputError, match=r"day\.sol: route 1 carries 5"):
        Dataset.read(tmp_path, "cvrp", capacity=4)


def test_a_note_that_many_files_share_is_said_once(write, tmp_path, cli):
    for day in range(3):
        write(f"day{day}.txt", "0 1 1 1 label 1 0\n")
    _, _, said = cli("solve", tmp_path, "--problem", "vertex-cover", "--solver", "random")
    assert said.count("to itself") == 1
    assert "day0.txt and 2 more: edges from a node to itself" in said


def test_one_unreadable_file_among_many_is_named(write, tmp_path):
    for day in range(200):
        write(f"day{day}.csv", DAY.replace("3,4", "3,four") if day == 137 else DAY)
    with pytest.raises(InputError, match=r"day137\.csv, line 3: .*'four'"):
        Dataset.read(tmp_path, "cvrp", capacity=5)


def test_mixed_problems_are_named(write, tmp_path):
    write("a.tsp", SQUARE), write("b.cnf", "p cnf 2 1\n1 -2 0\n")
    with pytest.raises(InputError, match=r"a\.tsp is tsp and .*b\.cnf is max-sat"):
        Dataset.read(tmp_path)
    with pytest.raises(InputError, match=r"b\.cnf.*for max-sat"):
        Dataset.read(tmp_path, "tsp")


def test_nothing_to_read_and_options_that_cannot_apply(write, tmp_path):
    with pytest.raises(InputError, match=r"holds no instance file$"):
        Dataset.read(tmp_path)
    write("README", "days")
    with pytest.raises(InputError, match="holds no instance file, only README"):
        Dataset.read(tmp_path)
    write("a.tsp", SQUARE)
    for paths, options, cause in (
        ([], {}, "list of files is empty"),
        (3, {}, "file or a folder, not int"),
        (tmp_path / "days", {}, "days: No such file"),
        (tmp_path / "set.npz", {}, "set.npz: No such file"),
        (tmp_path, {"capacity": 3}, "unknown tsp option 'capacity'"),
        (tmp_path, {"distribution": "mixed"}, "distribution applies to generated instances"),
    ):
        with pytest.raises(InputError, match=cause):
            Dataset.read(paths, **options)
    with pytest.raises(InputError, match=r"a folder; read it with co_gym\.Dataset\.read"):
        co_gym.read(tmp_path)
