"""`co-gym train`."""

import shlex
from inspect import signature
from typing import Any

from co_gym import InputError

from ..launch import leads, speaks
from ..run import Run
from ..training.ranks import SharedError
from ..training.start import train


def run(out: str, settings: dict[str, Any] | None = None, **flags: Any) -> None:
    for name in (settings or {}).keys() & signature(train).parameters.keys():
        raise InputError(f"{name} is not an agent's own setting; see co-gym train --help")
    try:
        train(out=out, progress=True, **(settings or {}) | flags)
    except (SharedError, KeyboardInterrupt):
        if speaks():
            raise
        return
    if leads():
        _advise(out)


def _advise(out: str) -> None:
    config = Run(out).read_config()
    options = [
        f"--option {key}={value} "
        for key, value in vars(config.problem).items()
        if value != getattr(type(config.problem)(), key)
    ]
    instances = f"--size {config.sizes[1]}" if config.data is None else "--files NEW_FILES"
    if config.data is not None and config.data.matrix is not None:
        instances += f" --matrix {shlex.quote(config.data.matrix)}"
    rivals = "pretrained heuristic" if config.init == "pretrained" else "heuristic"
    print(f"The agent is in {out}. To measure it:")
    print(
        f"  co-gym evaluate --problem {config.problem.name} {instances} "
        f"{''.join(options)}--solvers {shlex.quote(out)} {rivals}"
    )
