"""CVRP and SDVRP."""

import gymnasium as gym
import numpy as np
import pytest

import co_gym
from co_gym.catalog import CATALOG, entry_of
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.evaluation.references import references
from co_gym.problems.routing.cvrp import CVRP
from co_gym.problems.routing.sdvrp import SDVRP
from co_gym.rollouts import replay
from co_gym.solvers.base import Classical

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]
both = pytest.mark.parametrize("name", ["cvrp", "sdvrp"])


def rectangle(name, **changes):
    data = {"coordinates": RECTANGLE, "demands": [0, 6, 4, 5], "capacity": 10}
    return co_gym.make_instance(name, **data | changes)


def test_cvrp_by_hand():
    env = gym.make("co_gym/CVRP-v0", instance=rectangle("cvrp"))
    observation, _ = env.reset()
    assert observation["nodes"][:, 2].tolist() == pytest.approx([-1, 0.6, 0.4, 0.5])
    assert observation["action_mask"].tolist() == [False, True, True, True]
    steps = [env.step(stop) for stop in (1, 2, 0, 3)]
    assert [step[1] for step in steps] == [-4, -3, -5, -3 - 3]
    assert steps[0][0]["action_mask"].tolist() == [True, False, True, False]  # 4 fits; 5 does not
    assert steps[0][0]["context"].tolist() == pytest.approx([0.4, 1 / 3])
    assert steps[1][0]["focus"].tolist() == [0, 2]
    assert steps[2][0]["action_mask"].tolist() == [False, False, False, True]
    assert steps[3][4]["objective"] == 18


def test_sdvrp_by_hand():
    instance = rectangle("sdvrp")
    env = gym.make("co_gym/SDVRP-v0", instance=instance)
    env.reset()
    steps = [env.step(stop) for stop in (1, 3, 0, 3, 2)]
    assert steps[1][0]["nodes"][:, 3].tolist() == pytest.approx([0, 0, 0.4, 0.1])
    assert steps[1][0]["action_mask"].tolist() == [True, False, False, False]
    assert steps[4][4]["objective"] == instance.score([[1, 3], [3, 2]]) == 12 + 12


