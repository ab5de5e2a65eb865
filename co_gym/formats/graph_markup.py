"""GraphML and GML, which networkx parses. It keeps no line numbers, so faults name their node."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

from ..problem import Instance, Problem
from .base import Format, Source
from .graph_parts import DIRECTED, GraphParts


@contextmanager
def _parsing(source: Source, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # on a malformed file, networkx lets errors of any type through
        cause = " ".join(str(error).split())[:120]
        place = re.search(r"line (\d+), column|at \((\d+), \d+\)", str(error))
        line = int(place[1] or place[2]) if place else None
        raise source.error(f"this is not readable {kind}: {cause}", line) from None


def _line_of(source: Source, pattern: str) -> int | None:
    return next((line for line, text in source.lines() if re.search(pattern, text)), None)


def _read_graphml(source: Source, problem: Problem) -> Instance:
    import networkx as nx

    with _parsing(source, "GraphML"):
        root = ElementTree.fromstring(source.text)
        graph = nx.parse_graphml(source.text, force_multigraph=True)
    # networkx passes over each of these faults in silence.
    if len(root.findall(".//{*}graph")) > 1:
        raise source.error("the file holds several graphs, or nested ones; save one flat graph")
    declared = Counter(node.get("id") for node in root.findall(".//{*}node"))
    for node in graph:
        if declared[node] != 1:
            line = _line_of(source, f"(id|source|target)=[\"']{re.escape(node)}[\"']")
            raise source.error(f"node {node!r} is declared {declared[node]} times, not once", line)
    return _instance(source, problem, graph, {node: node for node in graph})


def _read_gml(source: Source, problem: Problem) -> Instance:
    import networkx as nx

    with _parsing(source, "GML"):
        graph = nx.parse_gml(source.text, label=None)
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    if len(set(labels.values())) < len(graph):
        labels = {node: str(node) for node in graph}
    if len(set(labels.values())) < len(graph):
        raise source.error("two nodes have the same id, one as a number and one as text")
    graph.graph.clear()  # GML has no defaults, whatever its own attributes are called
    return _instance(source, problem, graph, labels)


def _instance(source: Source, problem: Problem, graph: Any, names: dict[Any, str]) -> Instance:
    if graph.is_directed():
        raise source.error(DIRECTED, _line_of(source, r"[\"']directed[\"']|\bdirected\s+1"))
    parts, defaults = GraphParts(source, problem), graph.graph
    index = {node: parts.named(name, None) for node, name in names.items()}
    for node, attributes in graph.nodes(data=True):
        for name, value in (defaults.get("node_default", {}) | attributes).items():
            if name.lower() == "weight" and parts.reads_weights:
                parts.weigh_node(index[node], parts.number(value, None), None)
    for a, b, attributes in graph.edges(data=True):
        weight = parts.weight_among(defaults.get("edge_default", {}) | attributes, None)
        parts.add_edge(index[a], index[b], weight, None)
    return parts.instance()


def _is_graphml(source: Source) -> bool:
    return source.suffix == ".graphml" or "<graphml" in source.text[:2000]


def _is_gml(source: Source) -> bool:
    opening = re.search(r"^[ \t]*graph\s*\[", source.text[:2000], re.MULTILINE)
    return source.suffix == ".gml" or opening is not None


GRAPHML = Format("GraphML", _is_graphml, _read_graphml)
GML = Format("GML", _is_gml, _read_gml)
