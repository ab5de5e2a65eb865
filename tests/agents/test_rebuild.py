import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.catalog import make_problem
from co_gym_agents.decoding import decoders, rebuild
from co_gym_agents.policies.base import Policy


def cities(size, **options):
    return make_problem("tsp", options).test_instances(0, 1, size)[0]


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(rebuild, "STRETCHES", (12, 6))
    monkeypatch.setattr(decoders, "MOST_AT_ONE_GO", 40)


def test_a_large_tour_is_rebuilt_by_default_and_sweeps_only_shorten_it(tsp_run):
    few, more = (co_gym.solve(cities(150), tsp_run, samples=samples) for samples in (1, 12))
    assert (few.decode, co_gym.solve(cities(40), tsp_run).decode) == ("rebuild", "greedy")
    assert more.objective < few.objective < co_gym.solve(cities(150), "nearest-neighbour").objective


def test_the_network_never_sees_more_than_a_stretch(tsp_run, monkeypatch):
    monkeypatch.setattr(Policy, "max_nodes", 12)
    assert co_gym.solve(cities(200), tsp_run, samples=1).feasible
    with pytest.raises(co_gym.InputError, match="limit is 12; decode by rebuild"):
        co_gym.solve(cities(200), tsp_run, decode="greedy")


@pytest.mark.parametrize("size", [1, 2, 3, 4, 13, 37])
def test_any_size_and_coincident_cities_give_a_tour_even_with_no_time(tsp_run, size):
    points = np.random.default_rng(0).integers(3, size=(size, 2))
    instance = co_gym.make_instance("tsp", coordinates=points)
    for seconds in (None, 1e-6):
        assert co_gym.solve(instance, tsp_run, decode="rebuild", seconds=seconds).feasible


def test_new_places_join_the_cheaper_leg_in_their_order_along_it():
    points = np.array([(0, 0), (9, 0), (9, 9), (0, 9), (3, -1), (1, -1), (-1, 2)], float)
    assert rebuild._joined(points, np.arange(4), np.arange(4, 7)).tolist() == [0, 5, 4, 1, 2, 3, 6]


@pytest.mark.parametrize(
    ("problem", "settings"), [("tsp", {"options": {"insertion": True}}), ("atsp", {})], ids=str
)
def test_an_agent_that_cannot_rebuild_stays_greedy(tmp_path, problem, settings):
    agent = agents.train(problem, size=5, steps=1, out=tmp_path, **settings)
    assert agent.solve(cities(50)).decode == "greedy"


def test_an_agent_of_one_size_is_refused():
    with pytest.raises(co_gym.InputError, match="an agent of any size"):
        co_gym.solve(cities(30), "untrained:seq2seq", decode="rebuild")


def test_only_round_trips_through_points_are_rebuilt():
    (instance,) = make_problem("cvrp", {}).test_instances(0, 1, 10)
    with pytest.raises(co_gym.InputError, match="one round trip through points"):
        co_gym.solve(instance, "untrained", decode="rebuild")
