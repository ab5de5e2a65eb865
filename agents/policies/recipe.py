"""How an agent declares itself: its networks, settings, presets and algorithms. No torch here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from co_gym.problem import Problem
from co_gym.rollouts import Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings

TAUGHT = ("cross-entropy", "scheduled-sampling", "e2e", "mixer")


@dataclass(frozen=True)
class Tuning:
    """How the trainers behave, beyond the settings. The defaults learn quickly on a CPU."""

    muon: bool = True
    """Muon for the matrices and Adam for the rest; or else Adam alone."""
    scheduled: bool = True
    """Whether the learning rate warms up, and falls to nearly 0 as the budget runs out."""
    step_decay: tuple[float, int] = (1.0, 1)
    """A factor on the learning rate, and the steps after which it is applied again."""
    scales_advantages: bool = True
    entropy_weight: float = 0.1
    preference_sharpness: float = 0.05
    """The factor on log-probabilities in the preference loss. Longer episodes need a lower one."""
    grows_sizes: bool = True
    """Whether REINFORCE begins on small instances."""
    baseline_epoch: tuple[int, int] = (50, 512)
    """The steps between tests of the rollout baseline, and the instances in a test."""


PUBLISHED = Tuning(
    muon=False, scheduled=False, scales_advantages=False, entropy_weight=0.0, grows_sizes=False,
    baseline_epoch=(2500, 10_000),
)  # fmt: skip


@dataclass(frozen=True)
class Preset:
    build: Callable[[Settings, Shapes, Problem], Any]
    """Makes a new `Policy` for observations of those shapes."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The defaults of the settings."""
    tuning: Tuning = Tuning()
    takes_move_features: Callable[[Rollouts], bool] = lambda example: False
    """Whether the setting `move_features` applies to instances like this one."""


@dataclass(frozen=True)
class Recipe:
    """What is particular to one `--agent`."""

    algorithms: tuple[str, ...]
    """Those that can train it, the default first."""
    presets: Mapping[str, Preset]
    settings: tuple[str, ...] = ("width",)
    """The fields of `Settings` that shape its network."""
    own_settings: Mapping[str, Any] = field(default_factory=dict)
    """Further settings that shape it, with their defaults. It finds them in `Settings.own`."""
    refuse: Callable[[Rollouts], str | None] = lambda example: None
    """Why it cannot learn on instances like this one."""
    one_size: bool = False
    reads_dense_edges: Callable[[Problem], bool] = lambda problem: True
    """Whether its memory grows with the square of the problem's nodes."""
    attends_additively: bool = False
    """Whether on a GPU it keeps a vector for each node at each step."""
    player: Callable[[Settings, Shapes, Problem], Any] | None = None
    """Makes a `Decider` that takes the same weights, for solving on a CPU without torch."""
    from_outside: bool = False
    """Whether the network is a user's, and so must be tried before a run begins."""
