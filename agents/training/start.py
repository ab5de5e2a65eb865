"""`train`: check what was asked before anything is written, then start or resume the run."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from co_gym.errors import InputError
from co_gym.instances.augmented import Augmentation
from co_gym.instances.dataset_reading import as_names
from co_gym.instances.sizes import Size
from co_gym.problem import Instance
from co_gym.solvers.base import CORES
from co_gym.support.extras import require_extra
from co_gym.support.options import configure
from co_gym.support.output import PathLike, check_output
from co_gym.workers.base import Workers
from co_gym.workers.choice import open_workers
from co_gym.workers.on_demand import OnDemand

from ..agent import Agent, load_run, trained_agent
from ..config import Config
from ..devices import check_device, explaining_memory
from ..launch import under_torchrun
from ..policies.recipe import TAUGHT
from ..recipes import ALGORITHM_SETTINGS
from ..registry import name_of
from ..run import CONFIG, Run
from ..settings import Limit
from .planning import Asked, new_config
from .ranks import ALONE, Ranks
from .resuming import resumed_config, with_data


def train(
    problem: str | None = None,
    *,
    out: PathLike,
    size: Size | None = None,
    options: Mapping[str, Any] | None = None,
    instances: Iterable[Instance] | None = None,
    files: PathLike | Sequence[PathLike] | None = None,
    matrix: PathLike | None = None,
    augment: Augmentation | None = None,
    init: PathLike | Agent | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    resume: bool = False,
    callback: Callable[[dict[str, Any]], Any] | None = None,
    device: str = "cpu",
    workers: int | str | None = None,
    tensorboard: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Agent:
    """Train an agent into a run folder, and return it. Under torchrun, every rank makes this call.

    Args:
        problem: A name from `co-gym list`. The data, `init` or a resumed run can supply it.
        out: The run folder.
        size: Of generated instances: one size, or a pair `(lowest, highest)`.
        options: The problem's own options, for its generator or for reading `files`.
        instances: Your own instances to train on, as a `Dataset` or a list.
        files: Instead of `instances`: anything that `Dataset.read` takes.
        matrix: A file of road times or distances, by name, for `files` that are tables of stops.
        augment: How to stretch your own instances: `auto` (the default), `none`, `symmetries`,
            `subsets` or `recombine`.
        init: Start from the weights of `"pretrained"`, or of a run folder.
        minutes: The whole run's budget; 10 if `steps` is left out too.
        steps: A budget in steps, with which a seed gives the same weights again on the CPU.
        resume: Continue the run in `out`. Whatever is left out is taken from that run.
        callback: Is given each row of `metrics.csv` as a dict, once its checkpoint is saved. If it
            returns `False`, training stops there.
        device: `cpu` or `cuda`. On a GPU the default batch may be larger.
        workers: A number of processes, or `"ray"`, to run the teacher and the references.
        tensorboard: Also log to `tensorboard/` in the run folder.
        progress: Show a progress bar.
        **settings: The other flags of `co-gym train`, such as `agent`, `algorithm`, `preset` and
            `seed`. `agent` may also be your own `torch.nn.Module` class.
    """
    network = settings["agent"] if isinstance(settings.get("agent"), type) else None
    if network is not None:
        settings["agent"] = name_of(network)
    if not isinstance(out, str | os.PathLike):
        raise InputError(f"out must be a folder's name, not {out!r}")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function of one row of metrics, not {callback!r}")
    names = [] if files is None else as_names(files)
    if matrix is not None and not (names or resume):
        raise InputError("a road matrix applies to files; name some")
    roads = None if matrix is None else os.path.abspath(as_names([matrix])[0])
    asked = Asked(
        problem, size, options or {}, instances, names, augment, init, network, settings, roads
    )
    run = Run(out)
    with _joined() as ranks, ExitStack() as held:
        # Only the leader looks at the folder and the settings; the other ranks follow it.
        with ranks.together():
            stored = ""
            if ranks.leads:
                limit = configure(Limit(), {"minutes": minutes, "steps": steps}, "limit")
                # A kill may have come before the folder was made. The first command then starts it.
                unborn = run.is_free and (problem or init or asked.has_data)
                resume = (resume and not unborn) or ranks.created_before_restart(out)
                own = _own_device(device, ranks)
                config = resumed_config(run, asked) if resume else _fresh(run, asked, own)
                if limit != Limit():
                    config = replace(config, limit=limit)
                _check_ranks(config.settings.algorithm, ranks)
                if tensorboard:
                    require_extra("tensorboard")
                stored = config.to_json()
        received = ranks.broadcast(stored.encode())
        with ranks.together():
            if not ranks.leads:
                config = replace(Config.from_stored(json.loads(received)), network=network)
                config = with_data(config, asked, run)
            device = _own_device(device, ranks)
            pool = held.enter_context(_open_workers(workers, config, ranks))
        with ranks.together():
            if ranks.leads:
                if not resume:
                    run.create(config)
                    ranks.note_created(out)
                held.enter_context(run.locked())

        from .loop import Reporting, run_training

        reporting = Reporting(progress, tensorboard, callback) if ranks.leads else Reporting()
        with explaining_memory(lambda: _what_to_lower(run, config)):
            policy = run_training(run, config, device, ranks, pool, reporting)
    if ranks.leads:
        return load_run(out, device=device, network=network)
    return trained_agent(out, config, policy.eval())


@contextmanager
def _joined() -> Iterator[Ranks]:
    if not under_torchrun():
        yield ALONE
        return
    from .group import Group

    group = Group()
    try:
        yield group
    finally:
        group.leave()


def _fresh(run: Run, asked: Asked, device: str) -> Config:
    config = new_config(asked, device)
    run.check_free()
    check_output(run.folder / CONFIG)
    return config


def _what_to_lower(run: Run, config: Config) -> str:
    batch, size = config.settings.batch, config.sizes[1]
    kept = f"; --init {run.folder} carries over the weights of its last checkpoint"
    return (
        f"with a batch of {batch:,} instances of size {size:,}; start a new run with a lower "
        f"--batch or --size{kept if run.started else ''}"
    )


def _check_ranks(algorithm: str, ranks: Ranks) -> None:
    able = [name for name in ALGORITHM_SETTINGS if name != "dqn"]
    if ranks.count > 1 and algorithm not in able:
        raise InputError(
            f"{algorithm} trains in one process, not on {ranks.count} ranks; run it without "
            f"torchrun, or choose from: {', '.join(able)}"
        )


def _own_device(name: str, ranks: Ranks) -> str:
    return check_device(
        f"cuda:{ranks.local_rank}" if name == "cuda" and ranks.local_count > 1 else name
    )


def _open_workers(workers: int | str | None, config: Config, ranks: Ranks) -> Workers:
    if workers is None and config.settings.algorithm in TAUGHT:
        return OnDemand(CORES // ranks.local_count)
    return open_workers(workers)
