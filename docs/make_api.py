"""Write `api.md` from the docstrings: `python docs/make_api.py`. A test keeps the two in step."""

import dataclasses
import inspect
import re
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import co_gym
import co_gym.envs
import co_gym_agents
import co_gym_agents.sb3
from co_gym.envs.single import ProblemEnv
from co_gym.envs.vector import VectorProblemEnv
from co_gym.oracle import Moves
from co_gym_agents.agent import NeuralSolver

PAGE = Path(__file__).with_name("api.md")
MODULES = co_gym, co_gym.envs, co_gym_agents, co_gym_agents.sb3
RETURNED = {
    "The single env": ProblemEnv,
    "The vector env": VectorProblemEnv,
    "An agent": NeuralSolver,
    "The oracle's moves": Moves,
}
"""Public objects that are made by a call, and never imported."""
MEMBERS = {
    co_gym.Arrays: "",
    co_gym.Instance: "score",
    co_gym.Problem: "generate build prepare start step check structure edges solution actions "
    "candidates",
    NeuralSolver: "solve act",
    ProblemEnv: "reset action_masks get_state set_state",
    VectorProblemEnv: "reset action_masks",
}
"""Where only some of a class's members are public. The rest of an env's are Gymnasium's."""


def page() -> str:
    intro = (
        "Every public name and argument. This page is made from the docstrings by `make_api.py`."
    )
    parts = ["# API reference", intro]
    for module in MODULES:
        parts.append(f"## {module.__name__}")
        for name in sorted(module.__all__, key=str.lower):
            if not inspect.ismodule(thing := getattr(module, name)):
                parts += _entry(f"{module.__name__}.{name}", name, thing)
    parts.append("## Objects that calls return")
    for title, thing in RETURNED.items():
        parts += _entry(title, None, thing)
    parts += ["## co_gym.problems", inspect.getdoc(co_gym.problems)]
    for name in co_gym.problems.__all__:
        parts += _problem(getattr(co_gym.problems, name))
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(title: str, name: str | None, thing: Any) -> Iterator[str]:
    yield f"### {title}"
    yield from _described(name, thing)
    if not inspect.isclass(thing):
        return
    foreign = any(not base.__module__.startswith("co_gym") for base in thing.__mro__[1:-1])
    public = [] if foreign and thing is not co_gym.Dataset else list(vars(thing))
    for member in MEMBERS[thing].split() if thing in MEMBERS else public:
        value = getattr(thing, member, None)
        if member.startswith("_") or not (callable(value) or isinstance(value, property)):
            continue
        yield f"#### {name}.{member}" if name else f"#### {member}"
        yield from _described(member, value)


def _described(name: str | None, thing: Any) -> Iterator[str]:
    text, _, section = (inspect.getdoc(thing) or "").partition("\nArgs:\n")
    if not text:
        raise ValueError(f"{name or thing} has no docstring")
    listed = dict(re.findall(r"^    (\S+): (.*(?:\n {8}.*)*)", section, re.MULTILINE))
    parameters = _parameters(thing)
    if missing := {_starred(one) for one in parameters} ^ set(listed):
        raise ValueError(f"the docstring of {name or thing} differs from it in {sorted(missing)}")
    if name and callable(thing) and not _is_error(thing):
        bare = [
            one.replace(annotation=one.empty, default=_shown(one.default)) for one in parameters
        ]
        yield f"```text\n{name}{inspect.Signature(bare)}\n```"
    yield text.strip()
    yield "\n".join(f"- `{key}`: {' '.join(meaning.split())}" for key, meaning in listed.items())


def _problem(problem: type) -> Iterator[str]:
    yield f"### co_gym.problems.{problem.__name__}"
    own = [base for base in problem.__mro__ if base.__module__.startswith("co_gym.problems.")]
    paragraphs = []
    for base in own:
        if base is not problem and base.__name__ in co_gym.problems.__all__:
            paragraphs.append(f"In all else it is like `{base.__name__}`, which it extends.")
            break
        if dataclasses.is_dataclass(base) and "(" not in base.__doc__[:20]:  # else it is generated
            paragraphs.append(inspect.cleandoc(base.__doc__))
    yield f"`{problem.name}`. " + "\n\n".join(paragraphs)
    hints, options = typing.get_type_hints(problem), []
    for name, default in vars(problem()).items():
        literal = typing.get_origin(hints[name]) is typing.Literal
        choices = f" (one of {', '.join(typing.get_args(hints[name]))})" if literal else ""
        options.append(f"`{name}={default!r}`{choices}")
    yield f"Options: {', '.join(options)}." if options else ""


def _parameters(thing: Any) -> list[inspect.Parameter]:
    if not callable(thing) or _is_error(thing) or thing is NeuralSolver:
        return []
    parameters = inspect.signature(thing).parameters.values()
    return [one for one in parameters if one.name != "self" and not one.name.startswith("_")]


def _is_error(thing: Any) -> bool:
    return inspect.isclass(thing) and issubclass(thing, Exception)


def _starred(parameter: inspect.Parameter) -> str:
    stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}
    return stars.get(parameter.kind, "") + parameter.name


def _shown(default: Any) -> Any:
    """A class is shown by its name."""
    if not inspect.isclass(default) or default is inspect.Parameter.empty:
        return default
    return type("Named", (), {"__repr__": lambda _: default.__name__})()


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
