"""Networks. They know a problem only by its layout."""

from co_gym.rollouts import Rollouts

from ..settings import Settings
from .attention import AttentionPolicy
from .base import Policy
from .fast_attention import FastAttentionPolicy


def build_policy(settings: Settings, example: Rollouts) -> Policy:
    """A new network for instances like `example`."""
    network = AttentionPolicy if settings.preset == "paper" else FastAttentionPolicy
    return network(example.layout, settings.width, settings.layers)
