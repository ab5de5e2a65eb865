"""An edge list as a spreadsheet saves it: two columns of names, and perhaps one of weights."""

import re
import unicodedata
from collections.abc import Sequence

from ..problem import Instance, Problem
from .base import Format, Source
from .graph_parts import DIRECTED, GraphParts
from .table import NUMERAL, SUFFIXES, Table, has_header

NO_HEADER = "a table of edges needs a header row, such as source,target or source,target,weight"

_END_NAMES = (
    ("source", "target"), ("source", "destination"), ("origin", "destination"), ("from", "to"),
    ("fromnode", "tonode"), ("src", "dst"), ("u", "v"), ("node1", "node2"), ("nodea", "nodeb"),
    ("vertex1", "vertex2"),
)  # fmt: skip


def _end_columns(header: Sequence[str]) -> tuple[str, str] | None:
    """The two columns that name an edge's ends."""
    plain = {re.sub(r"[ _-]", "", name): name for name in header}
    if plain.keys() & {"node3", "nodec", "vertex3"}:  # the head of a matrix
        return None
    return next(((plain[a], plain[b]) for a, b in _END_NAMES if a in plain and b in plain), None)


def _is_header(names: Sequence[str]) -> bool:
    return _end_columns(names) is not None


def _read(source: Source, problem: Problem) -> Instance:
    parts, table = GraphParts(source, problem), Table(source, _is_header, "source and target")
    columns = _end_columns(table.header) or ()
    weight_column = parts.weight_name(table.header, table.header_line)
    spellings: dict[str, str] = {}

    def node(name: str, line: int) -> int:
        """A name typed in two ways would split its node. Short ones, like CO and Co, may differ."""
        name = unicodedata.normalize("NFC", name)
        if name not in parts.names and len(name) > 2:
            folded = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
            if (other := spellings.setdefault(folded, name)) != name:
                both = f"{other[:40]!r} and {name[:40]!r}"
                raise source.error(f"{both} could be one node or two; spell it one way", line)
        return parts.named(name, line)

    for line, row in table:
        for column in columns:
            if not row[column]:
                raise source.error(f"the {column!r} cell is empty; an edge needs two nodes", line)
            if row[column].lower() in columns:
                taken = f"{source.at(table.header_line)} was taken for the header"
                raise source.error(f"{taken}, but {row[column]!r} is also a node", line)
        if row.get("type", "").lower() == "directed":  # as Gephi marks them
            raise source.error(DIRECTED, line)
        if weight_column is not None:
            weight = table.number(row[weight_column], line, "the weight")
        else:
            weight = 1
            for name, cell in row.items():
                if name not in columns and NUMERAL.fullmatch(cell):
                    parts.refuse_stray_number(name, line)
        a, b = (node(row[column], line) for column in columns)
        parts.add_edge(a, b, weight, line)
    ignored = [] if parts.reads_weights else list(filter(parts.names_a_weight, table.header))
    uses = {"ends": columns, "weights": weight_column, "as asked, no weights": ignored}
    table.describe("edges with no direction", uses)
    return parts.instance()


EDGE_TABLE = Format("CSV edge list", lambda source: has_header(source, _is_header), _read, SUFFIXES)
