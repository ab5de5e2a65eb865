"""Every public benchmark file, through the path that `co-gym evaluate --known` takes."""

import csv
import math

import pytest

import co_gym
from co_gym.catalog import CATALOG
from co_gym.solvers.scheduling.floor import floor_of
from co_gym.solvers.scheduling.lower_bound import lower_bound

REFUSED = {"mip/flugpl.mps": "continuous"}
# The largest gap in percent that any file may have: by `heuristic`, and by the plain greedy rule.
WORST_GAPS = {
    "tsp": (1.5, 50), "atsp": (5, 150), "cvrp": (2, 100), "knapsack": (0.01, 5),
    "max-cut": (1.5, 30), "clique": (0.01, 30), "vertex-cover": (1, 8), "max-sat": (1.5, 10),
    "set-cover": (1, 20), "integer-program": (3, 10),
}  # fmt: skip
# Their constraints lead a solver that never goes back into a dead end.
NEED_SEARCH = {"mip/p0033.mps", "mip/lseu.mps", "mip/p0201.mps.gz"}


def published(shared):
    with (shared / "optima.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("problem", WORST_GAPS)
def test_each_is_solved_near_its_published_value_and_never_past_it(shared, problem):
    rows = [row for row in published(shared) if row["problem"] == problem]
    rule = "greedy" if "greedy" in CATALOG[problem].solvers else "nearest-neighbour"
    worst = dict(zip(["heuristic", rule, "random"], [*WORST_GAPS[problem], math.inf], strict=True))
    for row in rows:
        # With no time limit a heuristic does a fixed amount of work, however busy the machine.
        settings = {"files": [shared / row["file"]], "known": shared / "optima.csv"}
        if row["file"] in REFUSED:
            with pytest.raises(co_gym.InputError, match=REFUSED[row["file"]]):
                co_gym.evaluate(**settings)
            continue
        for record in co_gym.evaluate(list(worst), **settings).results:
            solver, gap = record["solver"], record["gap_percent"]
            assert record["size"] + (problem == "cvrp") == int(row["size"])
            assert record["reference_status"] == {row["status"]: 1}
            if gap is None and row["file"] in NEED_SEARCH and solver != "heuristic":
                continue
            assert record["feasible_share"] == 1, (row["file"], solver)
            # Published values are rounded, so a gap may be a hair below zero.
            assert -1e-3 < gap < worst[solver], (row["file"], solver)
    assert rows


def test_no_file_is_taken_for_another_problem(shared):
    assert {row["problem"] for row in published(shared)} == set(WORST_GAPS)
    for row in published(shared):
        try:
            verdict = co_gym.read(shared / row["file"]).problem.name
        except co_gym.InputError as error:
            verdict = str(error)
        undecided = "could be" in verdict and row["problem"] in verdict
        assert verdict == row["problem"] or undecided or row["file"] in REFUSED


def test_every_shop_is_recognised_and_no_schedule_or_bound_passes_its_published_value(shared):
    """The larger shops get only a rule, to keep this quick."""
    with (table := shared / "more-optima.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["problem"].endswith("job-shop")]
    for row in rows:
        instance, value = co_gym.read(shared / row["file"]), float(row["value"])
        assert (instance.problem.name, instance.size) == (row["problem"], int(row["size"]))
        solver, worst = ("heuristic", 12) if instance.size <= 20 else ("most-work-remaining", 40)
        (record,) = co_gym.evaluate([solver], files=[shared / row["file"]], known=table).results
        assert record["reference_status"] == {row["status"]: 1}
        assert 0 <= record["gap_percent"] < worst, row["file"]
        floor = floor_of(instance)
        assert floor.in_own_unit(lower_bound(floor)) <= value, row["file"]
    assert rows


@pytest.mark.parametrize(
    ("file", "optimum"), [("jobshop/ft06", 55), ("jobshop/ft10", 930), ("flexible/mk01.txt", 40)]
)
def test_the_default_solver_proves_the_classic_shops(shared, file, optimum):
    result = co_gym.solve(co_gym.read(shared / file), seconds=120)  # however busy the machine
    assert (result.status, result.objective) == ("optimal", optimum)
