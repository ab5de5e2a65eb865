"""co-gym for Stable-Baselines3's MaskablePPO. `docs/stable-baselines3.md` shows its use."""

from .callback import GapCallback
from .policy import NodePolicy
from .vec_env import ProblemVecEnv

__all__ = ["GapCallback", "NodePolicy", "ProblemVecEnv"]
