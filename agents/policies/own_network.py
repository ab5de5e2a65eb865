"""A user's `torch.nn.Module`, from a batch of observations to logits, as one of our policies.

Shapes: B instances, Q queries of each, S states, N node rows, A actions.
"""

import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint

from co_gym.capabilities import DescribesMoves
from co_gym.errors import InputError
from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts
from co_gym.spaces import Shapes

from ..settings import Settings
from .base import Decision, Fixed, Moment, Policy
from .decider import MASKED
from .recipe import Preset, Recipe, Tuning

PAIRS_AT_ONCE = 1_600_000
"""Of nodes, over the observations of one call. It suits a network that attends to every pair."""
PARTS_KEPT = 8
"""With more calls than this in a step of training, each is run again instead of being kept."""
TUNING = Tuning(grows_sizes=False)


class Encoding(NamedTuple):
    fixed: Fixed
    own: Any
    """What the network's `encode` returned, if it has one."""


class OwnNetwork(Policy):
    scored_share = 0.12

    def __init__(self, network: nn.Module, layout: Layout, only_shapes: Shapes | None) -> None:
        """A network that takes `only_shapes` gets smaller instances padded, as its env would."""
        super().__init__(layout)
        self.network, self.only_shapes = network, only_shapes
        self.reads_moves = getattr(network, "move_features", False) is True
        self.feature_width = layout.context

    @property
    def takes_any_size(self) -> bool:  # type: ignore[override]
        return self.only_shapes is None

    def refuse(self, rollouts: Rollouts) -> str | None:
        if self.only_shapes is not None:
            own, given = self.only_shapes, Shapes.of(rollouts)
            spare_targets = (own.actions - given.actions) // self.layout.moves
            if spare_targets < 0 or given.rows + spare_targets > own.rows:
                return f"its size is {given.size:,}, and the network's is {own.size:,}"
        return super().refuse(rollouts)

    def takes_more_than(self, shapes: Shapes) -> bool:
        """A network that fails on one more node has an input or an output for each."""
        rows, actions = shapes.rows + 1, shapes.actions + self.layout.moves
        return not self.fault(replace(shapes, rows=rows, actions=actions))

    def fault(self, shapes: Shapes) -> str | None:
        """What goes wrong when the network is shown observations of these shapes, if anything."""
        count = next(one for one in (2, 3, 4) if one not in (shapes.rows, shapes.actions))
        space = shapes.observation_space()
        seen = {
            key: np.full((count, *box.shape), key != "focus", box.dtype)
            for key, box in cast(dict[str, Any], space.spaces).items()
        }
        try:
            with self.playing():
                fixed = self.fixed_in(seen)
                encoding = self.encode(fixed)
                self.decide(encoding, self.moment_in(encoding, seen))
        except InputError as error:
            return str(error)
        except Exception as error:
            cause = " ".join(str(error).split())
            return f"{self._name} fails on a batch of observations: {type(error).__name__}: {cause}"
        return None

    def undefined_at(self, opening: Rollouts) -> str | None:
        """It takes a real first state, since the made-up ones of `fault` may well give NaN."""
        with self.playing():
            logits = self.judge(self.prepare(opening), opening)[0]
        return f"{self._name} returns NaN for a legal action" if np.isnan(logits).any() else None

    @contextmanager
    def playing(self) -> Iterator[None]:
        """The network may be the caller's own object, so it is left as it was found."""
        modes = [(module, module.training) for module in self.modules()]
        try:
            with torch.no_grad():
                self.eval()
                yield
        finally:
            for module, training in modes:
                module.training = training

    def observe(self, rollouts: Rollouts) -> Fixed:
        opening = self.moment(None, rollouts, copy=True).part(slice(1)).to(self.device)
        return super().observe(rollouts)._replace(opening=opening)

    def fixed_in(self, first: Mapping[str, np.ndarray]) -> Fixed:
        opening = self.moment_in(None, first)
        return super().fixed_in(first)._replace(opening=opening)

    def encode(self, fixed: Fixed) -> Encoding:
        assert fixed.opening is not None
        if not callable(hook := getattr(self.network, "encode", None)) or not self._wants_encoding:
            return Encoding(fixed, None)
        return Encoding(fixed, hook(self._observation(fixed, fixed.opening, None)[0]))

    def decide(
        self, encoding: Encoding, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        count, queries, _ = moment.mask.shape
        rows = self.only_shapes.rows if self.only_shapes else encoding.fixed.present.shape[1]
        parts = torch.arange(count * queries, device=self.device).split(
            PAIRS_AT_ONCE // rows**2 + 1
        )
        if queries == 1 and len(parts) == 1:
            logits = self._logits(encoding, moment, None)
        elif torch.is_grad_enabled() and len(parts) > PARTS_KEPT:
            again = (self._logits, encoding, moment)
            logits = torch.cat([checkpoint(*again, part, use_reentrant=False) for part in parts])
        else:
            logits = torch.cat([self._logits(encoding, moment, part) for part in parts])
        # A legal action must stay ahead of the masked ones, whatever the network gave it.
        logits = logits.reshape(count, queries, -1).float().clamp(MASKED / 10, -MASKED)
        return Decision(torch.where(moment.mask, logits, MASKED), moment.context)

    @property
    def _name(self) -> str:
        return type(self.network).__name__

    @property
    def _wants_encoding(self) -> bool:
        """A network may have an `encode` for its own use; then its `forward` takes nothing more."""
        return len(inspect.signature(self.network.forward).parameters) > 1

    def _logits(self, encoding: Encoding, moment: Moment, states: Tensor | None) -> Tensor:
        """(S, A) for `states`, which count through (B, Q); None is all of them, with Q = 1."""
        observation, places = self._observation(encoding.fixed, moment, states)
        own = encoding.own
        if states is not None:
            own = tree_map_only(Tensor, lambda one: one[states // moment.mask.shape[1]], own)
        logits = self.network(observation) if own is None else self.network(observation, own)
        wanted = tuple(observation["action_mask"].shape)
        if not isinstance(logits, Tensor) or not logits.is_floating_point():
            kind = logits.dtype if isinstance(logits, Tensor) else type(logits).__name__
            raise InputError(f"{self._name} must return a float tensor of logits, not {kind}")
        if logits.shape != wanted:
            raise InputError(
                f"{self._name} returns logits of shape {tuple(logits.shape)}, but they must be "
                f"(observations, actions), here {wanted}"
            )
        return logits if places is None else logits[:, places]

    def _observation(
        self, fixed: Fixed, moment: Moment, states: Tensor | None
    ) -> tuple[dict[str, Tensor], Tensor | None]:
        """New tensors, which the network may change, and the places of our actions if padded."""

        def of_instance(tensor: Tensor) -> Tensor:
            return tensor.clone() if states is None else tensor[states // moment.mask.shape[1]]

        def of_state(tensor: Tensor) -> Tensor:
            return tensor[:, 0].clone() if states is None else tensor.flatten(0, 1)[states]

        seen = {
            "nodes": of_instance(fixed.nodes),
            "present": of_instance(fixed.present),
            "context": of_state(moment.context),
            "focus": of_state(moment.focus),
            "action_mask": of_state(moment.mask),
        }
        if moment.marks is not None:
            seen["nodes"] = torch.cat([seen["nodes"], of_state(moment.marks)], dim=2)
        if moment.moves is not None:
            seen["moves"] = of_state(moment.moves)
        if fixed.edges is not None:
            seen["edges"] = of_instance(fixed.edges)
        return (seen, None) if self.only_shapes is None else _padded(seen, self.only_shapes)


def _padded(seen: dict[str, Tensor], shapes: Shapes) -> tuple[dict[str, Tensor], Tensor | None]:
    layout, rows, actions = shapes.layout, seen["present"].shape[1], seen["action_mask"].shape[1]
    if (rows, actions) == (shapes.rows, shapes.actions):
        return seen, None
    targets, wide = ((one - layout.has_stop) // layout.moves for one in (actions, shapes.actions))
    # Rows that no action points at come after the padding of those that one does.
    row_places = torch.arange(rows, device=seen["focus"].device)
    row_places[targets:] += wide - targets
    places = torch.arange(actions, device=row_places.device)
    places += (places // targets).clamp(max=layout.moves) * (wide - targets)

    def spread(tensor: Tensor, axis: int, at: Tensor, length: int) -> Tensor:
        shape = (*tensor.shape[:axis], length, *tensor.shape[axis + 1 :])
        return tensor.new_zeros(shape).index_copy(axis, at, tensor)

    for key in seen.keys() & {"nodes", "present", "edges"}:
        seen[key] = spread(seen[key], 1, row_places, shapes.rows)
    if "edges" in seen:
        seen["edges"] = spread(seen["edges"], 2, row_places, shapes.rows)
    seen["focus"] = torch.where(seen["focus"] < 0, -1, row_places[seen["focus"]])
    for key in seen.keys() & {"action_mask", "moves"}:
        seen[key] = spread(seen[key], 1, places, shapes.actions)
    return seen, places


def recipe_for(network: Any) -> Recipe:
    """Its settings are its constructor's keywords whose defaults are numbers, text or bools."""
    if not (isinstance(network, type) and issubclass(network, nn.Module)):
        raise InputError(f"agent must be a name or a torch.nn.Module class, not {network!r}")
    trainers = vars(Settings()).keys() - {"width", "layers"}
    own_settings = {
        one.name: one.default
        for one in list(inspect.signature(network.__init__).parameters.values())[3:]
        if type(one.default) in (bool, int, float, str) and one.name not in trainers
    }

    return Recipe(
        ("reinforce", "cross-entropy", "scheduled-sampling", "mixer"),
        {"fast": Preset(partial(_built, network), tuning=TUNING)},
        (),
        own_settings,
        from_outside=True,
    )


def _built(network: type, settings: Settings, shapes: Shapes, problem: Problem) -> OwnNetwork:
    if getattr(network, "move_features", False) is True:
        if not isinstance(problem, DescribesMoves):
            raise InputError(f"{network.__name__} reads move features, and {problem.name} has none")
        shapes = replace(shapes, move_features=problem.move_feature_count)
    try:
        module = network(shapes.observation_space(), shapes.action_space(), **settings.own)
    except Exception as error:
        raise InputError(
            f"{network.__name__}(observation_space, action_space) fails: {error!r}"
        ) from error
    policy = OwnNetwork(module, shapes.layout, None)
    if fault := policy.fault(shapes):
        raise InputError(fault)
    if not any(one.requires_grad for one in module.parameters()):
        raise InputError(f"{network.__name__} has no weights to train")
    if not policy.takes_more_than(shapes):
        policy.only_shapes = shapes
    return policy
