"""Which agents, algorithms and settings go together, and the values that the user left out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from co_gym.errors import InputError, look_up
from co_gym.options import configure
from co_gym.rollouts import Rollouts

from .settings import Settings

Values = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """What is particular to one `--agent`."""

    algorithms: tuple[str, ...]
    """Those that can train it, the default first."""
    settings: tuple[str, ...]
    """Those that shape its network, beside `width`."""
    fast: Values = field(default_factory=dict)
    paper: Values = field(default_factory=dict)
    refuse: Callable[[Rollouts], str | None] = lambda example: None
    """Why it cannot learn on instances like this one."""


COMMON_SETTINGS = ("agent", "algorithm", "preset", "seed", "batch", "learning_rate", "width")
ALGORITHM_SETTINGS: dict[str, tuple[str, ...]] = {
    "reinforce": ("baseline", "rollouts"),
}
AGENTS = {
    "attention": Recipe(
        ("reinforce",),
        ("layers",),
        paper={"baseline": "rollout", "batch": 512, "learning_rate": 1e-4, "width": 128},
    ),
}


def resolve(given: Values) -> Settings:
    """Complete settings from those that were given. What cannot work together is refused."""
    agent = given.get("agent", "attention")
    recipe = look_up("agent", agent, AGENTS)
    algorithm = given.get("algorithm", recipe.algorithms[0])
    own = look_up("algorithm", algorithm, ALGORITHM_SETTINGS)
    if algorithm not in recipe.algorithms:
        able = [name for name, other in AGENTS.items() if algorithm in other.algorithms]
        raise InputError(
            f"{algorithm} cannot train {agent}: it trains {', '.join(able)}, and {agent} "
            f"learns by {', '.join(recipe.algorithms)}"
        )
    preset = look_up("preset", given.get("preset", "fast"), _presets(recipe))
    # Only the shared baseline gains from several rollouts of one instance.
    baseline = given.get("baseline", preset.get("baseline", "shared"))
    if algorithm == "reinforce" and baseline == "shared":
        values = preset | {"batch": 16, "rollouts": 32}
    else:
        values = {"batch": 64, "rollouts": 1} | preset
    settings = configure(Settings(), values | {"algorithm": algorithm} | given, "setting")
    for name in given:
        if name not in (*COMMON_SETTINGS, *recipe.settings, *own):
            raise InputError(
                f"{name} does not apply to {agent} trained by {algorithm}, whose own settings "
                f"are: {', '.join([*recipe.settings, *own])}"
            )
    return settings


def check_agent_suits(agent: str, example: Rollouts) -> None:
    if reason := AGENTS[agent].refuse(example):
        able = [name for name, recipe in AGENTS.items() if not recipe.refuse(example)]
        raise InputError(
            f"{agent} cannot learn {example.problem.name}: {reason}. "
            f"These agents can: {', '.join(able)}"
        )


def _presets(recipe: Recipe) -> dict[str, Values]:
    return {"fast": recipe.fast, "paper": recipe.paper}
