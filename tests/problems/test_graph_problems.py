"""Independent set, clique, max-cut and matching, worked by hand."""

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest

import co_gym
from co_gym.catalog import CATALOG
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.problems.graphs.graph import edge_list

# A triangle 0-1-2 with the tail 2-3-4.
KITE = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)]


def start(name, **data):
    instance = co_gym.make_instance(name, **data)
    env = gym.make(CATALOG[name].env_id, instance=instance, render_mode="rgb_array")
    return instance, env, env.reset()[0]


def legal(observation):
    return np.flatnonzero(observation["action_mask"]).tolist()


def test_an_independent_set_by_hand():
    instance, env, _ = start("independent-set", edges=KITE, weights=[2, 1, 1, 1, 5])
    observation, reward, *_ = env.step(0)
    assert (reward, legal(observation)) == (2, [3, 4])
    assert observation["nodes"][:, 3] == pytest.approx([0, 0, 0, 1 / 3, 1 / 3])
    assert env.step(4)[4]["objective"] == 7
    with pytest.raises(co_gym.InputError, match="3 and 4 are neighbours"):
        instance.score([0, 4, 3])


def test_a_clique_by_hand():
    instance, env, _ = start("clique", edges=KITE)
    observation, reward, *_ = env.step(2)
    assert (reward, legal(observation)) == (1, [0, 1, 3])
    assert observation["nodes"][:, 3] == pytest.approx([1 / 3, 1 / 3, 0, 0, 0])
    assert legal(env.step(0)[0]) == [1]
    assert env.step(1)[4]["objective"] == 3
    with pytest.raises(co_gym.InputError, match="0 and 3 are not neighbours"):
        instance.score([0, 2, 3])


def test_a_cut_is_scored_where_it_stops():
    _, env, observation = start("max-cut", edges=KITE, weights=[1, 2, 3, -4, 5])
    assert legal(observation) == [0, 1, 2, 3, 4, 5]
    observation, reward, *_ = env.step(4)
    assert (reward, legal(observation)) == (5, [0, 1, 2, 3, 5])
    assert observation["nodes"][:, 3] * 9 == pytest.approx([3, 4, 1, -9, 0])
    assert observation["context"] == pytest.approx([1 / 5, 5 / 15, 4 / 9])
    assert env.step(3)[1] == -9
    assert env.step(5)[4]["objective"] == -4


def test_a_matching_by_hand():
    instance, env, _ = start("matching", edges=KITE, weights=[1, 2, 3, 4, -5])
    observation, reward, *_ = env.step(2)
    assert (reward, legal(observation), observation["focus"]) == (0, [0, 1, 3], [2])
    assert observation["nodes"][:, 4] * 5 == pytest.approx([2, 3, 0, 4, 0])
    observation, reward, *_ = env.step(1)
    assert (reward, legal(observation), observation["focus"]) == (3, [3, 4, 5], [-1])
    assert env.step(5)[4]["objective"] == 3
    assert co_gym.solve(instance, "exact").solution == [[0, 1], [2, 3]]
    for solution, cause in (([[0, 3]], "0 and 3 are not"), ([[0, 1], [1, 2]], "repeats")):
        with pytest.raises(co_gym.InputError, match=cause):
            instance.score(solution)


@pytest.mark.parametrize("name", ["independent-set", "clique", "max-cut", "matching"])
def test_sparse_weighted_graphs_conform(name):
    check_problem(name, family="erdos-renyi", density=0.4, weighted=True)
    check_problem(name, family="mixed")


@pytest.mark.parametrize("name", ["max-cut", "matching"])
@pytest.mark.parametrize("weights", [[1, -2, 3, -4, 0.5], [-1] * 5, [0] * 5])
def test_negative_and_zero_weights_conform(name, weights):
    instance = co_gym.make_instance(name, edges=KITE, weights=weights, size=6)
    optimum = check_exhaustively(instance)
    for solver in ("exact", "heuristic"):
        assert co_gym.solve(instance, solver).objective == optimum


@pytest.mark.parametrize("name", ["max-cut", "matching"])
def test_generated_edge_weights_are_uniform_unless_turned_off(name):
    problem = CATALOG[name].problem
    weights = np.concatenate([edge_list(one)[1] for one in problem().test_instances(0, 30, 50)])
    assert np.quantile(weights, [0, 0.25, 0.5, 1]) == pytest.approx([0, 0.25, 0.5, 1], abs=0.02)
    assert (edge_list(problem(weighted=False).test_instances(0, 1, 9)[0])[1] == 1).all()


@pytest.mark.parametrize(
    ("name", "answers"),
    [
        ("independent-set", [["Zoë", (0, 1)]]),
        ("clique", [["Zoë", 7], [7, (0, 1)]]),
        ("max-cut", [[7], ["Zoë", (0, 1)]]),
        ("matching", [[[7, (0, 1)]]]),
    ],
)
def test_a_networkx_graph_keeps_its_labels(name, answers):
    path = nx.Graph([("Zoë", 7), (7, (0, 1), {"weight": 2})])
    instance, env, _ = start(name, graph=path)
    result = co_gym.solve(instance)
    assert result.solution in answers
    assert instance.score(result.solution) == result.objective
    env.step(result.actions[0])
    assert env.render().ndim == 3
