"""What the graph problems share: sparse storage, random graphs and users' own graphs.

Data: `offsets` (n + 1,), `neighbours` and `edge_weights` in CSR form with each edge listed from
both ends, and `node_weights` (n,). Entries past `offsets[n]` are padding.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from ...arrays import Arrays, concatenate
from ...capabilities import EdgeRows
from ...edge_lists import rare_bound
from ...errors import InputError, whole_number
from ...problem import Instance, Problem, Structure
from ...support.kernels import kernel
from ..inputs import MAX_EXACT, checked_labels, each_edge_once, numbers, present_rows, scaled
from .random_graphs import MAX_EDGES, barabasi_albert, erdos_renyi

Family = Literal["barabasi-albert", "erdos-renyi", "mixed"]
USUAL_SHARE = 0.4
DENSEST, MOST_ATTACHED = 1.6, 2
"""How far a `mixed` graph's density and attachments may exceed the options, as factors."""


@dataclass(frozen=True)
class GraphProblem(Problem):
    """A problem on an undirected graph. `size` counts its nodes."""

    default_size = 50
    max_size = 1_000_000
    weights_on: ClassVar[Literal["nodes", "edges"]] = "nodes"
    """Which weights the objective uses. The others are all 1."""
    generator_options = ("family", "attachments", "density", "weighted")

    family: Family = "barabasi-albert"
    attachments: int = 4
    """Edges from each new node of a Barabási–Albert graph."""
    density: float = 0.15
    """The probability of each edge of an Erdős–Rényi graph."""
    weighted: bool | None = None
    """Whether generated weights are uniform on (0, 1] instead of 1; by default only those of
    edges are. False also reads a file as if all its weights were 1."""

    def __post_init__(self) -> None:
        whole_number("attachments", self.attachments, 1, 1000)
        if not 0 <= self.density <= 1:
            raise InputError(f"density must be from 0 to 1, not {self.density:g}")

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        if self.family == "mixed":
            return concatenate([self._any_graph(rng, size) for _ in range(count)])
        if self.family == "erdos-renyi":
            ends, edge_counts = erdos_renyi(rng, count, size, self.density)
        else:
            ends, edge_counts = barabasi_albert(rng, count, size, self.attachments)
        weights = {"nodes": np.ones((count, size)), "edges": np.ones(ends.shape[:2])}
        if self.weighted or (self.weighted is None and self.weights_on == "edges"):
            weights[self.weights_on] -= rng.random(weights[self.weights_on].shape)
        return _sparse(ends, edge_counts, weights["edges"], weights["nodes"])

    def _any_graph(self, rng: np.random.Generator, size: int) -> Arrays:
        """Of the problem's usual family, or of either with other numbers and weights."""
        if rng.random() < USUAL_SHARE:
            return replace(self, family=type(self).family).generate(rng, 1, size)
        sparsest = min(1, 2 / size)
        density = min(1, sparsest * max(1, DENSEST * self.density / sparsest) ** rng.random())
        weighted = rng.random() < 1 / 3 if self.weighted is None else self.weighted
        family: Family = "erdos-renyi" if rng.random() < 0.5 else "barabasi-albert"
        attachments = int(rng.integers(1, MOST_ATTACHED * self.attachments + 1))
        other = replace(
            self, family=family, attachments=attachments, density=density, weighted=weighted
        )
        graph = other.generate(rng, 1, size)
        if self.weights_on == "edges" and self.weighted is None and rng.random() < 1 / 4:
            signs = rng.choice([-1.0, 1.0], 2 * size)  # by the sum of its ends, so both ways agree
            tails = np.arange(size).repeat(np.diff(graph.offsets[0]))
            graph.edge_weights[0, : len(tails)] *= signs[tails + graph.neighbours[0, : len(tails)]]
        return graph

    def build(
        self,
        graph: Any = None,
        edges: Any = None,
        size: int | None = None,
        weights: Any = None,
        labels: Sequence[Hashable] | None = None,
    ) -> Instance:
        """From a networkx `graph` and its `weight` attributes, or from `edges` (m, 2) of indices
        with `weights` for each node or for each edge, whichever the problem weighs."""
        if (graph is None) == (edges is None):
            raise InputError("give either graph or edges")
        if graph is not None:
            if not (size is None and weights is None and labels is None):
                raise InputError("a graph brings its own size, weights and labels")
            labels, edges, weights = self._from_networkx(graph)
        empty = edges.size == 0 if isinstance(edges, np.ndarray) else edges in ([], ())
        ends = numbers("edges", np.zeros((0, 2)) if empty else edges, (None, 2), low=0)
        whole_number("the number of edges", len(ends), 0, MAX_EDGES)
        if size is None:
            size = int(ends.max(initial=-1)) + 1 if labels is None else len(labels)
        size = whole_number("the number of nodes", size, 1, self.max_size)
        if (ends % 1).any() or (ends >= size).any():
            raise InputError(f"edges must join whole node indices below {size}")
        labels = checked_labels(labels, size)
        own = {"nodes": np.ones(size), "edges": np.ones(len(ends))}
        if weights is not None:
            low = 0 if self.weights_on == "nodes" else None
            own[self.weights_on] = numbers("weights", weights, own[self.weights_on].shape, low)
            if np.abs(own[self.weights_on]).sum() >= MAX_EXACT:
                raise InputError("the weights must add up to less than 2^53")
        ends, edge_weights = _distinct(ends.astype(np.int32), own["edges"], labels or range(size))
        batch = _sparse(ends[None], np.array([len(ends)]), edge_weights[None], own["nodes"][None])
        return Instance(self, size, self.unstack(batch, size)[0].data, labels=labels)

    def _from_networkx(self, graph: Any) -> tuple[list[Hashable], list[tuple[int, int]], list]:
        if not hasattr(graph, "is_directed") or graph.is_directed():
            raise InputError("graph must be an undirected networkx graph")
        index = {label: position for position, label in enumerate(graph)}
        weighed = getattr(graph, self.weights_on)(data="weight", default=1)
        edges = [(index[a], index[b]) for a, b in graph.edges()]
        return list(index), edges, [entry[-1] for entry in weighed]

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (weight, degree), each over the largest. Where edges are weighed, a node
        weighs the sum of its edges. Subclasses add `worst`."""
        batch.present = present_rows(batch.size, batch.node_weights.shape[1])
        batch.degrees = np.diff(batch.offsets, axis=1) * batch.present
        batch.top_degree = np.maximum(batch.degrees.max(axis=1), 1)
        weights = batch.node_weights
        if self.weights_on == "edges":
            weights = batch.strengths = node_sums(batch.offsets, batch.edge_weights, batch.size)
        batch.nodes = np.stack([scaled(weights), scaled(batch.degrees)], axis=2)

    def edges(self, batch: Arrays) -> np.ndarray:
        return _dense(batch.offsets, batch.neighbours, batch.edge_weights, batch.size)

    def edge_rows(self, batch: Arrays) -> EdgeRows:
        return EdgeRows(batch.offsets, batch.size, batch.neighbours, scaled(batch.edge_weights))

    def sparse_edges(self, batch: Arrays) -> Arrays:
        return each_edge_once(self.edge_rows(batch))

    def most_edges(self, size: int) -> int:
        pairs = size * (size - 1) // 2
        if self.family == "erdos-renyi":
            return 2 * rare_bound(pairs, self.density)
        if self.family == "barabasi-albert":
            attached = min(self.attachments, size - 1)
            return 2 * attached * (size - attached)
        attached = min(MOST_ATTACHED * self.attachments, size // 2)
        density = min(1, max(2 / size, DENSEST * self.density))
        return 2 * max(attached * (size - attached), rare_bound(pairs, density))


def edge_list(instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    """Each edge once, as ends (m, 2) with the lower index first, and its weight (m,)."""
    data = instance.data
    everyone = np.ones(instance.size, np.bool_)
    return _edges_among(data.offsets, data.neighbours, data.edge_weights, everyone)


def edges_within(instance: Instance, members: np.ndarray) -> np.ndarray:
    """The ends (k, 2) of the edges that join two nodes of the mask `members` (n,)."""
    data = instance.data
    return _edges_among(data.offsets, data.neighbours, data.edge_weights, members)[0]


def as_mask(instance: Instance, nodes: Any) -> np.ndarray:
    members = np.zeros(instance.size, np.bool_)
    members[np.asarray(nodes, np.int64)] = True
    return members


@kernel()
def _edges_among(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    most, count = offsets[len(members)] // 2, 0
    ends, own = np.empty((most, 2), np.int64), np.empty(most)
    for node in range(len(members)):
        for entry in range(offsets[node], offsets[node + members[node]]):
            other = neighbours[entry]
            if node < other and members[other]:
                ends[count, 0], ends[count, 1], own[count] = node, other, weights[entry]
                count += 1
    return ends[:count], own[:count]


@kernel()
def node_sums(offsets: np.ndarray, values: np.ndarray, size: np.ndarray) -> np.ndarray:
    """(B, N): the sum over each node's edges of `values`, laid out as `edge_weights` is."""
    sums = np.zeros((len(offsets), offsets.shape[1] - 1))
    for row in range(len(offsets)):
        for node in range(size[row]):
            total = 0.0
            for entry in range(offsets[row, node], offsets[row, node + 1]):
                total += values[row, entry]
            sums[row, node] = total
    return sums


