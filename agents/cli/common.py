"""What the subcommands share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from co_gym import InputError
from co_gym.catalog import CATALOG
from co_gym.solvers.agent_names import names_networks, run_folders
from co_gym.solving import SolverLike
from co_gym.support.output import check_output

STANDARD_OUTPUT = "-"


def on_device(solver: str, device: str | None) -> SolverLike:
    """A run folder's agent on the given device. Any other solver is left for co_gym to find."""
    classical = any(solver in entry.solvers for entry in CATALOG.values())
    if device is None or classical or not names_networks(solver):
        return solver
    from ..loading import load

    return load(solver, device=device)


def check_outputs(
    outputs: Sequence[str | None], inputs: Sequence[str | None], instances: Sequence[str] = ()
) -> None:
    """`instances` are files of instances, or folders whose every file is read."""
    taken = [path for name in inputs if name is not None for path in run_folders(name) or [name]]
    taken += instances
    for path in outputs:
        if path is not None and path != STANDARD_OUTPUT:
            check_output(path, taken)
            taken.append(path)
            if Path(path).resolve().parent in (Path(one).resolve() for one in instances):
                raise InputError(f"{path} would lie among the instances; name another folder")


def trained_on(solvers: Sequence[str | None]) -> dict[str, Any]:
    """The problem, options and size of the first run folder among the solvers, if there is one."""
    from ..run import CONFIG, Run

    for folder in (folder for solver in solvers for folder in run_folders(solver or "")):
        if os.path.isfile(os.path.join(folder, CONFIG)):
            config = Run(folder).read_config()
            problem = config.problem
            return {"problem": problem.name, "options": vars(problem), "size": config.sizes[1]}
    return {}
