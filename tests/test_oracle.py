import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import co_gym
from co_gym.catalog import CATALOG, entry_of, make_problem
from co_gym.envs import OracleInfo
from co_gym.rollouts import Rollouts, replay
from co_gym.solvers.oracles import state_graph

DETERMINISTIC = [name for name, entry in CATALOG.items() if not entry.problem.hides_outcomes]
VARIANTS = [
    *((name, {}) for name in DETERMINISTIC),
    ("tsp", {"insertion": True}),
    ("vertex-cover", {"weighted": True, "family": "erdos-renyi", "density": 0.4}),
    ("independent-set", {"weighted": True, "family": "erdos-renyi", "density": 0.4}),
    ("clique", {"weighted": True}),
    ("max-sat", {"weighted": True, "hard_share": 0.4}),
    ("integer-program", {"family": "covering", "upper_bound": 2}),
]
TINY = {
    "job-shop": 3,
    "flexible-job-shop": 3,
    "delaunay": 4,
    "integer-program": 3,
    "max-sat": 4,
    "run-length": 3,
    "sdvrp": 4,
}
RECTANGLE = co_gym.make_instance("tsp", coordinates=[(0, 0), (4, 0), (4, 3), (0, 3)])


def random_episode(instance, rng):
    rollouts, actions = Rollouts.of([instance]), []
    while not rollouts.state.done[0]:
        actions.append(int(rng.choice(np.flatnonzero(rollouts.state.mask[0]))))
        rollouts.step(np.array(actions[-1:]))
    return actions, rollouts.state


def by_every_continuation(instance, played):
    """Each action's value, from all the episodes that follow, with no two states merged."""
    rollouts = replay(instance, played)
    values, before = np.full(rollouts.state.mask.shape[1], -np.inf), rollouts.state.total[0]
    firsts = None
    while (moves := np.nonzero(rollouts.state.mask & ~rollouts.state.done[:, None]))[0].size:
        firsts = moves[1] if firsts is None else firsts[moves[0]]
        state = rollouts.state = rollouts.state.take(moves[0])
        rollouts.step(np.ascontiguousarray(moves[1]))
        good = state.done & ~state.failed
        np.maximum.at(values, firsts[good], state.total[good] - before)
    return values


@pytest.mark.parametrize(("name", "options"), VARIANTS)
def test_values_equal_those_of_brute_force_in_every_state_of_an_episode(name, options):
    rng = np.random.default_rng(0)
    for instance in make_problem(name, options).test_instances(0, 3, TINY.get(name, 5)):
        oracle, (actions, _) = co_gym.Oracle(instance), random_episode(instance, rng)
        for step in rng.permutation(len(actions) + 1):
            expected = by_every_continuation(instance, actions[:step])
            np.testing.assert_allclose(oracle.moves(actions[:step]).values, expected, atol=1e-9)


@pytest.mark.parametrize("name", DETERMINISTIC)
def test_regrets_add_up_to_the_distance_from_the_optimum(name):
    size = {"tsp": 18, "atsp": 12, "knapsack": 100, "delaunay": 4}.get(name, 8)
    size = 4 if name.endswith("job-shop") else size
    size = 30 if name in ("vertex-cover", "independent-set", "clique") else size
    assert entry_of(name).oracle.max_size >= size
    (instance,), rng = make_problem(name, {}).test_instances(1, 1, size), np.random.default_rng(1)
    oracle, played = co_gym.Oracle(instance), []
    while (optimal := np.flatnonzero(oracle.moves(played).optimal)).size:
        played.append(rng.choice(optimal))
    best = instance.problem.check(instance, instance.problem.solution(instance, played))
    if entry_of(name).exact is not None:
        assert best == pytest.approx(co_gym.solve(instance, "exact").objective)
    actions, _ = random_episode(instance, rng)
    objective = instance.problem.check(instance, instance.problem.solution(instance, actions))
    assert sum(oracle.regrets(actions)) == pytest.approx(abs(objective - best), abs=1e-9)


def test_a_diagonal_of_a_rectangle_costs_two():
    oracle = co_gym.Oracle(RECTANGLE)
    moves = oracle.moves([0])
    assert moves.values.tolist() == [-np.inf, -14, -16, -14]
    assert moves.optimal.tolist() == [False, True, False, True]
    assert oracle.regrets([0, 2, 3, 1]) == [0, 2, 2, 0]
    assert not oracle.moves([0, 1, 2, 3]).optimal.any()