def _distinct(
    ends: np.ndarray, weights: np.ndarray, labels: Sequence[Hashable]
) -> tuple[np.ndarray, np.ndarray]:
    """Drop repeats of an edge, in either direction."""
    ends = np.sort(ends, axis=1)
    loops = ends[ends[:, 0] == ends[:, 1], 0]
    if len(loops):
        raise InputError(f"node {labels[loops[0]]!r} has an edge to itself")
    keys = ends[:, 0].astype(np.int64) * len(labels) + ends[:, 1]
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    clashes = ends[weights != weights[first][group]]
    if len(clashes):
        a, b = (labels[end] for end in clashes[0])
        raise InputError(f"the edge from {a!r} to {b!r} is given twice, with different weights")
    return ends[first], weights[first]


def _sparse(
    ends: np.ndarray, edge_counts: np.ndarray, edge_weights: np.ndarray, node_weights: np.ndarray
) -> Arrays:
    offsets, neighbours, weights = _csr(ends, edge_counts, edge_weights, node_weights.shape[1])
    return Arrays(
        offsets=offsets, neighbours=neighbours, edge_weights=weights, node_weights=node_weights
    )


@kernel()
def _csr(
    ends: np.ndarray, edge_counts: np.ndarray, edge_weights: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.zeros((len(ends), size + 1), np.int64)
    neighbours = np.zeros((len(ends), 2 * edge_counts.max()), np.int32)
    weights = np.zeros(neighbours.shape)
    free = np.empty(size, np.uint32)  # unsigned indices spare Numba its check for negative ones
    for row in range(len(ends)):
        for edge in range(edge_counts[row]):
            offsets[row, np.uint32(ends[row, edge, 0] + 1)] += 1
            offsets[row, np.uint32(ends[row, edge, 1] + 1)] += 1
        for node in range(size):
            free[node] = offsets[row, node]
            offsets[row, node + 1] += offsets[row, node]
        for edge in range(edge_counts[row]):
            a, b = np.uint32(ends[row, edge, 0]), np.uint32(ends[row, edge, 1])
            at_a, at_b = free[a], free[b]
            neighbours[row, at_a], neighbours[row, at_b] = b, a
            weights[row, at_a] = weights[row, at_b] = edge_weights[row, edge]
            free[a], free[b] = at_a + 1, at_b + 1
    return offsets, neighbours, weights


@kernel()
def _dense(
    offsets: np.ndarray, neighbours: np.ndarray, weights: np.ndarray, size: np.ndarray
) -> np.ndarray:
    width = offsets.shape[1] - 1
    dense = np.zeros((len(offsets), width, width), np.float32)
    for row in range(len(offsets)):
        largest = 1e-300
        for entry in range(offsets[row, size[row]]):
            largest = max(largest, abs(weights[row, entry]))
        for node in range(size[row]):
            for entry in range(offsets[row, node], offsets[row, node + 1]):
                dense[row, node, neighbours[row, entry]] = weights[row, entry] / largest
    return dense
