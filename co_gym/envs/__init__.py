"""The Gymnasium envs. `gym.make` reaches those; the wrappers are imported from here."""

from .oracle_info import OracleInfo
from .wrappers import GraphObservation, RLlibObservation, TianshouObservation

__all__ = ["GraphObservation", "OracleInfo", "RLlibObservation", "TianshouObservation"]
