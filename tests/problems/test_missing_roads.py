"""`inf` in a matrix of costs means that there is no road."""

import numpy as np
import pytest

import co_gym
from co_gym.errors import InputError, InvalidSolution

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
