from typing import get_args

import numpy as np
import pytest

import co_gym
from co_gym import InputError, InvalidSolution
from co_gym.conformance import check_exhaustively
from co_gym.problems.vrp.timetable import timetable
from co_gym.problems.vrp.vrp import VRP, Variant
from co_gym.rollouts import Rollouts, replay

# The depot and three customers at the corners of a 4 by 3 rectangle.
CORNERS = [(0, 0), (4, 0), (4, 3), (0, 3)]
NAMES = ["Depot", "Bakery", "Cafe", "Deli"]
ANY_TIME = (0, np.inf)


def day(**data):
    return co_gym.make_instance("vrp", **{"coordinates": CORNERS, "labels": NAMES} | data)


def legal(instance, actions):
    return np.flatnonzero(replay(instance, actions).state.mask[0]).tolist()


def test_a_timetable_worked_by_hand():
    windows = [(0, 40), (10, 12), (20, 25), ANY_TIME]
    times = timetable(
        day(windows=windows, service=2, demands=[0, 3, 4, 0], pickups=[0, 0, 0, 5]), [1, 2, 3]
    )
    assert times.arrival.tolist() == [6, 10, 15, 26, 31]
    assert times.start.tolist() == [6, 10, 20, 26, 31]
    assert times.departure.tolist() == [6, 12, 22, 28, 31]
    assert times.load.tolist() == [7, 4, 0, 5, 5]
    assert times.distance.tolist() == [0, 4, 7, 11, 14]


def test_a_van_leaves_later_to_keep_its_shift_short():
    windows = [(0, 40), (10, 12), (20, 25), ANY_TIME]
    times = timetable(day(windows=windows, service=2, max_duration=23), [1, 2, 3])
    assert (times.departure[0], times.start[1], times.duration) == (8, 12, 23)
    tighter = day(windows=windows, service=2, max_duration=22.5)
    with pytest.raises(InvalidSolution, match=r"route 1 takes 23; the limit is 22\.5"):
        tighter.score([NAMES[1:]])
    assert legal(tighter, [1, 2]) == [0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"windows": [ANY_TIME, ANY_TIME, (0, 6), ANY_TIME]}, "'Cafe' at 7; .* closes at 6"),
        ({"windows": [(0, 13), *[ANY_TIME] * 3]}, "ends at 14; it must end by 13"),
        ({"max_length": 13}, "is 14 long; the limit is 13"),
        ({"demands": [0, 1, 2, 3], "capacity": 5}, "carries 6; the capacity is 5"),
        ({"pickups": [0, 1, 2, 3], "capacity": 5}, "carries 6; the capacity is 5"),
        ({"pickups": [0, 1, 0, 0]}, "collects from 'Bakery' before it delivers to 'Cafe'"),
        ({"pickups": [0, 1, 1, 1], "lone_pickups": False}, "only collects"),
    ],
)  # fmt: skip
def test_the_checker_names_the_rule_and_the_mask_forbids_it(data, message):
    with pytest.raises(InvalidSolution, match=message):
        day(**data).score([NAMES[1:]])
    assert replay(day(**data), [1, 2, 3]).state.masked[0]


def test_routes_end_where_they_are_told_to():
    assert day().score([["Bakery", "Cafe"], ["Deli"]]) == 12 + 6
    assert day(open=True).score([["Bakery", "Cafe"], ["Deli"]]) == 7 + 3
    path = day(end="Bakery", vehicles=1)
    assert (path.size, path.labels) == (2, ["Depot", "Cafe", "Deli", "Bakery"])
    assert path.score([["Deli", "Cafe"]]) == 3 + 4 + 3
    with pytest.raises(InvalidSolution, match="2 routes; the fleet has 1"):
        path.score([["Deli"], ["Cafe"]])
    with pytest.raises(InvalidSolution):
        path.score([["Deli", "Cafe", "Bakery"]])


def test_an_end_with_a_demand_is_also_served():
    instance = day(end="Bakery", demands=[0, 1, 1, 1])
    assert instance.score([["Deli", "Cafe", "Bakery"]]) == 10
    assert "is also where the routes end" in instance.notes[0]


def test_a_failure_that_served_more_scores_higher_but_below_any_plan():
    instance = day(demands=[0, 3, 1, 1], capacity=3, vehicles=1)
    one, two, masked = (replay(instance, actions).state for actions in ([1], [2, 3], [2, 1]))
    assert one.failed[0]
    assert two.failed[0]
    longest_plan = day().score([[name] for name in NAMES[1:]])
    assert masked.total[0] < one.total[0] < two.total[0] < -longest_plan


