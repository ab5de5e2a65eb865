"""Name -> problem, with its solvers, formats and view. Entries live in one file a family."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from ..errors import InputError, look_up
from ..problem import Instance, Problem
from ..support.options import configure
from . import (
    dynamic_routing,
    graphs,
    logic,
    online_matching,
    routing,
    scheduling,
    selection,
    sequences,
    vehicles,
    vrp,
)
from .entry import Entry

CATALOG: dict[str, Entry] = {}


def add(entry: Entry) -> None:
    name = entry.problem.name
    if name in CATALOG:
        owner = CATALOG[name].problem
        raise InputError(f"the name {name!r} is taken by {owner.__module__}.{owner.__name__}")
    if entry.env_id in gym.registry:
        raise InputError(f"the env id {entry.env_id} is taken; rename the class of {name!r}")
    CATALOG[name] = entry
    gym.register(
        entry.env_id,
        entry_point="co_gym.envs.single:ProblemEnv",
        vector_entry_point="co_gym.envs.vector:VectorProblemEnv",
        kwargs={"problem": name},
        # The env guards its own order, and the tests run the full checker; each wrapper costs time.
        order_enforce=False,
        disable_env_checker=True,
    )


def remove(name: str) -> None:
    del gym.registry[CATALOG.pop(name).env_id]


def entry_of(name: str) -> Entry:
    return look_up("problem", name, CATALOG)


def make_problem(name: str, options: Mapping[str, Any]) -> Problem:
    return configure(entry_of(name).problem(), options, f"{name} option")


def make_instance(
    problem: str, *, options: Mapping[str, Any] | None = None, **data: Any
) -> Instance:
    """An instance from your own arrays or networkx graph.

    Args:
        problem: A name from `co-gym list`.
        options: The problem's own options.
        **data: The data, by the keywords that the problem's page lists.
    """
    try:
        return make_problem(problem, options or {}).build(**data)
    except TypeError as error:  # a keyword that is missing, unknown or of the wrong kind
        raise InputError(f"make_instance({problem!r}): {error}") from error


for _family in (
    routing,
    vehicles,
    vrp,
    graphs,
    selection,
    logic,
    sequences,
    scheduling,
    dynamic_routing,
    online_matching,
):
    for _entry in _family.ENTRIES:
        add(_entry)
