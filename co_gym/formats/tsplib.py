"""TSPLIB `.tsp` and `.atsp` files."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..problem import Instance, Problem
from ..problems.routing.distances import MAX_MATRIX_SIZE
from .base import Format, Source
from .road_costs import NO_ROAD, check_negative_costs, zero_half
from .tsplib_text import Document, declared_type, refuse_foreign
from .vrplib_words import refuse_limits

PLACE_KEYS = (
    "NAME", "TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE",
)  # fmt: skip
PLACE_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")

_METRICS = {"EUC_2D": "rounded", "CEIL_2D": "ceiling", "ATT": "att", "GEO": "geo"}

# The cells that each format fills, in order. One triangle by columns is the other by rows.
_TRIANGLES: dict[str, tuple[Callable[..., Any], int]] = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}


def read_places(
    document: Document, problem: Problem, more_metrics: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The `labels`, and either `coordinates` and `metric` or `costs`, as `build` takes them."""
    metrics = {**_METRICS, **(more_metrics or {})}
    kind = document.word("EDGE_WEIGHT_TYPE", [*metrics, "EXPLICIT"])
    if kind != "EXPLICIT":
        if "EDGE_WEIGHT_SECTION" in document.sections:
            message = f"an EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE EXPLICIT, not {kind}"
            raise document.source.error(message, document.first_lines["EDGE_WEIGHT_SECTION"])
        size = document.whole("DIMENSION", 1, problem.max_size)
        labels, points = node_rows(document, "NODE_COORD_SECTION", size, ("x", "y"))
        unrounded = getattr(problem, "rounding", None) == "none" and kind in ("EUC_2D", "CEIL_2D")
        metric = "euclidean" if unrounded else metrics[kind]
        return {"coordinates": points, "metric": metric, "labels": labels}

    size = document.whole("DIMENSION", 1, min(problem.max_size, MAX_MATRIX_SIZE))
    places: dict[str, Any] = {"costs": _matrix(document, size), "labels": list(range(1, size + 1))}
    for section in document.sections.keys() & {"DISPLAY_DATA_SECTION", "NODE_COORD_SECTION"}:
        places["labels"], places["display"] = node_rows(document, section, size, ("x", "y"))
    check_negative_costs(document.source, places["costs"], places["labels"])
    if half := zero_half(places["costs"]):
        document.source.warn(
            f"the {half} half of the matrix is all zeros: those roads cost nothing"
        )
    return places


def node_rows(
    document: Document, section: str, size: int, columns: tuple[str, ...]
) -> tuple[list[int], np.ndarray]:
    """A section of one row a node, sorted by id: the ids, and their values (size, columns)."""
    source, rows = document.source, document.rows(section)
    values: dict[int, list[float]] = {}
    for line, text in rows:
        fields = text.split()
        if len(fields) != 1 + len(columns):
            wanted = " ".join(("id", *columns))
            raise source.error(f"expected '{wanted}', separated by spaces: {text[:40]!r}", line)
        node = source.whole(fields[0], line, "a node id", 0, size)
        if node in values:
            raise source.error(f"node {node} is given twice", line)
        values[node] = [
            source.number(field, line, name)
            for field, name in zip(fields[1:], columns, strict=True)
        ]
    if len(rows) != size:
        message = f"DIMENSION is {size:,}, but {section} has {len(rows):,} rows"
        raise source.error(message, document.last_line(section))
    if 0 in values and size in values:
        raise source.error(f"{section} has both id 0 and id {size}", document.last_line(section))
    ids = sorted(values)
    return ids, np.array([values[node] for node in ids])


def _matrix(document: Document, size: int) -> np.ndarray:
    source, section = document.source, "EDGE_WEIGHT_SECTION"
    layout = document.word("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    weights = np.fromiter(
        (
            np.inf if NO_ROAD.fullmatch(token) else source.number(token, line, "a weight")
            for line, token in document.tokens(section)
        ),
        float,
    )
    full = layout == "FULL_MATRIX"
    wanted = size * size if full else size * (size + (1 if "DIAG" in layout else -1)) // 2
    if len(weights) != wanted:
        message = f"{layout} of DIMENSION {size:,} needs {wanted:,} weights, not {len(weights):,}"
        raise source.error(message, document.last_line(section))
    if full:
        return weights.reshape(size, size)
    cells, offset = _TRIANGLES[layout]
    rows, columns = cells(size, offset)
    costs = np.zeros((size, size))
    costs[rows, columns] = costs[columns, rows] = weights
    return costs


def _read(source: Source, problem: Problem) -> Instance:
    refuse_foreign(source, "TSPLIB")
    document = Document(source)
    refuse_limits(document, problem.name)
    document.word("TYPE", ["TSP", "ATSP"], default="TSP")
    document.refuse_others(PLACE_KEYS, PLACE_SECTIONS)
    return problem.build(**read_places(document, problem))


def _kind(source: Source) -> str | None:
    kind = declared_type(source)
    if kind == "" and source.suffix != ".vrp":
        return "ATSP" if source.suffix == ".atsp" else "TSP"
    return kind or {".tsp": "TSP", ".atsp": "ATSP"}.get(source.suffix)


TSP_FILE = Format("TSPLIB .tsp", lambda source: _kind(source) == "TSP", _read)
ATSP_FILE = Format("TSPLIB .atsp", lambda source: _kind(source) == "ATSP", _read)
