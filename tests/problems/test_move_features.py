"""What the move features of ATSP, set cover, clique, matching and integer programs say."""

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import co_gym
from co_gym.problems.routing import assignment_moves
from co_gym.rollouts import Rollouts, replay


def features(instance, *actions):
    """(A, F) after the actions."""
    return replay(instance, actions).moves()[0]


def cheapest_assignment(costs, leaving, entered):
    part = costs[np.ix_(leaving, entered)]
    return part[linear_sum_assignment(part)].sum()


@pytest.mark.parametrize("seed", range(4))
def test_a_regret_is_what_the_move_adds_to_the_cheapest_assignment(seed):
    rng = np.random.default_rng(seed)
    costs = rng.random((12, 12)) - 0.3 * (seed % 2)
    rollouts = Rollouts.of([co_gym.make_instance("atsp", costs=costs)])
    np.fill_diagonal(costs, 1e6)
    home, *order = rng.permutation(12).tolist()
    for step, here in enumerate([home, *order[:-2]]):
        rollouts.step(np.array([here]))
        if step % 4 == 3:  # nobody asks where there is no choice, and the next step must catch up
            continue
        waiting = order[step:]
        forced = np.array([
            costs[here, city] + cheapest_assignment(costs, waiting, [*{*waiting} - {city}, home])
            for city in waiting
        ])  # fmt: skip
        found = rollouts.moves()[0, waiting]
        typical = np.abs(costs[[here, *waiting], rollouts.state.successors[0, [here, *waiting]]])
        regrets = found[:, 2] / (1 - found[:, 2]) * typical.mean() / 2
        np.testing.assert_allclose(regrets, forced - forced.min(), atol=1e-4)


def test_a_move_that_joins_two_subtours_is_seen_to():
    costs = np.full((4, 4), 9.0)
    costs[[0, 1, 2, 3], [1, 0, 3, 2]] = 1  # the subtours 0-1 and 2-3
    costs[[0, 3], [2, 1]] = 2  # 0, 2, 3, 1 is one tour
    on_path = features(co_gym.make_instance("atsp", costs=costs), 0)[:, 6]
    assert (on_path[1], on_path[2]) == (0.5, 1)


def test_a_matrix_too_hard_to_assign_in_one_step_is_finished_in_later_ones():
    size = 4 * assignment_moves.REPAIR_SCANS
    ranks = np.arange(size)
    rollouts = replay(co_gym.make_instance("atsp", costs=np.outer(ranks, ranks)), [0])
    described = []
    for city in range(1, 6):
        described.append(rollouts.moves()[0, :, 4].any())
        rollouts.step(np.array([city]))
    assert (described[0], described[-1]) == (False, True)


def test_the_sets_of_the_best_cover_have_better_odds_than_the_largest_set():
    rows = [range(7), range(7, 14)]
    blocks = [[0, 1, 2, 3, 7, 8, 9, 10], [4, 5, 11, 12], [6, 13]]
    found = features(co_gym.make_instance("set-cover", sets=rows + blocks))
    assert found[:, 5].argmax() == 2
    assert found[:2, 0].min() > 0 > found[2:, 0].max()


def test_a_node_of_a_clique_promises_more_than_a_hub():
    star, square = [(0, leaf) for leaf in range(1, 70)], [(70, 71), (70, 72), (70, 73)]
    square += [(71, 72), (71, 73), (72, 73), (70, 1)]
    found = features(co_gym.make_instance("clique", edges=star + square))
    assert found[:, 0].argmax() == 0
    assert found[[0, 70], 4] == pytest.approx([2 / 7, 4 / 9])  # cliques of 2 and 4, over 5


def test_the_edges_of_the_best_matching_have_a_margin_and_the_heaviest_has_none():
    path = co_gym.make_instance("matching", edges=[(0, 1), (1, 2), (2, 3)], weights=[2, 3, 2])
    margins = features(path, 1)[:, 3]
    # With its two rivals, the middle edge would lose 2 + 2 - 3: a third of the top weight.
    assert margins[[0, 2]] == pytest.approx([10 / 13, -10 / 13], abs=0.01)


def test_a_program_leans_to_the_items_that_pay_for_their_room():
    program = {"costs": [9, 2, 8, 1], "matrix": [[5, 5, 5, 5]], "row_upper": 10, "upper": 1}
    found = features(co_gym.make_instance("integer-program", **program, maximize=True))
    assert np.sign(found[4:8, 0]).tolist() == [1, -1, 1, -1]
    mirrored = {"costs": [-900, -200, -800, -100], "matrix": [[-1] * 4], "row_lower": -2}
    same = features(co_gym.make_instance("integer-program", **mirrored, upper=1))
    np.testing.assert_allclose(same, found, atol=1e-5)


@pytest.mark.parametrize(
    ("problem", "data"),
    [
        ("atsp", {"costs": np.zeros((5, 5))}),
        ("atsp", {"costs": np.where(np.eye(5, k=2), np.inf, 1e140)}),
        ("set-cover", {"sets": [range(4000), [0], [1]], "costs": [0, 0, 1e15]}),
        ("set-cover", {"sets": [[0, 1]] * 900, "costs": np.zeros(900)}),
        ("matching", {"edges": [(0, 1), (1, 2), (2, 0)], "weights": [0, -1e15, 1e-200]}),
        ("clique", {"edges": [(0, 1)], "size": 3, "weights": [0, 0, 0]}),
        ("matching", {"edges": [], "size": 3}),
        ("integer-program", {"costs": [0, 0], "upper": 1e9}),
        ("integer-program", {"costs": [1, -1], "matrix": [[1e6, 1e-6]], "row_upper": 5e6,
                             "row_lower": 5e6, "upper": 1e8}),
    ],
)  # fmt: skip
def test_extreme_numbers_stay_in_range(problem, data):
    rollouts = Rollouts.of([co_gym.make_instance(problem, **data)])
    while not rollouts.state.done[0]:
        assert (np.abs(rollouts.moves()) <= 1).all()
        rollouts.step(rollouts.state.mask.argmax(axis=1))
