"""`co-gym train`."""

import shlex
from typing import Any

from ..launch import leads, speaks
from ..run import Run
from ..training.ranks import SharedError
from ..training.start import train


def run(out: str, **flags: Any) -> None:
    try:
        train(out=out, progress=True, **flags)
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
    print(f"The agent is in {out}. To measure it:")
    print(
        f"  co-gym evaluate --problem {config.problem.name} --size {config.sizes[1]} "
        f"{''.join(options)}--solvers {shlex.quote(out)} heuristic"
    )
