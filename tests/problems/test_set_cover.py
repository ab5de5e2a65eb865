from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse import csr_array

import co_gym
from co_gym.conformance import check_problem
from co_gym.problems.selection.set_cover import SetCover
from co_gym.rollouts import MAX_DENSE_ENTRIES, Rollouts, replay

# Greedy takes the four middle elements first, and then needs both halves as well.
TRAP = {"middle": [1, 2, 3, 4], "left": [0, 1, 2], "right": [3, 4, 5]}


def cover(**data):
    return co_gym.make_instance("set-cover", **data)


def test_three_sets_by_hand():
    instance = cover(sets=TRAP)
    assert co_gym.solve(instance, "greedy").solution == ["middle", "left", "right"]
    for solver in ("heuristic", "exact"):
        assert co_gym.solve(instance, solver).solution == ["left", "right"]
    with pytest.raises(co_gym.InputError, match="cover 5 of 6 elements"):
        instance.score(["middle", "left"])


def test_an_episode_by_hand():
    env = gym.make("co_gym/SetCover-v0", instance=cover(sets=TRAP, costs=[4, 2, 1]))
    seen, _ = env.reset()
    assert seen["nodes"][:, 0].tolist() == [1] * 3 + [-1] * 6
    assert seen["nodes"][:3, 1:3].tolist() == [[1, 1], [0.5, 0.75], [0.25, 0.75]]
    assert np.flatnonzero(seen["edges"][1]).tolist() == [3, 4, 5]
    assert (seen["edges"] == seen["edges"].T).all()
    seen, reward, *_ = env.step(1)
    assert (reward, seen["action_mask"].tolist()) == (-2, [True, False, True])
    assert seen["nodes"][:, 3].tolist() == [0, 1, 0, 1, 1, 1, 0, 0, 0]
    assert seen["nodes"][:3, 4].tolist() == [0.5, 0, 0.75]
    assert seen["context"].tolist() == [0.5]
    assert env.step(2)[4]["objective"] == 3


def test_lists_dicts_and_matrices_give_one_instance():
    matrix = np.array([[element in one for one in TRAP.values()] for element in range(6)])
    letters = [{"abcdef"[element] for element in one} for one in TRAP.values()]
    instances = [
        cover(sets=TRAP, costs={"left": 2, "right": 3, "middle": 1}),
        cover(sets=letters, costs=[1, 2, 3], elements=list("fedcba")),
        cover(sets=[np.repeat(one, 2) for one in TRAP.values()], costs=[1, 2, 3]),
        cover(matrix=matrix, costs=np.arange(1, 4)),
        cover(matrix=csr_array(matrix), costs=[1, 2, 3]),
    ]
    assert len({instance.content_hash() for instance in instances}) == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({}, "either sets or matrix"),
        ({"sets": []}, "number of sets"),
        ({"sets": [[]]}, "number of elements"),
        ({"sets": [1, 2]}, "collection"),
        ({"sets": ["ab"]}, "collection"),
        ({"sets": np.eye(2, dtype=bool)}, "as matrix"),
        ({"sets": [["a"]], "elements": ["a", "b"]}, "no set covers element 'b'"),
        ({"sets": [["a", "z"]], "elements": ["a"]}, "'z', which is not among"),
        ({"sets": TRAP, "costs": [1, 2]}, "shape"),
        ({"sets": TRAP, "costs": [1, 2, -1]}, "0 or more"),
        ({"sets": TRAP, "costs": {"left": 1}}, "labels as its keys"),
        ({"matrix": [[1, 0], [0, 0]]}, "no set covers element 1"),
        ({"matrix": [[1, 2]]}, "zeros and ones"),
        ({"matrix": [1, 1]}, "zeros and ones"),
    ],
)
def test_bad_data_is_refused(data, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        cover(**data)


def test_solvers_equal_enumeration_with_free_and_empty_sets():
    rng, choices = np.random.default_rng(0), np.array(list(product([0, 1], repeat=10)))
    for trial in range(30):
        matrix = rng.random((14, 10)) < 0.2
        matrix[:, 0] = False
        matrix[np.arange(14), rng.integers(1, 10, 14)] = True
        costs = rng.integers(0, 5, 10) if trial % 2 else rng.random(10)
        best = (choices @ costs)[(choices @ matrix.T).all(axis=1)].min()
        for solver in ("exact", "heuristic"):
            result = co_gym.solve(cover(matrix=matrix, costs=costs), solver)
            assert result.objective == pytest.approx(best)
            assert not replay(result.instance, result.actions).state.failed[0]


@pytest.mark.parametrize("options", [{"weighted": True, "density": 0}, {"density": 1}])
def test_its_options_conform(options):
    check_problem("set-cover", sizes=(1, 4), **options)


def test_the_heuristic_beats_greedy_and_repeats_for_a_seed():
    instances = SetCover().test_instances(0, 10, 50)
    greedy, first, again = (
        [co_gym.solve(one, name, seed=3) for one in instances]
        for name in ("greedy", "heuristic", "heuristic")
    )
    assert sum(one.objective for one in first) < sum(one.objective for one in greedy) - 5
    assert [one.solution for one in first] == [one.solution for one in again]


def test_out_of_time_exact_gives_a_cover_and_a_bound():
    (instance,) = SetCover().test_instances(0, 1, 400)
    result = co_gym.solve(instance, "exact", seconds=0.05)
    assert result.status == "feasible"
    assert 0 < result.bound < result.objective


def test_the_generator_has_dais_density_and_then_stays_linear():
    def sets_an_element(size):
        starts = SetCover().generate(np.random.default_rng(0), 10, size).element_starts
        return np.diff(starts).mean()

    assert sets_an_element(50) == pytest.approx(50 * (1 - 0.95 * (49 / 50) ** 2), rel=0.03)
    assert sets_an_element(2000) == pytest.approx(14.5, rel=0.01)
    rows = Rollouts.of(SetCover().test_instances(0, 1, 50)).batch.present.shape[1]
    assert rows == 250
    assert 1024 * rows**2 < MAX_DENSE_ENTRIES
    with pytest.raises(co_gym.InputError, match="memberships exceed"):
        SetCover(density=0.5).test_instances(0, 1, 50_000)
