"""A solution as one column of ids, for a spreadsheet."""

import csv
import io
import re

from ..errors import InputError
from ..problem import Instance, Solution
from .base import SolutionFormat, Source
from .table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _cell(label: object) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return (
        f"'{label}" if isinstance(label, str) and label.startswith(_FORMULA_STARTS) else str(label)
    )


def _write(instance: Instance, solution: Solution, objective: float) -> str:
    if not isinstance(solution, list) or any(isinstance(part, list) for part in solution):
        raise InputError(f"a {instance.problem.name} solution is not one column; save it as .json")
    text = io.StringIO()
    rows = [(position, _cell(label)) for position, label in enumerate(solution, 1)]
    csv.writer(text).writerows([("position", "id"), *rows])
    return "\ufeff" + text.getvalue()  # the mark tells Excel that this is UTF-8


def _read(source: Source, instance: Instance) -> Solution:
    labels = {_cell(label): label for label in instance.labels or ()}
    solution = []
    for line, row in Table(source, lambda header: "id" in header, "id"):
        cell = row["id"]
        if cell not in labels and not re.fullmatch("-?[0-9]{1,18}", cell):
            raise source.error(f"{cell!r} is not an id of this instance", line)
        solution.append(labels[cell] if cell in labels else int(cell))
    return solution


CSV_SOLUTION = SolutionFormat("CSV", _read, _write)
