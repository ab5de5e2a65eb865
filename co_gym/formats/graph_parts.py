"""What the graph readers share: they gather nodes and edges here, where faults get their line."""

import re
from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ..problem import Instance, Problem
from ..problems.graphs.graph import GraphProblem
from ..problems.graphs.random_graphs import MAX_EDGES
from ..problems.inputs import MAX_EXACT
from .base import Source

UNWEIGHTED = "--option weighted=false"
DIRECTED = "the graph is directed, which co-gym does not model; save it as undirected"

_WEIGHT_NAME = re.compile(r"(edge[ _]?)?(weights?|w|value|score)( ?[(\[].*)?", re.IGNORECASE)
_IDS = ("id", "key", "label", "", "#", "no", "no.", "row", "index")
_WHOLE = re.compile(r"(-?\d{1,15})(\.0*)?", re.ASCII)


class GraphParts:
    """Nodes are either numbered, after `number_nodes`, or named as they turn up. A line is None
    where the format's parser keeps none."""

    def __init__(self, source: Source, problem: Problem) -> None:
        assert isinstance(problem, GraphProblem)
        self.source, self.problem = source, problem
        self.size = 0
        self.names: dict[str, int] = {}
        self._first_lines: list[int | None] = []
        self._node_weights: dict[int, float] = {}
        self._ends, self._edge_weights, self._lines = array("i"), array("d"), array("i")

    @property
    def edge_count(self) -> int:
        return len(self._lines)

    @property
    def reads_weights(self) -> bool:
        return self.problem.weighted is not False

    def number_nodes(self, nodes: str, edges: str, line: int) -> int:
        """Take a header's two counts, and return that of the edges."""
        self.size = self.source.whole(nodes, line, "the number of nodes", 1, self.problem.max_size)
        return self.source.whole(edges, line, "the number of edges", 0, MAX_EDGES)

    def numbered(self, token: str, line: int) -> int:
        return self.source.whole(token, line, "a node", 1, self.size) - 1

    def named(self, name: str, line: int | None) -> int:
        if name not in self.names:
            self.source.check_decoded(name, line)
            if self.size == self.problem.max_size:
                raise self.source.error(f"the graph has more than {self.size:,} nodes", line)
            self.names[name] = self.size
            self._first_lines.append(line)
            self.size += 1
        return self.names[name]

    def add_edge(self, a: int, b: int, weight: float, line: int | None) -> None:
        if a == b:
            raise self.source.error(f"node {self._name(a)} has an edge to itself", line)
        if self.edge_count == MAX_EDGES:
            raise self.source.error(f"the graph has more than {MAX_EDGES:,} edges", line)
        self._edge_weights.append(1 if weight == 1 else self._weight(weight, "edges", line))
        self._ends.extend((a, b))
        self._lines.append(line or 0)

    def weigh_node(self, node: int, weight: float, line: int | None) -> None:
        weight = 1 if weight == 1 else self._weight(weight, "nodes", line)
        if weight < 0:
            raise self.source.error(f"node {self._name(node)} has a negative weight", line)
        if self._node_weights.setdefault(node, weight) != weight:
            raise self.source.error(f"node {self._name(node)} is given two weights", line)

    @staticmethod
    def names_a_weight(name: str) -> bool:
        return bool(_WEIGHT_NAME.fullmatch(name))

    def weight_name(self, names: Iterable[str], line: int | None) -> str | None:
        """Which of the edges' columns or attributes holds the weight, if one is wanted."""
        found = [name for name in names if self.reads_weights and self.names_a_weight(name)]
        found = [name for name in found if name.lower() == "weight"] or found
        if len(found) > 1:
            raise self.source.error(f"both {found[0]!r} and {found[1]!r} could be the weight", line)
        return found[0] if found else None

    def weight_among(self, attributes: Mapping[str, Any], line: int | None) -> float:
        """The weight of an edge with these attributes."""
        if (name := self.weight_name(attributes, line)) is not None:
            return self.number(attributes[name], line)
        for name, value in attributes.items():
            if type(value) in (int, float):
                self.refuse_stray_number(name, line)
        return 1

    def number(self, value: Any, line: int | None) -> float:
        return self.source.number(str(value).strip(), line, "a weight")

    def refuse_stray_number(self, name: str, line: int | None) -> None:
        """Edges with no weight carry a number by another name, which may be meant as one."""
        if self.reads_weights and self.problem.weights_on == "edges" and name.lower() not in _IDS:
            fix = f"name it weight, or ignore it with {UNWEIGHTED}"
            raise self.source.error(f"{name[:40]!r} could be the weight of an edge; {fix}", line)

    def check_count(self, declared: int, line: int) -> None:
        """Where edges are listed from both ends, a header may count them once or twice."""
        if declared != self.edge_count and declared != len(np.unique(self._keys(either_way=True))):
            message = f"the header says {declared:,} edges, but the file lists {self.edge_count:,}"
            raise self.source.error(message, line)

    def instance(self) -> Instance:
        if not self.size:
            raise self.source.error("the file holds no nodes or edges")
        weights = np.array(self._edge_weights)
        if self.problem.weights_on == "edges":
            self._check_repeats(weights)
        else:
            weights = np.ones(self.size)
            weights[list(self._node_weights)] = list(self._node_weights.values())
        edges = np.array(self._ends).reshape(-1, 2)
        return self.problem.build(edges=edges, weights=weights, labels=self._labels())

    def _weight(self, weight: float, owner: str, line: int | None) -> float:
        if not self.reads_weights:
            return 1
        if owner != self.problem.weights_on:
            cause = f"{self.problem.name} does not use the weights of {owner}, such as {weight:g}"
            raise self.source.error(f"{cause}; to ignore all weights use {UNWEIGHTED}", line)
        if not abs(weight) < MAX_EXACT:
            raise self.source.error(f"a weight must be below 2^53 in size, not {weight:g}", line)
        return weight

    def _keys(self, either_way: bool) -> np.ndarray:
        ends = np.array(self._ends, np.int64).reshape(-1, 2)
        return (np.sort(ends, axis=1) if either_way else ends) @ [self.size, 1]

    def _check_repeats(self, weights: np.ndarray) -> None:
        """An edge may be listed from both ends. Any other repeat could mean that weights add up."""
        if not self.reads_weights:
            return
        for either_way in (True, False):
            _, first, group = np.unique(self._keys(either_way), True, True)
            facts = weights if either_way else np.arange(len(weights))
            for edge in np.flatnonzero(facts != facts[first][group]).tolist():
                a, b = map(self._name, self._ends[2 * edge : 2 * edge + 2])
                message = f"the edge from {a} to {b} is given twice; list it once, with one weight"
                raise self.source.error(message, self._lines[edge] or None)

    def _labels(self) -> Sequence[Hashable]:
        """Names that are all plain whole numbers become numbers, as in the other formats."""
        if not self.names:
            return range(1, self.size + 1)
        numbers: dict[int, str] = {}
        matches = [match for name in self.names if (match := _WHOLE.fullmatch(name))]
        if len(matches) == self.size:
            for match, line in zip(matches, self._first_lines, strict=True):
                if (other := numbers.setdefault(int(match[1]), match[0])) != match[0]:
                    message = f"{other} and {match[0]} could be one node or two; write ids one way"
                    raise self.source.error(message, line)
        plain = numbers and all(str(number) == name for number, name in numbers.items())
        return list(numbers) if plain else list(self.names)

    def _name(self, node: int) -> str:
        return repr(list(self.names)[node][:40]) if self.names else str(node + 1)
