"""Online matching: the shipped agent beside the best policy and the classical rules.

`small` and `large` play fresh days of 10 and of 100 slots, and depend on no clock. They take about
three and four minutes. `decisions` times a live loop for a few seconds, on a quiet machine.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from common import save

import co_gym
from co_gym.evaluation.foresight import REGRET
from co_gym.evaluation.statistics import half_width
from co_gym.problem import Instance
from co_gym.problems.online.matching_costs import COST, outlook
from co_gym.problems.online.matching_data import shares_left
from co_gym.problems.online.matching_moves import ROUGH
from co_gym_agents import Matcher

SEED, DAYS, LP_DAYS, TIMED_DAYS = 2026, 1000, 50, 20
"""No setting was chosen on the days of this seed. The LP is too slow for all the large ones."""
AGENT, HEURISTIC, BEST = "pretrained", "opportunity-cost", "stochastic-dp"
Rows = list[dict[str, Any]]


def generate(size: int, count: int, **options: Any) -> list[Instance]:
    return list(co_gym.Dataset.generate("online-matching", size, count, seed=SEED, **options))


def play(solvers: Sequence[str], days: Sequence[Instance]) -> dict[str, Rows]:
    rows = co_gym.evaluate(solvers, instances=days, keep_solutions=True).instances
    return {name: [row for row in rows if row["solver"] == name] for name in solvers}


def column(rows: Rows, name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def percent(values: np.ndarray, whole: np.ndarray) -> dict[str, float]:
    """The mean of `values` and its 95% interval, as a share of the mean of `whole`."""
    scale, interval = 100 / whole.mean(), half_width(values.tolist()) or 0
    return {"percent": round(scale * values.mean(), 4), "ci95": round(scale * interval, 4)}


def luck_between(day: Instance, first: list[list[int]], second: list[list[int]]) -> float:
    """How much more the day's arrivals favoured the first solution's policy than the second's.

    This is a control variate. Before each arrival, it estimates what each type would gain from
    either policy's free slots. Luck is the gain of the type that came, less what the rates led one
    to expect over the wait. The estimates use only the past, so the mean of luck is exactly zero
    however poor they are. Taking it off a lead narrows the interval, and adds no bias.
    """
    weights, rates, matches = day.data.weights, day.data.rates, (dict(first), dict(second))
    lefts, free, luck = [1, *shares_left(day.data), 0], np.ones((2, day.size), np.bool_), 0.0

    def gains(own: np.ndarray, left: float) -> np.ndarray:
        costs = outlook(weights, rates, own, max(0.0, left - 1 / rates.sum()), *ROUGH)[COST]
        return (weights - np.where(own, costs, np.inf)).max(axis=1, initial=0)

    for arrival, (left, later) in enumerate(pairwise(lefts)):
        if (free[0] != free[1]).any():
            edge = gains(free[0], left) - gains(free[1], left)
            came = edge[day.data.types[arrival]] if arrival < day.data.arrival_count else 0
            luck += came - (left - later) * rates @ edge
        for own, slots in zip(free, matches, strict=True):
            if arrival in slots:
                own[slots[arrival]] = False
    return luck


def lead(days: Sequence[Instance], ours: Rows, theirs: Rows) -> dict[str, Any]:
    whole = column(theirs, "objective")
    plain = column(ours, "objective") - whole
    luck = [
        luck_between(day, first["solution"], second["solution"])
        for day, first, second in zip(days, ours, theirs, strict=True)
    ]
    return {"plain": percent(plain, whole), "less_luck": percent(plain - luck, whole)}


def standings(played: dict[str, Rows], yardstick: str) -> dict[str, dict[str, Any]]:
    found = {}
    for name, rows in played.items():
        own, bound = column(rows, "objective"), column(rows, "reference")
        other = column(played[yardstick][: len(rows)], "objective")
        found[name] = {
            "days": len(rows),
            "weight": round(own.mean(), 4),
            "behind_hindsight": percent(bound - own, bound),
            f"behind_{yardstick}": percent(other - own, other),
        }
    return found


def small_days(solvers: Sequence[str], days: list[Instance]) -> dict[str, Any]:
    played = play([AGENT, HEURISTIC, BEST, *solvers], days)
    found, best = standings(played, BEST), column(played[BEST], "objective")
    regrets = {
        name: column(rows, REGRET) * column(rows, "reference") / 100
        for name, rows in played.items()
    }
    for name, own in regrets.items():
        found[name]["expected_regret"] = percent(own, best)
    leads = lead(days, played[AGENT], played[HEURISTIC])
    leads["by_regret"] = percent(regrets[HEURISTIC] - regrets[AGENT], best)
    return {"solvers": found, "lead_over_heuristic": leads}


def small(count: int) -> dict[str, Any]:
    return {
        "independent": small_days(["resolving", "threshold", "greedy"], generate(10, count)),
        "mixed": small_days([], generate(10, count, distribution="mixed")),
    }


def large(count: int) -> dict[str, Any]:
    days = generate(100, count)
    played = play([AGENT, HEURISTIC, "threshold", "greedy"], days)
    played |= play(["resolving"], days[:LP_DAYS])
    leads = lead(days, played[AGENT], played[HEURISTIC])
    return {"solvers": standings(played, HEURISTIC), "lead_over_heuristic": leads}


def decision_seconds(solver: str, day: Instance) -> list[float]:
    """Of the arrivals that a free slot fits, since the others need no thought."""
    matcher, data, free, seconds = Matcher(solver, day=day), day.data, np.ones(day.size), []
    for now, kind in zip(data.times[: data.arrival_count], data.types, strict=False):
        began = time.perf_counter()
        slot = matcher.decide(now, kind)
        ended = time.perf_counter()
        if data.weights[kind] @ free:
            seconds.append(ended - began)
        if isinstance(slot, int):
            free[slot] = 0
    return seconds


def decisions(count: int) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for size in (10, 100):
        first, *days = generate(size, 1 + min(count, TIMED_DAYS))
        for solver in (AGENT, HEURISTIC):
            decision_seconds(solver, first)  # loads the kernels
            times = 1000 * np.concatenate([decision_seconds(solver, day) for day in days])
            found[f"{solver}, {size} slots"] = {
                "mean_ms": round(times.mean(), 4),
                "median_ms": round(np.median(times), 4),
                "slowest_percent_ms": round(np.quantile(times, 0.99), 4),
            }
    return found


if __name__ == "__main__":
    parts = {"small": small, "large": large, "decisions": decisions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--days", type=int, default=DAYS)
    args = parser.parse_args()
    for part in args.parts:
        save(f"online_matching_{part}", parts[part](args.days))
