"""A network or a Stable-Baselines3 model that was trained elsewhere, as a solver with decoders."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.problem import Instance, batch_key
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Answer, Preference, Request
from co_gym.spaces import Shapes

from .agent import Agent, NeuralSolver
from .policies.own_network import OwnNetwork

SEARCH_RATE = 3e-5


class Outside(NeuralSolver):
    """It knows no problem, so it plays whichever one its network can read."""

    def __init__(self, name: str, network: nn.Module, only_shapes: Shapes | None = None) -> None:
        super().__init__(name)
        self._network, self._only_shapes = network, only_shapes
        self._refusals: dict[Hashable, str | None] = {}
        self._faults: dict[Shapes, str | None] = {}

    @classmethod
    def of_network(cls, network: nn.Module) -> "Outside":
        """One that has kept its `observation_space` gets smaller instances padded if it must."""
        solver, space = (
            cls(type(network).__name__, network),
            getattr(network, "observation_space", None),
        )
        if hasattr(space, "layout"):
            shapes = Shapes.of_space(space)
            if not OwnNetwork(network, shapes.layout, None).takes_more_than(shapes):
                solver._only_shapes = shapes
        return solver

    def acts_as_a_function(self, instance: Instance) -> bool:
        """Whether it is no batched network, but maps one observation to an action."""
        if self.fault(instance) is None:
            return False
        try:
            with torch.no_grad():
                int(self._network(Rollouts.of([instance]).observe_only()))
        except Exception:
            return False
        return True

    @classmethod
    def of_model(cls, name: str, model: Any, any_size: bool) -> "Outside":
        shapes = None if any_size else Shapes.of_space(model.observation_space)
        return cls(name, ModelLogits(model), shapes)

    def fault(self, instance: Instance) -> str | None:
        """What goes wrong when the network is shown an instance like this one, if anything."""
        rollouts, moves = Rollouts.of([instance]), getattr(self._network, "move_features", False)
        shapes = Shapes.of(rollouts, moves is True)
        if moves is True and not shapes.move_features:
            return "it reads move features, and this problem has none"
        if shapes not in self._faults:
            policy = OwnNetwork(self._network, shapes.layout, self._only_shapes)
            self._faults[shapes] = (
                policy.refuse(rollouts) or policy.fault(shapes) or policy.undefined_at(rollouts)
            )
        return self._faults[shapes]

    def refuse(self, instance: Instance, request: Request) -> str | None:
        """Only shapes matter here, and a small network solves an instance sooner than this runs."""
        key = request, batch_key(instance), *map(np.shape, vars(instance.data).values())
        if key not in self._refusals:
            self._refusals[key] = self._refusal(instance, request)
        return self._refusals[key]

    def _refusal(self, instance: Instance, request: Request) -> str | None:
        if request.decode == "active-search" and next(self._network.parameters(), None) is None:
            return "it has no weights for active search to change"
        return self.fault(instance) or self._agent_for(instance).refuse(instance, request)

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        for _, alike in groupby(instances, batch_key):
            group = list(alike)
            yield from self._agent_for(group[0]).answers(group, request)

    def preferences(self, instance: Instance, actions: Sequence[int]) -> list[Preference]:
        return self._agent_for(instance).preferences(instance, actions)

    def _agent_for(self, instance: Instance) -> Agent:
        policy = OwnNetwork(self._network, Rollouts.of([instance]).layout, self._only_shapes)
        return Agent(str(self), instance.problem, policy, SEARCH_RATE)


class ModelLogits(nn.Module):
    """An actor-critic model's logits, from observations that are normalised as in its training."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.policy: Any = getattr(model, "policy", model)
        self.move_features = "moves" in model.observation_space.spaces
        self.normaliser = getattr(model, "get_vec_normalize_env", lambda: None)()

    def forward(self, seen: dict[str, Tensor]) -> Tensor:
        if self.normaliser is not None:
            arrays = self.normaliser.normalize_obs(
                {key: one.cpu().numpy() for key, one in seen.items()}
            )
            seen = {
                key: torch.as_tensor(one, device=self.policy.device) for key, one in arrays.items()
            }
        return self.policy.get_distribution(seen).distribution.logits
