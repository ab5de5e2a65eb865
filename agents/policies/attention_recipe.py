"""`--agent attention`: the published network, or ours, which reads moves' features if it can."""

from co_gym.capabilities import DescribesMoves
from co_gym.problem import Problem
from co_gym.rollouts import Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings
from .attention import AttentionPolicy
from .fast_attention import FastAttentionPolicy
from .move_attention import MoveAttentionPolicy
from .recipe import PUBLISHED, Preset, Recipe
from .tour_attention import TourAttentionPolicy, is_plain_tour


def _fast(settings: Settings, shapes: Shapes, problem: Problem) -> FastAttentionPolicy:
    shape = shapes.layout, settings.width, settings.layers
    if not settings.move_features:
        return FastAttentionPolicy(*shape)
    if isinstance(problem, DescribesMoves):
        return MoveAttentionPolicy(*shape, problem.move_feature_count)
    return TourAttentionPolicy(*shape)


def has_move_features(example: Rollouts) -> bool:
    problem = example.problem
    return isinstance(problem, DescribesMoves) or is_plain_tour(problem, example.layout)


ATTENTION = Recipe(
    ("reinforce", "cross-entropy", "scheduled-sampling", "mixer"),
    {
        "fast": Preset(_fast, takes_move_features=has_move_features),
        "paper": Preset(
            lambda s, shapes, _: AttentionPolicy(shapes.layout, s.width, s.layers),
            {"baseline": "rollout", "batch": 512, "learning_rate": 1e-4, "width": 128},
            PUBLISHED,
        ),
    },
    ("width", "layers", "move_features"),
)
