"""Ask a network for its action on an env's observation. Shapes: S observations, A actions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from co_gym.errors import InputError
from co_gym.instances.sizes import sample
from co_gym.problem import Problem

from .decider import stop_without_gain

Observations = Mapping[str, np.ndarray]


class Episodes:
    """What a network keeps from step to step: the instances' encoding, and any memory."""

    def __init__(self, policy: Any, first: Observations) -> None:
        self.policy, self.first = policy, {key: one.copy() for key, one in first.items()}
        self.encoding = policy.encode(policy.fixed_in(self.first))
        self.memory: Any = None

    def go_on_to(self, seen: Observations) -> bool:
        """Whether `seen` is of the same instances, and is not their first state again."""
        first, features = self.first, self.policy.layout.features
        same = {key: np.array_equal(first[key], seen[key]) for key in first}
        same_nodes = np.array_equal(first["nodes"][..., :features], seen["nodes"][..., :features])
        return same_nodes and same["present"] and same.get("edges", True) and not all(same.values())

    def logits(self, seen: Observations) -> np.ndarray:
        policy = self.policy
        logits, values, self.memory = policy.decide(
            self.encoding, policy.moment_in(self.encoding, seen), self.memory
        )
        found = logits[:, 0].cpu().numpy()
        if policy.gives_values and policy.layout.has_stop:
            stop_without_gain(found, values[:, 0].cpu().numpy(), seen["action_mask"])
        return found


class Actor:
    def __init__(self, policy: Any, problem: Problem) -> None:
        if policy.copies_words and hasattr(sample(problem, 2).batch, "writes"):
            raise InputError(
                "this agent must know which rows hold the same word, which the observation does "
                "not say; use solve"
            )
        self.policy = policy
        self._episodes: dict[int, Episodes] = {}

    def logits(self, seen: Observations) -> np.ndarray:
        """(S, A). A network that remembers its episode takes each row alone, since the envs of a
        vector restart at different times."""
        count, policy = len(seen["present"]), self.policy
        groups = (
            [slice(row, row + 1) for row in range(count)] if policy.remembers else [slice(0, count)]
        )
        found = []
        with policy.playing():
            for rows in groups:
                own = {key: np.ascontiguousarray(one[rows]) for key, one in seen.items()}
                episodes = self._episodes.get(rows.start)
                if episodes is None or not episodes.go_on_to(own):
                    episodes = self._episodes[rows.start] = Episodes(policy, own)
                found.append(episodes.logits(own))
        return np.concatenate(found)
