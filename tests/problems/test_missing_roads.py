"""`inf` in a matrix of costs means that there is no road."""

import numpy as np
import pytest

import co_gym
from co_gym.errors import InputError, InvalidSolution
from co_gym.problems.routing.tsp import TSP
from co_gym.rollouts import Rollouts, replay

INF = np.inf
RING = [[0, 2, INF, 7], [2, 0, 3, 1], [INF, 3, 0, 5], [7, 1, 5, 0]]
NAMES = list("abcd")


def test_the_checker_names_the_missing_road():
    tour = co_gym.make_instance("tsp", costs=RING, labels=NAMES)
    assert tour.score(list("abcd")) == 17
    with pytest.raises(InvalidSolution, match="no road from 'c' to 'a'"):
        tour.score(list("abdc"))
    routes = co_gym.make_instance(
        "cvrp", costs=RING, labels=NAMES, demands=[0, 1, 1, 1], capacity=2
    )
    with pytest.raises(InvalidSolution, match="no road from 'a' to 'c'"):
        routes.score([["b"], ["c", "d"]])


@pytest.mark.parametrize(("cost", "cause"), [(np.nan, "NaN"), (-INF, "-inf"), (1e308, "write inf")])
def test_other_costs_that_cannot_be_added_up_are_refused(cost, cause):
    with pytest.raises(InputError, match=cause):
        co_gym.make_instance("atsp", costs=[[0, cost], [1, 0]])


PROBLEMS = ["tsp", "atsp", "cvrp", "sdvrp", "op", "pctsp", "spctsp"]


@pytest.mark.parametrize("no_road", [INF, 1e18])
@pytest.mark.parametrize("problem", [*PROBLEMS, "insertion"])
def test_episodes_keep_to_the_contract(problem, no_road, road_network):
    inserts, rng, outcomes = problem == "insertion", np.random.default_rng(0), set()
    instances = [road_network("tsp" if inserts else problem, n, 4, no_road) for n in (7, 9)]
    if inserts:
        instances = list(map(TSP(insertion=True).adopt, instances))
    rollouts = Rollouts.of(instances, 300)
    state, played = rollouts.state, [[] for _ in range(600)]
    while not state.done.all():
        for name in ("nodes", "context", "edges"):
            assert np.abs(rollouts.observe()[name]).max() <= 1
        for row in np.flatnonzero(~state.done & (state.focus[:, -1] >= 0) & (not inserts)):
            onward = rollouts.batch.geometry[state.instance[row], state.focus[row, -1]]
            assert state.mask[row].any()
            assert np.isfinite(onward[state.mask[row]]).all()
        actions = (rng.random(state.mask.shape) * state.mask).argmax(axis=1)
        for row in np.flatnonzero(~state.done):
            played[row].append(int(actions[row]))
        rollouts.step(actions)
        assert np.isfinite(state.reward).all()
    for row, actions in enumerate(played):
        instance = instances[state.instance[row]]
        outcomes.add(bool(state.failed[row]))
        if state.failed[row]:
            assert state.total[row] == rollouts.batch.worst[state.instance[row]]
        else:
            objective = instance.score(instance.problem.solution(instance, actions))
            assert abs(state.total[row]) == pytest.approx(objective)
    assert not state.masked.any()
    assert False in outcomes
    assert True in outcomes or no_road < INF or problem not in ("tsp", "atsp", "insertion", "pctsp")


@pytest.mark.parametrize("no_road", [1e9, 1e12, 1e18])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_huge_cost_is_observed_as_a_missing_road(problem, no_road, road_network):
    huge, missing = (Rollouts.of([road_network(problem, 12, 6, one)]) for one in (no_road, INF))
    for name in ("nodes", "context", "edges"):
        assert (huge.observe()[name] == missing.observe()[name]).all()
    assert huge.edges()[huge.edges() < 1].max() > 0.3


@pytest.mark.parametrize("problem", PROBLEMS[:-1])
def test_the_oracle_finds_the_optimum_and_the_dead_ends(problem, road_network):
    instance = road_network(problem, 7, 2)
    oracle, played, dead_ends = co_gym.Oracle(instance), [], 0
    while (moves := oracle.moves(played)).optimal.any():
        played.append(int(moves.optimal.argmax()))
        dead_ends += moves.dead_ends.sum()
    objective = instance.score(instance.problem.solution(instance, played))
    if problem == "sdvrp":
        assert objective <= co_gym.solve(instance, "heuristic").objective + 1e-9
    else:
        assert objective == pytest.approx(co_gym.solve(instance, "exact").objective)
    assert dead_ends or problem not in ("tsp", "atsp")


@pytest.mark.parametrize("problem", ["cvrp", "sdvrp"])
def test_a_full_vehicle_with_no_road_home_fails(problem):
    instance = co_gym.make_instance(problem, costs=RING, demands=[0, 1, 1, 1], capacity=2)
    assert replay(instance, []).state.mask[0].tolist() == [False, True, False, True]
    assert replay(instance, [1, 2]).state.failed[0]
    assert co_gym.solve(instance, "heuristic").status == "unknown"


def test_in_op_the_way_home_may_be_a_detour():
    instance = co_gym.make_instance("op", costs=RING, prizes=[0, 1, 9, 1], max_length=17)
    assert co_gym.solve(instance, "exact").objective == 11
    assert replay(instance, [1, 2]).state.mask[0].tolist() == [False, False, False, True]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_evaluations_and_pictures_cope(problem, road_network, tmp_path):
    instances = [road_network(problem, 8, 4), road_network(problem, 8, 0)]
    evaluation = co_gym.evaluate(["heuristic", "random"], instances=instances)
    evaluation.save(tmp_path / "report.html")
    assert evaluation.results[0]["feasible_share"] == (1 if problem == "op" else 0.5)
    for instance in instances:
        co_gym.watch(instance, "random", out=tmp_path / "random.png")
