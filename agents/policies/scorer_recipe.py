"""The scorer as an agent. Its torch half loads only to learn, so solving never imports torch."""

from typing import Any

from co_gym.capabilities import DescribesMoves
from co_gym.rollouts import Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings
from .recipe import Preset, Recipe, Tuning
from .scorer import Scorer


def _network(settings: Settings, shapes: Shapes, problem: Any) -> Any:
    from .scorer_network import ScorerNetwork

    blank = getattr(problem, "blank_feature_count", 0)
    return ScorerNetwork(settings, shapes.layout, problem.move_feature_count, blank)


def _player(settings: Settings, shapes: Shapes, problem: Any) -> Scorer:
    count = problem.move_feature_count
    return Scorer(settings, shapes.layout, count, lambda: _network(settings, shapes, problem))


def _needs_move_features(example: Rollouts) -> str | None:
    return None if isinstance(example.problem, DescribesMoves) else "it has no `move_features`"


SCORER = Recipe(
    ("reinforce", "cross-entropy"),
    {
        "fast": Preset(
            _network,
            {"width": 32, "layers": 2, "learning_rate": 0.015},
            Tuning(entropy_weight=0.02, preference_sharpness=0.01, grows_sizes=False),
        )
    },
    ("width", "layers"),
    refuse=_needs_move_features,
    reads_dense_edges=lambda problem: False,
    player=_player,
)
