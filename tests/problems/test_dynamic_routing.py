"""Dynamic routing's rules, rivals and bound, on days worked by hand and against brute force."""

import math
from itertools import permutations

import gymnasium as gym
import numpy as np
import pytest

import co_gym
from co_gym import peeking
from co_gym.problems import DynamicRouting
from co_gym.rollouts import Rollouts, replay
from co_gym.solvers.base import Budget, Classical
from co_gym.solvers.online import clairvoyant
from co_gym.solvers.online.dispatching import Playing, Replanning
from co_gym.solvers.online.exact_route import exact_route

POLICIES = ["nearest", "replanning", "scenarios", "pretrained"]


def day(requests, **settings):
    """From rows of x, y, release, deadline and prize, by name."""
    rows = np.array(list(requests.values()), float)
    options = {name: settings.pop(name) for name in ("speed", "radius", "city") if name in settings}
    return co_gym.make_instance(
        "dynamic-routing", coordinates=rows[:, :2], releases=rows[:, 2], deadlines=rows[:, 3],
        prizes=rows[:, 4], labels=list(requests), options=options,
        **{"start": (0, 0), "opens": 0} | settings,
    )  # fmt: skip


def triangle(**settings):
    """The legs are 5 from the start to a, 4 from a to b, and 3 from b back to c at the start."""
    requests = {"c": (0, 0, 10, 13, 4), "a": (3, 4, 0, 5, 2), "b": (3, 0, 0, 10, 1)}
    return day(requests, **settings)


def bound(instance):
    return clairvoyant.clairvoyant(instance, Budget()).bound


@pytest.mark.parametrize(
    ("moves", "prize"), [([], 0), (["b"], 1), (["a", "b", "wait", "c"], 7), (["wait", "c"], 4)]
)
def test_a_prize_is_earned_by_arriving_no_later_than_the_deadline(moves, prize):
    instance = triangle()
    assert instance.score(moves) == prize
    actions = instance.problem.actions(instance, instance.problem.from_labels(instance, moves))
    state = replay(instance, actions).state
    assert (state.done[0], state.failed[0], state.total[0]) == (True, False, prize)


@pytest.mark.parametrize(
    ("moves", "settings", "fault"),
    [
        (["b", "a"], {}, "reaches 'a' after its deadline"),
        (["a", "wait", "c"], {}, "reaches 'c' after its deadline"),
        (["a", "b", "c"], {}, "sets out for 'c' before its release"),
        (["b", "b"], {}, "serves the request 'b' twice"),
        (["wait", "wait", "c"], {}, "after the day has ended"),
        (["a", "b", "wait", "c"], {"closes": 12}, "reaches 'c' after its deadline"),
        (["a"], {"speed": 0.9}, "reaches 'a' after its deadline"),
    ],
)
def test_the_checker_names_the_rule_that_is_broken(moves, settings, fault):
    with pytest.raises(co_gym.InvalidSolution, match=fault):
        triangle(**settings).score(moves)


def test_a_drive_towards_a_stand_ends_at_the_next_release():
    """The stand lies at (6, 0). By time 2 the vehicle has gone 2 of the way, and has 3 to go."""
    instance = day({"far": (0, 9, 0, 1, 1), "late": (5, 0, 2, 5, 3)}, radius=10)
    assert instance.score(["east", "late"]) == 3
    assert replay(instance, [4]).state.vehicle[0] == pytest.approx([2, 0, 2])
    assert not replay(instance, [0]).state.mask[0, 10:].any()


def test_a_request_may_have_the_name_of_a_stand():
    instance = day({"east": (0, 1, 0, 1, 1), "late": (5, 0, 2, 5, 3)}, radius=10)
    assert (instance.score(["east"]), instance.score(["(east)", "late"])) == (1, 3)


