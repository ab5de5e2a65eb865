"""Online matching: its rules, its solvers against closed forms, and what rests on its oracle."""

import gymnasium as gym
import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.problems import OnlineMatching
from co_gym.problems.online.matching_costs import COST, outlook
from co_gym.solvers.base import Budget, Request
from co_gym.solvers.online import matching_dp
from co_gym.solving import find_solver
from co_gym.viewer.comparison import Comparison

RULES = ["stochastic-dp", "opportunity-cost", "resolving", "threshold", "greedy"]


def make(**data):
    return co_gym.make_instance("online-matching", **data)


def one_slot(*arrivals):
    """With the share t of the day left, the slot is worth 2(1 − exp(−2t)) until that reaches 1, at
    t = ln 2 / 2. With more time only `dear` is taken, and it is worth 3 − 2√2 exp(−t)."""
    weights = {"cheap": {"room": 1}, "dear": {"room": 3}}
    return make(weights=weights, rates={"cheap": 1, "dear": 1}, arrivals=arrivals, hours=(0, 10))


def worth(left):
    return 3 - 2**1.5 * np.exp(-left) if left > np.log(2) / 2 else 2 * (1 - np.exp(-2 * left))


def test_an_episode_offers_the_free_slots_that_fit():
    day = make(weights=[[2, 5], [0, 4]], rates=[1, 1], arrivals=[(0.1, 0), (0.5, 1), (0.75, 0)])
    env = gym.make("co_gym/OnlineMatching-v0", instances=[day])
    observation, _ = env.reset(seed=0)
    seen = []
    for action in (2, 0, 1):
        seen.append([observation["action_mask"].tolist(), observation["context"][0]])
        observation, reward, ended, _, _ = env.step(action)
        seen[-1] += [reward, ended]
    assert seen == [
        [[1, 1, 1], pytest.approx(0.9), 5, False],
        [[1, 0, 0], 0.5, 0, False],
        [[1, 1, 0], 0.25, 2, True],
    ]
    assert day.score([[0, 1], [2, 0]]) == 7


@pytest.mark.parametrize(
    ("solution", "fault"),
    [
        ([[0, 0], [0, 1]], "an arrival twice"),
        ([[0, 1], [1, 1]], "a slot twice"),
        ([[1, 0]], "arrival 1 does not fit slot 0"),
        ([[2, 0]], "an arrival that the day does not have"),
        ([[0, -1]], "a slot that the day does not have"),
        ([0, 1], "pairs"),
    ],
)
def test_the_checker_names_what_is_wrong(solution, fault):
    day = make(weights=[[2, 5], [0, 4]], rates=[1, 1], arrivals=[(0.1, 0), (0.5, 1)])
    with pytest.raises(co_gym.InvalidSolution, match=fault):
        day.score(solution)


def test_arrivals_out_of_order_are_sorted_and_keep_their_numbers():
    assert co_gym.solve(one_slot((9, "dear"), (1, "cheap")), "greedy").solution == [[1, "room"]]


@pytest.mark.parametrize("solver", [*RULES, "pretrained", None])
def test_a_day_on_which_nobody_comes_or_nothing_fits(solver):
    for day in one_slot(), make(weights=[[0, 0]], rates=[0], arrivals=[(1, 0)]):
        result = co_gym.solve(day, solver)
        assert (result.objective, result.solution) == (0, [])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"rates": [1, 1, 1]}, "rates do not fit the types: there are 3 rates"),
        ({"rates": {0: 1}}, "1 has no rate"),
        ({"rates": {0: 1, 1: 1, "vip": 1}}, "'vip' has a rate, but no weights"),
        ({"rates": [1, -1]}, "rates"),
        ({"rates": [1, 1e9]}, "the limit is 10,000"),
        ({"weights": [[1, np.nan], [1, 1]]}, "weights"),
        ({"arrivals": [(0.5, 2)]}, "the type 2, which has no weights"),
        ({"arrivals": [(1.5, 0)]}, "at 1.5 lies outside the hours"),
        ({"arrivals": [0.5]}, r"\(time, type\) pairs"),
        ({"hours": (5, 5)}, "must end after it starts"),
        ({"slots": [2]}, "the slot 2 has no weights"),
    ],
)
def test_bad_data_gets_one_line(change, fault):
    with pytest.raises(co_gym.InputError, match=fault) as raised:
        make(**{"weights": [[1, 2], [3, 4]], "rates": [1, 1]} | change)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("time", [0, 3, 6, 7, 9.5, 10])
