"""Name -> agent. A built-in agent's file, and torch with it, loads when it is first needed."""

import importlib
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from co_gym.errors import InputError, unknown
from co_gym.rollouts import Rollouts
from co_gym.spaces import Shapes

from .policies.recipe import Recipe
from .settings import Settings

BUILT_IN = {
    "attention": "attention_recipe:ATTENTION",
    "pointer": "pointer:POINTER",
    "pointer-generator": "pointer_generator:POINTER_GENERATOR",
    "seq2seq": "seq2seq:SEQ2SEQ",
    "seq2seq-attention": "seq2seq:SEQ2SEQ_ATTENTION",
    "s2v-dqn": "fast_s2v:S2V_DQN",
    "ppo": "stateless:PPO",
    "scorer": "scorer_recipe:SCORER",
}
"""The file under `policies/`, and the `Recipe` in it."""
GROUP = "co_gym.agents"

_REGISTERED: dict[str, type] = {}


def register(network: type, name: str | None = None) -> None:
    """Offer your own network as an agent, so that its runs load without being handed the class.

    Args:
        network: A subclass of `torch.nn.Module`, built from an observation and an action space.
        name: For `agent=` and `--agent`. By default it is the class's name.
    """
    _own_recipe(network)
    name = network.__name__ if name is None else name
    if not isinstance(name, str) or name.split() != [name]:
        raise InputError(f"an agent needs a name without spaces, not {name!r}")
    if name in BUILT_IN or _REGISTERED.get(name, network).__name__ != network.__name__:
        raise InputError(f"the agent name {name!r} is taken")
    _REGISTERED[name] = network


def name_of(network: type) -> str:
    """What a run folder calls a user's network."""
    _own_recipe(network)
    name = next((name for name, one in _REGISTERED.items() if one is network), network.__name__)
    if name in BUILT_IN:
        raise InputError(f"the agent name {name!r} is taken; rename the class")
    return name


def agent_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_REGISTERED, *_installed()]))


def recipe_of(name: str, network: type | None = None) -> Recipe:
    """`network` is the class that the caller passed, if any."""
    if name in BUILT_IN:
        module, _, attribute = BUILT_IN[name].partition(":")
        return getattr(importlib.import_module(f".policies.{module}", __package__), attribute)
    if network is None and name not in _REGISTERED:
        if name not in _installed():
            raise unknown("agent", name, agent_names())
        try:
            register(_installed()[name].load(), name)
        except Exception as error:
            raise InputError(f"the plug-in agent {name} cannot be loaded: {error!r}") from error
    return _own_recipe(network or _REGISTERED[name])


def build_policy(settings: Settings, example: Rollouts) -> Any:
    """A new network for instances like `example`, from torch's global generator."""
    preset = recipe_of(settings.agent).presets[settings.preset]
    return preset.build(settings, Shapes.of(example), example.problem)


@cache
def _installed() -> dict[str, Any]:
    return {point.name: point for point in entry_points(group=GROUP)}


def _own_recipe(network: Any) -> Recipe:
    from .policies.own_network import recipe_for

    return recipe_for(network)
