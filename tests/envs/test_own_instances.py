"""Envs over a user's instances, and snapshots of an episode."""

import gymnasium as gym
import numpy as np
import pytest

import co_gym
from co_gym import Dataset, InputError
from co_gym.catalog import CATALOG
from co_gym.envs import OracleInfo
from co_gym_agents.sb3 import ProblemVecEnv

RECTANGLE = [(0, 0), (4, 0), (4, 3), (0, 3)]


def first_legal(observation):
    return observation["action_mask"].argmax(axis=-1)


def finish(env, observation):
    """The objective of always playing the first legal action."""
    terminated = False
    while not terminated:
        assert env.observation_space.contains(observation)
        observation, _, terminated, _, info = env.step(first_legal(observation))
    return info["objective"]


def objectives(data):
    return [co_gym.solve(instance, first_legal).objective for instance in data]


@pytest.mark.parametrize("name", CATALOG)
def test_every_problem_plays_a_dataset_of_mixed_sizes(name):
    data, env_id = Dataset.generate(name, size=(4, 8), count=4), CATALOG[name].env_id
    wanted = objectives(data)
    env = gym.make(env_id, instances=data)
    chosen = [finish(env, env.reset(options={"instance": one})[0]) for one in data]
    assert chosen == pytest.approx(wanted)
    drawn = {round(finish(env, env.reset(seed=seed)[0]), 6) for seed in range(25)}
    assert drawn == {round(one, 6) for one in wanted}

    envs = gym.make_vec(env_id, 5, instances=data)
    observations, ends = envs.reset(seed=0)[0], []
    while len(ends) < 40:
        observations, _, terminated, _, infos = envs.step(first_legal(observations))
        ends += [round(infos["objective"][row], 6) for row in np.flatnonzero(terminated)]
    assert set(ends) == drawn


def test_a_generated_env_takes_one_instance_for_one_episode():
    env = gym.make("co_gym/TSP-v0", size=6, render_mode="rgb_array")
    rectangle = co_gym.make_instance("tsp", coordinates=RECTANGLE)
    observation, _ = env.reset(options={"instance": rectangle})
    assert observation["present"].tolist() == [True] * 4 + [False] * 2
    assert finish(env, observation) == 14
    assert env.render().ndim == 3
    assert env.reset()[0]["present"].all()


def test_vector_envs_take_an_instance_each():
    data = Dataset.generate("tsp", size=(4, 6), count=3, seed=1)
    envs = gym.make_vec("co_gym/TSP-v0", 3, size=6, autoreset_mode="Disabled")
    envs.reset(options={"instance": data[0]})
    chosen = np.array([False, True, True])
    observations, _ = envs.reset(options={"instance": data[1:], "reset_mask": chosen})
    totals = np.zeros(3)
    for _ in range(6):
        observations, rewards, *_ = envs.step(first_legal(observations))
        totals -= rewards
    assert totals == pytest.approx(objectives(data))

    sb3 = ProblemVecEnv("co_gym/TSP-v0", 3, instances=data)
    sb3.set_options([{"instance": one} for one in data])
    assert sb3.reset()["present"].sum(axis=1).tolist() == data.sizes


def test_what_does_not_fit_is_refused():
    points = co_gym.make_instance("tsp", coordinates=RECTANGLE)
    matrix = co_gym.make_instance("tsp", costs=np.ones((4, 4)))
    env = gym.make("co_gym/TSP-v0", size=3)
    for instance, cause in (
        (points, "of size 4 with 4 node rows, does not fit"),
        (matrix, "have points, not a graph or matrix"),
        (Dataset.generate("sort", 3, 1)[0], "a sort instance cannot be played as tsp"),
        ("a.tsp", "must come from co_gym.read"),
    ):
        with pytest.raises(InputError, match=cause):
            env.reset(options={"instance": instance})
    for keywords, cause in (
        (
            {"instances": [points, matrix]},
            "points in instance 0, and a graph or matrix in instance 1",
        ),
        ({"instances": [points], "size": 4}, "leave out size"),
        ({"instances": []}, "empty"),
    ):
        with pytest.raises(InputError, match=cause):
            gym.make("co_gym/TSP-v0", **keywords)


@pytest.mark.parametrize("name", CATALOG)
def test_a_snapshot_can_be_returned_to_again_and_again(name):
    env = gym.make(CATALOG[name].env_id, size=7)
    observation, _ = env.reset(seed=3)
    observation, *_ = env.step(first_legal(observation))
    snapshot, objective = env.unwrapped.get_state(), finish(env, observation)
    for target in (env, env, gym.make(CATALOG[name].env_id, size=7)):
        target.reset(seed=4)
        np.testing.assert_equal(target.unwrapped.set_state(snapshot), observation)
        assert finish(target, observation) == objective


def test_a_tree_search_over_snapshots_finds_the_optimum():
    instance = Dataset.generate("tsp", size=5, count=1)[0]
    env = gym.make("co_gym/TSP-v0", instance=instance).unwrapped

    def best(observation):
        snapshot, values = env.get_state(), []
        for action in np.flatnonzero(observation["action_mask"]):
            env.set_state(snapshot)
            after, reward, terminated, *_ = env.step(action)
            values.append(reward + (0 if terminated else best(after)))
        return max(values)

    assert -best(env.reset()[0]) == pytest.approx(co_gym.solve(instance, "exact").objective)


def test_the_oracle_follows_a_snapshot():
    rectangle = co_gym.make_instance("tsp", coordinates=RECTANGLE)
    env = OracleInfo(gym.make("co_gym/TSP-v0", instance=rectangle))
    env.reset()
    env.step(0)
    snapshot = env.unwrapped.get_state()
    assert env.step(1)[4]["regret"] == 0
    env.unwrapped.set_state(snapshot)
    assert env.step(2)[4]["regret"] == 2


def test_a_snapshot_of_another_env_is_refused():
    small, large = (gym.make("co_gym/TSP-v0", size=size).unwrapped for size in (4, 5))
    small.reset()
    with pytest.raises(InputError, match="other keywords"):
        large.set_state(small.get_state())
