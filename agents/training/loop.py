"""The loop round every algorithm: budget, validation, checkpoints, Ctrl-C and resume."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from co_gym.sizes import sample
from co_gym.streams import stream

from ..policies import build_policy
from ..run import Config, Progress, Run
from .cross_entropy import CrossEntropy
from .dqn import DQN
from .e2e import EndToEnd
from .learner import Learner
from .mixer import Mixer
from .monitor import Monitor
from .reinforce import Reinforce
from .scheduled_sampling import ScheduledSampling
from .validation import Validation

LEARNERS: dict[str, type[Learner]] = {
    "reinforce": Reinforce,
    "cross-entropy": CrossEntropy,
    "scheduled-sampling": ScheduledSampling,
    "e2e": EndToEnd,
    "mixer": Mixer,
    "dqn": DQN,
}
REPORTS = 20
"""Validations and checkpoints in a run, unless that would leave them too far apart."""
LONGEST_SECONDS_UNSAVED = 30.0


def run_training(
    run: Run, config: Config, device: torch.device, show: bool, tensorboard: bool
) -> None:
    learner, rng = _new_learner(config, device), stream(config.settings.seed, "training")
    progress = Progress()
    if run.started:
        arrays, progress = run.read_checkpoint()
        learner.from_arrays(arrays, run)
        rng.bit_generator.state = progress.rng_state
        run.write_metrics(progress)
    run.write_config(config)
    share_used = config.limit.share_used(progress.seconds, progress.step)
    if share_used >= 1:
        Monitor(run.folder, show, False, 0).console.print(
            f"{run.folder} has used its budget; raise --minutes or --steps to train it further"
        )
        return
    validation = Validation(config, show)
    recent: list[dict[str, float]] = []

    def save() -> None:
        row: dict[str, Any] = {"step": progress.step, "seconds": round(progress.seconds, 2)}
        for name in learner.METRICS:
            row[name] = float(np.mean([one[name] for one in recent])) if recent else None
        progress.metrics.append(row | validation.measure(learner.policy))
        progress.rng_state = rng.bit_generator.state
        run.write_checkpoint(learner.to_arrays(), progress)
        monitor.report(progress.metrics[-1])
        recent.clear()

    with _stop_requests() as stop, Monitor(run.folder, show, tensorboard, progress.step) as monitor:
        if not run.started:
            save()
        began, saved_at = time.monotonic() - progress.seconds, progress.seconds
        while share_used < 1 and not stop.is_set():
            recent.append(learner.learn(rng, progress.step + 1, share_used))
            progress.step += 1
            progress.seconds = time.monotonic() - began
            reports_before = int(share_used * REPORTS)
            share_used = config.limit.share_used(progress.seconds, progress.step)
            monitor.advance(share_used)
            overdue = progress.seconds - saved_at > LONGEST_SECONDS_UNSAVED
            if overdue or int(share_used * REPORTS) > reports_before:
                save()
                saved_at = progress.seconds
        if recent:
            save()
    if share_used < 1:
        raise KeyboardInterrupt(f"saved step {progress.step:,} in {run.folder}; --resume continues")


def _new_learner(config: Config, device: torch.device) -> Learner:
    with torch.random.fork_rng(devices=[]):  # leave the caller's global generator as it was
        torch.default_generator.manual_seed(config.settings.seed)
        policy = build_policy(config.settings, sample(config.problem, config.sizes[0]))
        learner = LEARNERS[config.settings.algorithm](config, policy).to(device)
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
