import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse import coo_array

import co_gym
import co_gym_agents as agents
from co_gym.conformance import check_exhaustively, check_problem
from co_gym.problems.logic.integer_program import IntegerProgram, pairs_of
from co_gym.rollouts import replay

ENV = "co_gym/IntegerProgram-v0"


def program(costs, matrix=None, **keywords):
    return co_gym.make_instance("integer-program", costs=costs, matrix=matrix, **keywords)


def workshop(sign=1):
    """The most of 5 chairs + 4 tables + 100 is at 4 chairs; negated, it is the least."""
    return program(
        [5 * sign, 4 * sign], [[6, 4], [1, 2]], row_upper=[24, 6], maximize=sign > 0,
        offset=100 * sign, labels=["chairs", "tables"],
    )  # fmt: skip


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("family", ["packing", "covering"])
def test_two_variables_by_hand_in_either_sense(sign, family):
    instance = workshop(sign)
    assert instance.data.upper.tolist() == [4, 3]  # which only the rows imply
    env = gym.make(ENV, instance=instance, family=family)
    assert env.reset()[0]["action_mask"].tolist() == [1, 1, 1, 1, 0]
    assert env.step(2)[1] == 115  # 3 or 4 chairs, so at most one table
    _, reward, terminated, _, info = env.step(3)  # a table, which leaves room for 3 chairs
    assert (reward, terminated, info["objective"]) == (4, True, 119 * sign)
    result = co_gym.solve(instance, "exact")
    assert (result.objective, result.bound) == (120 * sign, 120 * sign)
    assert result.solution == [["chairs", 4], ["tables", 0]]
    assert instance.score({"tables": 1, "chairs": 0}) == 104 * sign


def test_the_sense_reaches_evaluation_and_the_cache():
    both = [program([1, 2], upper=3, offset=1, maximize=sense) for sense in (True, False)]
    assert both[0].content_hash() != both[1].content_hash()
    records = co_gym.evaluate("random", instances=both).instances
    assert [record["reference"] for record in records] == [10, 1]
    assert all(record["gap_percent"] >= 0 for record in records)
    assert (IntegerProgram.maximize, IntegerProgram("covering").maximize) == (True, False)


def test_an_agent_solves_a_model_and_its_mirror_image_alike(tmp_path):
    agents.train("integer-program", size=4, steps=1, out=tmp_path / "run")
    records = co_gym.evaluate(tmp_path / "run", instances=[workshop(1), workshop(-1)]).instances
    assert records[0]["objective"] == -records[1]["objective"] >= 100
    assert records[0]["gap_percent"] == records[1]["gap_percent"]


def test_a_program_fixed_from_the_start_takes_one_step():
    env = gym.make(ENV, instance=program([2, 3], [[1, 1]], row_lower=2, upper=1))
    assert env.reset()[0]["action_mask"].tolist() == [0, 0, 0, 0, 1]
    _, reward, terminated, _, info = env.step(4)
    assert (reward, terminated, info["objective"]) == (-5, True, 5)


@pytest.mark.parametrize(
    "keywords",
    [
        {"matrix": [[1, 1, 1]], "row_lower": 4, "upper": 1},
        {"lower": 0.2, "upper": 0.8},
        {"matrix": [[0, 0, 0]], "row_lower": 1, "upper": 1},
        {"matrix": [[1, 1, 0], [0, 1, 1], [1, 0, 1]], "row_lower": 1, "row_upper": 1},
    ],
)
def test_an_infeasible_program_is_proved_so_and_fails_in_one_step(keywords):
    instance = program([1, 1, 1], **keywords)
    assert co_gym.solve(instance, "exact").status == "infeasible"
    env = gym.make(ENV, instance=instance, render_mode="rgb_array")
    _, reward, terminated, _, info = env.step(env.reset()[0]["action_mask"].argmax())
    assert (terminated, info["feasible"], info["masked_action"]) == (True, False, False)
    assert reward < 0
    env.render()


@pytest.mark.parametrize("unit", [1, 0.1])
def test_tiny_programs_with_rows_of_every_sense_exhaustively(unit):
    """In tenths, many sums meet their limits only up to rounding."""
    rng, optima = np.random.default_rng(0), []
    for _ in range(60):
        size, rows = rng.integers(1, 4), rng.integers(4)
        lower = rng.integers(-3, 3, size)
        upper = lower + rng.integers(0, 4, size)
        matrix = rng.integers(-4, 5, (rows, size))
        limits = matrix @ rng.integers(lower, upper + 1) + rng.integers(-2, 3, rows)
        below, above = rng.choice([0, 2, np.inf], (2, rows))
        costs, keywords = rng.integers(-5, 6, size), {"lower": lower, "upper": upper, "offset": 7}
        keywords["maximize"] = rng.random() < 0.5
        instance, whole = (
            program(
                costs, matrix * scale, row_lower=(limits - below) * scale,
                row_upper=(limits + above) * scale, **keywords,
            )
            for scale in (unit, 1)
        )  # fmt: skip
        optima.append(check_exhaustively(instance, dead_ends=True))
        assert co_gym.solve(whole, "heuristic").objective == optima[-1]
        result = co_gym.solve(instance, "exact")
        assert result.status == ("infeasible" if optima[-1] is None else "optimal")
        assert result.objective == optima[-1]
        for solution in instance.problem.candidates(instance):
            assert_playable_if_feasible(instance, solution)
    assert 5 < optima.count(None) < 40


