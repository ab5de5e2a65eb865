import gymnasium as gym
import networkx as nx
import numpy as np
import pytest

import co_gym
from co_gym.conformance import check_problem
from co_gym.problems.graphs.graph import edge_list
from co_gym.problems.graphs.vertex_cover import VertexCover


def test_a_path_by_hand():
    """The path 0-1-2-3 with an isolated node 4."""
    instance = co_gym.make_instance("vertex-cover", edges=[(0, 1), (2, 1), (2, 3), (1, 0)], size=5)
    env = gym.make("co_gym/VertexCover-v0", instance=instance)
    observation, _ = env.reset()
    assert observation["edges"].sum() == 6
    assert observation["action_mask"].tolist() == [1, 1, 1, 1, 0, 0]
    observation, reward, *_ = env.step(1)
    assert (reward, observation["action_mask"].tolist()) == (-1, [0, 0, 1, 1, 0, 0])
    assert env.step(3)[4]["objective"] == 2
    with pytest.raises(co_gym.InputError, match="from 2 to 3 is not covered"):
        instance.score([1])


def test_a_networkx_graph_keeps_its_labels_and_weights():
    star = nx.Graph([("hub", (0, 1)), ("hub", "leaf")])
    assert co_gym.solve(co_gym.make_instance("vertex-cover", graph=star)).solution == ["hub"]
    star.nodes["hub"]["weight"] = 2.5
    result = co_gym.solve(co_gym.make_instance("vertex-cover", graph=star))
    assert (result.solution, result.objective) == ([(0, 1), "leaf"], 2)


@pytest.mark.parametrize("size", [3, 40])
def test_a_graph_without_edges_needs_no_cover(size):
    result = co_gym.solve(co_gym.make_instance("vertex-cover", graph=nx.empty_graph(size)), "exact")
    assert (result.solution, result.status, result.actions) == ([], "optimal", [size])


def test_sparse_weighted_graphs_conform():
    check_problem("vertex-cover", family="erdos-renyi", density=0.4, weighted=True)


@pytest.mark.parametrize("size", [30, 150])
def test_erdos_renyi_edges_are_distinct_and_evenly_spread(size):
    counts = np.zeros((size, size))
    for instance in VertexCover(family="erdos-renyi").test_instances(0, 300, size):
        ends, _ = edge_list(instance)
        assert len(np.unique(ends, axis=0)) == len(ends)
        counts[ends[:, 0], ends[:, 1]] += 1
    shares = counts[np.triu_indices(size, 1)] / 300
    assert shares.mean() == pytest.approx(0.15, abs=0.004)
    assert shares.std() == pytest.approx((0.15 * 0.85 / 300) ** 0.5, rel=0.15)


def test_barabasi_albert_degrees_are_like_those_of_networkx():
    ours = [np.diff(one.data.offsets) for one in VertexCover().test_instances(0, 200, 60)]
    theirs = [[d for _, d in nx.barabasi_albert_graph(60, 4, seed).degree] for seed in range(200)]
    assert np.mean(ours) == np.mean(theirs)
    assert np.std(ours) == pytest.approx(np.std(theirs), rel=0.03)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"edges": [(0, 0)]}, "itself"),
        ({"edges": [(0, 1), (2,)]}, "array of numbers"),
        ({"edges": [(0, 5)], "size": 3}, "below 3"),
        ({"edges": [(0, 1)], "weights": [1, -1]}, "0 or more"),
        ({"graph": nx.DiGraph([(0, 1)])}, "undirected"),
        ({"graph": nx.Graph()}, "number of nodes"),
    ],
)
def test_bad_graphs_are_refused(data, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.make_instance("vertex-cover", **data)
