"""`train`: check what was asked before anything is written, then start or resume the run."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from co_gym.catalog import entry_of, make_problem
from co_gym.errors import InputError, look_up
from co_gym.instances.sizes import Size, check_batch_size, sample, size_range
from co_gym.problem import Problem
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import CORES, Request
from co_gym.support.extras import require_extra
from co_gym.support.options import configure
from co_gym.support.output import PathLike, check_output
from co_gym.workers.base import Workers
from co_gym.workers.choice import open_workers
from co_gym.workers.on_demand import OnDemand

from ..recipes import AGENTS, ALGORITHM_SETTINGS, PPO_MINIBATCH, check_agent_suits, resolve
from ..run import CONFIG, Config, Run
from ..settings import Limit, Settings
from .ranks import Ranks, joined

if TYPE_CHECKING:
    from ..agent import Agent

DEFAULT_MINUTES = 10.0
MAX_BYTES = 10e9
BYTES_AN_ENTRY = 80


def train(
    problem: str | None = None,
    *,
    out: PathLike,
    size: Size | None = None,
    options: Mapping[str, Any] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    resume: bool = False,
    device: str = "cpu",
    workers: int | str | None = None,
    tensorboard: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Agent:
    """Train an agent into the run folder `out`, and return it.

    `settings` are the other flags of `co-gym train`, such as `preset`, `baseline` and `seed`.
    With `resume`, whatever is left out is taken from the run. `workers`, a number of processes or
    "ray", run the teacher and the references. Under torchrun, every rank must make this call.
    """
    run = Run(out)
    with joined() as ranks, ExitStack() as held:
        # Only the leader looks at the folder and the settings; the other ranks follow it.
        with ranks.together():
            stored = ""
            if ranks.leads:
                resume = resume or ranks.created_before_restart(out)
                limit = configure(Limit(), {"minutes": minutes, "steps": steps}, "limit")
                plan = _resumed if resume else _fresh
                config = plan(run, problem, size, options or {}, settings)
                if limit != Limit():
                    config = replace(config, limit=limit)
                _check_ranks(config.settings.algorithm, ranks)
                if tensorboard:
                    require_extra("tensorboard")
                stored = config.to_json()
        received = ranks.broadcast(stored.encode())
        with ranks.together():
            if not ranks.leads:
                config = Config.from_stored(json.loads(received))
            device = _own_device(device, ranks)
            pool = held.enter_context(_open_workers(workers, config, ranks))
        with ranks.together():
            if ranks.leads:
                if not resume:
                    run.create(config)  # before torch loads, so that an early kill can be resumed
                    ranks.note_created(out)
                held.enter_context(run.locked())

        from ..agent import load_run, trained_agent
        from ..devices import find_device
        from .loop import run_training

        policy = run_training(run, config, find_device(device), ranks, pool, progress, tensorboard)
    if ranks.leads:
        return load_run(out, device=device)
    return trained_agent(out, config, policy)


def _is_taught(algorithm: str) -> bool:
    return "teacher" in ALGORITHM_SETTINGS[algorithm]


def _check_ranks(algorithm: str, ranks: Ranks) -> None:
    able = [name for name in ALGORITHM_SETTINGS if name != "dqn"]
    if ranks.count > 1 and algorithm not in able:
        raise InputError(
            f"{algorithm} trains in one process, not on {ranks.count} ranks; run it without "
            f"torchrun, or choose from: {', '.join(able)}"
        )


def _own_device(name: str, ranks: Ranks) -> str:
    if name == "cuda" and ranks.local_count > 1:
        name = f"cuda:{ranks.local_rank}"
    if name != "cpu":
        from ..devices import find_device

        find_device(name)
    return name


def _open_workers(workers: int | str | None, config: Config, ranks: Ranks) -> Workers:
    if workers is None and _is_taught(config.settings.algorithm):
        return OnDemand(CORES // ranks.local_count)
    return open_workers(workers)


def _fresh(
    run: Run, name: str | None, size: Size | None, options: Mapping[str, Any], given: dict[str, Any]
) -> Config:
    config = _new(name, size, options, given)
    run.check_free()
    check_output(run.folder / CONFIG)
    return config


def _new(
    name: str | None, size: Size | None, options: Mapping[str, Any], given: dict[str, Any]
) -> Config:
    if name is None:
        raise InputError("name a problem to train on")
    problem, settings = make_problem(name, options), resolve(given)
    sizes = size_range(problem, size)
    sparse = AGENTS[settings.agent].sparse and problem.has_sparse_edges
    check_batch_size(problem, settings.batch, sizes[1], observed=not sparse)
    example = sample(problem, sizes[1])
    check_agent_suits(settings.agent, example)
    if AGENTS[settings.agent].one_size and sizes[0] < sizes[1]:
        raise InputError(f"{settings.agent} learns one size; give one, or use the agent pointer")
    if _is_taught(settings.algorithm):
        _check_teacher(settings.teacher, problem, sizes[1])
    if _step_bytes(settings, example, sparse) > MAX_BYTES:
        raise InputError(
            f"a step of {settings.batch:,} instances of size {sizes[1]:,} would need over "
            f"{MAX_BYTES / 1e9:.0f} GB; lower the size, batch, rollouts or width"
        )
    if settings.batch * sizes[0] < 2:
        raise InputError("a batch needs at least two nodes in all")
    return Config(problem, sizes, settings, Limit(DEFAULT_MINUTES))


def _step_bytes(settings: Settings, example: Rollouts, sparse: bool) -> float:
    """Roughly. Each rollout's step, and each layer's node, keeps a row over the nodes and an
    embedding."""
    rows = example.batch.present.shape[1]
    passes, stored = settings.batch * (settings.rollouts + 2 * settings.layers), 0
    if settings.baseline == "preference":
        stored = settings.batch * settings.rollouts**2 * BYTES_AN_ENTRY
    if settings.algorithm == "ppo":  # it learns in minibatches, from a copy of every observation
        passes = PPO_MINIBATCH * (1 + settings.layers)
        stored = 2 * settings.batch * rows * sum(one.nbytes for one in example.observe().values())
    return stored + passes * rows * ((0 if sparse else rows) + settings.width) * BYTES_AN_ENTRY


def _check_teacher(name: str, problem: Problem, size: int) -> None:
    teacher = look_up(f"{problem.name} teacher", name, entry_of(problem.name).solvers)
    if reason := teacher.refuse(problem.test_instances(0, 1, size)[0], Request()):
        raise InputError(f"{name} cannot label an instance to train on: {reason}")


def _resumed(
    run: Run, name: str | None, size: Size | None, options: Mapping[str, Any], given: dict[str, Any]
) -> Config:
    config = run.read_config()
    stored = {"problem": config.problem.name, "size": config.sizes}
    asked: dict[str, Any] = {"problem": name or config.problem.name}
    asked["size"] = size_range(config.problem, config.sizes if size is None else size)
    if name in (None, config.problem.name):
        stored |= vars(config.problem) | asdict(config.settings)
        asked |= vars(configure(config.problem, options, "option"))
        asked |= asdict(configure(config.settings, given, "setting"))
    for key, value in stored.items():
        if asked[key] != value:
            raise InputError(f"{run.folder} was started with {key} {value}, not {asked[key]}")
    return config
