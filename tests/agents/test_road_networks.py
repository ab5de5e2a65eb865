"""The shipped agents on matrices with missing or prohibitive roads."""

import numpy as np
import pytest

import co_gym

DECODERS = ["greedy", "sample", "beam", "multistart", "active-search", "rebuild"]


@pytest.mark.parametrize("problem", ["tsp", "atsp", "cvrp", "sdvrp", "op", "pctsp", "spctsp"])
def test_a_huge_cost_is_played_as_a_missing_road(problem, road_network):
    settings = {} if problem == "spctsp" else {"decode": "beam", "samples": 30}
    missing, *others = (
        co_gym.solve(road_network(problem, 20, 12, cost), "pretrained", **settings).objective
        for cost in (np.inf, 1e9, 1e18)
    )
    best = co_gym.solve(road_network(problem, 20, 12), "heuristic").objective
    assert missing == pytest.approx(best, rel=0.25)
    assert others == pytest.approx([missing] * 2, rel=0.05)


@pytest.mark.parametrize("decode", DECODERS)
def test_every_decoder_copes(decode, road_network):
    samples = {"greedy": None, "active-search": 256}.get(decode, 16)

    def solve(instance):
        return co_gym.solve(instance, "pretrained", decode=decode, samples=samples)

    assert solve(road_network("tsp", 12, 8)).objective < 6
    for cost in (np.inf, 1e18):
        costs = road_network("tsp", 12, 8).data.geometry
        costs[0, 2:] = costs[2:, 0] = cost  # a tour needs two roads at each city
        result = solve(co_gym.make_instance("tsp", costs=costs))
        assert result.status == "unknown" or result.objective >= 1e18
