"""Problems from outside the package: `register`, and the entry points that call it."""

import importlib
import logging
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from ..errors import InputError, whole_number
from ..formats.base import Format
from ..problem import Instance, Problem, Solution
from ..rendering.any_problem import draw_observation
from ..support.options import check_storable
from . import CATALOG, add, own_parts, remove
from .entry import Entry

GROUP = "co_gym.problems"


def register(
    problem: type[Problem],
    *,
    heuristics: Mapping[str, Callable[[Instance], Solution]] | None = None,
    exact: Callable[..., Solution | None] | None = None,
    exact_size: int | None = None,
    polish: Callable[[Instance, Solution], Solution] | None = None,
    formats: Mapping[str, Callable[[str, Any], Instance]] | None = None,
    view: Callable[[Any, Instance, list[int]], Any] | None = None,
    env_version: int = 0,
) -> None:
    """Offer your own problem under its `name`, and as the env `co_gym/<its class's name>-v0`.

    Args:
        problem: A subclass of `Problem`, or of a class in `co_gym.problems`.
        heuristics: Functions from an instance to a solution, by name. The first is also the solver
            `heuristic`.
        exact: A function from an instance to a solution that it has proved optimal, or to None if
            it has proved that there is none. If it has a parameter `seconds`, it is given its time
            limit; it raises `TimeoutError` to give up. Where the problem hides outcomes, it is no
            solver: its optimum is only the reference, labelled as a bound.
        exact_size: The largest size at which to run `exact`. By default there is no limit.
        polish: A function from an instance and a solution to a solution that is no worse.
        formats: File readers by suffix, such as `{".col": read}`. `read(text, problem)` returns an
            instance, usually by `problem.build`, or raises `ValueError`.
        view: `view(axes, instance, actions)` draws an episode so far on Matplotlib axes. It may
            return each node's position (N, 2), so that the viewer can mark moves and take clicks.
        env_version: The number at the end of the env's id. Raise it when the rules change.
    """
    _check_class(problem)
    base = built_in_base(problem)
    prover = own_parts.exact(exact, exact_size or problem.max_size)
    entry = Entry(
        problem,
        heuristics=own_parts.heuristics(problem.name, heuristics or {}),
        exact=None if problem.hides_outcomes else prover,
        hindsight=prover if problem.hides_outcomes else None,
        polish=own_parts.polish(polish),
        formats=[*own_parts.formats(formats or {}), *_inherited_formats(problem, base)],
        solution_format=base.solution_format if base else None,
        view=own_parts.view(view) or (base.view if base else None) or draw_observation,
        env_version=whole_number("env_version", env_version, 0, 10**6),
        built_in=False,
    )
    if _redefines(problem):
        remove(problem.name)
    add(entry)


def _inherited_formats(problem: type[Problem], base: Entry | None) -> list[Format]:
    """None where the variant generates more data than its `build` would make from a file."""
    if base is None or (
        problem.generate != base.problem.generate and problem.build == base.problem.build
    ):
        return []
    return [replace(one, only_if_asked=True) for one in base.formats]


def built_in_base(problem: type[Problem]) -> Entry | None:
    """The built-in problem that a class is, or is the nearest variant of."""
    entries = {entry.problem: entry for entry in CATALOG.values() if entry.built_in}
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
    check_storable(problem())


def _redefines(problem: type[Problem]) -> bool:
    """Whether a notebook cell was run again, or an installed plug-in is run as a script."""
    if problem.name not in CATALOG or CATALOG[problem.name].built_in:
        return False
    old = CATALOG[problem.name].problem
    return old.__name__ == problem.__name__ and problem.__module__ in (old.__module__, "__main__")
