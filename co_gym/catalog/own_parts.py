"""The plain functions that `register` takes, as the parts of a catalog entry."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..errors import InputError, whole_number
from ..formats.base import Format, Source
from ..problem import Instance, Problem, Solution, as_lists
from ..rendering.own_view import draw_own
from ..rendering.scene import View
from ..solvers.agent_names import PRETRAINED, UNTRAINED
from ..solvers.base import Answer, Budget, Classical
from ..solvers.functions import lent
from ..solvers.random_play import random_play

RESERVED_SOLVERS = ("exact", "heuristic", "random", "human", PRETRAINED, UNTRAINED)

Function = Callable[..., Any]


def heuristics(problem: str, functions: Mapping[str, Function]) -> dict[str, Classical]:
    _check_table(f"the heuristics of {problem}", functions)
    for name in functions.keys() & set(RESERVED_SOLVERS):
        raise InputError(f"the solver name {name!r} is reserved; give {problem}'s another")
    solvers = {name: Classical(partial(_answer, function)) for name, function in functions.items()}
    return solvers or {"random": Classical(random_play)}


def exact(function: Function | None, size: int) -> Classical | None:
    if function is None:
        return None
    size = whole_number("exact_size", size, 1, 10**12)
    return Classical(partial(_proof, _checked("exact", function)), max_size=size, quick_size=size)


def polish(function: Function | None) -> Callable[[Instance, Solution, Budget], Solution] | None:
    return None if function is None else partial(_polished, _checked("polish", function))


def view(function: Function | None) -> View | None:
    return None if function is None else partial(draw_own, _checked("view", function))


def formats(readers: Mapping[str, Function]) -> list[Format]:
    _check_table("formats", readers)
    return [
        Format(suffix, partial(_has_suffix, suffix), partial(_read, reader), (suffix,))
        for name, reader in readers.items()
        for suffix in ["." + name.lower().removeprefix(".")]
    ]


def _checked(name: str, function: Any) -> Function:
    if not callable(function):
        raise InputError(f"{name} must be a function, not {function!r}")
    return function


def _check_table(what: str, functions: Any) -> None:
    if not isinstance(functions, Mapping) or not all(
        isinstance(name, str) and callable(function) for name, function in functions.items()
    ):
        raise InputError(f"{what} must be a dict from names to functions")


def _answer(heuristic: Function, instance: Instance, budget: Budget) -> Answer:
    return Answer(as_lists(heuristic(lent(instance))))


def _proof(solver: Function, instance: Instance, budget: Budget) -> Answer:
    limit = {"seconds": budget.left} if "seconds" in inspect.signature(solver).parameters else {}
    try:
        return Answer(as_lists(solver(lent(instance), **limit)), proved=True)
    except TimeoutError:
        return Answer(None)


def _polished(search: Function, instance: Instance, solution: Solution, budget: Budget) -> Solution:
    return as_lists(search(lent(instance), solution))


def _has_suffix(suffix: str, source: Source) -> bool:
    return source.suffix == suffix


def _read(reader: Function, source: Source, problem: Problem) -> Instance:
    try:
        return reader(source.text, problem)
    except (ValueError, IndexError) as error:
        raise source.error(str(error)) from error
