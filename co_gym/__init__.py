"""Combinatorial problems as Gymnasium environments, with exact references.

Importing this package registers the environments. It loads neither torch nor pygame.
"""

from .catalog import make_instance
from .errors import InputError
from .evaluation.evaluate import evaluate
from .reading import read
from .solving import solve
from .watching import watch

__all__ = ["InputError", "evaluate", "make_instance", "read", "solve", "watch"]
