"""The agent and its rivals on fresh days of `dynamic-routing`, compared day by day.

Name the parts to run. All but `decision` go by CPU time, so a busy machine does not change them.
"""

import argparse
import runpy
import shutil
import time
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
from common import HERE, save_part

import co_gym
import co_gym_agents as agents
from co_gym.evaluation.statistics import half_width
from co_gym.problems import DynamicRouting
from co_gym.solvers.base import Budget
from co_gym.solvers.online.clairvoyant import clairvoyant
from co_gym.solvers.online.dispatching import Playing, Replanning, Rule
from co_gym.solvers.online.scenarios import Scenarios
from co_gym.support.streams import stream
from co_gym_agents.live_routing import rule_of

NAME, WORK = "dynamic_routing", HERE.parent / "runs" / "dynamic-routing"
DAYS, SIZE, SEED = 1000, 60, 2024
DISTRIBUTIONS = "uniform", "city"
DISCOUNT_ONLY = Replanning(rate=1.0, least=0.0)
MANY_FUTURES, TRAINING_SECONDS = 640, 300
OTHER_SIZES = {5: 200, 15: 200, 30: 200, 150: 50}
"""The days of each."""


def play(rules: dict[str, Rule], days: Any) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Each rule's checked prizes, and its CPU seconds a day. They take turns, so that all meet the
    machine in the same state."""
    prizes, seconds = {name: list[float]() for name in rules}, dict.fromkeys(rules, 0.0)
    for rule in rules.values():
        Playing(rule)(days[0], Budget())  # so that compiling is not counted
    for day in days:
        for name, rule in rules.items():
            began = time.process_time()
            answer = Playing(rule)(day, Budget(3600))
            seconds[name] += (time.process_time() - began) / len(days)
            prizes[name].append(day.problem.check(day, answer.solution))
    return {name: np.array(own) for name, own in prizes.items()}, seconds


def compared(ours: str, prizes: dict[str, np.ndarray], seconds: dict[str, float]) -> dict[str, Any]:
    """How far `ours` is ahead of each, in percent of that one's mean, with a paired interval."""
    rows = {}
    for name, theirs in prizes.items():
        leads = 100 * (prizes[ours] - theirs) / theirs.mean()
        rows[name] = {"mean": round(theirs.mean(), 3), "lead_percent": round(leads.mean(), 2)}
        rows[name]["lead_ci95"] = round(half_width(leads.tolist()) or 0, 2)
        if name in seconds:
            rows[name]["time_ratio"] = round(seconds[name] / seconds[ours], 1)
    return rows


def named(*names: str) -> dict[str, Rule]:
    return {name: rule_of(name) for name in names}


def fresh(distribution: str, size: int = SIZE, count: int = DAYS) -> co_gym.Dataset:
    return co_gym.Dataset.generate("dynamic-routing", size, count, SEED, distribution=distribution)


def tuning() -> dict[str, Any]:
    """The mean prize of replanning on validation days, by its rate and its least route."""
    settings = [(rate, 0.0) for rate in (0.5, 1.0, 1.7)]
    settings += [(1.3, 0.85), (1.7, 0.55), (1.7, 0.7), (1.7, 0.85), (2.3, 0.5), (2.3, 0.65)]
    rules: dict[str, Rule] = {
        f"{rate} {least}": Replanning(rate, least) for rate, least in settings
    }
    found = {}
    for distribution in DISTRIBUTIONS:
        problem = DynamicRouting(distribution)
        days = problem.unstack(problem.draw(stream(7, "validation"), DAYS, SIZE), SIZE)
        prizes, _ = play(rules, days)
        found[distribution] = {name: round(own.mean(), 3) for name, own in prizes.items()}
    return found


def shipped() -> dict[str, Any]:
    rules = named("pretrained", "scenarios", "replanning", "nearest")
    found = {}
    for distribution in DISTRIBUTIONS:
        days = fresh(distribution)
        prizes, seconds = play(rules | {"discount only": DISCOUNT_ONLY}, days)
        prizes["clairvoyant"] = np.array([clairvoyant(day, Budget(3600)).bound for day in days])
        found[distribution] = compared("pretrained", prizes, seconds)
    return found


def more_futures() -> dict[str, Any]:
    """`scenarios` with 100 times what the agent takes when it plays one day at a time."""
    rules = named("pretrained") | {"scenarios": Scenarios(MANY_FUTURES)}
    return {one: compared("pretrained", *play(rules, fresh(one))) for one in DISTRIBUTIONS}


def sizes() -> dict[str, Any]:
    rules = named("pretrained", "scenarios", "replanning")
    return {
        str(size): compared("pretrained", *play(rules, fresh("mixed", size, count)))
        for size, count in OTHER_SIZES.items()
    }


def own_city() -> dict[str, Any]:
    """Training on 200 sheets of one city. Only `scenarios` is told its true hot spots."""
    write_days = runpy.run_path(str(HERE.parent / "examples" / "make_requests.py"))["write_days"]
    shutil.rmtree(WORK, ignore_errors=True)
    write_days(WORK / "days", 200, seed=1)
    write_days(WORK / "new-days", DAYS, seed=SEED)
    past, new = (
        co_gym.Dataset.read(WORK / one, speed=15, radius=7.5) for one in ("days", "new-days")
    )
    on_cpu_time = SimpleNamespace(monotonic=time.process_time)
    with mock.patch("co_gym_agents.training.loop.time", on_cpu_time):
        agents.train(
            instances=past, init="pretrained", minutes=TRAINING_SECONDS / 60, out=WORK / "run",
            progress=True,
        )  # fmt: skip
    rules = {"trained": rule_of(WORK / "run")} | named("pretrained", "replanning")
    prizes, seconds = play(rules, new)
    # The same days before they were rounded and scaled, on which the prizes are a tenth.
    told = co_gym.Dataset.generate("dynamic-routing", SIZE, DAYS, SEED, distribution="city", city=0)
    prizes["scenarios"] = 10 * play(named("scenarios"), told)[0]["scenarios"]
    return {"cpu_seconds": TRAINING_SECONDS} | compared("trained", prizes, seconds)


def decision() -> dict[str, Any]:
    """The wall-clock milliseconds of `Dispatcher.decide`, over 50 days of a city."""
    found = {}
    for solver in "pretrained", "replanning", "scenarios":
        days = [_decision_times(solver, day) for day in fresh("city", count=51)]
        times = 1000 * np.concatenate(days[1:])  # the first day loads the compiled code
        found[solver] = {"mean_ms": round(times.mean(), 4)}
        found[solver]["99th_percentile_ms"] = round(np.percentile(times, 99), 4)
    return found


def _decision_times(solver: str, day: co_gym.Instance) -> list[float]:
    dispatcher = agents.Dispatcher(solver, start=(0.5, 0.5), closes=6, radius=0.5)
    for name, (x, y, *rest) in enumerate(day.data.requests.tolist()):
        dispatcher.add(name, (x, y), *rest)
    releases, times = day.data.requests[:, 2].tolist(), []
    now: float | None = max(0.0, releases[0])
    while now is not None:
        began = time.perf_counter()
        chosen = dispatcher.decide(now)
        times.append(time.perf_counter() - began)
        later = (release for release in releases if release > now)
        now = chosen.arrival if chosen.action == "serve" else next(later, None)
    return times


PARTS = {
    "tuning": tuning,
    "shipped": shipped,
    "more-futures": more_futures,
    "sizes": sizes,
    "own-city": own_city,
    "decision": decision,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    for part in parser.parse_args().parts:
        save_part(NAME, part, PARTS[part]())