@pytest.mark.parametrize(
    ("name", "routes", "cause"),
    [
        ("cvrp", [[1, 3], [2]], "route 1 carries 11; the capacity is 10"),
        ("cvrp", [[1, 2]], "2 of 3"),
        ("cvrp", [[1, 2], [2, 3]], "repeats"),
        ("cvrp", [[0, 1, 2], [3]], "leaves the depot out"),
        ("cvrp", [1, 2, 3], "list of routes"),
        ("sdvrp", [[1, 3], [2]], "2 of 3 customers in full"),
        ("sdvrp", [[1, 2, 3], [3]], "route 1 has nothing to deliver to 3"),
        ("sdvrp", [[1, 2], [2, 3]], "route 2 has nothing to deliver to 2"),
    ],
)
def test_the_checker_names_the_fault(name, routes, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        rectangle(name).score(routes)


@both
def test_the_rules_hold_where_the_capacity_is_tight(name):
    check_problem(name, sizes=[4], capacity=9)
    costs = np.random.default_rng(0).integers(1, 50, (5, 5))
    check_exhaustively(co_gym.make_instance(name, costs=costs, demands=[0, 3, 4, 2, 5], capacity=6))


@both
def test_loads_are_exact(name):
    large = rectangle(name, demands=[0, 10**14, 1, 0], capacity=10**14)
    assert replay(large, [1]).state.mask[0].tolist() == [True, False, False, True]
    tenths = rectangle(name, demands=[0, 0.1, 0.2, 0.3], capacity=0.3)
    assert replay(tenths, [1, 2]).state.mask[0].tolist() == [True, False, False, False]
    assert -replay(tenths, [1, 2, 0, 3]).state.total[0] == tenths.score([[1, 2], [3]]) == 18


def test_seed_1234_is_kools_test_set():
    instances = CVRP().test_instances(1234, 10_000, 20)
    first = instances[0].data
    assert first.geometry[:2].ravel() == pytest.approx([0.1915194, 0.6221088, 0.5542694, 0.1809782])
    assert (first.demands[:6].tolist(), first.capacity) == ([0, 5, 3, 5, 8, 5], 30)
    assert sum(one.data.demands.sum() for one in instances) == 999_780
    assert SDVRP().test_instances(1234, 1, 50)[0].data.demands[1:6].tolist() == [9, 2, 7, 5, 7]
    assert CVRP().test_instances(1234, 1, 100)[0].data.demands[1:6].tolist() == [1, 3, 1, 4, 4]


def test_any_size_has_a_capacity():
    sizes = 1, 35, 100, 100_000
    assert [CVRP().test_instances(0, 1, n)[0].data.capacity for n in sizes] == [10, 35, 50, 250]


def test_savings_by_hand():
    """Joining 1 and 2 saves 4 + 5 - 3, 2 and 3 saves 5 + 3 - 4, and 1 and 3 saves 4 + 3 - 5."""
    result = co_gym.solve(rectangle("cvrp", labels=["depot", "a", "b", "c"]), "savings")
    assert (result.solution, result.actions) == ([["a", "b"], ["c"]], [1, 2, 0, 3])


def test_the_search_finds_the_optimum_that_savings_misses():
    solvers = "exact", "heuristic", "savings", "nearest-neighbour"
    table = co_gym.evaluate(solvers, problem="cvrp", size=14, instances=20)
    exact, search, savings, nearest = (record["gap_percent"] for record in table.results)
    assert exact == 0 <= search < 0.3 < savings < nearest


@both
@pytest.mark.parametrize("solver", ["heuristic", "savings", "pyvrp"])
def test_one_way_costs_are_driven_the_cheap_way(name, solver):
    costs = np.full((7, 7), 50)
    costs[[0, 3, 1, 2, 0, 6, 5, 4], [3, 1, 2, 0, 6, 5, 4, 0]] = 1
    instance = co_gym.make_instance(name, costs=costs, demands=[0] + [1] * 6, capacity=3)
    assert co_gym.solve(instance, solver).objective == 8


@both
def test_coincident_places(name):
    instance = co_gym.make_instance(name, coordinates=np.ones((9, 2)), demands=range(9), capacity=8)
    assert {co_gym.solve(instance, solver).objective for solver in CATALOG[name].solvers} == {0}


def test_splitting_saves_a_route_but_is_never_called_optimal():
    data = {"coordinates": [(0, 0)] + [(10, 0)] * 3, "demands": [0, 2, 2, 2], "capacity": 3}
    whole, split = (co_gym.make_instance(name, **data) for name in ("cvrp", "sdvrp"))
    assert (co_gym.solve(whole).objective, co_gym.solve(whole).status) == (60, "optimal")
    assert (co_gym.solve(split).objective, co_gym.solve(split).status) == (40, "feasible")
    assert [(one.value, one.status) for one in references([split], 1, False)] == [
        (40, "best-found")
    ]


def test_out_of_time_the_exact_solver_gives_routes_and_a_bound():
    result = co_gym.solve(CVRP().test_instances(0, 1, 19)[0], "exact", seconds=1e-6)
    assert result.status == "feasible"
    assert 0 < result.bound < result.objective


def test_beyond_pyvrps_size_references_fall_back_on_the_heuristic(monkeypatch):
    (instance,) = CVRP().test_instances(0, 1, 25)
    monkeypatch.setitem(entry_of("cvrp").heuristics, "pyvrp", Classical(None, max_size=24))
    (reference,) = references([instance], 5, quick=False)
    assert reference.status == "best-found"
    assert reference.value == co_gym.solve(instance, "heuristic").objective


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (
            {"demands": [0, 6, 11, 5], "labels": "dabc"},
            "'b' has a demand of 11, above the capacity",
        ),
        ({"demands": [6, 4, 5]}, "4 numbers: 0 for the depot"),
        ({"demands": [1, 6, 4, 5]}, "0 for the depot"),
        ({"demands": [0, -6, 4, 5]}, "0 or more"),
        ({"capacity": 0}, "above 0"),
        ({"coordinates": [(0, 0)]}, "number of customers"),
        ({"coordinates": None, "costs": -np.ones((4, 4))}, "0 or more"),
    ],
)
def test_bad_arrays_are_refused(changes, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        rectangle("cvrp", **changes)
