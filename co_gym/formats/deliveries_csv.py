"""A spreadsheet of stops with demands. The capacity is the problem's option."""

from ..problem import Instance, Problem
from ..problems.routing.cvrp import CVRP
from .base import Format, Source
from .places_csv import CITIES, places_table, read_points
from .table import SUFFIXES, without_unit

_DEMAND_HEADINGS = ("demand", "load", "quantity")


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, CVRP)
    table = places_table(source)
    columns = [heading for heading in table.header if without_unit(heading) in _DEMAND_HEADINGS]
    if len(columns) != 1:
        message = f"exactly one column must be called {' or '.join(_DEMAND_HEADINGS)}"
        raise source.error(message, table.header_line)
    if problem.capacity is None:
        raise source.error("say how much a vehicle holds, with --option capacity=NUMBER")

    places = read_points(places_table(source), problem.max_size + 1, columns)
    names = [str(label).casefold() for label in places["labels"]]
    depot = names.index("depot") if "depot" in names else 0
    demands = []
    for index, (line, row) in enumerate(table):
        cell = row[columns[0]] or "0" * (index == depot)
        demands.append(table.number(cell, line, "the demand"))
        if index == depot and demands[-1]:
            message = "the depot has no demand; it is the row named depot, or else the first"
            raise source.error(message, line)
        if not 0 <= demands[-1] <= problem.capacity:
            wanted = f"from 0 to the capacity of {problem.capacity:.15g}"
            raise source.error(f"the demand must be {wanted}, not {cell[:40]}", line)
    why = "by its name" if "depot" in names else "as the first row"
    source.note(f"took {places['labels'][depot]!r} for the depot, {why}")
    for column in (demands, places["coordinates"], places["labels"]):
        column.insert(0, column.pop(depot))
    return problem.build(demands=demands, capacity=problem.capacity, **places)


DELIVERIES = Format("CSV stops", CITIES.recognises, _read, SUFFIXES, only_if_asked=True)
