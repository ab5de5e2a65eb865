"""`--agent attention`: the published network, or ours, which reads moves' features if it can."""

from co_gym.capabilities import DescribesMoves
from co_gym.problem import Problem
from co_gym.spaces import Shapes

from ..settings import Settings
from .attention import AttentionPolicy
from .fast_attention import FastAttentionPolicy
from .move_attention import MoveAttentionPolicy
from .recipe import PUBLISHED, Preset, Recipe


def _fast(settings: Settings, shapes: Shapes, problem: Problem) -> FastAttentionPolicy:
    shape = shapes.layout, settings.width, settings.layers
    if isinstance(problem, DescribesMoves):
        return MoveAttentionPolicy(*shape, problem.move_feature_count)
    return FastAttentionPolicy(*shape)


ATTENTION = Recipe(
    ("reinforce", "cross-entropy", "scheduled-sampling", "mixer"),
    {
        "fast": Preset(_fast),
        "paper": Preset(
            lambda s, shapes, _: AttentionPolicy(shapes.layout, s.width, s.layers),
            {"baseline": "rollout", "batch": 512, "learning_rate": 1e-4, "width": 128},
            PUBLISHED,
        ),
    },
    ("width", "layers"),
)
