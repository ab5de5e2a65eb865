"""The wrappers for other libraries and for graph networks."""

import gymnasium as gym
import networkx as nx
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import co_gym
from co_gym.catalog import CATALOG
from co_gym.envs import GraphObservation, RLlibObservation, TianshouObservation

MASK_KEYS = {
    GraphObservation: "action_mask",
    RLlibObservation: "action_mask",
    TianshouObservation: "mask",
}
every_wrapper = pytest.mark.parametrize("wrapper", MASK_KEYS)


@every_wrapper
@pytest.mark.parametrize("entry", CATALOG.values(), ids=list(CATALOG))
def test_an_episode_stays_in_the_space_and_shows_the_mask(wrapper, entry):
    env = wrapper(gym.make(entry.env_id, size=(2, 6)))
    (observation, info), ended = env.reset(seed=0), False
    while not ended:
        assert observation in env.observation_space
        assert (observation[MASK_KEYS[wrapper]] == info["action_mask"]).all()
        observation, _, ended, _, info = env.step(info["action_mask"].argmax())
    assert observation in env.observation_space
    assert info["feasible"]


@every_wrapper
def test_the_spec_makes_the_wrapped_env_again(wrapper):
    env = wrapper(gym.make("co_gym/VertexCover-v0", size=5))
    assert data_equivalence(gym.make(env.spec).reset(seed=0), env.reset(seed=0))


@every_wrapper
def test_anything_but_one_plain_env_is_refused(wrapper):
    twice = RLlibObservation(gym.make("co_gym/TSP-v0"))
    for env in (gym.make("CartPole-v1"), gym.make_vec("co_gym/TSP-v0", 2), twice, "co_gym/TSP-v0"):
        with pytest.raises(co_gym.InputError, match="takes one co-gym env"):
            wrapper(env)


def graph_of(env_id, **keywords):
    observation, _ = GraphObservation(gym.make(env_id, **keywords)).reset(seed=0)
    graph = observation["graph"]
    links = map(tuple, graph.edge_links.tolist())
    return observation, dict(zip(links, graph.edges[:, 0].tolist(), strict=True))


def test_a_graph_keeps_its_edges_in_both_directions():
    path = co_gym.make_instance("vertex-cover", graph=nx.path_graph(3))
    _, edges = graph_of("co_gym/VertexCover-v0", instance=path)
    assert edges == {(0, 1): 1, (1, 0): 1, (1, 2): 1, (2, 1): 1}


def test_points_are_joined_by_distance_over_the_diagonal():
    corners = co_gym.make_instance("tsp", coordinates=[[0, 0], [5, 0], [5, 5]])
    _, edges = graph_of("co_gym/TSP-v0", instance=corners)
    assert len(edges) == 6
    assert [edges[0, 1], edges[2, 1], edges[0, 2]] == pytest.approx([0.5**0.5, 0.5**0.5, 1])


def test_padding_and_bare_sets_have_no_edges():
    observation, edges = graph_of("co_gym/TSP-v0", size=(2, 30))
    assert len(observation["graph"].nodes) == 30 > observation["present"].sum()
    assert np.unique(list(edges)).tolist() == np.flatnonzero(observation["present"]).tolist()
    assert graph_of("co_gym/Knapsack-v0")[1] == {}


def test_the_flat_observation_is_in_the_order_of_its_keys_with_a_one_hot_focus():
    items = co_gym.make_instance("knapsack", weights=[1, 2], values=[4, 2], capacity=3)
    env = RLlibObservation(gym.make("co_gym/Knapsack-v0", instance=items))
    env.reset()
    mask, context, focus, present = [1, 0, 0], [1 / 3, 1 / 3], [0, 1], [1, 1]
    nodes = [0.5, 1, 2 / 3, 1, 0.5, 1 / 3]
    assert env.step(1)[0]["observations"] == pytest.approx(mask + context + focus + nodes + present)
