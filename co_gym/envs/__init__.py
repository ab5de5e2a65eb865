"""The Gymnasium envs. `gym.make` reaches those; the wrappers are imported from here."""

from .wrappers import GraphObservation, RLlibObservation, TianshouObservation

__all__ = ["GraphObservation", "RLlibObservation", "TianshouObservation"]
