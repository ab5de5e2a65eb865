"""One instance a line with its solution, as Vinyals et al. (2015) and ML4CO-Kit write them."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Arrays
from ..errors import InputError, InvalidSolution
from ..problem import Problem, Solution
from ..problems.routing.cvrp import routes_of
from ..support.notes import Suspicion
from .line_text import Line, LineText
from .stacked import AMOUNTS, Fields, RowError, stacked, whole_demands

_PLACES = {"depots": "depot", "points": "coordinates"}
_DELIVERIES = _PLACES | {"demands": "demands", "capacity": "capacity"}
_QUOTA = _PLACES | {"penalties": "penalties", "required_prize": "quota"}
_FROM_A_DEPOT = {
    "cvrp": _DELIVERIES,
    "sdvrp": _DELIVERIES,
    "op": _PLACES | {"prizes": "prizes", "max_length": "max_length"},
    "pctsp": _QUOTA | {"prizes": "prizes"},
    "spctsp": _QUOTA | {"expected_prizes": "prizes", "actual_prizes": "true_prizes"},
}
"""For each problem, the file's keywords with our names for their numbers."""
_GRAPHS = {"mis": "independent-set", "mvc": "vertex-cover", "mcl": "clique", "mcut": "max-cut"}
"""By the word that begins the names of ML4CO-Kit's files."""
_POINT_TASKS = ("convex-hull", "delaunay")


class Group(NamedTuple):
    """Instances of one shape."""

    lines: list[int]
    size: int
    arrays: Arrays
    answers: list[tuple[Solution, float] | None]
    """For each, the checked solution in indices, and its objective."""


def problem_of(text: LineText, named: str | None) -> str:
    keywords = set(text.keywords)
    if keywords - {"weights"} == {"label"}:
        fitting, assumed = list(_GRAPHS.values()), _graph_problem_in_name(text)
        if assumed and not named:
            text.notes.append(f"read as {assumed}, as the file's name suggests")
    elif keywords == {"output"}:
        assumed = _kind_of_tours(next(text.pieces()))
        fitting = ["atsp"] if assumed == "atsp" else ["tsp", *_POINT_TASKS]
    else:
        fitting = [name for name, own in _FROM_A_DEPOT.items() if keywords - {"output"} == set(own)]
        if not fitting:
            raise text.error(f"co-gym has no problem with the fields {', '.join(text.keywords)}")
        assumed = fitting[0]
    if named is None and assumed is None:
        raise text.error(f"this could be {' or '.join(fitting)}; say which with --problem")
    if named not in (None, *fitting):
        likely = assumed or " or ".join(fitting)
        raise text.error(f"this looks like a file for {likely}, not for {named}")
    return named or str(assumed)


def groups_of(text: LineText, problem: Problem) -> Iterator[Group]:
    for piece in text.pieces():
        if problem.name in _GRAPHS.values():
            yield from (_graph(text, problem, line) for line in piece)
            continue
        by_shape: dict[tuple[int, ...], list[Line]] = {}
        for line in piece:
            counts = (len(one.split()) for key, one in line.sections.items() if key != "output")
            by_shape.setdefault(tuple(counts), []).append(line)
        yield from (_places(text, problem, lines) for lines in by_shape.values())


def _graph_problem_in_name(text: LineText) -> str | None:
    return _GRAPHS.get(re.split("[^a-z]", Path(text.path).name.lower())[0])


def _kind_of_tours(lines: Sequence[Line]) -> str | None:
    """Whether most outputs name once each of the line's points, or each row of its matrix."""
    votes = {"tsp": 0, "atsp": 0}
    for line in (sample := lines[:100]):
        numbers, output = len(line.sections[""].split()), line.sections["output"].split()
        cities = len(set(output))
        if len(output) <= cities + 1:
            votes["tsp"] += numbers == 2 * cities
            votes["atsp"] += numbers == cities**2
    return next((name for name, count in votes.items() if 2 * count > len(sample)), None)


