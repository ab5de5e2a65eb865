"""structure2vec as a Q-function (Dai et al., 2017): it embeds the graph afresh in every state.

Shapes: B instances of N node rows, S states, A actions, and K nodes over all the states.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from co_gym.capabilities import SparseGraph, undirected
from co_gym.errors import InputError
from co_gym.rollouts import Layout, Rollouts

from .base import Decision, Fixed, Moment, Policy, action_scores
from .decider import MASKED
from .subgraphs import Adjacency, Subgraphs, induce, sparse_matrix, sparse_tensor
from .transfer import upload

LAST_RESORT = MASKED / 2
"""The logit of stop. Its value is known without a network, so it is left to `BestPrefix`."""
EDGES_AT_ONCE = 200_000
"""Nodes and edges in one pass of the network, unless one graph alone has more."""


class Graphs(NamedTuple):
    """What is fixed in an episode."""

    nodes: np.ndarray  # (B, N, features)
    present: np.ndarray  # (B, N)
    adjacency: Adjacency
    mark_units: np.ndarray  # (B, marks): what the marks are divided by


class States(NamedTuple):
    """Moments of episodes, one a row."""

    instance: np.ndarray  # (S,): rows of a `Graphs`
    context: np.ndarray  # (S, context)
    focus: np.ndarray  # (S, focus)
    mask: np.ndarray  # (S, A)
    marks: np.ndarray  # (S, N, marks)

    @classmethod
    def of(cls, rollouts: Rollouts) -> States:
        state, width = rollouts.state, rollouts.batch.present.shape[1]
        marks = getattr(state, "marks", np.zeros((len(state), width, 0), np.float32))
        return cls(state.instance, state.context, state.focus, state.mask, marks)

    def take(self, rows: np.ndarray | slice) -> States:
        return States(*(field[rows] for field in self))


class Nodes(NamedTuple):
    """What a network reads of the nodes that are in play."""

    features: Tensor  # (K, features)
    marks: Tensor  # (K, marks)
    flags: Tensor  # (K, moves + focus): which of its moves are legal, and which foci it is
    tallies: Tensor  # (K, TALLIES)


class QPolicy(Policy):
    """What the two networks share: from states to subgraphs, and from nodes back to actions."""

    max_nodes = 20_000
    """Memory is no limit, but an episode takes a pass over the graph for each of its steps."""
    gives_values = remembers = reads_on_host = True
    logit_scale = 1.0

    def __init__(self, layout: Layout, drops_nodes: bool) -> None:
        super().__init__(layout)
        self.drops_nodes = drops_nodes

    def score(self, graph: Subgraphs, nodes: Nodes, context: Tensor) -> Tensor:
        """(K, moves): the value of each move on each node."""
        raise NotImplementedError

    def refuse(self, rollouts: Rollouts) -> str | None:
        rows = rollouts.batch.present.shape[1]
        if rows > Policy.max_nodes and not isinstance(rollouts.problem, SparseGraph):
            return f"it has {rows:,} nodes, and with dense edges the limit is {Policy.max_nodes:,}"
        return super().refuse(rollouts)

    def observe(self, rollouts: Rollouts) -> Fixed:
        """Of rollouts at their start. The first marks follow the features, to give their scale."""
        batch = rollouts.batch
        first = States.of(rollouts).marks[:: len(rollouts.state) // len(batch)]
        nodes = torch.from_numpy(np.concatenate([batch.nodes, first], axis=2))
        return Fixed(nodes, torch.from_numpy(batch.present), sparse_matrix(rollouts))

    def fixed_in(self, first: Mapping[str, np.ndarray]) -> Fixed:
        if "edges" not in first:
            raise InputError(
                "this agent reads a graph that the observation does not hold; use solve"
            )
        edges = undirected(first["edges"])
        matrix = sparse_tensor(edges, *first["present"].shape)
        return Fixed(torch.from_numpy(first["nodes"]), torch.from_numpy(first["present"]), matrix)

    def encode(self, fixed: Fixed) -> Graphs:
        assert fixed.edges is not None
        nodes = fixed.nodes[..., : self.layout.features].contiguous().numpy()
        units = np.ones((len(nodes), self.layout.marks), np.float32)
        return Graphs(nodes, fixed.present.numpy(), Adjacency.of(fixed.edges), units)

    def decide(
        self, encoding: Graphs, moment: Moment, memory: Tensor | None = None, steps: int = 1
    ) -> Decision:
        (count, queries, _), width = moment.mask.shape, encoding.present.shape[1]
        marks = torch.zeros(count, queries, width, 0) if moment.marks is None else moment.marks
        fields = (field.flatten(0, 1).numpy() for field in (*moment[:3], marks))
        states = States(np.arange(count).repeat(queries), *fields)
        each = width + len(encoding.adjacency.weights) // count
        at_once = max(1, self.room * EDGES_AT_ONCE // each)
        parts = (slice(at, at + at_once) for at in range(0, count * queries, at_once))
        values = torch.cat([self.values(encoding, states.take(part)) for part in parts])
        values = values.view(count, queries, -1)
        logits = torch.where(values > MASKED, self.logit_scale * values, MASKED)
        if self.layout.has_stop:
            (may_stop,) = upload(logits.device, moment.mask[..., -1])
            logits[..., -1] = torch.where(may_stop, LAST_RESORT, MASKED)
        return Decision(logits, values)

    def values(self, graphs: Graphs, states: States) -> Tensor:
        """Q (S, A), with MASKED for the illegal actions and for stop."""
        layout, (count, actions) = self.layout, states.mask.shape
        places, graph, nodes = self.in_play(graphs, states)
        context, illegal = upload(places.device, states.context, ~states.mask)
        scores = self.score(graph, nodes, context)
        by_node = scores.new_zeros(count * graphs.present.shape[1], layout.moves)
        by_node = by_node.index_copy(0, places, scores).view(count, -1, layout.moves)
        stop = scores.new_full((count, 1, 1), MASKED) if layout.has_stop else None
        values = action_scores(layout, by_node.transpose(1, 2)[:, None], stop, actions)[:, 0]
        return values.masked_fill(illegal, MASKED)

    def in_play(self, graphs: Graphs, states: States) -> tuple[Tensor, Subgraphs, Nodes]:
        """The nodes that matter in each state, and their places (K,) among all S × N."""
        layout, (count, width, marks) = self.layout, states.marks.shape
        targets = (states.mask.shape[1] - layout.has_stop) // layout.moves
        legal = states.mask[:, : targets * layout.moves].reshape(count, layout.moves, targets)
        kept = graphs.present[states.instance]
        if self.drops_nodes:
            kept[:, :targets] = legal.any(axis=1)
        *edges, tallies = induce(*graphs.adjacency, states.instance, kept)

        flags = np.zeros((count, width, layout.moves + layout.focus), np.float32)
        flags[:, :targets, : layout.moves] = legal.transpose(0, 2, 1)
        rows, foci = np.nonzero(states.focus >= 0)
        flags[rows, states.focus[rows, foci], layout.moves + foci] = 1

        places = np.flatnonzero(kept)
        state = places // width
        instance = states.instance[state]
        fixed = graphs.nodes.reshape(graphs.present.size, -1)
        inputs = (
            fixed.take(places + (instance - state) * width, axis=0),
            states.marks.reshape(count * width, marks).take(places, axis=0)
            / graphs.mark_units.take(instance, axis=0),
            flags.reshape(count * width, -1).take(places, axis=0),
            tallies,
        )
        sizes = np.bincount(state, minlength=count).clip(min=1)
        sent = upload(self.device, places, *inputs, state, *edges, sizes)
        return sent[0], Subgraphs(*sent[1 + len(inputs) :]), Nodes(*sent[1 : 1 + len(inputs)])

    def calibrate(self, samples: Sequence[tuple[Graphs, States]]) -> None:
        """Fit whatever the network takes from states of random play, before it learns."""


class PaperS2V(QPolicy):
    """The paper's two equations, with its names for the weights."""

    def __init__(self, layout: Layout, width: int, rounds: int) -> None:
        super().__init__(layout, drops_nodes=False)
        self.rounds = rounds
        tags = layout.features + layout.marks + layout.moves + layout.focus
        self.theta1 = nn.Linear(tags, width, bias=False)
        self.theta2 = nn.Linear(width, width, bias=False)
        self.theta3 = nn.Linear(width, width, bias=False)
        self.theta4 = nn.Parameter(torch.empty(width))
        self.theta5 = nn.Linear(2 * width, layout.moves, bias=False)
        self.theta6 = nn.Linear(width, width, bias=False)
        self.theta7 = nn.Linear(width, width, bias=False)
        for weights in self.parameters():
            nn.init.normal_(weights, std=0.01)

    def embed(self, graph: Subgraphs, nodes: Nodes) -> Tensor:
        """μ (K, D) after all the rounds."""
        # Σ relu(θ4·w) needs only the sums of a node's positive and of its negative weights.
        edge_term = nodes.tallies[:, 1:3] @ self.theta3(
            torch.stack([self.theta4, -self.theta4]).relu()
        )
        constant = self.theta1(torch.cat(nodes[:3], dim=1)) + edge_term
        embeddings = constant.relu()  # the first round, in which the neighbours' μ is 0
        for _ in range(self.rounds - 1):
            embeddings = (constant + self.theta2(graph.neighbour_sums(embeddings))).relu()
        return embeddings

    def score(self, graph: Subgraphs, nodes: Nodes, context: Tensor) -> Tensor:
        embeddings = self.embed(graph, nodes)
        whole = self.theta6(graph.totals(embeddings, len(context))).index_select(0, graph.state)
        return self.theta5(torch.cat([whole, self.theta7(embeddings)], dim=1).relu())
