"""What a policy sees, and what it must offer.

Shapes: B instances, N node rows, A actions, and Q queries an instance. A query is one rollout at
one step, so a policy can score all the steps of all the rollouts in one pass.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.problem import Problem
from co_gym.rollouts import Layout, Rollouts

from ..devices import device_memory
from .acting import Actor
from .decider import Decider, Judgement, shape_mismatch
from .transfer import HOST, download, upload

BYTES_A_PASS = 1e9
"""A generous bound on the memory that a pass of the CPU's size takes on a GPU."""
MOST_ROOM = 32
"""The rollouts' states are on the host, whose memory must hold them too."""


class Fixed(NamedTuple):
    """The part of the observation that an episode never changes."""

    nodes: Tensor  # (B, N, features)
    present: Tensor  # (B, N)
    edges: Tensor | None  # (B, N, N); a sparse tensor where the policy's `observe` makes one
    writes: Tensor | None = None  # (B, N): the action that writes each row's word, if shared
    opening: Moment | None = None  # the first state, for a policy whose `observe` adds it

    @classmethod
    def of(cls, rollouts: Rollouts, device: torch.device) -> Fixed:
        batch, edges = rollouts.batch, rollouts.edges() if rollouts.structure == "edges" else None
        writes = getattr(batch, "writes", None)
        return cls(*upload(device, batch.nodes, batch.present, edges, writes))

    def turned(self, symmetry: int) -> Fixed:
        """Under one of the square's eight symmetries, of which 0 changes nothing."""
        if not symmetry:
            return self
        points, rest = self.nodes[..., :2], self.nodes[..., 2:]
        # Mirrored within their own bounding box, the points stay normalised as in training.
        mirrored = (points.amax(dim=1, keepdim=True) - points) * self.present[..., None]
        axes = [(mirrored if symmetry >> axis & 1 else points)[..., axis] for axis in range(2)]
        points = torch.stack(axes, dim=2)
        return self._replace(nodes=torch.cat([points.flip(2) if symmetry & 4 else points, rest], 2))


class Moment(NamedTuple):
    """The part that changes."""

    context: Tensor  # (B, Q, context)
    focus: Tensor  # (B, Q, focus)
    mask: Tensor  # (B, Q, A)
    marks: Tensor | None  # (B, Q, N, marks)
    blend: Tensor | None = None  # (B, Q, N + 1): weights on nodes, fed in place of the last focus
    moves: Tensor | None = None  # (B, Q, A, F): the moves' features, for a policy that reads them

    @classmethod
    def of(
        cls, rollouts: Rollouts, device: torch.device, copy: bool = False, moves: bool = False
    ) -> Moment:
        """On the CPU these are views of the live state, unless `copy` is set."""
        state, count = rollouts.state, len(rollouts.batch)

        def grouped(array: Any) -> Any:
            if array is None:
                return None
            array = array.reshape(count, -1, *array.shape[1:])
            return array.copy() if copy else array

        marks, table = getattr(state, "marks", None), rollouts.moves() if moves else None
        arrays = state.context, state.focus, state.mask, marks, None, table
        return cls(*upload(device, *map(grouped, arrays)))

    @classmethod
    def seen_in(
        cls, seen: Mapping[str, np.ndarray], layout: Layout, device: torch.device
    ) -> Moment:
        """From a batch of an env's observations, as one query each."""
        marks = (
            np.ascontiguousarray(seen["nodes"][..., layout.features :]) if layout.marks else None
        )
        arrays = seen["context"], seen["focus"], seen["action_mask"], marks, None, seen.get("moves")
        return cls(*upload(device, *(None if one is None else one[:, None] for one in arrays)))

    @classmethod
    def join(cls, moments: Sequence[Moment]) -> Moment:
        return cls(*_joined(moments))

    def to(self, device: torch.device) -> Moment:
        """From the host, in one copy."""
        return Moment(*upload(device, *self))

    def at(self, queries: Tensor) -> Moment:
        """Each instance's own `queries` (B, M)."""
        instances = torch.arange(len(queries), device=queries.device)[:, None]
        fields: list[Any] = [None if field is None else field[instances, queries] for field in self]
        return Moment(*fields)

    def part(self, queries: slice) -> Moment:
        fields: list[Any] = [None if field is None else field[:, queries] for field in self]
        return Moment(*fields)


