"""Combinatorial problems as Gymnasium environments, with exact references.

Importing this package registers the environments, those of installed plug-ins too. It loads
neither torch nor pygame.
"""

from . import problems
from .arrays import Arrays
from .catalog import make_instance
from .catalog.outside import load_plugins as _load_plugins
from .catalog.outside import register
from .conformance import check_problem
from .errors import InputError, InputWarning, InvalidSolution
from .evaluating import Evaluation, evaluate
from .instances.dataset import Dataset
from .oracle import Oracle
from .problem import Instance, Problem
from .reading import read
from .result import Result
from .solving import solve
from .watching import watch

__all__ = [
    "Arrays",
    "Dataset",
    "Evaluation",
    "InputError",
    "InputWarning",
    "Instance",
    "InvalidSolution",
    "Oracle",
    "Problem",
    "Result",
    "check_problem",
    "evaluate",
    "make_instance",
    "problems",
    "read",
    "register",
    "solve",
    "watch",
]

_load_plugins()  # last, since plug-ins use the names above
