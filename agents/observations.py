"""Check an observation that a user hands to an agent."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from co_gym.edge_lists import as_matrices
from co_gym.errors import InputError
from co_gym.rollouts import check_dense_size
from co_gym.spaces import Shapes

from .policies.decider import Decider


def checked_batch(
    observation: Any, policy: Decider, problem: Any
) -> tuple[dict[str, np.ndarray], bool]:
    """It as a batch, in the env's own types, and whether it was a single observation."""
    if not isinstance(observation, Mapping) or not {"present", "action_mask"} <= observation.keys():
        raise InputError("act takes the dict that a co-gym env returns as its observation")
    single = np.ndim(observation["present"]) == 1
    rows, actions = (np.shape(observation[key])[-1] for key in ("present", "action_mask"))
    if policy.reads_moves and "moves" not in observation:
        raise InputError(
            "this agent reads the moves' features; make the env with move_features=True"
        )
    width = problem.move_feature_count if policy.reads_moves else 0
    listed = policy.layout.structure == "edges" and "edge_weights" in observation
    slots = np.shape(observation["edge_weights"])[-1] if listed else 0
    seen = {}
    for key, box in _boxes(Shapes(policy.layout, 0, rows, actions, width, slots)):
        array = np.asarray(observation.get(key, ()), box.dtype)
        seen[key] = array[None] if single else array
        if seen[key].shape[1:] != box.shape:
            raise InputError(
                f"this is not an observation of the agent's problem: its {key} has the shape "
                f"{seen[key].shape[1:]}, not {box.shape}"
            )
    if slots:
        check_dense_size(len(seen["present"]), rows)
        seen["edges"] = as_matrices(seen.pop("edge_links"), seen.pop("edge_weights"), rows)
    return seen, single


@lru_cache(maxsize=8)  # making a space takes far longer than a small agent's decision
def _boxes(shapes: Shapes) -> list[tuple[str, Any]]:
    return list(shapes.observation_space().items())
