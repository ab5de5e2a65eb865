"""Dynamic routing's solver for when none is named: the one measured best on days of that size."""

from dataclasses import replace
from functools import cache

from ...problem import Instance
from ..agent_names import PRETRAINED, agents_module
from ..base import Answer, Budget
from .dispatching import Guarded, Playing, Replanning, Rule
from .scenarios import Scenarios

MOST_FOR_REPLANNING = 10
AGENT_SIZES = range(30, 151)


def default(instance: Instance, budget: Budget) -> Answer:
    """The size is no secret, since the observation has a row for each request."""
    rule: Rule
    if instance.size in AGENT_SIZES:
        name, rule = PRETRAINED, Guarded(_shipped())
    elif instance.size <= MOST_FOR_REPLANNING:
        name, rule = "replanning", Replanning()
    else:
        name, rule = "scenarios", Scenarios()
    return replace(Playing(rule)(instance, budget), method=name)


@cache
def _shipped() -> Rule:
    return agents_module("live_routing").rule_of(PRETRAINED)
