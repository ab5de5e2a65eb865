"""The loop round every algorithm: budget, validation, checkpoints, Ctrl-C and resume."""

import json
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from co_gym.support.streams import stream
from co_gym.workers.base import Workers

from ..config import Config
from ..devices import seeded_torch
from ..policies.base import Policy
from ..run import Progress, Run
from .checkpoints import Checkpoints
from .cross_entropy import CrossEntropy
from .dqn import DQN
from .e2e import EndToEnd
from .learner import Learner
from .mixer import Mixer
from .monitor import Monitor
from .ppo import PPO
from .ranks import Ranks
from .reinforce import Reinforce
from .scheduled_sampling import ScheduledSampling

LEARNERS: dict[str, type[Learner]] = {
    "reinforce": Reinforce,
    "cross-entropy": CrossEntropy,
    "scheduled-sampling": ScheduledSampling,
    "e2e": EndToEnd,
    "mixer": Mixer,
    "dqn": DQN,
    "ppo": PPO,
}
REPORTS = 20
"""Validations and checkpoints in a run, unless that would leave them too far apart."""
LONGEST_SECONDS_UNSAVED = 30.0


class Reporting(NamedTuple):
    """Who hears of the run's progress. Only the leading rank tells anyone."""

    show: bool = False
    tensorboard: bool = False
    callback: Callable[[dict[str, Any]], Any] | None = None


def run_training(
    run: Run, config: Config, device: str, ranks: Ranks, workers: Workers, reporting: Reporting
) -> Policy:
    """Only the leading rank validates and touches the run folder."""
    learner, rng = _new_learner(config, device), stream(config.settings.seed, "training")
    learner.join(ranks, workers)
    checkpoints = Checkpoints(run, learner)
    progress = _restored(checkpoints, ranks)
    if progress.metrics:
        rng.bit_generator.state = progress.rng_state
    share_used = config.limit.share_used(progress.seconds, progress.step)
    if share_used >= 1:
        Monitor(run.folder, reporting.show, False, 0).console.print(
            f"{run.folder} has used its budget; raise --minutes or --steps to train it further"
        )
        return _kept_policy(checkpoints, ranks)
    with ranks.together():
        if ranks.leads:
            checkpoints.find_references(workers, reporting.show)
    recent: list[dict[str, float]] = []

    def mean(name: str) -> float:
        return float(ranks.gather(np.array([np.mean([one[name] for one in recent])])).mean())

    def save() -> bool:
        """Returns whether the callback has asked to stop."""
        learner.check_weights(progress.step)
        row: dict[str, Any] = {"step": progress.step, "seconds": round(progress.seconds, 2)}
        row |= {name: mean(name) if recent else None for name in learner.METRICS}
        recent.clear()
        verdict = None
        with ranks.together():
            if ranks.leads:
                progress.rng_state = rng.bit_generator.state
                checkpoints.save(row, progress)
                monitor.report(row)
                verdict = reporting.callback(dict(row)) if reporting.callback else None
        return bool(ranks.highest(isinstance(verdict, bool | np.bool_) and not verdict)[0])

    with (
        _stop_requests() as stop,
        Monitor(run.folder, reporting.show, reporting.tensorboard, progress.step) as monitor,
    ):
        monitor.describe(config)
        called_off = not progress.metrics and save()
        began, saved_at, stopping = time.monotonic() - progress.seconds, progress.seconds, 0.0
        while share_used < 1 and not stopping and not called_off:
            # A user's network may draw from torch's generator, as dropout does. Only the
            # CPU's is seeded, since a GPU's sums differ from run to run anyway.
            seed = hash((config.settings.seed, progress.step, ranks.rank))
            with seeded_torch(seed) if config.recipe.from_outside else nullcontext():
                recent.append(learner.learn(rng, progress.step + 1, share_used))
            progress.step += 1
            # One clock for all ranks, since schedules, checkpoints and the end all follow it.
            progress.seconds, stopping = ranks.highest(time.monotonic() - began, stop.is_set())
            reports_before = int(share_used * REPORTS)
            share_used = config.limit.share_used(progress.seconds, progress.step)
            monitor.advance(share_used)
            overdue = progress.seconds - saved_at > LONGEST_SECONDS_UNSAVED
            if overdue or int(share_used * REPORTS) > reports_before:
                called_off, saved_at = save(), progress.seconds
        if recent:
            save()
        monitor.conclude(progress.metrics)
    if share_used < 1 and not called_off:
        raise KeyboardInterrupt(f"saved step {progress.step:,} in {run.folder}; --resume continues")
    return _kept_policy(checkpoints, ranks)


def _restored(checkpoints: Checkpoints, ranks: Ranks) -> Progress:
    """Load the checkpoint, if there is one, and give every rank the leader's state."""
    run, learner, progress = checkpoints.run, checkpoints.learner, Progress()
    with ranks.together():
        if ranks.leads:
            progress = checkpoints.restore()
            run.write_config(learner.config)
    if ranks.count == 1:
        return progress
    state = ranks.broadcast(safetensors.numpy.save(learner.to_arrays()))
    learner.from_arrays(safetensors.numpy.load(state), run)
    return Progress(**json.loads(ranks.broadcast(json.dumps(asdict(progress)).encode())))


def _kept_policy(checkpoints: Checkpoints, ranks: Ranks) -> Policy:
    """On every rank, the network with the weights that the run folder has as its agent."""
    policy = checkpoints.learner.policy
    if checkpoints.keeps_best:
        kept = ranks.broadcast(safetensors.numpy.save(checkpoints.kept_weights))
        policy.load_arrays(safetensors.numpy.load(kept))
    return policy


def _new_learner(config: Config, device: str) -> Learner:
    with seeded_torch(config.settings.seed):
        learner = LEARNERS[config.settings.algorithm](config, config.build_policy()).to(device)
    learner.make_optimisers()
    return learner


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that the step in hand is finished and saved."""
    stop = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in signals}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
