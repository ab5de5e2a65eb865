"""Networks. They know a problem only by its layout."""

from co_gym.rollouts import Rollouts

from ..settings import Settings
from .attention import AttentionPolicy
from .base import Policy
from .fast_attention import FastAttentionPolicy
from .fast_s2v import FastS2V
from .pointer import PointerPolicy
from .pointer_generator import PointerGeneratorPolicy
from .recurrent import RecurrentPolicy, initialise_as_published
from .s2v import PaperS2V
from .seq2seq import Seq2SeqPolicy
from .stateless import StatelessPolicy


def build_policy(settings: Settings, example: Rollouts) -> Policy:
    """A new network for instances like `example`."""
    layout, paper = example.layout, settings.preset == "paper"
    policy: Policy
    match settings.agent:
        case "attention":
            network = AttentionPolicy if paper else FastAttentionPolicy
            policy = network(layout, settings.width, settings.layers)
        case "pointer":
            policy = PointerPolicy(layout, settings)
        case "pointer-generator":
            policy = PointerGeneratorPolicy(layout, settings)
        case "seq2seq" | "seq2seq-attention":
            policy = Seq2SeqPolicy(example, settings)
        case "ppo":
            policy = StatelessPolicy(layout, settings.width, settings.layers)
        case "s2v-dqn" if paper:
            policy = PaperS2V(layout, settings.width, settings.layers)
        case "s2v-dqn":
            policy = FastS2V(layout, settings.width, settings.layers, example.problem.retires_nodes)
    if paper and isinstance(policy, RecurrentPolicy):
        initialise_as_published(policy)
    return policy
