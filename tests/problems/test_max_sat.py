from itertools import product

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse import csr_array

import co_gym
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.problems.logic.max_sat import MaxSAT
from co_gym.rollouts import replay
from co_gym.solvers.logic import exact_max_sat


def formula(clauses, **keywords):
    return co_gym.make_instance("max-sat", clauses=clauses, **keywords)


def random_clauses(rng, size, count, shortest=0):
    """With repeated literals, opposite ones and, unless `shortest` forbids it, empty clauses."""
    lengths = np.maximum(rng.choice(4, count, p=[0.03, 0.22, 0.45, 0.3]), shortest)
    return [(rng.integers(1, size + 1, one) * rng.choice([-1, 1], one)).tolist() for one in lengths]


def test_three_variables_by_hand():
    """With 1 false and the others true, only the fourth clause is lost."""
    instance = formula([[1, 2], [-1], [-3, 2], [-2], [3]], weights=[4, 3, 1, 1, 2])
    assert instance.score([1, -2, 3]) == 7
    assert co_gym.solve(instance, "exact").solution == [-1, 2, 3]
    env = gym.make("co_gym/MaxSAT-v0", instance=instance)
    observation, _ = env.reset()
    assert observation["nodes"][:, 0].tolist() == [1] * 3 + [-1] * 5
    assert (
        observation["edges"][5, :3].tolist() == observation["edges"][:3, 5].tolist() == [0, 1, -1]
    )
    observation, reward, *_ = env.step(4)  # 2 is true
    assert (reward, observation["action_mask"].tolist()) == (5, [1, 0, 1, 1, 0, 1])
    assert observation["nodes"][3:, 5].tolist() == [1, 0, 1, -1, 0]
    assert env.step(0)[1] == 3
    assert env.step(5)[4]["objective"] == 10


def test_hard_clauses_force_literals_down_a_chain():
    env = gym.make("co_gym/MaxSAT-v0", instance=formula([[4]], hard=[[-1, 2], [-2, -3], [-4, -4]]))
    assert env.reset()[0]["action_mask"].tolist() == [1, 1, 1, 1, 1, 1, 1, 0]
    assert env.step(4)[0]["action_mask"].tolist() == [0, 0, 1, 1, 0, 1, 0, 0]


def test_a_dead_end_fails_the_episode():
    env = gym.make("co_gym/MaxSAT-v0", instance=formula([[1]], hard=[[-1, 2], [-1, -2]]))
    env.reset()
    _, reward, terminated, _, info = env.step(2)
    assert (reward, terminated, info["feasible"], info["masked_action"]) == (-1, True, False, False)


@pytest.mark.parametrize("hard", [[[1], [-1]], [[]], [[1, 2], [1, -2], [-1, 2], [-1, -2]]])
def test_contradictory_hard_clauses_are_proved_infeasible(hard):
    instance = formula([[1]], hard=hard)
    assert co_gym.solve(instance, "exact").status == "infeasible"
    played = co_gym.solve(instance, "random")
    assert (played.status, len(played.actions)) == ("unknown", 1)


def test_whoever_satisfies_the_whole_formula_has_proved_it_optimal():
    result = co_gym.solve(formula([[1, 2], [-1, 2]]), "greedy")
    assert (result.status, result.bound, result.remark) == (
        "optimal",
        2,
        "every clause is satisfied",
    )
    result = co_gym.solve(formula([[1], [-1]]), "greedy")
    assert (result.status, result.remark) == ("feasible", "unsatisfied weight 1")
    assert "that has weight" in co_gym.solve(formula([[1], [-1]], weights=[1, 0])).remark


def test_tiny_formulas_with_hard_clauses_exhaustively():
    rng, optima = np.random.default_rng(0), []
    for _ in range(150):
        size = int(rng.integers(1, 5))
        soft, hard = (random_clauses(rng, size, rng.integers(most)) for most in (7, 6))
        instance = formula(soft, weights=rng.integers(0, 9, len(soft)) / 4, hard=hard, size=size)
        optima.append(check_exhaustively(instance, dead_ends=True))
        for solver in ("exact", "heuristic"):
            result = co_gym.solve(instance, solver)
            assert result.objective == optima[-1]
            if result.feasible:
                assert replay(instance, result.actions).state.total[0] == optima[-1]
    assert 10 < optima.count(None) < 100


