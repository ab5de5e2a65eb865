"""A MaskablePPO policy that scores each node with the same weights, and so takes any size."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from co_gym.errors import InputError
from co_gym.rollouts import Layout
from co_gym.spaces import Shapes

from ..policies.base import Fixed
from ..policies.stateless import StatelessPolicy
from ..settings import Settings
from .edge_list import EdgeList

MOVE_GAIN = 3.0


class NodePolicy(MaskableActorCriticPolicy):
    """A MaskablePPO policy that scores each node with the same weights. Give its own arguments in
    `policy_kwargs`.

    Args:
        observation_space: Supplied by Stable-Baselines3.
        action_space: Supplied by Stable-Baselines3.
        lr_schedule: Supplied by Stable-Baselines3.
        width: Of the nodes' embeddings.
        layers: Of the encoder.
        optimizer_class: A torch optimiser.
        optimizer_kwargs: Its keywords.
    """

    takes_any_size = True

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        width: int = 32,
        layers: int = 2,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if not hasattr(observation_space, "layout"):
            raise InputError(
                "NodePolicy reads a co-gym env's own observations; remove the wrapper that "
                "changes them"
            )
        self._shape = Settings(width=width, layers=layers)
        super().__init__(
            observation_space, action_space, lr_schedule,
            optimizer_class=optimizer_class, optimizer_kwargs=optimizer_kwargs,
        )  # fmt: skip

    def _build(self, lr_schedule: Schedule) -> None:
        layout = Layout(**vars(self.observation_space)["layout"])
        network = StatelessPolicy(layout, self._shape.width, self._shape.layers)
        self.mlp_extractor: Any = Heads(
            network, Shapes.of_space(self.observation_space).move_features, self._shape.width
        )
        self.value_net: Any = nn.Identity()
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = "observation_space", "action_space", "optimizer_class", "optimizer_kwargs"
        shape = {"width": self._shape.width, "layers": self._shape.layers}
        own = {name: getattr(self, name) for name in names}
        return own | shape | {"lr_schedule": self._dummy_schedule}

    # What follows replaces the parts of SB3 that are tied to one size, or to flat features.

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        return obs

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        distribution = self._get_action_dist_from_latent(self.mlp_extractor(obs)[0])
        distribution.apply_masking(action_masks)
        return distribution

    def predict_values(self, obs: Any) -> Tensor:
        return self.mlp_extractor(obs)[1]

    def _get_action_dist_from_latent(self, latent_pi: Tensor) -> MaskableCategoricalDistribution:
        return MaskableCategoricalDistribution(latent_pi.shape[1]).proba_distribution(latent_pi)

    def obs_to_tensor(self, observation: Any) -> tuple[dict[str, Tensor], bool]:
        vectorized = np.ndim(observation["present"]) == 2
        tensors = {key: torch.tensor(one, device=self.device) for key, one in observation.items()}
        return {key: one if vectorized else one[None] for key, one in tensors.items()}, vectorized


class Heads(nn.Module):
    """From a batch of observations to logits (S, A) and values (S, 1)."""

    def __init__(self, network: StatelessPolicy, move_features: int, width: int) -> None:
        super().__init__()
        self.network = network
        self.from_moves = None
        if move_features:  # a logit, and a share of the value, from each legal move's features
            layers = nn.Linear(move_features, width), nn.ReLU(), nn.Linear(width, 2)
            self.from_moves = nn.Sequential(*layers)
            nn.init.zeros_(layers[-1].weight)

    def forward(self, seen: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        flags = torch.cat([seen["present"], seen["action_mask"]], dim=1).float()
        if (flags * (1 - flags)).any() or not seen["present"].any() or (seen["focus"] % 1).any():
            raise InputError(
                "NodePolicy reads a co-gym env's own observations, and these masks and indices "
                "have been changed; give VecNormalize norm_obs=False"
            )
        edges: Any = seen.get("edges")
        if "edge_links" in seen:
            edges = EdgeList.of(seen["edge_links"], seen["edge_weights"], seen["nodes"].shape[1])
        fixed = Fixed(seen["nodes"], seen["present"].bool(), edges)
        mask = seen["action_mask"].bool()
        logits, values = self.network(fixed, seen["context"], seen["focus"].long(), mask)
        if self.from_moves is None:
            return logits, values
        own, shares = (self.from_moves(MOVE_GAIN * seen["moves"]) * mask[..., None]).unbind(dim=2)
        return logits + MOVE_GAIN * own, values + shares.sum(1, True) / mask.sum(1, True)
