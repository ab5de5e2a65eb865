"""One edge a line: plain edge lists, and Gset and Biq Mac files, which put `n m` above theirs."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from ..problem import Instance, Problem
from .base import Format, Source
from .edge_table import NO_HEADER
from .graph_parts import GraphParts
from .matrix_market import MATRIX_MARKET
from .table import SUFFIXES, is_table

_SUFFIXES = (".edges", ".edgelist")
_SEPARATED_NUMBERS = re.compile(r"\d+ *([,;]) *\d+ *(\1|$)")


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for line, text in source.lines():
        if text[0] not in "#%":
            yield line, re.split(r"\s#", text, maxsplit=1)[0].strip() if "#" in text else text


def _is_gset(source: Source) -> bool:
    first, *others = [text.split() for _, text in islice(_lines(source), 20)] or [[]]
    triples = sum(len(fields) == 3 for fields in others)
    numbers = all(re.fullmatch(r"[-+.\deE]+", field) for field in first)
    return len(first) == 2 and numbers and 2 * triples >= len(others) > 0


def _read_gset(source: Source, problem: Problem) -> Instance:
    parts, lines = GraphParts(source, problem), _lines(source)
    header, text = next(lines)
    nodes, edges = text.split()
    declared = parts.number_nodes(nodes, edges, header)
    for line, text in lines:
        fields = text.split()
        if len(fields) != 3:
            raise source.error(f"expected 'NODE NODE WEIGHT', not {text[:40]!r}", line)
        a, b = parts.numbered(fields[0], line), parts.numbered(fields[1], line)
        parts.add_edge(a, b, source.number(fields[2], line, "a weight"), line)
    parts.check_count(declared, header)
    return parts.instance()


def _read_list(source: Source, problem: Problem) -> Instance:
    parts, first, first_line, separator = GraphParts(source, problem), None, 0, None
    needs_separator = source.suffix == ".csv" or source.workbook is not None
    for position, (line, text) in enumerate(_lines(source)):
        if position == 0 and (match := _SEPARATED_NUMBERS.match(text)):
            separator = match[1]
        text, brace, attributes = text.partition("{")  # as networkx writes them
        fields = [field.strip() for field in text.split(separator)]
        if position == 0 and " ".join(fields[:2]).lower() in ("source target", "from to"):
            continue
        if (needs_separator and not separator) or re.search("[,;|]", "".join(fields[:2])):
            raise source.error(NO_HEADER, line)
        if first is None:
            first, first_line = fields, line
        if len(fields) not in (2, 3 - len(brace)) or not all(fields):
            raise source.error(f"expected 'NODE NODE' or 'NODE NODE WEIGHT': {text[:40]!r}", line)
        if len(fields) != len(first):
            message = f"this line has {len(fields)} values, but line {first_line} has {len(first)}"
            raise source.error(message, line)
        weight = source.number(fields[2], line, "a weight") if len(fields) == 3 else 1.0
        if brace:
            weight = _attribute_weight(parts, brace + attributes, line)
        parts.add_edge(parts.named(fields[0], line), parts.named(fields[1], line), weight, line)
    if first is not None and source.suffix not in _SUFFIXES:
        _refuse_header(parts, first, first_line)
    if first is not None and len(first) == 3 and first[2] == str(parts.edge_count - 1):
        _doubt_size_line(parts, first, first_line)
    if is_table(source):
        source.note("took the table for edges with no direction: two ends a row, then any weight")
    return parts.instance()


def _doubt_size_line(parts: GraphParts, first: list[str], line: int) -> None:
    """A sparse matrix opens with its rows, columns and entries, which read as an edge too."""
    if all(re.fullmatch("[0-9]{1,15}", name) for name in parts.names):
        largest = max(map(int, parts.names))
        if largest in map(int, first[:2]):
            doubt = "could be a matrix's rows, columns and entries, but was read as an edge"
            parts.source.warn(f"{parts.source.at(line)} {doubt}")


def _attribute_weight(parts: GraphParts, text: str, line: int) -> float:
    try:
        attributes = {str(name): value for name, value in ast.literal_eval(text).items()}
    except (ValueError, SyntaxError, TypeError, AttributeError, MemoryError, RecursionError):
        message = f"expected attributes such as {{'weight': 2}}, not {text[:40]!r}"
        raise parts.source.error(message, line) from None
    return parts.weight_among(attributes, line)


def _refuse_header(parts: GraphParts, first: list[str], line: int) -> None:
    """Refuse a first line that looks less like an edge than like a title or the counts `n m`."""
    others = list(islice(parts.names, 2, None))
    if not others or not all(re.fullmatch("[0-9]{1,15}", name) for name in others):
        return
    if all(re.fullmatch("[0-9]{1,15}", field) for field in first[:2]):
        nodes, edges = int(first[0]), int(first[1])
        counts = nodes >= max(map(int, others)) and (edges == parts.edge_count - 1 or edges > nodes)
        if len(first) == 3 or not counts:
            return
        fix = "start it with 'p td' if it holds the counts"
    else:
        fix = "start it with # if it is a title"
    message = f"{' '.join(first)[:40]!r} may not be an edge; {fix}, or name the file .edges"
    raise parts.source.error(message, line)


GSET = Format("Gset, Biq Mac", _is_gset, _read_gset)
# Bare pairs of numbers could be many kinds of file, so only the suffix tells.
EDGE_LIST = Format(
    "edge list",
    lambda source: source.suffix in _SUFFIXES and not MATRIX_MARKET.recognises(source),
    _read_list,
    SUFFIXES,
)