def test_the_dp_and_the_estimate_have_one_slots_worth(time):
    day, left = one_slot((time, "cheap")), 1 - time / 10
    assert co_gym.Oracle(day).moves().values == pytest.approx([worth(left), 1], abs=2e-4)
    cost = outlook(day.data.weights, day.data.rates, np.ones(1, bool), left, 24, 0.002)[COST, 0]
    assert cost == pytest.approx(worth(left), abs=2e-3)


def test_the_dp_has_the_worth_of_like_slots():
    """They earn E min(N, 3) for N arrivals. The estimate takes slots to be independent."""
    day = make(weights=[[1, 1, 1]], rates=[2], arrivals=[(0, 0)])
    none, one, two = np.exp(-2) * np.array([1, 2, 2])
    expected = [3 - 3 * none - 2 * one - two] + [1 + 2 - 2 * none - one] * 3
    assert co_gym.Oracle(day).moves().values == pytest.approx(expected, abs=1e-5)


def test_the_dp_agrees_with_small_steps_of_time():
    (day,) = OnlineMatching(fit=0.6).test_instances(0, 1, 9)  # more sets than fill one block
    weights, rates, sets = day.data.weights, day.data.rates, np.arange(2**9)
    without, values = sets[:, None] & ~(1 << np.arange(9)), np.zeros(2**9)
    for _ in range(500):
        costs = np.where(without == sets[:, None], np.inf, values[:, None] - values[without])
        values = values + rates @ (weights[:, None] - costs).max(axis=2, initial=0) / 500
    table = matching_dp.table_of(day)
    table.fill()
    assert table.values[-1] == pytest.approx(values, rel=3e-3)


@pytest.mark.parametrize("solver", [*RULES[:3], "pretrained"])
def test_a_good_policy_holds_a_slot_early_and_keeps_the_one_that_others_need(solver):
    assert co_gym.solve(one_slot((1, "cheap")), solver).solution == []
    assert co_gym.solve(one_slot((1, "cheap"), (9, "cheap")), solver).solution == [[1, "room"]]
    day = make(weights=[[5, 4], [6, 0]], rates=[0.1, 2], arrivals=[(0, 0), (0.5, 1)])
    assert co_gym.solve(day, solver).solution == [[0, 1], [1, 0]]
    assert co_gym.solve(day, "greedy").solution == [[0, 0]]


@pytest.mark.parametrize("solver", [*RULES, "pretrained"])
def test_the_unit_of_weight_changes_no_decision(solver):
    for day in OnlineMatching().test_instances(4, 3, 8):
        data, plain = day.data, co_gym.solve(day, solver).solution
        arrivals = list(zip(data.times[: data.arrival_count], data.types, strict=False))
        for unit in 2.0**-40, 2.0**30:
            scaled = make(weights=unit * data.weights, rates=data.rates, arrivals=arrivals)
            assert co_gym.solve(scaled, solver).solution == plain


def test_the_rivals_rank_as_the_manual_says():
    solvers = ["stochastic-dp", "heuristic", "resolving", "threshold", "greedy", "pretrained"]
    found = co_gym.evaluate(solvers, problem="online-matching", size=6, instances=20).results
    *regrets, agent = (one["metrics"]["expected_regret_percent"] for one in found)
    assert regrets == sorted(regrets)
    assert regrets[0] == 0
    assert max(agent, regrets[1]) < 0.2


def test_an_evaluation_tells_regret_from_what_nobody_could_know():
    # The best policy holds out for `dear`, which never comes. Greedy is lucky, but was wrong.
    rows = co_gym.evaluate(
        ["stochastic-dp", "greedy"], instances=[one_slot((1, "cheap"))]
    ).instances
    names = "gap_percent", "expected_regret_percent", "unforeseeable_percent"
    assert [row["reference_status"] for row in rows] == ["bound"] * 2
    assert [rows[0][name] for name in names] == [100, 0, 100]
    assert [rows[1][name] for name in names] == pytest.approx(
        [0, 100 * worth(0.9) - 100, 100], 1e-3
    )


