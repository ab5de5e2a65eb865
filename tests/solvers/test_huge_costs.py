"""One huge number, as people use for "never" or "always", must not blur a proof."""

import networkx as nx
import numpy as np
import pytest

import co_gym


def vertex_cover(rng, huge):
    edges = list(nx.gnp_random_graph(170, 0.02, seed=1).edges)
    return {"edges": edges, "size": 170, "weights": [huge, *rng.random(169)]}


def pctsp(rng, huge):
    return {
        "coordinates": rng.random((25, 2)),
        "prizes": [0, *rng.random(24)],
        "penalties": [0, huge, *rng.random(23) / 5],
        "quota": 4,
    }


def integer_program(rng, huge):
    matrix = rng.integers(1, 50, (4, 25))
    limits = {"row_lower": matrix.sum(axis=1) // 2, "upper": 1}
    return {"costs": [huge, *rng.random(24)], "matrix": matrix, **limits}


@pytest.mark.parametrize("make", [vertex_cover, pctsp, integer_program])
@pytest.mark.parametrize("huge", [1e9, 1e12])
def test_the_optimum_is_that_under_a_merely_large_cost(make, huge):
    problem = make.__name__.replace("_", "-")
    plain, blurred = (
        co_gym.solve(co_gym.make_instance(problem, **make(np.random.default_rng(0), cost)), "exact")
        for cost in (100, huge)
    )
    assert plain.status == "optimal"
    assert blurred.status != "optimal" or blurred.objective == pytest.approx(plain.objective)
    assert blurred.bound is None or blurred.bound <= plain.objective + 1e-6
