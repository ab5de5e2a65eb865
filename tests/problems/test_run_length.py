"""Run-length encoding, by hand."""

import numpy as np
import pytest

import co_gym
from co_gym.rollouts import Rollouts, replay


def encoding_of(text):
    return co_gym.make_instance("run-length", words=text.split())


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("a", "a 1"),
        ("yak yak 2 2 2 yak", "yak 2 2 3 yak 1"),
        ("x " * 20, "x 9 x 9 x 2"),
    ],
)
def test_the_answer_and_its_rewards(text, answer):
    result = co_gym.solve(encoding_of(text))
    assert (result.solution, result.status) == (answer.split(), "optimal")
    assert replay(result.instance, result.actions).state.total[0] == 1


def test_overlap_counts_runs_at_their_own_places():
    instance = encoding_of("a a b c")
    assert instance.score(["a", "1", "a", "1", "b", "1", "c", "1"]) == 2 / 5
    assert instance.score(["b", "1", "a", "2", "c", "1"]) == 1 / 5


@pytest.mark.parametrize(
    ("solution", "message"),
    [
        ("a 2", "add up to 2, not 3"),
        ("a b", "a count is"),
        ("5 3", "input lacks"),
        ("a", "in turn"),
    ],
)
def test_malformed_answers_are_named(solution, message):
    with pytest.raises(co_gym.InvalidSolution, match=message):
        encoding_of("a a b").score(solution.split())


def test_an_observation_says_of_a_new_word_only_that_it_is_unknown():
    first, second = (Rollouts.of([encoding_of(text)]).observe() for text in ("a a 3 b", "ü ü 3 10"))
    np.testing.assert_equal(first, second)


def test_text_must_be_split():
    with pytest.raises(co_gym.InputError, match="split the text"):
        co_gym.make_instance("run-length", words="a a b")
