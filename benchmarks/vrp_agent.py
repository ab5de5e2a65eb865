"""The shipped `vrp` agent beside PyVRP and the insertion rule. Name the parts to measure.

A reference is the best of a second of PyVRP and of the solvers compared. Results are merged into
those that are stored, so the parts can run one at a time.
"""

import argparse
import shutil
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from common import HERE, save_part

import co_gym
import co_gym_agents as agents
from co_gym.problems.vrp.vrp import Variant

WORK = HERE.parent / "runs" / "vrp"
SIZE, DAYS, DAYS_WITH_WINDOWS = 50, 24, 96
ADDRESSES, CLUSTERS = 300, 7
KEPT = "mean", "reference_mean", "gap_percent", "gap_ci95", "feasible_share"


def compare(solvers: Any, days: Sequence[co_gym.Instance]) -> dict[str, Any]:
    decoders = ["greedy", "multistart"]
    rows = co_gym.evaluate(solvers, instances=days, decode=decoders, reference_seconds=1).overall
    return {
        f"{row['solver']} {row['decode'] or ''}".strip(): {key: row.get(key) for key in KEPT}
        for row in rows
    }


def variants() -> dict[str, Any]:
    found = {}
    for seed, variant in enumerate(get_args(Variant)[1:], 1234):
        count = DAYS_WITH_WINDOWS if variant == "vrptw" else DAYS
        days = co_gym.Dataset.generate("vrp", size=SIZE, count=count, seed=seed, variant=variant)
        found[variant] = compare(["pretrained", "insertion"], days)
        print(
            variant, {name: one["gap_percent"] for name, one in found[variant].items()}, flush=True
        )
    means = {
        name: {
            "gap_percent": np.mean([one[name]["gap_percent"] for one in found.values()]),
            "gap_ci95": np.linalg.norm([one[name]["gap_ci95"] for one in found.values()])
            / len(found),
        }
        for name in found["vrptw"]
    }
    return found | {"mean": means}


def firm_days(count: int, seed: int) -> list[co_gym.Instance]:
    """Days of one firm. Its clustered addresses keep their two-hour windows, and its road times
    follow a street grid, differ by direction, and cross a river at one bridge."""
    rng = np.random.default_rng(0)
    centres = rng.uniform(5, 45, (CLUSTERS, 2))
    places = np.vstack([(20, 25), rng.normal(centres[rng.integers(CLUSTERS, size=ADDRESSES)], 2.5)])
    direct, to_bridge = (
        np.abs(places[:, None] - places).sum(axis=2),
        np.abs(places - 25).sum(axis=1),
    )
    same_bank = (places[:, None, 0] < 25) == (places[:, 0] < 25)
    minutes = np.where(same_bank, direct, to_bridge[:, None] + to_bridge)
    minutes = (minutes * rng.uniform(0.9, 1.2, minutes.shape)).round()
    opens = 60 * rng.integers(8, 15, len(places))
    windows = np.vstack([(420, 1140), np.stack([opens, opens + 120], axis=1)[1:]])

    rng, days = np.random.default_rng([1, seed]), []
    for _ in range(count):
        rows = np.append(0, 1 + rng.permutation(ADDRESSES)[:SIZE])
        day = co_gym.make_instance(
            "vrp", costs=minutes[rows][:, rows], unit="min", clock=True, windows=windows[rows],
            service=10, demands=[0, *rng.integers(1, 10, SIZE)], capacity=60, max_duration=480,
        )  # fmt: skip
        days.append(day)
    return days


def firm() -> dict[str, Any]:
    """700 steps of fine-tuning on 200 days, measured on 64 new ones."""
    shutil.rmtree(WORK / "firm", ignore_errors=True)
    tuned = agents.train(
        instances=firm_days(200, 0), init="pretrained", steps=700, out=WORK / "firm"
    )
    solvers = {"shipped": "pretrained", "fine-tuned": tuned, "insertion": "insertion"}
    return compare(solvers, firm_days(64, 1))


def features() -> dict[str, Any]:
    """What the moves' features add to the attention model, in about a CPU minute of training."""
    trials: dict[str, dict[str, Any]] = {
        "with features": {"steps": 250},
        "without": {"steps": 450, "move_features": False},
    }
    found, days = {}, co_gym.Dataset.generate("vrp", size=SIZE, count=256, seed=1234)
    for name, settings in trials.items():
        shutil.rmtree(WORK / name, ignore_errors=True)
        trained = agents.train("vrp", size=SIZE, out=WORK / name, **settings)
        lengths = [co_gym.solve(day, trained, decode="greedy").objective for day in days]
        found[name] = settings | {"mean": np.mean(lengths)}
    return found


if __name__ == "__main__":
    parts = {part.__name__: part for part in (variants, firm, features)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        save_part("vrp_agent", name, parts[name]())
