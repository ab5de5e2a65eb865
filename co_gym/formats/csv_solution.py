"""A solution for a spreadsheet: a column of ids, or a row for each part, such as a route."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import partial

from ..problem import Instance, Solution
from .base import SolutionFormat, Source
from .table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _cell(label: object) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return (
        f"'{label}" if isinstance(label, str) and label.startswith(_FORMULA_STARTS) else str(label)
    )


def spellings(label: object) -> set[str]:
    """The cells that stand for a name: as we write it, and as a spreadsheet may save it again."""
    return {_cell(label).strip(), str(label).strip()}


def _write(instance: Instance, solution: Solution, objective: float, separator: str = ",") -> str:
    nested = any(isinstance(part, list) for part in solution)
    parts = solution if nested else [[label] for label in solution]
    columns = range(1, 1 + max(map(len, parts), default=0))
    header = ["part", *columns] if nested else ["position", "id"]
    body = ([position, *part] for position, part in enumerate(parts, 1))
    return spreadsheet([header, *body], separator)


def spreadsheet(rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerows(["" if one is None else _cell(one) for one in row] for row in rows)
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def is_solution_header(header: Sequence[str]) -> bool:
    return "id" in header or header[0] == "part"


def _read(source: Source, instance: Instance) -> Solution:
    known = {"True": True, "False": False} | {_cell(one): one for one in instance.labels or ()}

    def label(cell: str, line: int) -> object:
        if cell not in known and not re.fullmatch("-?[0-9]{1,18}", cell):
            raise source.error(f"{cell!r} is not an id of this instance", line)
        return known[cell] if cell in known else int(cell)

    table = Table(source, is_solution_header, "id, or part")
    if "id" in table.header:
        return [label(row["id"], line) for line, row in table]
    return [
        [label(cell, line) for column, cell in row.items() if cell and column != "part"]
        for line, row in table
    ]


CSV_SOLUTION = SolutionFormat(_read, _write)
TSV_SOLUTION = SolutionFormat(_read, partial(_write, separator="\t"))
