"""What the live loops share: they take the same solvers, and check numbers in the same way."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from co_gym.errors import InputError, unknown
from co_gym.solvers.agent_names import PRETRAINED, names_networks
from co_gym.support.output import PathLike

from .agent import NeuralSolver
from .loading import load
from .policies.scorer import ScoresMoves, Weights


def live_scorer(solver: PathLike | NeuralSolver, problem: str, rules: Iterable[str]) -> Weights:
    """The weights of a solver that is none of the problem's `rules`."""
    if not isinstance(solver, NeuralSolver):
        if not names_networks(str(solver)):
            raise unknown("live solver", str(solver), [*rules, PRETRAINED, "a run folder"])
        solver = load(solver, problem=problem)
    agent = solver._acting_for(None)
    if agent._problem.name != problem or not isinstance(agent._policy, ScoresMoves):
        raise InputError(f"a live agent must be a scorer of {problem}, which {solver} is not")
    return agent._policy.weights()


def finite(**values: Any) -> list[float]:
    for name, value in values.items():
        if not (isinstance(value, float | Real) and math.isfinite(value)):
            raise InputError(f"{name} must be a finite number, not {value!r}")
    return list(map(float, values.values()))
