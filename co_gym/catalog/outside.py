"""Problems from outside the package: `register`, and the entry points that call it."""

import importlib
import logging
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from ..errors import InputError
from ..problem import Instance, Problem, Solution, as_lists
from ..rendering.any_problem import draw_observation
from ..solvers.agent_names import PRETRAINED, UNTRAINED
from ..solvers.base import Answer, Budget, Classical
from ..solvers.random_play import random_play
from . import CATALOG, add, remove
from .entry import Entry

GROUP = "co_gym.problems"
RESERVED_SOLVERS = ("exact", "heuristic", "random", "human", PRETRAINED, UNTRAINED)

Heuristic = Callable[[Instance], Solution]

_BUILT_IN = frozenset(CATALOG)


def register(problem: type[Problem], *, heuristics: Mapping[str, Heuristic] | None = None) -> None:
    """Offer a problem under its `name`, and as the env `co_gym/<its class's name>-v0`.

    Each of `heuristics` maps an instance to a solution. The first also answers to `heuristic`.
    """
    _check_class(problem)
    solvers = _solvers(problem.name, heuristics or {}) or {"random": Classical(random_play)}
    if _redefines(problem):
        remove(problem.name)
    add(Entry(problem, heuristics=solvers, view=draw_observation))


def built_in_base(problem: type[Problem]) -> Entry | None:
    """The built-in problem that a class is, or is the nearest variant of."""
    entries = {CATALOG[name].problem: CATALOG[name] for name in _BUILT_IN}
    return next((entries[base] for base in problem.__mro__ if base in entries), None)


def load_plugins() -> None:
    """Import each module that an entry point names. A broken one costs only its own problems."""
    for point in entry_points(group=GROUP):
        try:
            _load(point.module)
        except (Exception, SystemExit) as error:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            cause = kind + " ".join(str(error).split())
            # Unlike a warning, this is one line, and `-W error` cannot make it fatal.
            logging.getLogger("co_gym").warning(
                "co-gym: skipped the plug-in %s = %s: %s", point.name, point.value, cause
            )


def _load(module: str) -> None:
    if module in sys.modules:  # loaded already, or it is what imports us and registers next
        return
    known = len(CATALOG)
    importlib.import_module(module)
    if len(CATALOG) == known:
        raise InputError("importing it registers no problem; call co_gym.register there")


def _check_class(problem: Any) -> None:
    if not (isinstance(problem, type) and issubclass(problem, Problem)):
        raise InputError(f"register takes a subclass of co_gym.Problem, not {problem!r}")
    name = getattr(problem, "name", None)
    if not isinstance(name, str) or name.split() != [name]:
        raise InputError(f"{problem.__name__} needs a `name` without spaces")
    if not isinstance(getattr(problem, "maximize", None), bool):
        raise InputError(f"{problem.__name__} needs `maximize`, True or False")
    try:  # `co-gym list` does both for every problem
        problem()
        get_type_hints(problem)
    except (TypeError, NameError) as error:
        raise InputError(f"{problem.__name__} cannot be made with its defaults: {error}") from error


def _redefines(problem: type[Problem]) -> bool:
    """Whether a notebook cell was run again, or an installed plug-in is run as a script."""
    if problem.name not in CATALOG or problem.name in _BUILT_IN:
        return False
    old = CATALOG[problem.name].problem
    return old.__name__ == problem.__name__ and problem.__module__ in (old.__module__, "__main__")


def _solvers(problem: str, heuristics: Mapping[str, Heuristic]) -> dict[str, Classical]:
    if not isinstance(heuristics, Mapping) or not all(
        isinstance(name, str) and callable(function) for name, function in heuristics.items()
    ):
        raise InputError(f"the heuristics of {problem} must be a dict from names to functions")
    for name in heuristics.keys() & set(RESERVED_SOLVERS):
        raise InputError(f"the solver name {name!r} is reserved; give {problem}'s another")
    return {name: Classical(partial(_answer, function)) for name, function in heuristics.items()}


def _answer(heuristic: Heuristic, instance: Instance, budget: Budget) -> Answer:
    return Answer(as_lists(heuristic(instance)))
