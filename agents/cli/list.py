"""`co-gym list`."""

import textwrap
from typing import Literal, get_args, get_origin, get_type_hints

from co_gym.catalog import CATALOG
from co_gym.catalog.entry import Entry
from co_gym.problem import Problem
from co_gym.solvers.agent_names import PRETRAINED

from ..shipped import shipped


def run() -> None:
    print("\n\n".join(map(_describe, CATALOG.values())))


def _describe(entry: Entry) -> str:
    problem = entry.problem()
    solvers = [
        name + ("" if solver.max_size is None else f" (to {solver.max_size:,})")
        for name, solver in entry.solvers.items()
    ]
    alias = list(entry.solvers).index("heuristic")
    solvers[alias : alias + 2] = [f"heuristic = {solvers[alias + 1]}"]
    solvers += [PRETRAINED] * (problem.name in shipped())
    facts = {
        "solvers": ", ".join(solvers),
        "formats": ", ".join(one.name for one in entry.formats),
        "options": ", ".join(_option(problem, name) for name in vars(problem)),
    }
    goal = f"{'maximise' if problem.maximize else 'minimise'} {problem.objective_name}"
    lines = [f"{problem.name}  ({entry.env_id}; {goal}; size to {problem.max_size:,})"]
    for heading, text in facts.items():
        lines += textwrap.wrap(
            text, 100, initial_indent=f"  {heading}  ", subsequent_indent=" " * 11,
            break_on_hyphens=False,
        )  # fmt: skip
    return "\n".join(lines)


def _option(problem: Problem, name: str) -> str:
    """The default first, then any other choices."""
    default, hint = getattr(problem, name), get_type_hints(type(problem))[name]
    others = (
        [one for one in get_args(hint) if one != default] if get_origin(hint) is Literal else []
    )
    shown = "(automatic)" if default is None else str(default).lower()
    return f"{name}={'|'.join([shown, *map(str, others)])}"