def test_requests_without_names_keep_their_positions_though_they_are_sorted():
    instance = co_gym.make_instance(
        "dynamic-routing", coordinates=[(2, 0), (1, 0)], releases=[1, 0], deadlines=[2, 1],
        start=(0, 0),
    )  # fmt: skip
    assert co_gym.solve(instance, "nearest").solution == [1, 0]


def test_degrees_become_kilometres():
    """At latitude 60, a tenth of a degree east is 5.56 km."""
    instances = [
        day({"a": (60, 10.1, 0, 1, 1)}, start=(60, 10), degrees=True, speed=speed)
        for speed in (5.55, 5.57)
    ]
    assert [co_gym.solve(one, "nearest").objective for one in instances] == [0, 1]


def test_replanning_serves_the_urgent_request_that_the_nearest_rule_loses():
    instance = day({"near": (-1, 0, 0, 9, 1), "urgent": (2, 0, 0, 2, 3)})
    assert co_gym.solve(instance, "nearest").solution == ["near"]
    assert co_gym.solve(instance, "replanning").solution == ["urgent", "near"]


def test_on_a_busy_day_replanning_does_not_leave_the_demand_for_a_small_prize():
    busy = {f"busy {at}": (0, 0, at / 20, at / 20 + 0.3, 1) for at in range(20)}
    instance = day(busy | {"far": (0.5, 0.5, 0.5, 2, 0.1)}, radius=0.5)
    assert co_gym.solve(instance, "replanning").objective == 20
    assert co_gym.solve(instance, Classical(Playing(Replanning(least=0)))).objective == 11.1


@pytest.mark.parametrize("solver", [None, "nearest", "replanning", "scenarios"])
@pytest.mark.parametrize("count", [1, 36])
def test_nobody_holds_out_for_more_requests_if_all_came_at_once(solver, count):
    assert (
        co_gym.solve(day(dict.fromkeys(range(count), (3, 4, 0, 5, 2))), solver).objective
        == 2 * count
    )


@pytest.mark.parametrize("solver", POLICIES)
def test_decisions_do_not_depend_on_the_units(solver):
    (generated,) = DynamicRouting(distribution="city").test_instances(0, 1, 15)

    def moves(km, hours, pence):
        rows = generated.data.requests * [km, km, hours, hours, pence]
        area = {"start": (km / 2, km / 2), "radius": km / 2, "closes": 6 * hours}
        instance = day(dict(enumerate(rows)), speed=km / hours, **area)
        return co_gym.solve(instance, solver).actions

    assert moves(16, 64, 128) == moves(1, 1, 1)


@pytest.mark.parametrize(
    "requests",
    [
        dict.fromkeys(range(3), (0, 0, 0, 0, 0)),
        {at: (at, 0, at, at, 1e12) for at in range(3)},
        {at: (1e9 * at, 1e-9, 1.7e9 + at, 1e14, at) for at in range(3)},
        {at: (at % 7, at % 5, 0, 99, 1) for at in range(45)},
    ],
    ids=["all zero", "no time to spare", "far apart", "all at once"],
)
def test_odd_days_have_sound_features_and_every_policy_stays_within_the_bound(requests):
    instance = day(requests)
    results = [co_gym.solve(instance, solver) for solver in POLICIES]
    assert max(one.objective for one in results) <= bound(instance)
    rollouts = Rollouts.of([instance])
    for action in results[0].actions:
        assert (np.abs(rollouts.moves()) <= 1).all()
        rollouts.step(np.array([action]))


def best_by_brute_force(table, rate):
    best = 0.0
    for order in permutations(table.T.tolist()):
        place, time, value = (0, 0), 0.0, 0.0
        for x, y, release, deadline, prize in order:
            if (time := max(release, time + math.dist(place, (x, y)))) > deadline:
                break
            place, value = (x, y), value + prize * math.exp(-rate * time)
        best = max(best, value)
    return best


