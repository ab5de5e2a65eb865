"""The loop round every algorithm: budget, validation, checkpoints, Ctrl-C and resume."""

import json
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from co_gym.instances.sizes import sample
from co_gym.support.streams import stream
from co_gym.workers.base import Workers

from ..agent import Agent
from ..policies import build_policy
from ..policies.base import Policy
from ..run import Config, Progress, Run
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
from .validation import Validation, validation_instances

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


def run_training(
    run: Run,
    config: Config,
    device: torch.device,
    ranks: Ranks,
    workers: Workers,
    show: bool,
    tensorboard: bool,
) -> Policy:
    """Only the leading rank validates, shows progress and touches the run folder."""
    learner, rng = _new_learner(config, device), stream(config.settings.seed, "training")
    learner.join(ranks, workers)
    progress = _restored(run, learner, ranks)
    if progress.metrics:
        rng.bit_generator.state = progress.rng_state
    show, tensorboard = show and ranks.leads, tensorboard and ranks.leads
    share_used = config.limit.share_used(progress.seconds, progress.step)
    if share_used >= 1:
        Monitor(run.folder, show, False, 0).console.print(
            f"{run.folder} has used its budget; raise --minutes or --steps to train it further"
        )
        return learner.policy
    with ranks.together():
        instances = validation_instances(config.problem, config.sizes[1])
        validation = Validation(instances, workers, show) if ranks.leads else None
    recent: list[dict[str, float]] = []

    def mean(name: str) -> float:
        return float(ranks.gather(np.array([np.mean([one[name] for one in recent])])).mean())

    def save() -> None:
        learner.check_weights(progress.step)
        row: dict[str, Any] = {"step": progress.step, "seconds": round(progress.seconds, 2)}
        row |= {name: mean(name) if recent else None for name in learner.METRICS}
        recent.clear()
        with ranks.together():
            if validation is not None:
                figures = validation.measure(Agent("", config.problem, learner.policy.eval()))
                progress.metrics.append(
                    row | {f"validation_{key}": figures[key] for key in figures}
                )
                progress.rng_state = rng.bit_generator.state
                run.write_checkpoint(learner.to_arrays(), progress)
                monitor.report(progress.metrics[-1])

    with _stop_requests() as stop, Monitor(run.folder, show, tensorboard, progress.step) as monitor:
        if not progress.metrics:
            save()
        began, saved_at, stopping = time.monotonic() - progress.seconds, progress.seconds, 0.0
        while share_used < 1 and not stopping:
            recent.append(learner.learn(rng, progress.step + 1, share_used))
            progress.step += 1
            # One clock for all ranks, since schedules, checkpoints and the end all follow it.
            progress.seconds, stopping = ranks.highest(time.monotonic() - began, stop.is_set())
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
    return learner.policy


def _restored(run: Run, learner: Learner, ranks: Ranks) -> Progress:
    """Load the checkpoint, if there is one, and give every rank the leader's state."""
    progress = Progress()
    with ranks.together():
        if ranks.leads:
            if run.started:
                arrays, progress = run.read_checkpoint()
                learner.from_arrays(arrays, run)
                run.write_metrics(progress)
            run.write_config(learner.config)
    if ranks.count == 1:
        return progress
    state = ranks.broadcast(safetensors.numpy.save(learner.to_arrays()))
    learner.from_arrays(safetensors.numpy.load(state), run)
    return Progress(**json.loads(ranks.broadcast(json.dumps(asdict(progress)).encode())))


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