def assert_playable_if_feasible(instance, solution):
    try:
        instance.problem.check(instance, solution)
    except co_gym.InputError:
        return
    state = replay(instance, instance.problem.actions(instance, solution)).state
    assert (state.done[0], state.failed[0], pairs_of(state.low[0])) == (True, False, solution)


@pytest.mark.parametrize("family", ["packing", "covering"])
def test_generated_general_integers_conform(family):
    check_problem("integer-program", (1, 2, 3), family=family, upper_bound=3, rows_per_variable=1)


@pytest.mark.parametrize("family", ["packing", "covering"])
def test_the_heuristic_is_repeatable_and_far_closer_than_greedy(family):
    instances = IntegerProgram(family).test_instances(0, 6, 24)
    search, greedy = co_gym.evaluate(["heuristic", "greedy"], instances=instances).results
    assert 0 <= search["gap_percent"] < 1 < greedy["gap_percent"]
    assert len({str(co_gym.solve(instances[0], "heuristic").solution) for _ in range(3)}) == 1


def test_wide_ranges_take_few_steps_and_lose_no_digits():
    instance = program([0.1, 1], [[1, -1]], row_lower=3, row_upper=3, lower=[-1e12, 0], upper=1e12)
    result = co_gym.solve(instance, "exact")
    assert (result.solution, len(result.actions) <= 41) == ([[0, 3], [1, 0]], True)
    assert replay(instance, result.actions).state.total[0] == pytest.approx(-0.3, abs=1e-15)


def test_rows_that_shave_ranges_for_ever_do_not_hang():
    instance = program([1, 1], [[1, -1], [-1, 1]], row_upper=-1, upper=10**12)
    assert co_gym.solve(instance, "random").status == "unknown"


def test_a_large_coefficient_cannot_turn_highs_tolerance_into_a_false_optimum():
    """To HiGHS, 5e-8 of the second variable is zero, and yet it pays for 5 of the first."""
    instance = program([-1, 9], [[1, -1e8]], row_upper=0, upper=[5, 1])
    assert co_gym.solve(instance, "exact").objective == 0


@pytest.mark.parametrize("family", ["packing", "covering"])
def test_out_of_time_the_exact_solver_claims_no_proof(family):
    (instance,) = IntegerProgram(family).test_instances(0, 1, 400)
    result = co_gym.solve(instance, "exact", seconds=0.3)
    assert result.status == "feasible"
    assert result.bound is None or (result.bound > result.objective) == (family == "packing")


def test_bounds_pass_down_a_chain_of_sparse_rows():
    matrix = coo_array(([1, -1, 1, -1], ([0, 0, 1, 1], [0, 1, 1, 2])))
    instance = program([1, 1, 1], matrix, row_upper=0, upper=[np.inf, np.inf, 4], maximize=True)
    assert co_gym.solve(instance).objective == 12


@pytest.mark.parametrize(
    ("solution", "cause"),
    [
        ({"chairs": 4, "tables": 1}, "constraint 1 is 28"),
        ({"chairs": -1, "tables": 0}, "'chairs' is -1"),
        ({"chairs": 0.5, "tables": 0}, "whole"),
        ({"chairs": 1}, "no value for 'tables'"),
        ({"chairs": 1, "tables": 1, "beds": 1}, "'beds' is not a variable"),
        ([["chairs", 1], ["chairs", 1]], "repeats"),
    ],
)
def test_the_checker_names_the_fault(solution, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        workshop().score(solution)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"matrix": [[1, -1]], "row_upper": 3, "labels": "ab"}, "'a' has no upper bound"),
        ({"lower": -np.inf, "upper": 1}, "no lower bound"),
        ({"matrix": [[1, 2, 3]]}, "shape"),
        ({"matrix": [[1, np.nan]]}, "finite"),
        ({"matrix": [[1, 1e-12]]}, "outside"),
        ({"upper": [1, 2, 3]}, "one number or 2"),
        ({"upper": np.nan}, "must hold numbers"),
        ({"matrix": [[1e9, 1]], "upper": 1e9}, "exactly"),
        ({"upper": 1, "maximize": "no"}, "True or False"),
    ],
)
def test_bad_arrays_are_refused(keywords, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        program([1, 1], **keywords)
