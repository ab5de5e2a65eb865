"""`load`: the neural solver that a name stands for."""

import os
from collections.abc import Sequence

from co_gym.errors import InputError
from co_gym.solvers.agent_names import is_pretrained, is_untrained, run_folders
from co_gym.support.output import PathLike

from .agent import NeuralSolver, load_run
from .best_of import BestOf
from .devices import check_device
from .pretrained import Pretrained
from .untrained import Untrained


def load(
    run: PathLike | Sequence[PathLike],
    *,
    problem: str | None = None,
    device: str = "cpu",
    agent: type | None = None,
) -> NeuralSolver:
    """Load a trained agent.

    Args:
        run: A run folder. Several make one solver that keeps the best of their answers.
            `"pretrained"` is the shipped agent, and `"untrained[:AGENT]"` a new network, for
            whatever problem it is given.
        problem: If given, it must be the problem that the agent learned.
        device: `cpu` or `cuda`.
        agent: The class of your own network, unless you have registered it.
    """
    if isinstance(run, str | os.PathLike):
        name = os.fspath(run)
        if is_pretrained(name):
            check_device(device)
            return Pretrained(problem, device)
        if is_untrained(name):
            if problem is not None:
                raise InputError("an untrained network takes any problem; leave out problem")
            _, colon, kind = name.partition(":")
            return Untrained(name, kind if colon else None, check_device(device))
        run = run_folders(name) or [run]
    agents = [load_run(folder, problem, device, agent) for folder in run]
    if not agents:
        raise InputError("name at least one run folder")
    return agents[0] if len(agents) == 1 else BestOf(agents)
