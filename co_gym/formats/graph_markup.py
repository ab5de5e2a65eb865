"""GraphML and GML, which networkx parses. It keeps no line numbers, so faults name their node.

It is given each graph as a directed multigraph, so that it keeps every edge as the file lists it.
"""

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
from .unused_columns import report_unused

_GRAPHML_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"
_GML_TOKEN = re.compile(
    r'"[^"]*"|#[^\r\n]*|(?<![\w.])(?:(?P<mantissa>\d+)(?=[eE][+-]?\d)'
    r"|(?P<graph>graph\s*\[)|(?P<directed>directed)(?=\s+\d))"
)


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

    parts = GraphParts(source, problem)
    with _parsing(source, "GraphML"):
        root = ElementTree.fromstring(source.text)
    namespace, _, kind = root.tag.rpartition("}")
    if kind != "graphml":
        raise source.error(f"this is not GraphML, but XML that starts with <{kind[:40]}>")
    # networkx passes over several graphs, and over nodes that are not declared once, in silence.
    if len(root.findall(".//{*}graph")) > 1:
        raise source.error("the file holds several graphs, or nested ones; save one flat graph")
    for element in root.iter():
        if element.get("edgedefault") == "directed" or element.get("directed") in ("true", "1"):
            raise source.error(DIRECTED, _line_of(source, r"[\"']directed[\"']|directed=.(true|1)"))
        own, _, tag = element.tag.rpartition("}")
        if own in (namespace, ""):
            _standardise(element, tag, parts)
    with _parsing(source, "GraphML"):
        graph = nx.parse_graphml(ElementTree.tostring(root, "unicode"), force_multigraph=True)
    declared = Counter(node.get("id") for node in root.findall(".//{*}node"))
    for node in graph:
        if declared[node] != 1:
            line = _line_of(source, f"(id|source|target)=[\"']{re.escape(node)}[\"']")
            raise source.error(f"node {node!r} is declared {declared[node]} times, not once", line)
    return _instance(parts, graph, {node: node for node in graph})


def _standardise(element: ElementTree.Element, tag: str, parts: GraphParts) -> None:
    """networkx knows one namespace, and drops the default of a key that is for all elements."""
    element.tag = f"{{{_GRAPHML_NAMESPACE}}}{tag}"
    if tag == "graph":
        element.set("edgedefault", "directed")
    elif tag == "edge":
        element.attrib.pop("directed", None)
    elif tag == "key":
        name = element.attrib.setdefault("attr.name", element.get("id", ""))
        if element.get("for", "all") == "all" and parts.weight_name([name], None):
            element.set("for", parts.problem.weights_on.removesuffix("s"))


def _standard_gml(match: re.Match[str]) -> str:
    if match["mantissa"]:  # networkx would read 2e-05 as 2, and then a key e of -5
        return match["mantissa"] + ".0"
    if match["graph"]:
        return match["graph"] + " directed 1 multigraph 1 "
    return "declared_directed" if match["directed"] else match[0]


def _read_gml(source: Source, problem: Problem) -> Instance:
    import networkx as nx

    if source.text.lstrip().startswith("<"):
        raise source.error("this is XML, such as a map, and not the GML that describes graphs")
    with _parsing(source, "GML"):
        graph = nx.parse_gml(_GML_TOKEN.sub(_standard_gml, source.text), label=None)
    if graph.graph.get("declared_directed"):
        raise source.error(DIRECTED, _line_of(source, r"\bdirected\s+1"))
    labels = {node: str(label) for node, label in graph.nodes(data="label") if label is not None}
    if len(set(labels.values())) < len(graph):
        labels = {node: str(node) for node in graph}
    if len(set(labels.values())) < len(graph):
        raise source.error("two nodes have the same id, one as a number and one as text")
    graph.graph.clear()  # GML has no defaults, whatever its own attributes are called
    return _instance(GraphParts(source, problem), graph, labels)


def _instance(parts: GraphParts, graph: Any, names: dict[Any, str]) -> Instance:
    defaults, unused = graph.graph, dict[str, str]()
    index = {node: parts.named(name, None) for node, name in names.items()}
    for node, attributes in graph.nodes(data=True):
        for name, value in (defaults.get("node_default", {}) | attributes).items():
            if name.lower() == "weight" and parts.reads_weights:
                parts.weigh_node(index[node], parts.number(value, None), None)
            elif type(value) in (int, float) and parts.reads_weights:
                unused.setdefault(name, str(value))
    for a, b, attributes in graph.edges(data=True):
        weight = parts.weight_among(defaults.get("edge_default", {}) | attributes, None)
        parts.add_edge(index[a], index[b], weight, None)
    report_unused(parts.source, unused, kind="node attribute")
    return parts.instance()


def _is_graphml(source: Source) -> bool:
    return source.suffix == ".graphml" or "<graphml" in source.text[:2000]


def _is_gml(source: Source) -> bool:
    opening = re.search(r"^[ \t]*graph\s*\[", source.text[:2000], re.MULTILINE)
    return source.suffix == ".gml" or opening is not None


GRAPHML = Format("GraphML", _is_graphml, _read_graphml)
GML = Format("GML", _is_gml, _read_gml)
