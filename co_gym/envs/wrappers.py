"""The common observation, rearranged as other libraries want it. Each wraps one single env."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from ..errors import InputError
from .single import Observation, ProblemEnv

_IN_GRAPH = ("nodes", "edges", "edge_links", "edge_weights")


class _Rearranged(gym.ObservationWrapper, gym.utils.RecordConstructorArgs):
    def __init__(self, env: gym.Env) -> None:
        inner = getattr(env, "unwrapped", None)
        if not isinstance(inner, ProblemEnv) or env.observation_space != inner.observation_space:
            raise InputError(
                f"{type(self).__name__} takes one co-gym env from gym.make, with its observation "
                "unchanged; for several, wrap each"
            )
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        self._structure = inner._setup.structure
        self.observation_space = spaces.Dict(self._spaces(env.observation_space))

    def _spaces(self, common: Any) -> dict[str, spaces.Space]:
        raise NotImplementedError


class TianshouObservation(_Rearranged):
    """`{"obs": ..., "mask": ...}`, where Tianshou's Q-learning policies look for the mask.

    Args:
        env: One co-gym env from `gym.make`.
    """

    def _spaces(self, common: Any) -> dict[str, spaces.Space]:
        return {"obs": common, "mask": common["action_mask"]}

    def observation(self, observation: Observation) -> dict[str, Any]:
        return {"obs": observation, "mask": observation["action_mask"].copy()}


class RLlibObservation(_Rearranged):
    """A flat `observations` and a float `action_mask`, for RLlib's `ActionMaskingTorchRLModule`.

    Args:
        env: One co-gym env from `gym.make`.
    """

    def _spaces(self, common: Any) -> dict[str, spaces.Space]:
        if "edge_links" in common.spaces:
            raise InputError("a flat network cannot read an edge list; leave out edges='sparse'")
        zeros = {key: np.zeros(box.shape, box.dtype) for key, box in common.items()}
        example = self.observation(zeros)
        return {
            "observations": spaces.Box(-1, 1, example["observations"].shape, np.float32),
            "action_mask": spaces.Box(0, 1, example["action_mask"].shape, np.float32),
        }

    def observation(self, observation: Observation) -> Observation:
        # As a number, a row's index would mean nothing to a network.
        focus = observation["focus"][:, None] == np.arange(len(observation["present"]))
        parts = [part.ravel() for _, part in sorted((observation | {"focus": focus}).items())]
        return {
            "observations": np.concatenate(parts, dtype=np.float32),
            "action_mask": observation["action_mask"].astype(np.float32),
        }


class GraphObservation(_Rearranged):
    """`graph`, a `gymnasium.spaces.Graph`, in place of the nodes and the edges, dense or sparse.

    Args:
        env: One co-gym env from `gym.make`.
    """

    def _spaces(self, common: Any) -> dict[str, spaces.Space]:
        node = spaces.Box(-1, 1, common["nodes"].shape[1:], np.float32)
        return _beside(spaces.Graph(node, spaces.Box(-1, 1, (1,), np.float32)), common)

    def observation(self, observation: Observation) -> dict[str, Any]:
        nodes, present = observation["nodes"], observation["present"]
        if "edge_links" in observation:
            count = np.count_nonzero(observation["edge_weights"])
            links = observation["edge_links"][:count].astype(np.int64)
            weights = observation["edge_weights"][:count]
        elif self._structure == "edges":
            links = np.argwhere(observation["edges"])
            weights = observation["edges"][links[:, 0], links[:, 1]]
        elif self._structure == "plane":
            links = np.argwhere(np.outer(present, present) & ~np.eye(len(nodes), dtype=np.bool_))
            gaps = nodes[links[:, 0], :2] - nodes[links[:, 1], :2]
            weights = np.sqrt((gaps**2).mean(axis=1))  # over the unit square's diagonal
        else:
            links, weights = np.zeros((0, 2), np.int64), np.zeros(0, np.float32)
        return _beside(spaces.GraphInstance(nodes, weights[:, None], links), observation)


def _beside(graph: Any, common: Any) -> dict[str, Any]:
    return {"graph": graph} | {key: common[key] for key in common if key not in _IN_GRAPH}
