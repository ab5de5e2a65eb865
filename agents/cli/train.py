"""`co-gym train`."""

import shlex
from typing import Any

from ..run import Run
from ..training.start import train


def run(out: str, **flags: Any) -> None:
    train(out=out, progress=True, **flags)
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
