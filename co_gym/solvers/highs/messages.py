"""What passes between a model and the process in which HiGHS solves it."""

from typing import Any, NamedTuple

import numpy as np

Call = tuple[str, tuple[Any, ...]]
"""A method of `highspy.Highs`, and its arguments."""


class Run(NamedTuple):
    fresh: bool
    """Whether to begin a new model. Otherwise the last one is changed, and keeps its basis."""
    calls: list[Call]
    integer: bool
    seconds: float


class Report(NamedTuple):
    """What HiGHS says, unchecked."""

    values: np.ndarray | None = None
    bound: float = -np.inf
    finished: bool = False
    """The values are optimal or, if there are none, the model is infeasible."""
    reduced_costs: np.ndarray | None = None
    trouble: str = ""
    """What stopped HiGHS, other than its time limit."""