def test_tenths_that_add_up_to_a_limit_meet_it():
    costs = [[0, 0.1, 9], [9, 0, 0.2], [0, 9, 0]]
    instance = co_gym.make_instance(
        "vrp", costs=costs, windows=[(0, 0.3)] * 3, max_length=0.3, max_duration=0.3
    )
    assert check_exhaustively(instance, dead_ends=True) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"windows": [ANY_TIME, (600, 540), ANY_TIME, ANY_TIME], "clock": True},
         "'Bakery' closes at 09:00, before it opens at 10:00"),
        ({"windows": [(0, 600)] * 4, "clock": True}, "need a speed or road times"),
        ({"demands": [0, 1, 1, 1], "pickups": [0, 1, 0, 0]}, "simultaneous pickup and delivery"),
        ({"end": "Bakry"}, "Bakery"),
        ({"end": "Bakery", "open": True}, "cannot also have an end"),
        ({"vehicles": 0}, "vehicles"),
        ({"service": [1, 2]}, "4 numbers"),
    ],
)  # fmt: skip
def test_bad_data_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        day(**data)


@pytest.mark.parametrize("variant", get_args(Variant))
def test_each_variant_meets_the_contract(variant):
    co_gym.check_problem("vrp", sizes=(1, 4), variant=variant)


@pytest.mark.parametrize("options", [{"max_duration": 0.9}, {"max_length": 0.5}, {}])
def test_mixed_days_have_no_dead_ends(options):
    problem, rng = VRP(distribution="mixed", **options), np.random.default_rng(0)
    rollouts = Rollouts(problem, problem.draw(rng, 500, 12))
    while not rollouts.state.done.all():
        assert np.abs(rollouts.moves()).max() <= 1
        rollouts.step((rng.random(rollouts.state.mask.shape) + rollouts.state.mask).argmax(axis=1))
    assert not rollouts.state.failed.any()


def test_the_mask_keeps_the_optimum_on_any_roads_and_limits():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(120):

        def sometimes(value, otherwise=None):
            return value if rng.random() < 0.4 else otherwise

        costs = np.where(rng.random((5, 5)) < 0.1, np.inf, rng.integers(1, 12, (5, 5)))
        opens, amounts = rng.integers(0, 20, 5), rng.integers(1, 5, 5) * (np.arange(5) > 0)
        collects, end = rng.random(5) < 0.3, sometimes(4)
        instance = co_gym.make_instance(
            "vrp", costs=costs, demands=amounts * ~collects, pickups=amounts * collects,
            capacity=sometimes(6), times=sometimes(rng.integers(1, 9, (5, 5))),
            windows=sometimes([(0, 45), *zip(opens[1:], opens[1:] + 10, strict=True)]),
            service=sometimes(1), vehicles=sometimes(rng.integers(1, 3)), end=end,
            open=end is None and sometimes(True, False), lone_pickups=sometimes(False, True),
            max_duration=sometimes(18), max_length=sometimes(18),
        )  # fmt: skip
        outcomes.append(check_exhaustively(instance, dead_ends=True) is None)
    assert 10 < sum(outcomes) < 80


def test_observations_do_not_depend_on_units():
    def seen(length, time, dawn):
        windows = dawn + time * np.array([(0, 40), (10, 12), (20, 25), ANY_TIME])
        instance = day(
            coordinates=length * np.array(CORNERS), windows=windows, service=2 * time,
            speed=length / time, max_duration=30 * time,
        )  # fmt: skip
        rollouts = replay(instance, [1])
        return *rollouts.observe_only().values(), rollouts.moves()

    for one, other in zip(seen(1, 1, 0), seen(1000, 60, 480), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-6)


def test_the_generator_draws_the_papers_days():
    days = VRP().draw(np.random.default_rng(0), 2000, 50)
    timed, limited = days.closes[:, 0] < np.inf, days.max_length < np.inf
    features = np.stack([timed, limited, days.collects.any(axis=1), ~days.home.any(axis=1)])
    variants = np.bincount(2 ** np.arange(4) @ features)
    assert len(variants) == 16
    assert variants.min() > 90
    assert set(days.capacity) == {40}
    assert set(days.demands[:, 1:].ravel()) == set(range(1, 10))
    assert days.collects[features[2], 1:].mean() == pytest.approx(0.2, abs=0.01)
    widths = days.closes[timed, 1:] - days.opens[timed, 1:]
    assert (widths.min(), widths.max()) == pytest.approx((0.18, 0.2), abs=1e-4)
