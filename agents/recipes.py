"""Which agents, algorithms and settings go together, and the values that the user left out."""

from collections.abc import Mapping
from dataclasses import make_dataclass, replace
from typing import Any

from co_gym.errors import InputError, look_up
from co_gym.rollouts import Rollouts
from co_gym.support.options import configure

from .policies.recipe import TAUGHT, Recipe
from .registry import BUILT_IN, recipe_of
from .settings import AMONG_ROLLOUTS, Settings

PPO_MINIBATCH = 256

COMMON_SETTINGS = ("agent", "algorithm", "preset", "seed", "batch", "learning_rate")
ALGORITHM_SETTINGS: dict[str, tuple[str, ...]] = {
    "reinforce": ("baseline", "rollouts"),
    "cross-entropy": ("teacher", "reuse"),
    "scheduled-sampling": ("teacher", "reuse", "decay"),
    "e2e": ("teacher", "reuse", "top_k"),
    "mixer": ("teacher", "reuse"),
    "dqn": ("return_steps", "discount", "double", "flip_rewards"),
    "ppo": (),
}


def resolve(given: Mapping[str, Any], network: type | None = None) -> Settings:
    """Complete settings from those that were given. What cannot work together is refused."""
    agent = given.get("agent", "attention")
    if not isinstance(agent, str):
        raise InputError(f"agent must be a name or a torch.nn.Module class, not {agent!r}")
    recipe = recipe_of(agent, network)
    algorithm = given.get("algorithm", recipe.algorithms[0])
    own = look_up("algorithm", algorithm, ALGORITHM_SETTINGS)
    if algorithm not in recipe.algorithms:
        able = [name for name in BUILT_IN if algorithm in recipe_of(name).algorithms]
        raise InputError(
            f"{algorithm} cannot train {agent}: it trains {', '.join(able)}, and {agent} "
            f"learns by {', '.join(recipe.algorithms)}"
        )
    preset = dict(look_up("preset", given.get("preset", "fast"), recipe.presets).values)
    baseline = given.get("baseline", preset.get("baseline", Settings.baseline))
    if algorithm == "reinforce" and baseline in AMONG_ROLLOUTS:
        values = preset | {"batch": 16, "rollouts": 32}
    else:
        values = {"batch": 64, "rollouts": 1} | preset
    if algorithm in TAUGHT:  # clipping serves exploration, and would blunt a taught pointer
        values["clip"] = 0.0
    settings = changed(Settings(), recipe, values | {"algorithm": algorithm, **given})
    particular = [*recipe.settings, *recipe.own_settings, *own]
    for name in given:
        if name not in (*COMMON_SETTINGS, *particular):
            raise InputError(
                f"{name} does not apply to {agent} trained by {algorithm}, whose own settings "
                f"are: {', '.join(particular)}"
            )
    return settings


def changed(settings: Settings, recipe: Recipe, given: Mapping[str, Any]) -> Settings:
    """A copy with the `given` values, each checked against its type."""
    fields = [(name, type(default), default) for name, default in recipe.own_settings.items()]
    own = {name: value for name, value in given.items() if name in recipe.own_settings}
    shared = {name: value for name, value in given.items() if name not in own}
    kept = {name: value for name, value in settings.own.items() if name in recipe.own_settings}
    checked = configure(make_dataclass("Own", fields)(), kept | own, "setting")
    return replace(configure(settings, shared, "setting"), own=vars(checked))


def check_agent_suits(agent: str, recipe: Recipe, example: Rollouts) -> None:
    if reason := recipe.refuse(example):
        able = [name for name in BUILT_IN if not recipe_of(name).refuse(example)]
        raise InputError(
            f"{agent} cannot learn {example.problem.name}: {reason}. "
            f"These agents can: {', '.join(able)}"
        )
