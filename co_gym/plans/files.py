"""Which kind of file a plan becomes, by its name."""

from ..errors import InputError
from ..formats.csv_solution import spreadsheet
from ..problem import Instance, Solution
from ..problems.vrp.day import clock_text
from ..support.output import PathLike, suffix_of
from .base import CLOCK, Column, PlanFormat
from .page import page
from .workbook import workbook

SUFFIXES = (".csv", ".tsv", ".xlsx", ".html", ".htm", "")
"""A name with none, such as a pipe's, gets CSV."""


def check_plan_name(path: PathLike) -> None:
    if (suffix := suffix_of(path)) not in SUFFIXES:
        choices = ".csv, .tsv, .xlsx or .html"
        raise InputError(f"{path}: a plan cannot be written as {suffix}; name the file {choices}")


def plan_file(
    layout: PlanFormat, instance: Instance, solution: Solution, path: PathLike
) -> str | bytes:
    """The contents for a file of this name. `solution` is in indices."""
    plan, suffix = layout.lay_out(instance, solution), suffix_of(path)
    if suffix in (".html", ".htm"):
        return page(plan, instance)
    by_name = {column.name: column for column in plan.columns}
    fixed = [by_name.pop(name) for name in layout.columns]
    if suffix == ".xlsx":
        return workbook(plan, [*fixed, *(one for one in by_name.values() if not one.is_empty)])
    rows = zip(*map(_cells, fixed), strict=True)
    return spreadsheet([layout.columns, *rows], "\t" if suffix == ".tsv" else ",")


def _cells(column: Column) -> list[object]:
    on_clock = column.unit == CLOCK
    return [clock_text(one) if on_clock and one is not None else one for one in column.cells]