class Decision(NamedTuple):
    logits: Tensor  # (B, Q, A), with MASKED where an action is illegal
    features: Tensor  # (B, Q, D): what the logits were read from
    memory: Tensor | None = None  # (B, K, M): what a recurrent policy carries to its next step


class Policy(nn.Module, Decider):
    reads_in_order = False
    """Whether the order of the node rows changes its decisions."""
    remembers = False
    """Whether a decision depends on an episode's earlier states, beside the observation."""
    copies_words = False
    """Whether it reads `Fixed.writes`."""
    scored_share = 1.0
    """Of the steps played, the share that REINFORCE learns from. Below 1, each is scored alone."""
    reads_on_host = False
    """Whether `decide` starts its work on the host, and so wants its moments left there."""
    feature_width: int | None = None
    """Of `Decision.features`, where that is not the setting `width`."""

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.layout = layout

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers()), torch.empty(0)).device

    @property
    def moment_device(self) -> torch.device:
        return HOST if self.reads_on_host else self.device

    @property
    def plays_on_device(self) -> bool:
        return self.device.type != "cpu"

    @property
    def room(self) -> int:
        """A CPU is quickest on what fits its cache. A GPU wants as much as fits its memory."""
        if not self.plays_on_device:
            return 1
        return max(1, min(MOST_ROOM, int(device_memory(self.device) / BYTES_A_PASS)))

    def load_arrays(self, arrays: Mapping[str, np.ndarray]) -> str | None:
        return load_arrays(self, arrays)

    def playing(self) -> AbstractContextManager[Any]:
        return torch.inference_mode()

    def prepare(self, opening: Rollouts, symmetry: int = 0) -> Any:
        return self.encode(self.observe(opening).turned(symmetry))

    def judge(
        self, encoding: Any, rollouts: Rollouts, memory: Any = None,
        record: list[Any] | None = None, at_once: int | None = None,
    ) -> Judgement:  # fmt: skip
        (logits, features, memory), _ = self.consult(encoding, rollouts, memory, record, at_once)
        wanted = (logits, features) if self.gives_values else (logits,)
        found, *values = (one.reshape(len(rollouts.state), -1) for one in download(*wanted))
        return Judgement(found, memory, *values)

    @torch.no_grad()
    def consult(
        self, encoding: Any, rollouts: Rollouts, memory: Any = None,
        record: list[Any] | None = None, at_once: int | None = None,
        along: Sequence[np.ndarray | None] = (),
    ) -> tuple[Decision, list[Any]]:  # fmt: skip
        """As `judge`, but the decision stays on the device. The arrays in `along` travel there in
        the same copy as the state, and are returned as tensors."""
        moment = self.moment(encoding, rollouts, copy=record is not None)
        if self.reads_on_host:
            sent = upload(self.device, *along)
        else:
            sent = upload(self.device, *moment, *along)
            moment, sent = Moment(*sent[: len(moment)]), sent[len(moment) :]
        if record is not None:
            record.append(moment)
        if at_once is None or moment.mask.shape[1] <= at_once:
            return self.decide(encoding, moment, memory), sent
        parts = (slice(at, at + at_once) for at in range(0, moment.mask.shape[1], at_once))
        decisions = [
            self.decide(encoding, moment.part(part), None if memory is None else memory[:, part])
            for part in parts
        ]
        return Decision(*_joined(decisions)), sent

    def moment(self, encoding: Any, rollouts: Rollouts, copy: bool = False) -> Moment:
        """On the host. `decide` takes it on the `moment_device`."""
        return Moment.of(rollouts, HOST, copy, self.reads_moves)

    def moment_in(self, encoding: Any, seen: Mapping[str, np.ndarray]) -> Moment:
        return Moment.seen_in(seen, self.layout, self.moment_device)

    def actor(self, problem: Problem) -> Any:
        return Actor(self, problem)

    def learning_copy(self) -> Any:
        return deepcopy(self)

    def observe(self, rollouts: Rollouts) -> Fixed:
        return Fixed.of(rollouts, self.device)

    def fixed_in(self, first: Mapping[str, np.ndarray]) -> Fixed:
        """The same from a batch of an env's observations, taken at their episodes' start."""
        nodes = np.ascontiguousarray(first["nodes"][..., : self.layout.features])
        return Fixed(*upload(self.device, nodes, first["present"], first.get("edges")))

    def encode(self, fixed: Fixed) -> Any:
        """Whatever `decide` needs of the instances, computed once an episode."""
        raise NotImplementedError

    def decide(
        self, encoding: Any, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        """The queries are `steps` successive moments of K rollouts, as `Moment.join` lays them
        out. `memory` comes from the decision before them, and is None at an episode's start."""
        raise NotImplementedError


def load_arrays(module: nn.Module, arrays: Mapping[str, np.ndarray]) -> str | None:
    """Give a module stored weights. Returns why they do not fit, if they do not."""
    wanted = {name: tuple(one.shape) for name, one in module.state_dict().items()}
    if mismatch := shape_mismatch(arrays, wanted):
        return mismatch
    module.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return None


def _joined(parts: Sequence[Any]) -> list[Any]:
    """Several moments' or decisions' fields, joined along their queries."""
    return [None if own[0] is None else torch.cat(own, dim=1) for own in zip(*parts, strict=True)]


def rows_at(table: Tensor, rows: Tensor) -> Tensor:
    """(B, Q, D) from `table` (B, R, D) at `rows` (B, Q), where -1 is the last row."""
    count, length, width = table.shape
    flat = rows % length + length * torch.arange(count, device=rows.device)[:, None]
    return table.reshape(-1, width).index_select(0, flat.flatten()).view(count, -1, width)


def pointed_rows(layout: Layout, actions: int, device: torch.device) -> Tensor:
    """(A,): the node row of each action, and -1 for stop."""
    rows = torch.arange(actions, device=device)
    if layout.moves > 1:
        rows %= (actions - layout.has_stop) // layout.moves
    if layout.has_stop:
        rows[-1].fill_(-1)
    return rows


def log_probs_of(logits: Tensor, actions: np.ndarray) -> Tensor:
    """(B, T, K) for `actions` (T, B, K). After an episode's end only one action is legal, so its
    steps give 0."""
    chosen = upload(logits.device, actions)[0].transpose(0, 1)
    return logits.log_softmax(dim=2).gather(2, chosen.flatten(1)[..., None]).view_as(chosen)


def split_heads(vectors: Tensor, heads: int) -> Tensor:
    """(B, Q, D) to (B, heads, Q, D / heads)."""
    return vectors.unflatten(2, (heads, -1)).transpose(1, 2)


def join_heads(vectors: Tensor) -> Tensor:
    return vectors.transpose(1, 2).flatten(2)


def open_nodes(layout: Layout, mask: Tensor, present: Tensor) -> Tensor:
    """(B, Q, N): the nodes that a legal action points at, and those that no action ever does."""
    legal = mask[..., :-1] if layout.has_stop else mask
    if layout.moves > 1:
        legal = legal.unflatten(2, (layout.moves, -1)).any(dim=2)
    if legal.shape[2] == present.shape[1]:
        return legal
    others = present[:, None, legal.shape[2] :].expand(-1, legal.shape[1], -1)
    return torch.cat([legal, others], dim=2)


def action_scores(layout: Layout, by_node: Tensor, stop: Tensor | None, actions: int) -> Tensor:
    """(B, Q, A) from scores (B, Q, moves, N) and, if there is a stop, its score (B, Q, 1)."""
    scores = by_node[..., : (actions - layout.has_stop) // layout.moves].flatten(2)
    return scores if stop is None else torch.cat([scores, stop], dim=2)
