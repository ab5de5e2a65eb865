"""A graph's adjacency matrix in Matrix Market's format, which SciPy parses."""

import io
import re

import numpy as np

from ..problem import Instance, Problem
from .base import Format, Source
from .graph_parts import DIRECTED, GraphParts

_BANNER = re.compile(r"^[ \t]*%%? ?MatrixMarket\b([^\r\n]*)", re.IGNORECASE | re.MULTILINE)
_VALUES = {
    "pattern": "",
    "integer": r"-?\d{1,18}",
    **dict.fromkeys(("real", "double"), r"-?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"),
}


def _rows(source: Source) -> list[tuple[int, str]]:
    return [(line, " ".join(text.split())) for line, text in source.lines() if text[0] not in "%#"]


def _recognises(source: Source) -> bool:
    """Some collections name plain edge lists `.mtx`, so without a banner the counts must fit."""
    if _BANNER.search(source.text[:2000]):
        return True
    rows = _rows(source) if source.suffix == ".mtx" else []
    return bool(rows and re.fullmatch(rf"\d+ \d+ {len(rows) - 1}", rows[0][1]))


def _read(source: Source, problem: Problem) -> Instance:
    parts, banner, rows = GraphParts(source, problem), _BANNER.search(source.text), _rows(source)
    words = banner[1].lower().split() if banner else []
    if len(words) != 4 or words[0] != "matrix" or words[1] not in ("coordinate", "array"):
        example = "%%MatrixMarket matrix coordinate pattern symmetric"
        raise source.error(f"a Matrix Market file starts with a line such as '{example}'")
    _, layout, field, symmetry = words
    if field not in _VALUES:
        raise source.error(f"the matrix holds {field[:40]} numbers, which cannot be weights")
    if symmetry == "skew-symmetric":
        raise source.error(f"the matrix is skew-symmetric, so {DIRECTED}")
    _check_rows(parts, rows, layout == "array", field, symmetry != "general")

    starts, ends, weights = _entries(source, words, rows)
    if (starts == ends).any():
        source.warn("left the matrix's diagonal unused: no node has an edge to itself")
    if symmetry == "general" and (starts < ends).any() and (starts > ends).any():
        forth, back = starts * parts.size + ends, ends * parts.size + starts
        if not np.isin(forth, back).all():
            source.warn("the matrix is not symmetric; an entry either way was read as an edge")
    kept = starts != ends if symmetry == "general" else starts > ends
    for a, b, weight in zip(*(one[kept].tolist() for one in (starts, ends, weights)), strict=True):
        parts.add_edge(a, b, weight, None)
    return parts.instance()


def _check_rows(
    parts: GraphParts, rows: list[tuple[int, str]], dense: bool, field: str, half: bool
) -> None:
    """SciPy allocates what the size line declares, and reads `1,5` or `1.5x` as far as it can."""
    source, (header, text) = parts.source, rows[0] if rows else (1, "")
    sizes = text.split()
    if len(sizes) != 3 - dense:
        raise source.error(f"expected 'ROWS COLUMNS{' ENTRIES' * (not dense)}'", header)
    if sizes[0] != sizes[1]:
        shape = f"{sizes[0][:20]} rows and {sizes[1][:20]} columns"
        raise source.error(f"the matrix is not square, as a graph's is: it has {shape}", header)
    declared = parts.number_nodes(sizes[0], "0" if dense else sizes[2], header)
    if dense:
        declared = parts.size * (parts.size + 1) // 2 if half else parts.size**2
    if declared != len(rows) - 1:
        message = f"the header says {declared:,} entries, but the file lists {len(rows) - 1:,}"
        raise source.error(message, header)
    entry = re.compile((r"\d+ \d+ " * (not dense) + _VALUES[field]).strip(), re.ASCII)
    for line, text in rows[1:]:
        if not entry.fullmatch(text):
            wanted = "ROW COLUMN " * (not dense) + field.upper() * (field != "pattern")
            raise source.error(f"expected {wanted.strip()!r}, not {text[:40]!r}", line)
        for token in [] if dense else text.split()[:2]:
            parts.numbered(token, line)


def _entries(
    source: Source, words: list[str], rows: list[tuple[int, str]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from scipy.io import mmread
    from scipy.sparse import coo_array

    lines = [" ".join(["%%MatrixMarket", *words]), *(text for _, text in rows), ""]
    try:
        matrix = coo_array(mmread(io.BytesIO("\n".join(lines).encode())))
    except (ValueError, OverflowError) as error:
        cause = re.sub(r"^Line \d+: ", "", str(error))
        raise source.error(f"this is not readable Matrix Market: {cause[:120]}") from None
    return matrix.row.astype(np.int64), matrix.col.astype(np.int64), matrix.data


MATRIX_MARKET = Format("Matrix Market .mtx", _recognises, _read)
