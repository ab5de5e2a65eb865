"""DIMACS `.clq` and `.col` graphs, PACE's `.gr` form of them, and PACE's vertex covers."""

from collections.abc import Iterator

from ..problem import Instance, Problem, Solution
from .base import Format, SolutionFormat, Source
from .graph_parts import DIRECTED, GraphParts
from .json_solution import JSON_SOLUTION

_DIMACS_KINDS = ("edge", "edges", "col", "clq")
_PACE_KINDS = ("td", "tw")


def _rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    return ((line, text.lower().split()) for line, text in source.lines() if text[0] not in "cC#%")


def _kind(source: Source) -> str | None:
    _, fields = next(_rows(source), (0, []))
    return fields[1] if len(fields) > 2 and fields[0] == "p" else None


def _read(source: Source, problem: Problem) -> Instance:
    parts, rows, kind = GraphParts(source, problem), _rows(source), _kind(source)
    header, fields = next(rows, (1, []))
    if kind in ("sp", "max", "min"):
        raise source.error(DIRECTED, header)
    if kind not in (*_DIMACS_KINDS, *_PACE_KINDS) or len(fields) != 4:
        raise source.error("expected the header 'p edge NODES EDGES' or 'p td NODES EDGES'", header)
    declared = parts.number_nodes(fields[2], fields[3], header)

    for line, fields in rows:
        letter, *values = ["e", *fields] if kind in _PACE_KINDS and len(fields) == 2 else fields
        if letter == "e" and len(values) in (2, 3):
            weight = source.number(values[2], line, "a weight") if len(values) == 3 else 1
            a, b = parts.numbered(values[0], line), parts.numbered(values[1], line)
            parts.add_edge(a, b, weight, line)
        elif letter == "n" and len(values) == 2:
            weight = source.number(values[1], line, "a weight")
            parts.weigh_node(parts.numbered(values[0], line), weight, line)
        elif letter != "s" or len(values) != 1:  # some copies end with their known answer
            wanted = "'NODE NODE'" if kind in _PACE_KINDS else "'e NODE NODE' or 'n NODE WEIGHT'"
            raise source.error(f"expected {wanted}, not {' '.join(fields)[:40]!r}", line)
    parts.check_count(declared, header)
    return parts.instance()


def _counts_from_one(instance: Instance) -> bool:
    return set(instance.labels or ()) == set(range(1, instance.size + 1))


def _read_cover(source: Source, instance: Instance) -> Solution:
    if source.text.lstrip().startswith("[") or not _counts_from_one(instance):
        return JSON_SOLUTION.read(source, instance)
    rows = _rows(source)
    header, fields = next(rows, (1, []))
    if len(fields) != 4 or fields[:2] != ["s", "vc"]:
        raise source.error("expected the header 's vc NODES COVER_SIZE', or a JSON list", header)
    if source.number(fields[2], header, "the number of nodes") != instance.size:
        message = f"the cover is for {fields[2][:40]} nodes; the graph has {instance.size}"
        raise source.error(message, header)
    declared = source.whole(fields[3], header, "the size of the cover", 0, instance.size)
    cover: dict[int, None] = {}
    for line, fields in rows:
        for token in fields:
            node = source.whole(token, line, "a node", 1, instance.size)
            if node in cover:
                raise source.error(f"node {node} is listed twice", line)
            cover[node] = None
    if len(cover) != declared:
        message = f"the header says {declared:,} nodes, but the file lists {len(cover):,}"
        raise source.error(message, header)
    return list(cover)


def _write_cover(instance: Instance, cover: Solution, weight: float) -> str:
    """PACE's format has no room for names, so a graph with any other ids gets a JSON list."""
    if not _counts_from_one(instance):
        return JSON_SOLUTION.write(instance, cover, weight)
    return "\n".join([f"s vc {instance.size} {len(cover)}", *map(str, cover)]) + "\n"


DIMACS_GRAPH = Format(
    "DIMACS .clq, .col",
    lambda source: source.suffix in (".clq", ".col") or _kind(source) in _DIMACS_KINDS,
    _read,
)
PACE_GRAPH = Format(
    "PACE .gr", lambda source: source.suffix == ".gr" or _kind(source) in _PACE_KINDS, _read
)
PACE_COVER = SolutionFormat(_read_cover, _write_cover)
