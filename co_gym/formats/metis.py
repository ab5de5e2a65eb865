"""METIS graphs: `n m`, perhaps with flags for weights, then each node's neighbours on a line."""

import re
from collections.abc import Iterator

from ..errors import InputError
from ..problem import Problem
from ..problems.graphs.max_cut import MaxCut
from .base import Format, Source
from .graph_parts import UNWEIGHTED, GraphParts

_HEADER = re.compile(r"(\d{1,18})\s+(\d{1,18})(?:\s+0*([01]{1,3})(?:\s+(\d{1,4}))?)?", re.ASCII)


def _header(source: Source) -> tuple[int, re.Match[str] | None]:
    line, text = next(((line, text) for line, text in source.lines() if text[0] != "%"), (1, ""))
    return line, _HEADER.fullmatch(text)


def _rows(source: Source, header: int) -> Iterator[tuple[int, list[str]]]:
    """An empty line counts: it is a node with no neighbours."""
    for line, text in enumerate(source.raw_lines(), 1):
        if line > header and not text.lstrip().startswith("%"):
            yield line, text.split()


def _gather(source: Source, problem: Problem) -> GraphParts:
    parts, (header, match) = GraphParts(source, problem), _header(source)
    if match is None:
        raise source.error("this is not a METIS graph, which starts with 'NODES EDGES'", header)
    declared = parts.number_nodes(match[1], match[2], header)
    sized, node_weighted, edge_weighted = map(int, (match[3] or "").zfill(3))
    first_neighbour = sized + node_weighted * max(1, int(match[4] or 1))
    if first_neighbour - sized > 1 and parts.reads_weights:
        raise source.error(
            f"each node has {match[4]} weights; ignore them with {UNWEIGHTED}", header
        )

    unanswered: dict[tuple[int, int], tuple[float, int]] = {}  # edges seen from one end so far
    node, line = -1, header
    for node, (line, fields) in enumerate(_rows(source, header)):
        if node >= parts.size:
            if fields:
                raise source.error(f"the header says {parts.size:,} nodes, but more follow", line)
            continue
        if len(fields) < first_neighbour or (edge_weighted and (len(fields) - first_neighbour) % 2):
            raise source.error(f"the header's flags, {match[3]}, call for another weight", line)
        if node_weighted:
            parts.weigh_node(node, source.number(fields[sized], line, "a weight"), line)
        for at in range(first_neighbour, len(fields), 1 + edge_weighted):
            other = parts.numbered(fields[at], line)
            weight = source.number(fields[at + 1], line, "a weight") if edge_weighted else 1
            if other >= node:
                parts.add_edge(node, other, weight, line)
                unanswered[node, other] = weight, line
            elif unanswered.pop((other, node), (None,))[0] != weight:
                raise _one_sided(source, node, other, line)
    if node_weighted and node + 1 < parts.size:
        raise source.error(f"the header says {parts.size:,} nodes, but fewer follow", line)
    for (node, other), (_, line) in unanswered.items():
        raise _one_sided(source, node, other, line)
    if parts.edge_count != declared:
        message = f"the header says {declared:,} edges, but the file lists {parts.edge_count:,}"
        raise source.error(message, header)
    return parts


def _one_sided(source: Source, node: int, other: int, line: int) -> InputError:
    rule = "METIS lists an edge once from each end, with one weight"
    return source.error(f"the lines of nodes {node + 1} and {other + 1} disagree; {rule}", line)


def _recognises(source: Source) -> bool:
    """Edge lists are named `.graph` too, and other files open with two counts. So a file is METIS
    if all of it reads as one, or if it is so named and its rows differ in length."""
    header, match = _header(source)
    if source.suffix == ".metis" or match is None:
        return source.suffix == ".metis"
    if source.suffix == ".graph":
        rows = (fields for _, fields in _rows(source, header) if fields)
        if len({len(fields) for fields in rows if all(map(str.isdigit, fields))}) > 1:
            return True
    try:
        return _gather(source, MaxCut(weighted=False)).edge_count > 0 or source.suffix == ".graph"
    except InputError:
        return False


METIS = Format("METIS .graph", _recognises, lambda *given: _gather(*given).instance())
