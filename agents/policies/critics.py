"""Networks that estimate an instance's return, as (B, 1), for REINFORCE's critic baseline."""

from torch import Tensor, nn

from co_gym.rollouts import Layout

from ..settings import Settings
from . import attention, recurrent
from .additive import AdditiveAttention
from .base import Fixed, Policy

PROCESS_STEPS = 3


class AttentionCritic(nn.Module):
    """Kool et al. (2019): the mean of an attention encoder's nodes, then two dense layers."""

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__()
        self.encoder = attention.Encoder(layout, settings.width, settings.layers)
        self.head = _dense_layers(settings.width)

    def forward(self, fixed: Fixed) -> Tensor:
        return self.head(self.encoder(fixed)[1])[:, 0]


class RecurrentCritic(nn.Module):
    """Bello et al. (2017): an LSTM encoder, glimpses from its last state, and two dense layers."""

    def __init__(self, layout: Layout, settings: Settings) -> None:
        super().__init__()
        self.encoder = recurrent.Encoder(layout, settings)
        self.glimpse = AdditiveAttention(settings.width)
        self.head = _dense_layers(settings.width)
        if not self.encoder.fast:
            recurrent.initialise_as_published(self)

    def forward(self, fixed: Fixed) -> Tensor:
        _, references, final = self.encoder(fixed)
        keys, state = self.glimpse.keys(references), final.chunk(2, dim=2)[0]
        for _ in range(PROCESS_STEPS):
            state = self.glimpse.weights(keys, state, fixed.present[:, None]) @ references
        return self.head(state)[:, 0]


def critic_for(policy: Policy, settings: Settings) -> nn.Module:
    network = RecurrentCritic if isinstance(policy, recurrent.RecurrentPolicy) else AttentionCritic
    return network(policy.layout, settings)


def _dense_layers(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
