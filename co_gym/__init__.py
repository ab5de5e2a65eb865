"""Combinatorial problems as Gymnasium environments, with exact references.

Importing this package registers the environments. It loads neither torch nor pygame.
"""

from .arrays import Arrays
from .catalog import make_instance
from .conformance import check_problem
from .errors import InputError, InvalidSolution
from .evaluation.evaluate import evaluate
from .problem import Problem
from .reading import read
from .solving import solve
from .watching import watch

__all__ = [
    "Arrays",
    "InputError",
    "InvalidSolution",
    "Problem",
    "check_problem",
    "evaluate",
    "make_instance",
    "read",
    "solve",
    "watch",
]