def _places(text: LineText, problem: Problem, lines: list[Line]) -> Group:
    fields = _fields(text, problem.name, lines)
    solved = "output" in text.keywords
    if "capacity" in fields:
        if (capacity := getattr(problem, "capacity", None)) is not None:
            if solved and (fields["capacity"] != capacity).any():
                text.notes.append("the solutions are for another capacity, and were left out")
                solved = False
            fields["capacity"] = np.full(len(lines), capacity)
        elif (fields["capacity"] == 1).all():
            shares = fields["demands"], fields["capacity"]
            fields["demands"], fields["capacity"] = whole_demands(*shares)
    try:
        size, arrays = stacked(problem, fields)
    except RowError as error:
        raise text.error(str(error), lines[error.row]) from None
    answers: list[tuple[Solution, float] | None] = []
    for line, instance in zip(lines, problem.unstack(arrays, size), strict=True):
        output = text.whole_numbers(line, "output") if solved else []
        try:
            solution = _solution(problem.name, output) if output else None
            answer = None if solution is None else (solution, problem.check(instance, solution))
        except InvalidSolution as error:
            raise text.error(f"the {problem.name} solution is not valid: {error}", line) from None
        if answer and problem.name in _POINT_TASKS and answer[1] < 1:
            text.notes.append(Suspicion(f"not every output is the {problem.name} of its points"))
        answers.append(answer)
    return Group([line.number for line in lines], size, arrays, answers)


def _fields(text: LineText, problem: str, lines: list[Line]) -> Fields:
    keywords = _FROM_A_DEPOT.get(problem, {"": "costs" if problem == "atsp" else "coordinates"})
    if "" not in keywords and lines[0].sections[""].strip():
        raise text.error(f"the line must begin with {text.keywords[0]}", lines[0])
    fields, size = {}, 0
    for keyword, name in keywords.items():  # the points come before the amounts
        values = text.numbers(lines, keyword)
        count = values.shape[1]
        shape: tuple[int, ...]
        if name == "coordinates":
            shape, wanted = (size := count // 2, 2), "an x and a y for each point"
        elif name == "costs":
            shape, wanted = (math.isqrt(count),) * 2, "a square matrix"
        else:
            shape = (size,) if name in AMOUNTS else (2,) if name == "depot" else ()
            wanted = f"{math.prod(shape):,} after {keyword}"
        if count != math.prod(shape):
            raise text.error(f"found {count:,} numbers, and expected {wanted}", lines[0])
        fields[name] = values.reshape(len(lines), *shape)
    return fields


def _solution(problem: str, output: list[int]) -> Solution:
    """CVRP and OP count from 0, which is the depot. The others count from 1."""
    if problem in ("cvrp", "sdvrp"):
        return routes_of(output)
    if problem != "op":
        if min(output) < 1:
            raise InvalidSolution(f"it holds {min(output)}, but must count from 1")
        output = [index - 1 for index in output]
    if problem == "delaunay":
        return [output[first : first + 3] for first in range(0, len(output), 3)]
    if problem in _FROM_A_DEPOT:
        if output[0] or output[-1]:
            raise InvalidSolution("it must begin and end at the depot")
        return output[1:-1]
    return output[:-1] if len(output) > 1 and output[0] == output[-1] else output


def _graph(text: LineText, problem: Problem, line: Line) -> Group:
    """The ends of the edges, counted from 0; any weights; and a label of 0 or 1 for each node."""
    ends, labels = (text.numbers([line], keyword)[0] for keyword in ("", "label"))
    if len(ends) % 2:
        raise text.error(f"found {len(ends):,} numbers, and expected two for each edge", line)
    if not np.isin(labels, (0, 1)).all():
        raise text.error("each node's label must be 0 or 1", line)
    edges, weights = ends.reshape(-1, 2), None
    joining = edges[:, 0] != edges[:, 1]
    if not joining.all():
        text.notes.append("edges from a node to itself were left out")
    if "weights" in line.sections and getattr(problem, "weighted", None) is not False:
        weights = text.numbers([line], "weights")[0]
        part, count = ("edge", len(edges)) if problem.name == "max-cut" else ("node", len(labels))
        if len(weights) != count:
            raise text.error(f"found {len(weights):,} weights for {count:,} {part}s", line)
        weights = weights[joining] if part == "edge" else weights
    answer = None
    try:
        instance = problem.build(edges=edges[joining], size=len(labels), weights=weights)
        if (meant := _graph_problem_in_name(text)) in (None, problem.name):
            solution = np.flatnonzero(labels).tolist()
            answer = solution, problem.check(instance, solution)
        else:
            text.notes.append(f"the labels were left out, as the file's name suggests {meant}")
    except InvalidSolution as error:
        raise text.error(f"the {problem.name} solution is not valid: {error}", line) from None
    except InputError as error:
        raise text.error(str(error), line) from None
    arrays = Arrays(**{name: array[None] for name, array in vars(instance.data).items()})
    return Group([line.number], instance.size, arrays, [answer])
