"""A seed gives the episodes and the test sets that it gave in earlier releases."""

import pytest
import recording

# The checksums add up thousands of float32 values, whose last bits depend on the processor.
ROUNDING = 2e-4
VECTOR_EPISODES = [one for one in recording.stored("episodes") if one["given"]["kind"] == "vector"]


def test_an_env_plays_the_same_episodes(stored_episode):
    digest = recording.episodes(**stored_episode["given"])
    assert digest == pytest.approx(stored_episode["digest"], abs=ROUNDING), stored_episode["given"]


@pytest.mark.parametrize("record", VECTOR_EPISODES, ids=lambda record: record["name"])
def test_a_vector_env_plays_them_without_copying_too(record):
    given = record["given"]
    digest = recording.episodes(**given | {"keywords": given["keywords"] | {"copy": False}})
    assert digest == pytest.approx(record["digest"], abs=ROUNDING), given


def test_a_test_set_holds_the_same_instances(stored_test_set):
    given = stored_test_set["given"]
    digest = recording.evaluated_instances(**given)
    assert digest == pytest.approx(stored_test_set["digest"], abs=ROUNDING), given
