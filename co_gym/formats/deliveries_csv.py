"""A spreadsheet of stops with demands. The capacity is the problem's option."""

from dataclasses import replace

from ..problem import Instance, Problem
from ..problems.routing.cvrp import CVRP
from .base import Source
from .depot_row import LIKE_A_DEPOT, depot_among, with_first
from .places_csv import CITIES_IF_ASKED, Places
from .table import without_unit

_DEMAND_HEADINGS = ("demand", "load", "quantity")


def _read(source: Source, problem: Problem) -> Instance:
    assert isinstance(problem, CVRP)
    stops = Places(source, lambda heading: without_unit(heading) in _DEMAND_HEADINGS)
    table = stops.table
    columns = [heading for heading in table.header if without_unit(heading) in _DEMAND_HEADINGS]
    if len(columns) != 1:
        message = f"exactly one column must be called {' or '.join(_DEMAND_HEADINGS)}"
        raise source.error(message, table.header_line)
    if problem.capacity is None:
        raise source.error("say how much a vehicle holds, with --option capacity=NUMBER")

    places = stops.read(problem.max_size + 1)
    labels = places["labels"]
    depot, taken = depot_among(labels)
    demands, like_depots = [], []
    for index, (line, row) in enumerate(table):
        cell = row[columns[0]] or "0" * (index == depot)
        demands.append(table.number(cell, line, "the demand"))
        if index == depot and demands[-1]:
            fault = f"{taken} was taken for the depot and has a demand of {cell[:40]}"
            fix = "the depot's row must be named depot or come first"
            raise source.error(f"the depot has no demand, yet {fault}; {fix}", line)
        if not 0 <= demands[-1] <= problem.capacity:
            wanted = f"from 0 to the capacity of {problem.capacity:.15g}"
            raise source.error(f"the demand must be {wanted}, not {cell[:40]}", line)
        if not demands[-1] and any(map(LIKE_A_DEPOT.search, row.values())):
            like_depots.append(index)

    stops.describe("stops to deliver to", demands=columns[0])
    source.note(f"took {taken} for the depot")
    for other in [labels[index] for index in like_depots if index != depot][:1]:
        fix = "to start there, name it depot"
        source.warn(f"{other!r} looks like a depot, but was read as a customer; {fix}")
    places["demands"] = demands
    return problem.build(capacity=problem.capacity, **with_first(depot, places))


DELIVERIES = replace(CITIES_IF_ASKED, name="CSV stops", read=_read)