@pytest.mark.parametrize("rate", [0.0, 1.5])
def test_the_exact_route_equals_brute_force(rate):
    rng = np.random.default_rng(0)
    for _ in range(30):
        table = rng.uniform([-0.5, -0.5, -0.5, 0.2, 0], [0.5, 0.5, 1, 1.5, 1], (6, 5)).T.copy()
        table[3] += table[2]
        assert exact_route(table, rate, 3000)[0] == pytest.approx(best_by_brute_force(table, rate))


def test_the_clairvoyant_vehicle_sets_out_before_a_release():
    assert bound(triangle()) == pytest.approx(7)
    surprise = day({"a": (10, 0, 10, 10, 5), "b": (-10, 0, 10, 10, 3)})
    assert bound(surprise) == pytest.approx(5)
    assert co_gym.solve(surprise).objective == 0


def test_a_day_that_is_cut_into_parts_still_has_a_bound(monkeypatch):
    instances = DynamicRouting().test_instances(0, 5, 40)
    whole = np.array(list(map(bound, instances)))
    monkeypatch.setattr(clairvoyant, "MOST_LABELS", 200)
    in_parts = np.array(list(map(bound, instances)))
    assert (in_parts >= whole - 1e-9).all()
    assert whole.sum() < in_parts.sum() < sum(one.data.requests[:, 4].sum() for one in instances)


def test_an_evaluation_calls_its_references_bounds():
    (row,) = co_gym.evaluate(["nearest"], instances=[triangle()]).instances
    assert (row["reference"], row["reference_status"]) == (pytest.approx(7), "bound")


def test_a_named_city_keeps_its_hot_spots_from_day_to_day():
    def spread(**options):
        days = co_gym.Dataset.generate("dynamic-routing", 60, 30, **options)
        return np.array([one.data.requests[:10, :2].mean(axis=0) for one in days]).std(axis=0).sum()

    assert spread(distribution="city", city=3) < spread(distribution="city") / 2


def test_nobody_peeks_in_a_city_whose_hot_spots_are_known():
    instances = DynamicRouting("city", city=3).test_instances(0, 1, 20)
    peeking.check_observations(instances)
    peeking.check_decisions(instances, {solver: solver for solver in POLICIES})


def test_the_env_shows_only_released_requests():
    env = gym.make("co_gym/DynamicRouting-v0", instances=[triangle()])
    seen, _ = env.reset(seed=0)
    assert seen["action_mask"][10:].tolist() == [True, True, False]
    assert seen["nodes"][12].tolist() == [1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("row", "settings", "fault"),
    [
        ((0, 0, 5, 4, 1), {}, "the request 'a' has a deadline before its release"),
        ((0, 0, 5, 6, -1), {}, "the request 'a' has a negative prize"),
        ((0, 0, 5, 6, 1), {"closes": 4}, "the request 'a' is released after the day closes"),
        ((0, 0, 5, np.nan, 1), {}, "deadlines must be finite"),
        ((0, 0, 0, 1, 1), {"closes": 0}, "the day closes at 0, but opens only at 0"),
        ((0, 0, 0, 1, 1), {"speed": 0}, "speed must be from"),
        ((0, 0, 0, 1, 1), {"radius": -1}, "radius must be 0 or more"),
        ((0, 0, 0, 1, 1), {"city": 3}, "city needs distribution=city"),
        ((13, 52, 0, 1, 1), {"start": (52, 13), "degrees": True}, "swapped"),
    ],
)
def test_a_bad_day_is_refused(row, settings, fault):
    with pytest.raises(co_gym.InputError, match=fault):
        day({"a": row}, **settings)


@pytest.mark.parametrize(
    ("size", "solver"), [(5, "replanning"), (20, "scenarios"), (60, "pretrained")]
)
def test_the_default_solver_goes_by_the_size_of_the_day(size, solver):
    (instance,) = DynamicRouting().test_instances(1, 1, size)
    result = co_gym.solve(instance)
    assert (result.solver, result.actions) == (solver, co_gym.solve(instance, solver).actions)
    if solver == "pretrained":  # `check_problem` tries the default only on small days
        peeking.check_decisions([instance], {"the default": None})
