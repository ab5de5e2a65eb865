from dataclasses import replace

import pytest

import co_gym
from co_gym.catalog import entry_of, make_problem
from co_gym.solvers.automatic import automatic
from co_gym.solvers.base import Answer, Budget, Classical

RECTANGLE = co_gym.make_instance("tsp", coordinates=[(0, 0), (4, 0), (4, 3), (0, 3)])
ROUND, CROSSED = [0, 1, 2, 3], [0, 2, 3, 1]


def one(name, size, **options):
    return make_problem(name, options).test_instances(0, 1, size)[0]


def test_a_small_instance_is_proved_and_a_large_one_is_not_said_to_be():
    small, large = co_gym.solve(RECTANGLE), co_gym.solve(one("tsp", 600), seconds=0.2)
    assert (small.solver, small.status) == ("exact", "optimal")
    assert (large.solver, large.status) == ("iterated-search", "feasible")


@pytest.mark.parametrize(
    ("by_exact", "by_heuristic", "method"),
    [(CROSSED, ROUND, "guess"), (ROUND, CROSSED, "exact"), (None, ROUND, "guess")],
)
def test_without_a_proof_the_better_answer_is_kept_with_the_bound(by_exact, by_heuristic, method):
    exact = Classical(lambda *_: Answer(by_exact, bound=12))
    heuristics = {"guess": Classical(lambda *_: Answer(by_heuristic))}
    entry = replace(entry_of("tsp"), exact=exact, heuristics=heuristics, polish=None)
    answer = automatic(entry.heuristics, entry.exact, entry.polish).run(RECTANGLE, Budget(0.05))
    assert answer == Answer(ROUND, bound=12, method=method)


def test_a_problem_with_hidden_outcomes_is_tried_once():
    tries = []
    heuristics = {"guess": Classical(lambda *_: tries.append(1) or Answer([]))}
    automatic(heuristics, None, None).run(one("spctsp", 5), Budget(1))
    assert tries == [1]


@pytest.mark.parametrize("name", ["tsp", "atsp"])
def test_polish_with_a_time_goes_past_the_first_local_optimum(name):
    instance = one(name, 120)
    settled, searched = (
        co_gym.solve(instance, "nearest-neighbour", polish=True, seconds=seconds)
        for seconds in (None, 0.3)
    )
    assert searched.objective < settled.objective
