"""The shipped agents load, still play as their cards say, and fit the wheel."""

import json

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.catalog import CATALOG, make_problem
from co_gym.solvers.base import Request
from co_gym.solving import find_solver, results
from co_gym_agents.shipped import CARD, WEIGHTS, shipped

PROBLEMS = list(CATALOG)
RULE_IS_EXACT = ("convex-hull", "delaunay", "run-length")


def objectives(solver, instances):
    found = results(*find_solver(instances[0], solver), instances, Request())
    return np.array([result.objective for result in found], float)


def gap_percent(found, references, instances):
    shortfall = references - found if instances[0].problem.maximize else found - references
    return 100 * np.mean(shortfall / np.abs(references))


def card_of(name):
    return json.loads((WEIGHTS / name / CARD).read_text())


def test_every_problem_has_an_agent_and_all_fit_in_25_mb():
    assert shipped() == sorted(PROBLEMS)
    assert sum(path.stat().st_size for path in WEIGHTS.glob("*/*")) < 25e6


@pytest.mark.parametrize("name", PROBLEMS)
def test_an_agent_reaches_the_means_on_its_card_and_its_plain_rule(name):
    card = card_of(name)
    assert card["command"].startswith(f"co-gym train --problem {name} ")
    for row in card["measured"]:
        instances = make_problem(name, {}).test_instances(1234, card["instances"], row["size"])
        found, stated = objectives("pretrained", instances), row["greedy"]
        assert np.isfinite(found).all()
        # Another processor rounds otherwise, and so breaks a few ties the other way.
        leeway = np.clip(stated["gap_ci95"] / 100, 0.0002, 0.005)
        assert found.mean() == pytest.approx(stated["mean"], rel=leeway)

        rule = objectives(row["rule"]["name"], instances)
        assert rule.mean() == pytest.approx(row["rule"]["mean"], abs=1e-4)
        if name not in RULE_IS_EXACT:
            assert gap_percent(found, rule, instances) < 0.02


@pytest.mark.parametrize("name", PROBLEMS)
def test_an_agent_has_the_gap_on_its_card_and_is_far_ahead_of_random_play(name):
    """On a part of the test set, and against the heuristic, since proofs would take minutes."""
    card, count = card_of(name), 32
    row = card["measured"][0]
    instances = make_problem(name, {}).test_instances(1234, count, row["size"])
    best = objectives("heuristic", instances)
    ours, chance = (
        gap_percent(objectives(solver, instances), best, instances)
        for solver in ("pretrained", "random")
    )
    assert ours < chance / 3
    stated = row["greedy"]["gap_percent"] - row["heuristic"]["gap_percent"]
    interval = row["greedy"]["gap_ci95"] * np.sqrt(card["instances"] / count)
    assert ours == pytest.approx(stated, abs=1.5 * interval + 0.01)


def test_berlin52_is_solved_closely_in_its_own_ids(cli, shared):
    file = shared / "tsplib/berlin52.tsp"
    _, out, _ = cli(
        "solve", file, "--solver", "pretrained", "--decode", "multistart", "--json", "-"
    )
    record = json.loads(out)
    assert sorted(record["solution"]) == list(range(1, 53))
    assert 7542 <= record["objective"] < 7542 * 1.03


@pytest.mark.parametrize("decode", ["greedy", "rebuild"])
def test_a_matrix_of_distances_is_solved_as_well_as_its_points(decode):
    points = np.random.default_rng(0).random((120, 2))
    costs = np.linalg.norm(points[:, None] - points, axis=2)
    by_points, by_costs = (
        co_gym.solve(co_gym.make_instance("tsp", **data), "pretrained", decode=decode).objective
        for data in ({"coordinates": points}, {"costs": costs})
    )
    assert by_costs == pytest.approx(by_points, rel=0.05)


def test_deliveries_by_a_matrix_of_roads_keep_to_its_costs():
    rng = np.random.default_rng(0)
    points = rng.random((21, 2))
    costs = np.abs(points[:, None] - points).sum(axis=2)
    demands = [0, *rng.integers(1, 10, 20)]
    instance = co_gym.make_instance("cvrp", costs=costs, demands=demands, capacity=30)
    found = co_gym.solve(instance, "pretrained", decode="multistart")
    assert found.objective == instance.score(found.solution)
    assert found.objective < co_gym.solve(instance, "nearest-neighbour").objective


def test_costs_that_no_points_mimic_go_to_the_one_way_agent():
    costs = np.random.default_rng(0).random((30, 30))
    both_ways = {"costs": np.minimum(costs, costs.T)}
    as_tsp, as_atsp = (
        co_gym.solve(co_gym.make_instance(name, **both_ways), "pretrained").solution
        for name in ("tsp", "atsp")
    )
    assert as_tsp == as_atsp


def test_an_agent_loaded_for_one_problem_refuses_another():
    knapsack = co_gym.make_instance("knapsack", weights=[1], values=[1], capacity=1)
    with pytest.raises(co_gym.InputError, match="loaded for tsp, not knapsack"):
        agents.load("pretrained", problem="tsp").solve(knapsack)
    with pytest.raises(co_gym.InputError, match="no agent is shipped for colouring"):
        agents.load("pretrained", problem="colouring")