@pytest.mark.parametrize("by_highs", [False, True])
def test_each_exact_method_equals_brute_force_without_the_heuristics_help(monkeypatch, by_highs):
    monkeypatch.setattr(exact_max_sat, "local_search", lambda *_: exact_max_sat.Answer(None))
    monkeypatch.setattr(exact_max_sat, "ENUMERATION_SIZE", 0 if by_highs else 9)
    monkeypatch.setattr(exact_max_sat, "ROUND_WORK", 2000)  # so that it has to resume
    rng, truths = np.random.default_rng(1), np.array(list(product([-1, 1], repeat=9)))

    def holds(clause):
        return (truths[:, np.abs(clause) - 1] == np.sign(clause)).any(axis=1)

    for _ in range(30):
        soft, hard = random_clauses(rng, 9, 30, 1), random_clauses(rng, 9, 14, 2)
        weights = rng.random(30)
        scores = (weights @ list(map(holds, soft)))[np.all(list(map(holds, hard)), axis=0)]
        result = co_gym.solve(formula(soft, weights=weights, hard=hard, size=9), "exact")
        assert result.status == ("optimal" if len(scores) else "infeasible")
        assert result.objective == pytest.approx(max(scores, default=None))


def test_generated_hard_clauses_and_weights_conform():
    check_problem("max-sat", sizes=(1, 2, 4), weighted=True, hard_share=0.3, clause_length=2)


def test_the_heuristic_is_repeatable_and_beats_greedy():
    instances = MaxSAT().test_instances(0, 10, 30)
    exact, search, greedy = (
        sum(co_gym.solve(one, solver).objective for one in instances)
        for solver in ("exact", "heuristic", "greedy")
    )
    assert exact == search > greedy + 10
    assert len({str(co_gym.solve(instances[0], "heuristic").solution) for _ in range(3)}) == 1


def test_out_of_time_the_exact_solver_gives_a_bound_and_claims_no_proof():
    (instance,) = MaxSAT(clauses_per_variable=10).test_instances(0, 1, 200)
    result = co_gym.solve(instance, "exact", seconds=0.2)
    assert result.status == "feasible"
    assert result.objective < result.bound <= 2000


def test_a_sparse_matrix_and_labels():
    instance = formula(csr_array([[1, 0], [-1, -1]]), labels=["rain", "sun"])
    assert co_gym.solve(instance).solution == [["rain", True], ["sun", False]]
    assert instance.score({"sun": True, "rain": True}) == 1
    with pytest.raises(co_gym.InputError, match="no value for 'sun'"):
        instance.score([["rain", True]])


@pytest.mark.parametrize(
    ("solution", "cause"),
    [([1], "sets 1 of 2"), ([1, -1], "repeats"), ([1, 3], "not have"), ([-1, 2], "hard clause")],
)
def test_the_checker_names_the_fault(solution, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        formula([[2]], hard=[[1]]).score(solution)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"clauses": [[0, 1]]}, "count from 1"),
        ({"clauses": [1, 2]}, "list of lists"),
        ({"clauses": [[3]], "size": 2}, "literal 3 is out of range"),
        ({"clauses": [[10**9]]}, "number of variables"),
        ({"clauses": [[1]], "weights": [1, 2]}, "shape"),
        ({"clauses": [[1]], "weights": [-1]}, "0 or more"),
        ({"clauses": csr_array([[2]])}, "-1, 0 and 1"),
    ],
)
def test_bad_arrays_are_refused(keywords, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        formula(**keywords)


@pytest.mark.parametrize("clauses", [[], [[], [1, -1], list(range(1, 40))], [[1, 2]] * 9000])
def test_odd_formulas_are_drawn(clauses, tmp_path):
    co_gym.watch(formula(clauses, size=40), "greedy", out=tmp_path / "last.png")
