"""A saved dataset opens as it was, and a damaged one is refused in one line."""

import io
import json
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import co_gym
from co_gym import Dataset, InputError, make_instance
from co_gym.catalog import CATALOG
from co_gym.problems.routing.tsp import TSP

STORED = Path(__file__).parent / "version-1.npz"


def described(instances):
    return [
        (one.problem, one.size, one.content_hash(), one.name, one.labels, one.notes)
        for one in instances
    ]


def reopened(data, folder):
    data.save(folder / "set.npz")
    return Dataset.read(folder / "set.npz")


def refusal(*arguments, **options):
    with pytest.raises(InputError) as error:
        Dataset.read(*arguments, **options)
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize("name", list(CATALOG))
def test_every_problem_round_trips_with_its_solutions(name, tmp_path):
    data = Dataset.generate(name, size=(5, 7), count=6, seed=1).solved("random")
    again = reopened(data, tmp_path)
    assert len(set(again.sizes)) > 1
    assert described(again) == described(data)
    assert (again.references, again.statuses) == (data.references, data.statuses)
    assert again.solutions == data.solutions
    known = [row for row in zip(again, again.solutions, again.references, strict=True) if row[1]]
    assert known
    assert all(one.score(solution) == reference for one, solution, reference in known)


def test_a_plug_in_round_trips_and_is_asked_for_where_it_is_missing(tmp_path):
    import graph_colouring  # noqa: F401

    data = Dataset.generate("graph-colouring", size=6, count=3, density=0.25).solved("heuristic")
    again = reopened(data, tmp_path)
    assert (described(again), again.solutions) == (described(data), data.solutions)
    assert again[0].problem.density == 0.25
    co_gym.catalog.remove("graph-colouring")
    assert "graph-colouring instances; install or register" in refusal(tmp_path / "set.npz")


def test_names_labels_notes_and_missing_roads_round_trip(tmp_path):
    costs = [[0, 1, np.inf], [2, 0, 3], [4, 5, 0]]
    ids = ["Å\nrhus", "=1+1", "7"], [30, 10, 2**70], [(0, "a"), (0, (1, 2)), 1.5]
    instances = [
        replace(make_instance("atsp", costs=costs, labels=one), name="día\n1", notes=("a", "b"))
        for one in ids
    ]
    again = reopened(Dataset(instances, solutions=ids), tmp_path)
    assert described(again) == described(instances)
    assert (again.solutions, again.references) == (list(ids), [8, 8, 8])
    assert again[2].data.geometry[0, 2] == np.inf


def test_only_the_chosen_instances_are_saved(tmp_path):
    data = Dataset.generate("tsp", size=(40, 42), count=300)
    chosen = data[[7, 3, 7]] + data[-2:]
    assert described(reopened(chosen, tmp_path)) == described(data[i] for i in (7, 3, 7, -2, -1))
    assert (tmp_path / "set.npz").stat().st_size < 10_000


def test_joined_instances_of_one_shape_share_their_arrays():
    data = Dataset.generate("tsp", size=(4, 5), count=9)
    joined = data[5:] + Dataset.generate("tsp", size=4, count=2, seed=1) + data[:5]
    assert len(joined._contents.blocks) == 2
    assert described(joined[6:]) + described(joined[:4]) == described(data)


def test_a_version_1_file_opens():
    data = Dataset.read(STORED)
    assert (data.problem, data.sizes) == ("cvrp", [2, 3, 2])
    assert [one.name for one in data] == ["monday", "tuesday", ""]
    assert data[0].data.geometry.tolist() == [[0, 0], [3, 4], [0, 4]]
    assert (data[0].data.demands.tolist(), data[0].data.capacity) == ([0, 2, 3], 5)
    assert data[0].notes == ("the first row is the depot",)
    assert data.solutions == [[["bakery", ("dock", 2)]], None, None]
    assert (data.references, data.statuses) == ([12, 7.5, None], ["optimal", "best-known", None])


def test_what_would_not_open_as_it_was_is_not_saved(tmp_path):
    @dataclass(frozen=True)
    class Deadline(TSP):
        hours: float = 8

    odd = make_instance("tsp", coordinates=[(0, 0)], labels=[frozenset("a")])
    for instances, cause in (
        (Deadline().test_instances(0, 1, 3), "read back as TSP"),
        ([odd], "cannot be saved"),
        ([], "empty"),
    ):
        with pytest.raises(InputError, match=cause):
            Dataset(instances).save(tmp_path / "set.npz")
    assert not list(tmp_path.iterdir())


def test_damage_anywhere_is_harmless_or_refused(write):
    whole, expected = STORED.read_bytes(), described(Dataset.read(STORED))
    for length in range(0, len(whole), 97):
        assert "cut.npz: this is not a whole" in refusal(write("cut.npz", whole[:length]))
    messages = []
    for at in range(0, len(whole), 5):
        path = write("bad.npz", whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :])
        try:
            assert described(Dataset.read(path)) == expected
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert all("bad.npz: " in message and "\n" not in message for message in messages)


def test_a_newer_or_incomplete_file_is_refused(tmp_path):
    with np.load(STORED) as file:
        arrays = dict(file)
    header = json.loads(arrays["co_gym_dataset"].tobytes()) | {"format_version": 2}
    newer = {"co_gym_dataset": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    for changed, cause in (
        (arrays | newer, "written by a newer co-gym"),
        ({key: one for key, one in arrays.items() if key != "0.demands"}, "'0.demands' is missing"),
        (arrays | {"places": arrays["places"] - 1}, "damaged"),
        (arrays | {"places": np.array([{}])}, "pickled objects"),
    ):
        np.savez(tmp_path / "odd.npz", **changed)
        assert cause in refusal(tmp_path / "odd.npz")


def test_an_array_that_claims_to_be_huge_is_not_allocated(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 100, 2)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("locs.npy", header.getvalue())
    assert "not as long as its header says" in refusal(tmp_path / "huge.npz")


def test_a_saved_dataset_keeps_its_problem_and_instances(tmp_path):
    assert "holds cvrp instances, not tsp" in refusal(STORED, "tsp")
    assert "version-1.npz: the option capacity cannot change" in refusal(STORED, capacity=70)
    assert "unknown cvrp option 'colour'" in refusal(STORED, colour="red")
    Dataset.generate("tsp", 4, 2, distribution="clustered").save(tmp_path / "set.npz")
    data = Dataset.read(tmp_path / "set.npz", "tsp", distribution="clustered", insertion=True)
    assert data[0].problem == TSP("clustered", insertion=True)
