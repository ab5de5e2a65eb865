from fractions import Fraction
from itertools import combinations, permutations, product

import gymnasium as gym
import numpy as np
import pytest
from scipy import spatial

import co_gym
from co_gym.catalog import CATALOG
from co_gym.conformance import check_exhaustively
from co_gym.problems.sequences.convex_hull import ConvexHull, hull_corners
from co_gym.problems.sequences.delaunay import Delaunay, true_triangles
from co_gym.rollouts import Rollouts, replay

SQUARE_AND_ONE = [[0, 0], [4, 0], [4, 4], [0, 4], [2, 1]]
AWKWARD = {
    "one": [[1, 2]],
    "two": [[1, 2], [0, 0]],
    "all alike": [[3, 3]] * 3,
    "upright line": [[0, 2], [0, 0], [0, 1]],
    "line in tenths": [[0.1, 0.3], [0.3, 0.9], [0.2, 0.6], [0.7, 2.1]],
    "a duplicate": [[0, 0], [1, 0], [0, 0], [0, 1]],
    "on an edge": [[1, 0], [0, 0], [2, 0], [1, 1]],
    "square": [[0, 0], [1, 0], [1, 1], [0, 1]],
}


def plane(name, points, **more):
    return co_gym.make_instance(name, coordinates=points, **more)


def rewards(instance, actions):
    env = gym.make(CATALOG[instance.problem.name].env_id, instance=instance, on_masked="raise")
    env.reset()
    steps = [env.step(action) for action in actions]
    assert [step[2] for step in steps] == [False] * (len(actions) - 1) + [True]
    return [step[1] for step in steps]


def test_sorting_by_hand():
    """Of the pairs 10-20, 20-30 and 30-40, the order 30, 40, 10, 20 has two, and one more."""
    instance = co_gym.make_instance("sort", values=[30, 10, 40, 20], labels=list("cadb"))
    assert co_gym.solve(instance).solution == list("abcd")
    assert instance.score(list("cdab")) == 2 / 4
    assert instance.score(list("dcba")) == 0
    assert np.cumsum(rewards(instance, [0, 2, 1, 3])) == pytest.approx([0, 1 / 3, 1 / 4, 2 / 4])
    with pytest.raises(co_gym.InputError, match="3 of 4"):
        instance.score(list("abc"))


@pytest.mark.parametrize("values", [[5], [5, 5], [1, 2, 1, 2], [0, -1, 0, 3, 0]])
def test_with_ties_exactly_the_sorted_orders_score_one(values):
    instance = co_gym.make_instance("sort", values=values)
    check_exhaustively(instance)
    for order in permutations(range(len(values))):
        assert (instance.score(order) == 1) == ([values[i] for i in order] == sorted(values))


def test_a_hull_by_hand():
    instance = plane("convex-hull", SQUARE_AND_ONE)
    assert co_gym.solve(instance).actions == [0, 1, 2, 3, 0]
    assert instance.score([2, 1, 0, 3]) == 1
    assert sum(rewards(instance, [0, 4, 1, 2, 3, 0])) == pytest.approx(3 / 6)
    dented, crossed = (
        instance.problem.metrics(instance, one) for one in ([0, 4, 1, 2, 3], [0, 2, 1, 3, 4])
    )
    assert dented == {"accuracy": 0, "area_covered": 14 / 16, "simple_polygons": 1}
    assert crossed == {"accuracy": 0, "area_covered": None, "simple_polygons": 0}


def test_a_triangulation_by_hand():
    instance = plane("delaunay", SQUARE_AND_ONE)
    assert co_gym.solve(instance).solution == [[0, 3, 4], [0, 1, 4], [2, 3, 4], [1, 2, 4]]
    # One true triangle, its repeat and a wrong one, against four true ones.
    answer = [[4, 1, 0], [0, 1, 4], [0, 1, 2]]
    assert instance.score(answer) == 1 / 6
    assert sum(rewards(instance, [*np.ravel(answer), 5])) == pytest.approx(1 / 6)
    assert instance.problem.metrics(instance, answer) == {"accuracy": 0, "triangle_coverage": 0.25}
    assert rewards(instance, [5]) == [0]
    assert len(rewards(instance, [0, 1, 2] * 5)) == 15
    for wrong, cause in (
        ([[0, 1, 1]], "repeats"),
        ([[0, 1, 2]] * 6, "at most 5"),
        ([[0]], "three"),
    ):
        with pytest.raises(co_gym.InputError, match=cause):
            instance.score(wrong)


@pytest.mark.parametrize("size", [3, 4, 10, 50, 1000])
def test_the_truth_equals_scipys(size):
    for instance in ConvexHull().test_instances(0, 20, size):
        corners = spatial.ConvexHull(instance.data.points).vertices
        assert hull_corners(instance.data.successor) == np.roll(corners, -corners.argmin()).tolist()
    problem = Delaunay()
    for instance in problem.unstack(problem.generate(np.random.default_rng(0), 20, size), size):
        theirs = np.sort(spatial.Delaunay(instance.data.points).simplices)
        assert true_triangles(instance).tolist() == sorted(theirs.tolist())


