"""Dispatching as requests come in, and learning from days that run through time."""

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.problems import DynamicRouting
from co_gym_agents import Decision, Dispatcher
from co_gym_agents.run import Run
from co_gym_agents.training.timed_credit import timed_advantages


@pytest.mark.parametrize("solver", ["pretrained", "replanning", "scenarios", "nearest"])
def test_a_live_day_goes_as_its_replay_does(solver):
    """The dispatcher hears of no request before its release, nor of how many there will be."""
    (day,) = DynamicRouting(distribution="city").test_instances(0, 1, 40)
    dispatcher = Dispatcher(solver, start=(0.5, 0.5), closes=6, radius=0.5)
    coming = list(enumerate(day.data.requests.tolist()))
    now, served = max(0, day.data.requests[0, 2]), []
    while True:
        while coming and coming[0][1][2] <= now:
            name, (x, y, *rest) = coming.pop(0)
            dispatcher.add(name, (x, y), *rest)
        decision = dispatcher.decide(now)
        if decision.action == "serve":
            served.append(decision.request)
        elif not coming:
            break
        now = decision.arrival if decision.action == "serve" else coming[0][1][2]
    assert len(served) > 10
    assert served == [move for move in co_gym.solve(day, solver).solution if move >= 0]


def test_the_vehicle_is_followed_from_one_decision_to_the_next():
    dispatcher = Dispatcher("nearest", start=(0, 0), speed=2, radius=10, closes=20)
    assert dispatcher.decide(0) == Decision("wait", None, (0, 0), 0)
    dispatcher.add("later", (6, 8), release=9, deadline=12)
    dispatcher.add("first", (6, 8), release=1, deadline=7)
    assert dispatcher.decide(1) == Decision("serve", "first", (6, 8), 6)
    assert dispatcher.decide(3) == Decision("serve", "first", (6, 8), 6)
    assert dispatcher.decide(6) == Decision("move", None, (0, 0), 11)
    # Three hours on the way to the centre have taken it 6 from the request.
    assert dispatcher.decide(9) == Decision("serve", "later", (6, 8), pytest.approx(12))
    dispatcher.add("detour", (0, 1), release=9.5, deadline=11)
    assert dispatcher.decide(10, place=(0, 0)) == Decision("serve", "detour", (0, 1), 10.5)
    assert dispatcher.decide(21) == Decision("wait", None, (0, 1), 21)


def test_places_come_back_in_degrees():
    dispatcher = Dispatcher("nearest", start=(60, 10), speed=11.12, degrees=True)
    dispatcher.add("a", (60, 10.1), 0, 1)
    place, arrival = pytest.approx((60, 10.1)), pytest.approx(0.5, abs=1e-3)
    assert dispatcher.decide(0) == Decision("serve", "a", place, arrival)


@pytest.mark.parametrize(
    ("mistake", "fault"),
    [
        (lambda one: one.add("b", (0, 0), 3, 2), "'b' has a deadline before its release"),
        (lambda one: one.add("b", (0, 0), 3, 4, -1), "'b' has a negative prize"),
        (lambda one: one.add("b", (0, 0), 11, 12), "'b' is released after the day closes"),
        (lambda one: one.add("a", (0, 0), 3, 4), "'a' was added before"),
        (lambda one: one.add("b", (0, np.nan), 3, 4), "a place is a pair"),
        (lambda one: one.add("b", 7, 3, 4), "a place is a pair"),
        (lambda one: one.add("b", (0, 0), "9:00", 4), "release must be a finite number"),
        (lambda one: one.decide(0.5), "had already reached 1"),
        (lambda one: one.decide(2, place=(1, 2, 3)), "a place is a pair"),
        (lambda one: Dispatcher("exact", start=(0, 0)), "live solver"),
        (lambda one: one.add("b", (1e200, 0), 3, 4), "a place is a pair"),
    ],
)
def test_a_mistake_is_refused_and_changes_nothing(mistake, fault):
    dispatcher = Dispatcher("nearest", start=(0, 0), opens=1, closes=10)
    dispatcher.add("a", (3, 4), 1, 9)
    with pytest.raises(co_gym.InputError, match=fault):
        mistake(dispatcher)
    assert dispatcher.decide(1) == Decision("serve", "a", (3, 4), 6)


def test_a_move_gets_credit_for_what_follows_soon_and_not_for_the_rest_of_the_day():
    """Two rollouts step through the same times. One earns 2 at once, and the other 8 much later."""
    clocks = np.tile(np.array([0, 0.5, 5, 5.5, 9])[:, None, None], (1, 1, 2))
    totals = np.array([[0, 0], [2, 0], [2, 0], [2, 8], [2, 8]], float)[:, None]
    expected = np.array([[1, -1], [0, 0], [-4, 4], [0, 0]])
    assert timed_advantages(clocks, totals)[:, 0] == pytest.approx(expected)


def test_only_training_on_one_city_learns_a_map(tmp_path):
    days = co_gym.Dataset.generate("dynamic-routing", 12, 5, distribution="city", city=1)
    agents.train(instances=days, init="pretrained", steps=2, batch=4, out=tmp_path / "own")
    mixed = {"size": 8, "options": {"distribution": "mixed"}}
    agents.train("dynamic-routing", **mixed, steps=2, batch=4, out=tmp_path / "any")
    own, general = (Run(tmp_path / name).read_checkpoint()[0] for name in ("own", "any"))
    grid = DynamicRouting.blank_feature_count
    assert own["latest.first"][-grid:].any()
    assert not general["policy.first"][-grid:].any()
    assert general["policy.skip"][:-grid].any()

    dispatcher = Dispatcher(tmp_path / "own", start=(0.5, 0.5), closes=6, radius=0.5)
    dispatcher.add("alone", (0.9, 0.9), 0, 1)
    assert dispatcher.decide(0).request == "alone"
    for at in range(1, 6):
        dispatcher.add(at, (0.9, 0.9), at / 10, 0.7)
    assert dispatcher.decide(0.6).request in range(1, 6)