@pytest.mark.parametrize(("added", "unit"), [(1e12, 1), (1e12, 0.1), (2e15, 1), (1, 1e-11)])
def test_a_large_amount_added_to_every_cost_hides_no_regret(added, unit):
    sides = np.array([[0, 12, 13, 5], [12, 0, 5, 13], [13, 5, 0, 12], [5, 13, 12, 0]])
    instance = co_gym.make_instance("tsp", costs=(added + unit * sides) * (sides > 0))
    regrets = co_gym.Oracle(instance).regrets([0, 2, 3, 1])
    assert regrets == pytest.approx([0, 2 * unit, 14 * unit, 0], rel=0.01, abs=0)


def test_a_masked_action_has_infinite_regret_and_ends_the_account():
    oracle = co_gym.Oracle(RECTANGLE)
    assert oracle.regrets([0, 2, 2, 1]) == [0, 2, np.inf, 0]
    assert oracle.regrets([7, 1]) == [np.inf, 0]
    with pytest.raises(co_gym.InputError, match="action 2 is not legal after 2 steps"):
        oracle.moves([0, 2, 2])
    with pytest.raises(co_gym.InputError, match="ends after 4 of these 5 actions"):
        oracle.regrets([0, 1, 2, 3, 0])


@pytest.mark.parametrize(("cover", "actions"), [([1, 2], [1, 2]), ([1, 0, 2], []), ([1, 2, 3], [])])
def test_a_solution_file_has_actions_only_if_they_replay(write, cover, actions):
    path = co_gym.make_instance("vertex-cover", edges=[(0, 1), (1, 2), (2, 3)])
    assert co_gym.solve(path, write("cover.json", str(cover))).actions == actions


def test_a_move_that_no_feasible_solution_follows_is_marked():
    # With 1 false, the four clauses rule out every value of 2 and 3, yet none of them is a unit.
    clauses = [[1, 2, 3], [1, 2, -3], [1, -2, 3], [1, -2, -3]]
    instance = co_gym.make_instance("max-sat", clauses=[[2]], hard=clauses)
    oracle = co_gym.Oracle(instance)
    assert oracle.moves().dead_ends.tolist() == [True, False, False, False, False, False]
    assert oracle.regrets([0, 1]) == [np.inf, 0]
    assert not oracle.moves([0]).optimal.any()


@pytest.mark.parametrize(
    ("name", "options", "size", "message"),
    [
        ("tsp", {}, 21, "up to size 20, not 21"),
        ("tsp", {"insertion": True}, 25, "up to size 9, not 25"),
        ("knapsack", {}, 101, "up to size 100"),
        ("spctsp", {}, 5, "revealed only in play"),
    ],
)
def test_what_is_out_of_reach_is_refused_with_the_limit(name, options, size, message):
    with pytest.raises(co_gym.InputError, match=message):
        co_gym.Oracle(make_problem(name, options).test_instances(0, 1, size)[0])


def test_a_small_instance_with_too_many_states_is_refused(monkeypatch):
    monkeypatch.setattr(state_graph, "MAX_MOVES", 100)
    with pytest.raises(co_gym.InputError, match="limits are 100 moves"):
        co_gym.Oracle(make_problem("cvrp", {}).test_instances(0, 1, 6)[0])


@pytest.mark.parametrize("name", ["tsp", "max-sat", "max-cut"])
def test_the_wrapper_reports_regrets_that_add_up_even_under_padding(name):
    env, rng = OracleInfo(gym.make(entry_of(name).env_id, size=(4, 7))), np.random.default_rng(0)
    for seed in range(5):
        _, info = env.reset(seed=seed)
        best, total, done = info["action_values"].max(), 0, False
        while not done:
            assert info["optimal_actions"].any()
            assert not (info["optimal_actions"] & ~env.unwrapped.action_masks()).any()
            action = rng.choice(np.flatnonzero(info["action_mask"]))
            was_optimal = info["optimal_actions"][action]
            _, reward, done, _, info = env.step(action)
            assert (info["regret"] == 0) == was_optimal
            total += reward + info["regret"]
        assert total == pytest.approx(best)


def test_the_wrapper_passes_gymnasiums_checks_and_survives_a_masked_action():
    env = OracleInfo(gym.make("co_gym/TSP-v0", size=5))
    with pytest.warns(UserWarning, match="different from the unwrapped"):
        check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert [env.step(1)[4]["regret"] for _ in range(3)] == [0, np.inf, 0]
    with pytest.raises(co_gym.InputError, match="up to size 20, not 50"):
        OracleInfo(gym.make("co_gym/TSP-v0", size=50))
