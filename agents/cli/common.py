"""What the subcommands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from co_gym.catalog import CATALOG
from co_gym.output import check_output
from co_gym.solving import SolverLike

STANDARD_OUTPUT = "-"


def on_device(solver: str, device: str | None) -> SolverLike:
    """A run folder's agent on the given device. Any other solver is left for co_gym to find."""
    classical = any(solver in entry.solvers for entry in CATALOG.values())
    if device is None or classical or not Path(solver).is_dir():
        return solver
    from ..agent import load

    return load(solver, device=device)


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    taken = [path for path in inputs if path is not None]
    for path in outputs:
        if path is not None and path != STANDARD_OUTPUT:
            check_output(path, taken)
            taken.append(path)


def trained_on(solvers: Sequence[str | None]) -> dict[str, Any]:
    """The problem, options and size of the first run folder among the solvers, if there is one."""
    from ..run import CONFIG, Run

    for solver in solvers:
        if solver is not None and (Path(solver) / CONFIG).is_file():
            config = Run(solver).read_config()
            problem = config.problem
            return {"problem": problem.name, "options": vars(problem), "size": config.sizes[1]}
    return {}