def test_the_viewer_shows_expected_regret_beside_hindsight():
    day = one_slot((1, "cheap"), (5, "dear"))
    played, best = Comparison(day, [find_solver(day, "greedy")], Request()).tracks
    assert played.regrets == pytest.approx([worth(0.9) - 1, 0], abs=1e-4)
    assert played.verdict == "Weight 1: 66.67% worse than with hindsight"
    assert (best.title, best.actions) == ("with hindsight", [0, 1])


@pytest.mark.parametrize(
    ("slots", "rate", "fault"), [(17, 1, "it has 17 slots"), (16, 5000, "too many for the DP")]
)
def test_a_dp_beyond_its_size_gets_one_line_and_the_default_goes_on(slots, rate, fault):
    day = make(weights=np.ones((1, slots)), rates=[rate], arrivals=[(1, 0)])
    for ask in (
        (lambda: co_gym.solve(day, "stochastic-dp")),
        (lambda: agents.Matcher(RULES[0], day=day)),
    ):
        with pytest.raises(co_gym.InputError, match=fault):
            ask()
    with pytest.raises(co_gym.InputError, match="the oracle"):
        co_gym.Oracle(day)
    assert co_gym.solve(day).objective == 1
    (row,) = co_gym.evaluate(["greedy"], instances=[day]).instances
    assert (row["gap_percent"], row["expected_regret_percent"]) == (0, None)


def test_the_default_solver_is_the_dp_where_it_fits():
    small, large = (OnlineMatching().test_instances(0, 1, size)[0] for size in (8, 30))
    assert co_gym.solve(small).solver == "stochastic-dp"
    assert co_gym.solve(large).solver == "pretrained"


@pytest.mark.parametrize("name", RULES[:3])
def test_when_time_runs_out_the_threshold_plays_and_that_is_said(name):
    (day,) = OnlineMatching().test_instances(RULES.index(name) + 50, 1, 7)
    answer = find_solver(day, name)[1].run(day, Budget(0))
    assert answer.solution == co_gym.solve(day, "threshold").solution
    assert "time ran out" in answer.reason


@pytest.mark.parametrize("solver", [*RULES, "pretrained"])
def test_a_live_loop_decides_as_a_replay_does(solver):
    for day in OnlineMatching(distribution="mixed").test_instances(3, 3, 8):
        data = day.data
        matcher = agents.Matcher(solver, day=make(weights=data.weights, rates=data.rates))
        slots = map(matcher.decide, data.times[: data.arrival_count], data.types)
        matches = [[arrival, slot] for arrival, slot in enumerate(slots) if slot is not None]
        assert matches == co_gym.solve(day, solver).solution != []


def test_a_live_loop_refuses_a_bad_arrival_and_goes_on():
    matcher = agents.Matcher(day=one_slot())
    assert matcher.decide(2, "cheap") is None
    for now, kind, fault in [
        (1, "dear", "had already reached 2"),
        (11, "dear", "outside the hours"),
        ("9:00", "dear", "finite number"),
        (9, "deer", "deer"),
    ]:
        with pytest.raises(co_gym.InputError, match=fault):
            matcher.decide(now, kind)
    assert [matcher.decide(3, "dear"), matcher.decide(4, "dear")] == ["room", None]


def test_days_with_other_slots_and_types_share_an_env():
    days = [one_slot((1, "cheap")), make(weights=np.eye(3) * 7, rates=[1] * 3, arrivals=[(0, 2)])]
    env = gym.make("co_gym/OnlineMatching-v0", instances=days, move_features=True)
    agent = agents.load("pretrained", problem="online-matching")
    for day, reward in zip(days, (0, 7), strict=True):
        observation, _ = env.reset(options={"instance": day})
        assert env.step(agent.act(observation))[1:3] == (reward, True)