@pytest.mark.parametrize("name", ["convex-hull", "delaunay"])
@pytest.mark.parametrize("points", AWKWARD.values(), ids=list(AWKWARD))
def test_awkward_points_have_a_perfect_answer(name, points):
    instance = plane(name, points)
    if name == "convex-hull" or len(points) < 4:
        assert check_exhaustively(instance) == 1
    for solver, seed in [("exact", 0), ("heuristic", 0), *(("random", seed) for seed in range(20))]:
        result = co_gym.solve(instance, solver, seed=seed)
        assert result.objective == 1 or solver == "random"
        assert replay(instance, result.actions).state.total[0] == pytest.approx(result.objective)
        instance.problem.metrics(instance, result.solution)


def test_what_is_true_of_awkward_points():
    def answers(name):
        kinds = "convex-hull", "delaunay"
        return [co_gym.solve(plane(kind, AWKWARD[name])).solution for kind in kinds]

    assert answers("all alike") == [[0], []]
    assert answers("line in tenths") == [[0, 3], []]
    assert answers("on an edge") == [[1, 2, 3], [[0, 1, 3], [0, 2, 3]]]
    assert answers("square") == [[0, 1, 2, 3], [[0, 2, 3], [0, 1, 2]]]
    assert plane("convex-hull", AWKWARD["a duplicate"]).score([2, 1, 3]) == 1
    assert plane("delaunay", AWKWARD["a duplicate"]).score([[2, 1, 3]]) == 1


def test_on_a_grid_triangles_have_empty_circles_and_fill_the_hull():
    rng = np.random.default_rng(0)
    for _ in range(30):
        points, area = rng.integers(0, 5, (16, 2)), Fraction(0)
        for a, b, c in points[true_triangles(plane("delaunay", points))]:
            (ux, uy), (vx, vy) = b - a, c - a
            signed = int(ux * vy - uy * vx)
            offsets = np.array([a, b, c]) - points[:, None]
            lifted = np.concatenate([offsets, (offsets**2).sum(axis=2, keepdims=True)], axis=2)
            assert signed
            assert (np.linalg.det(lifted).round() * signed <= 0).all()
            area += Fraction(abs(signed), 2)
        assert area == pytest.approx(spatial.ConvexHull(points).volume)


@pytest.mark.parametrize("name", ["convex-hull", "delaunay"])
def test_mirroring_shifting_and_scaling_change_no_truth(name):
    points = np.random.default_rng(0).integers(0, 6, (30, 2))
    answer = co_gym.solve(plane(name, points)).solution
    for x, y, swap in product([1, -1], [1, -1], [1, -1]):
        assert plane(name, (points * [x, y])[:, ::swap]).score(answer) == 1
    for moved in (points / 10, points * 100_003 + 10**12):
        assert plane(name, moved).score(answer) == 1
        assert co_gym.solve(plane(name, moved), "exact").objective == 1


@pytest.mark.parametrize("name", ["sort", "convex-hull", "delaunay"])
def test_only_the_inputs_tell_two_instances_apart(name):
    """So neither a mask nor any feature that changes can carry the answer."""
    rollouts = Rollouts.of(CATALOG[name].problem().test_instances(0, 6, 9))
    rng, inputs = np.random.default_rng(1), rollouts.layout.features
    assert inputs == (1 if name == "sort" else 2)
    while not rollouts.state.done.any():
        rollouts.step(np.full(6, rng.choice(np.flatnonzero(rollouts.state.mask[0]))))
        seen = rollouts.observe()
        seen["nodes"] = seen["nodes"][..., inputs:]
        assert all((a == b).all() for array in seen.values() for a, b in combinations(array, 2))


def test_an_evaluation_reports_the_papers_metrics():
    evaluation = co_gym.evaluate(["exact", "random"], problem="convex-hull", size=6, instances=30)
    exact, random = (record["metrics"] for record in evaluation.results)
    assert exact == {"accuracy": 1, "area_covered": 1, "simple_polygons": 1}
    assert random["accuracy"] < random["simple_polygons"] < 1
    assert 0 < random["area_covered"] < 1
    assert "area covered" in repr(evaluation)
    assert '"simple_polygons"' in evaluation.to_json()
    named = plane("delaunay", SQUARE_AND_ONE, labels=list("abcde"))
    (record,) = co_gym.evaluate("heuristic", instances=[named]).results
    assert record["metrics"] == {"accuracy": 1, "triangle_coverage": 1}
    (record,) = co_gym.evaluate("greedy", problem="knapsack", instances=1).results
    assert record["metrics"] == {}
