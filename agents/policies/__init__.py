"""Networks. They know a problem only by its layout."""

from co_gym.rollouts import Layout

from ..settings import Settings
from .attention import AttentionPolicy
from .base import Policy
from .fast_attention import FastAttentionPolicy


def build_policy(settings: Settings, layout: Layout) -> Policy:
    network = AttentionPolicy if settings.preset == "paper" else FastAttentionPolicy
    return network(layout, settings.width, settings.layers)
