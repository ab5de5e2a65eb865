import json

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import co_gym
import co_gym_agents as agents
from co_gym.solvers.base import Request
from co_gym_agents.policies import held_karp
from co_gym_agents.policies.tour_moves import COUNT, Map, candidates

SMALL = {"size": 8, "batch": 2, "rollouts": 4, "width": 16, "layers": 1}


def map_of(points):
    return Map.of(np.float32(points)[None], np.ones((1, len(points)), bool))


def test_the_tree_is_the_cheapest_under_its_penalties():
    rng = np.random.default_rng(0)
    points, members = rng.random((40, 2)), rng.random(40) < 0.7
    known, tree = map_of(points), held_karp.new_tree(64)
    penalties = known.penalties[0]
    count = held_karp.tag(tree, members, penalties)
    held_karp.grow(tree, known.edges, 0, int(members.argmax()), count)

    costs = cdist(points, points) + penalties + penalties[:, None] + 1
    cities = tree[held_karp.ORDER, 1:count]
    wanted = minimum_spanning_tree(costs[np.ix_(members, members)]).sum()
    assert costs[cities, tree[held_karp.PARENT, cities]].sum() == pytest.approx(wanted, abs=1e-3)
    assert tree[held_karp.EXCESS].sum() == -2


def test_the_ascent_closes_most_of_the_gap_between_the_tree_and_the_tour():
    points = np.random.default_rng(0).random((30, 2))
    optimum = co_gym.solve(co_gym.make_instance("tsp", coordinates=points), "exact").objective

    def bound(penalties):
        costs = cdist(points, points) + penalties + penalties[:, None] + 1
        one_trees = (
            minimum_spanning_tree(costs[np.ix_(rest, rest)]).sum()
            + np.sort(costs[city, rest])[:2].sum()
            for city, rest in enumerate(~np.eye(30, dtype=bool))
        )
        return max(one_trees) - 2 * penalties.sum() - 30

    shortfall = optimum - bound(map_of(points).penalties[0].astype(float))
    assert 0 < shortfall < (optimum - bound(np.zeros(30))) / 4


def test_a_city_that_would_be_stranded_comes_before_a_nearer_one():
    # From 1, the way home to 0 leads through 2 and 3, and 4 lies the other way.
    known = map_of([(0, 0), (0.7, 0), (0.6, 0), (0.3, 0), (0.85, 0)])
    mask, focus = np.array([[[0, 0, 1, 1, 1]]], bool), np.array([[[0, 1]]])
    found = candidates(*known[:2], known.units, mask, focus, known.penalties[None])[0, 0]
    assert found[:, COUNT].tolist() in ([4, 2, 3, -1, -1, -1], [4, 3, 2, -1, -1, -1])
    assert found[0, 4] == 0 < found[1, 4]  # the cities that hang below each


def test_acting_a_beam_of_one_and_a_padded_batch_play_the_same_tours(tsp_run):
    agent = agents.load(tsp_run)
    cities = [co_gym.Dataset.generate("tsp", size=size, count=1)[0] for size in (40, 31)]
    tours = [agent.solve(one, decode="greedy").actions for one in cities]
    assert [one.actions for one in agent.answers(cities, Request(decode="greedy"))] == tours
    assert agent.solve(cities[0], decode="beam", samples=1).actions == tours[0]
    env = gym.make("co_gym/TSP-v0", instances=cities[:1])
    for _ in range(2):
        seen, played = env.reset(seed=0)[0], []
        for _ in range(40):
            played.append(agent.act(seen))
            seen = env.step(played[-1])[0]
        assert played == tours[0]


@pytest.mark.parametrize("points", [[(1, 1)], [(0, 0), (1, 1)], [(3, 3)] * 9, [(0, 0), (1, 1)] * 5])
def test_tiny_maps_and_cities_on_one_spot(points, tsp_run):
    cities = co_gym.make_instance("tsp", coordinates=points)
    wanted = 2 * 2**0.5 * (len(set(points)) - 1)
    assert co_gym.solve(cities, tsp_run, decode="multistart").objective == pytest.approx(wanted)


def test_a_network_without_the_features_keeps_the_first_format_and_can_gain_them(tmp_path):
    plain = agents.train("tsp", steps=2, move_features=False, out=tmp_path / "plain", **SMALL)
    stored = json.loads((tmp_path / "plain" / "config.json").read_text())
    assert stored["format_version"] == 1
    assert "move_features" not in stored | stored["settings"]

    how = {"init": plain, "size": 8, "steps": 1, "learning_rate": 1e-12}
    grown = agents.train(move_features=True, out=tmp_path / "grown", **how)
    assert json.loads((tmp_path / "grown" / "config.json").read_text())["move_features"]
    cities = co_gym.Dataset.generate("tsp", size=12, count=1)[0]
    assert grown.solve(cities).solution == plain.solve(cities).solution
    with pytest.raises(co_gym.InputError, match="are for move_features True, not False"):
        agents.train(move_features=False, out=tmp_path / "less", **how | {"init": grown})


@pytest.mark.parametrize(
    ("problem", "given"),
    [("knapsack", {}), ("tsp", {"preset": "paper"}), ("tsp", {"options": {"insertion": True}})],
)
def test_features_that_do_not_exist_are_refused(problem, given, tmp_path):
    with pytest.raises(co_gym.InputError, match="move_features needs"):
        agents.train(problem, size=5, move_features=True, out=tmp_path / "run", **given)
