"""What defines a training run. `recipes.py` fills in whatever the user leaves out."""

from dataclasses import dataclass, field
from typing import Any, Literal

from co_gym.errors import InputError, whole_number
from co_gym.support.streams import checked_seed

AMONG_ROLLOUTS = ("preference", "shared")
"""The baselines that compare an instance's rollouts with each other."""
STORED_SOLUTIONS = "dataset"
"""The teacher that is a dataset's own solutions."""


@dataclass(frozen=True)
class Settings:
    agent: str = "attention"
    algorithm: Literal[
        "reinforce", "cross-entropy", "scheduled-sampling", "e2e", "mixer", "dqn", "ppo"
    ] = "reinforce"
    preset: Literal["fast", "paper"] = "fast"
    baseline: Literal["preference", "shared", "rollout", "critic", "exponential"] = "preference"
    seed: int = 0
    batch: int = 16
    """Instances a step."""
    rollouts: int = 32
    """Sampled episodes an instance."""
    learning_rate: float = 3e-3
    width: int = 64
    layers: int = 3
    move_features: bool = False
    """Whether the attention model reads them. A new run does, if its problem has any."""
    glimpses: int = 1
    clip: float = 10.0
    """A pointer's logits are clip × tanh(u); 0 leaves them unclipped."""
    source: Literal["both", "copy", "generate"] = "both"
    teacher: str = "heuristic"
    reuse: int = 8
    """Steps for each newly labelled batch."""
    decay: Literal["inverse-sigmoid", "linear", "exponential"] = "inverse-sigmoid"
    top_k: int = 3
    return_steps: int = 1
    """The n of n-step Q-learning."""
    discount: float = 1.0
    double: bool = False
    flip_rewards: bool = False
    """Learn to make the dearest moves first, as Dai et al. do to insert cities into a tour."""
    own: dict[str, Any] = field(default_factory=dict, metadata={"option": False})
    """The settings that the agent itself declares."""

    def __post_init__(self) -> None:
        checked_seed(self.seed)
        whole_number("batch", self.batch, 1, 100_000)
        whole_number("rollouts", self.rollouts, 1, 10_000)
        whole_number("layers", self.layers, 0, 32)
        whole_number("glimpses", self.glimpses, 0, 8)
        whole_number("reuse", self.reuse, 1, 10**12)
        whole_number("top_k", self.top_k, 1, 10**6)
        whole_number("return_steps", self.return_steps, 1, 100)
        if not 0 <= self.discount <= 1:
            raise InputError(f"discount must be from 0 to 1, not {self.discount:g}")
        if self.clip < 0:
            raise InputError(f"clip must be positive, or 0 for none, not {self.clip:g}")
        if whole_number("width", self.width, 8, 1024) % 8:
            raise InputError(f"width must be a multiple of 8, not {self.width}")
        if self.learning_rate <= 0:
            raise InputError(f"learning_rate must be positive, not {self.learning_rate:g}")
        if self.algorithm == "reinforce" and self.baseline in AMONG_ROLLOUTS and self.rollouts < 2:
            raise InputError(f"the {self.baseline} baseline needs 2 or more rollouts an instance")


@dataclass(frozen=True)
class Limit:
    """The whole run's budget, resumed parts included. It ends when either is used up."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.minutes is not None and self.minutes <= 0:
            raise InputError(f"minutes must be positive, not {self.minutes:g}")
        if self.steps is not None:
            whole_number("steps", self.steps, 1, 10**12)

    def share_used(self, seconds: float, steps: int) -> float:
        by_time = seconds / (60 * self.minutes) if self.minutes else 0.0
        return min(1.0, max(by_time, steps / self.steps if self.steps else 0.0))
