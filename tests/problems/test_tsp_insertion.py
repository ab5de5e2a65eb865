import gymnasium as gym
import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.problems.routing.tsp import TSP
from co_gym.rollouts import replay


def test_a_rectangle_by_hand():
    """The diagonal there and back is 10, a corner adds 2, and the last one takes its far side."""
    instance = co_gym.make_instance("tsp", coordinates=[(0, 0), (4, 0), (4, 3), (0, 3)])
    env = gym.make("co_gym/TSP-v0", instance=instance, insertion=True, render_mode="rgb_array")
    env.reset()
    steps = [env.step(city) for city in (0, 2, 1, 3)]
    assert [step[1] for step in steps] == [0, -10, -2, -2]
    assert steps[1][0]["nodes"][:, 2].tolist() == [1, 0, 1, 0]
    assert steps[3][4]["objective"] == 14
    assert env.render().shape[2] == 3


def test_it_conforms():
    co_gym.check_problem("tsp", insertion=True)


def test_playing_in_index_order_is_random_insertion():
    for instance in TSP(insertion=True).test_instances(0, 10, 30):
        total = replay(instance, range(30)).state.total[0]
        assert -total == pytest.approx(co_gym.solve(instance, "random-insertion").objective)


def test_a_tour_gets_actions_only_if_they_build_it():
    problem = TSP(insertion=True)
    (instance,) = problem.test_instances(0, 1, 12)
    best = co_gym.solve(instance, "exact")
    assert -replay(instance, best.actions).state.total[0] == pytest.approx(best.objective)
    angles = np.arange(6) * np.pi / 3  # insertion never crosses itself on a convex polygon
    hexagon = problem.build(coordinates=np.stack([np.cos(angles), np.sin(angles)], axis=1))
    assert problem.actions(hexagon, [0, 3, 1, 4, 2, 5]) == []


def test_the_search_for_actions_gives_up_on_a_large_tour():
    """Without a bound on its work, this would take hours."""
    (instance,) = TSP(insertion=True).test_instances(0, 1, 100_000)
    result = co_gym.solve(instance, lambda instance: range(instance.size))
    assert result.feasible
    assert result.actions == []


def test_an_inserting_agent_solves_a_plain_instance(tmp_path):
    agent = agents.train("tsp", size=6, steps=2, options={"insertion": True}, out=tmp_path)
    result = agent.solve(TSP().test_instances(0, 1, 9)[0], decode="multistart")
    assert -replay(result.instance, result.actions).state.total[0] == pytest.approx(
        result.objective
    )
