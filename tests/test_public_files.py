"""Every public benchmark file, through the path that `co-gym evaluate --known` takes."""

import csv

import pytest

import co_gym
from co_gym.catalog import CATALOG

REFUSED = {"mip/flugpl.mps": "continuous"}
WITH_FILES = [
    "tsp", "atsp", "cvrp", "knapsack", "max-cut", "clique", "vertex-cover", "max-sat",
    "set-cover", "integer-program",
]  # fmt: skip


def published(shared):
    with (shared / "optima.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("problem", WITH_FILES)
def test_each_is_read_and_no_heuristic_beats_a_published_value(shared, problem):
    rows = [row for row in published(shared) if row["problem"] == problem]
    for row in rows:
        settings = {"files": [shared / row["file"]], "known": shared / "optima.csv", "seconds": 1}
        if row["file"] in REFUSED:
            with pytest.raises(co_gym.InputError, match=REFUSED[row["file"]]):
                co_gym.evaluate(**settings)
            continue
        solvers = {"heuristic", "greedy", "nearest-neighbour", "random"} & {
            *CATALOG[problem].solvers
        }
        for record in co_gym.evaluate(sorted(solvers), **settings).results:
            assert record["size"] + (problem == "cvrp") == int(row["size"])
            assert record["reference_status"] == {row["status"]: 1}
            assert (record["gap_percent"] or 0) > -1e-3  # values are rounded as published
    assert rows


def test_no_file_is_taken_for_another_problem(shared):
    assert {row["problem"] for row in published(shared)} == set(WITH_FILES)
    for row in published(shared):
        try:
            verdict = co_gym.read(shared / row["file"]).problem.name
        except co_gym.InputError as error:
            verdict = str(error)
        undecided = "could be" in verdict and row["problem"] in verdict
        assert verdict == row["problem"] or undecided or row["file"] in REFUSED
