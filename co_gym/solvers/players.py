"""Solvers that play the environment, such as a user's Stable-Baselines3 model."""

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..arrays import concatenate
from ..edge_lists import edge_counts
from ..errors import InputError
from ..problem import Instance, batch_key, stack
from ..rollouts import Rollouts, action_count, check_dense_size, renumber
from ..spaces import Shapes
from .agent_names import agents_module
from .base import Answer, Request, Solver

PAIRS_AT_ONCE = 400_000
"""Of nodes, over the observations that a model gets in one call."""


@runtime_checkable
class Model(Protocol):
    """What Stable-Baselines3's models and policies have."""

    observation_space: Any

    def predict(self, observation: Any, *, deterministic: bool) -> Any: ...


class Player:
    """What plays the env from its observations alone."""

    def __init__(self, player: Any) -> None:
        self.player = player

    def __str__(self) -> str:
        return getattr(self.player, "__name__", type(self.player).__name__).strip("<>")

    def _refuse_decoder(self, request: Request) -> str | None:
        searches = request.samples or request.temperature or request.learning_rate
        if request.decode not in (None, "greedy") or searches:
            return "it gives no probabilities, so it takes no decoder"
        return None

    def refuse(self, instance: Instance, request: Request) -> str | None:
        if reason := self._refuse_decoder(request):
            return reason
        rollouts = self._opening([instance])
        try:
            if rollouts.edge_slots:
                rollouts.edge_keys()
            elif rollouts.structure == "edges":
                check_dense_size(*rollouts.batch.present.shape)
        except InputError as error:
            return str(error)
        return None

    def _opening(self, instances: Sequence[Instance]) -> Rollouts:
        return Rollouts.of(instances)

    def _play(
        self, instances: Sequence[Instance], choose: Callable[[Rollouts], Any]
    ) -> Iterator[Answer]:
        """`choose` gives an action for each episode that has not ended."""
        rollouts = self._opening(instances)
        state, played = rollouts.state, [list[int]() for _ in instances]
        while not state.done.all():
            rows, actions = np.flatnonzero(~state.done), np.zeros(len(state), np.int64)
            actions[rows] = choose(rollouts)
            for row in rows.tolist():
                played[row].append(int(actions[row]))
            rollouts.step(actions)
        if state.masked.any():
            warnings.warn(
                f"{self} played a masked action, which fails the episode; choose only where "
                "observation['action_mask'] is true",
                stacklevel=1,
            )
        for row, instance in enumerate(instances):
            problem, counts = instance.problem, (state.mask.shape[1], action_count(instance))
            own = [renumber(problem, action, *counts) for action in played[row]]
            yield Answer(
                None if state.failed[row] else problem.solution(instance, own), actions=own
            )


class ModelPlayer(Player):
    """Its deterministic `predict`, on batches that are padded and normalised as in training."""

    def __init__(self, player: Any) -> None:
        super().__init__(player)
        self.space = player.observation_space
        self.any_size = getattr(getattr(player, "policy", player), "takes_any_size", False)
        self.takes_masks = "action_masks" in inspect.signature(player.predict).parameters

    def refuse(self, instance: Instance, request: Request) -> str | None:
        if not hasattr(self.space, "layout"):
            return (
                "it did not learn on a co-gym env's own observations; give a function that "
                "applies your wrappers and calls predict"
            )
        if vars(Rollouts.of([instance]).layout) != self.space.layout:
            return "its observations are laid out unlike those that the model was trained on"
        if self._searches(request):
            if "edge_links" in self.space.spaces and not self.any_size:
                return "the decoders give a model dense edges, and it reads only an edge list"
            return self._with_decoders.refuse(instance, request)
        if reason := super().refuse(instance, request):
            return reason
        rollouts = self._opening([instance])
        shapes = rollouts.batch.present.shape[1:], rollouts.state.mask.shape[1:]
        if not self.any_size and shapes != tuple(
            self.space[key].shape for key in ("present", "action_mask")
        ):
            return f"its size is {instance.size:,}, and the model's is {self.space.size:,}"
        return None

    def answers(self, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
        if self._searches(request):
            yield from self._with_decoders.answers(instances, request)
            return
        for _, alike in groupby(instances, batch_key):
            group = list(alike)
            count = max(1, PAIRS_AT_ONCE // self._opening(group[:1]).batch.present.size ** 2)
            for start in range(0, len(group), count):
                yield from self._play(group[start : start + count], self._predict)

    def _searches(self, request: Request) -> bool:
        """An actor-critic model has probabilities, so it can take the agents' decoders."""
        policy = getattr(self.player, "policy", self.player)
        return request.decode not in (None, "greedy") and hasattr(policy, "get_distribution")

    @cached_property
    def _with_decoders(self) -> Solver:
        return agents_module("outside").Outside.of_model(str(self), self.player, self.any_size)

    def _opening(self, instances: Sequence[Instance]) -> Rollouts:
        problem, batch = instances[0].problem, stack(instances)
        if not self.any_size and instances[0].size < self.space.size:
            widest = problem.draw(np.random.default_rng(0), 1, self.space.size)
            if vars(batch).keys() <= vars(widest).keys():
                batch = concatenate([batch], like=widest)
        rollouts = Rollouts(problem, batch)
        rollouts.shows_moves = "moves" in self.space.spaces
        rollouts.edge_slots = Shapes.of_space(self.space).edge_slots
        if rollouts.edge_slots and self.any_size:
            rollouts.edge_slots = max(1, int(edge_counts(problem, batch).max()))
        return rollouts

    def _predict(self, rollouts: Rollouts) -> np.ndarray:
        seen = rollouts.observe(np.flatnonzero(~rollouts.state.done))
        masks = {"action_masks": seen["action_mask"]} if self.takes_masks else {}
        if normaliser := getattr(self.player, "get_vec_normalize_env", lambda: None)():
            seen = normaliser.normalize_obs(seen)
        return self.player.predict(seen, deterministic=True, **masks)[0]
