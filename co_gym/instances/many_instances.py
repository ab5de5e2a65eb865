"""Read one file of many instances: our own `.npz`, RL4CO's, or text with an instance a line."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..catalog import entry_of, make_problem
from ..errors import InputError
from ..formats import instance_lines, mtvrp, rl4co
from ..formats.base import FileError
from ..formats.line_text import LineText
from ..formats.stacked import RowError, stacked
from ..problem import Problem
from ..support.options import configure
from ..support.output import suffix_of
from . import dataset_file
from .blocks import Block, Contents, Details, check_limits

READERS_OPTIONS = ("capacity", "rounding", "weighted")
"""Of the options that shape instances, those that readers heed as generators do. A problem may list
more, as its `reader_options`."""


def read_many(
    file: str, problem: str | None, options: Mapping[str, Any], notes: list[str]
) -> Contents:
    if problem is not None:
        entry_of(problem)
    try:
        if suffix_of(file) != ".npz":
            return _from_lines(LineText(file, notes), problem, options)
        arrays = dataset_file.read_arrays(file)
        if dataset_file.HEADER in arrays:
            return _as_asked(dataset_file.from_arrays(arrays), problem, options)
        if mtvrp.is_mtvrp(arrays) and problem in (None, "vrp"):
            return _from_mtvrp(file, arrays, options)
        return _from_rl4co(file, arrays, problem, options, notes)
    except FileError:
        raise
    except RowError as error:
        raise FileError(f"{file}, instance {error.row}: {error}") from None
    except InputError as error:
        raise FileError(f"{file}: {error}") from None


def name_within(file: str, index: int) -> str:
    """What to call an instance that has no name of its own."""
    return f"{_stem(file)}[{index}]"


def check_options_apply(problem: Problem, options: Mapping[str, Any]) -> None:
    heeded = (*READERS_OPTIONS, *getattr(problem, "reader_options", ()))
    for name in options:
        if name in problem.generator_options and name not in heeded:
            raise InputError(f"the option {name} applies to generated instances, not to files")


def _stem(file: str) -> str:
    path = Path(file)
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


def _configured(name: str, options: Mapping[str, Any]) -> Problem:
    problem = make_problem(name, options)
    check_options_apply(problem, options)
    return problem


def _as_asked(contents: Contents, name: str | None, options: Mapping[str, Any]) -> Contents:
    blocks = []
    for block in contents.blocks:
        saved = block.problem
        if name not in (None, saved.name):
            raise InputError(f"this dataset holds {saved.name} instances, not {name}")
        asked = configure(saved, options, f"{saved.name} option")
        for option, value in vars(asked).items():
            if value != getattr(saved, option) and option not in saved.action_options:
                raise InputError(f"the option {option} cannot change a saved dataset's instances")
        blocks.append(block._replace(problem=asked))
    return replace(contents, blocks=blocks)


def _from_rl4co(
    file: str,
    arrays: Mapping[str, np.ndarray],
    name: str | None,
    options: Mapping[str, Any],
    notes: list[str],
) -> Contents:
    problem = _configured(rl4co.problem_of(arrays, name, notes), options)
    most = max(len(array) if array.ndim else 0 for array in arrays.values())
    check_limits(most, 8 * sum(array.size for array in arrays.values()))  # as float64
    fields = rl4co.fields_of(arrays, problem.name, notes)
    if (capacity := getattr(problem, "capacity", None)) is not None:
        if (arrays.get("capacity", np.ones(1)) == 1).all():
            raise InputError("the option capacity cannot apply: the file's demands have no unit")
        fields["capacity"] = np.full(len(fields["capacity"]), capacity)
    block = Block(problem, *stacked(problem, fields))
    rows, stem, said = range(len(block.arrays)), _stem(file), tuple(notes)
    places = np.stack([np.zeros(len(rows), np.int64), np.arange(len(rows))], axis=1)
    return Contents([block], places, [Details(f"{stem}[{row}]", None, said) for row in rows])


def _from_mtvrp(
    file: str, arrays: Mapping[str, np.ndarray], options: Mapping[str, Any]
) -> Contents:
    locs = arrays["locs"]
    check_limits(len(locs) if locs.ndim else 0, 8 * 5 * locs.size)  # ten float64 a place
    days = enumerate(mtvrp.days_of(arrays, _configured("vrp", options)))
    return Contents.of(replace(day, name=name_within(file, row)) for row, day in days)


def _from_lines(text: LineText, name: str | None, options: Mapping[str, Any]) -> Contents:
    problem = _configured(instance_lines.problem_of(text, name), options)
    blocks, found, used = list[Block](), [], 0
    for lines, size, arrays, answers in instance_lines.groups_of(text, problem):
        found += [(line, len(blocks), row, answers[row]) for row, line in enumerate(lines)]
        blocks.append(Block(problem, size, arrays))
        used += blocks[-1].nbytes
        check_limits(len(found), used)
    found.sort()
    stem, notes = _stem(str(text.path)), tuple(dict.fromkeys(text.notes))
    details = list[Details | bytes]()
    for index, (*_, answer) in enumerate(found):
        solution, objective = answer or (None, None)
        details.append(Details(f"{stem}[{index}]", None, notes, objective, solution=solution))
    return Contents(blocks, np.array([one[1:3] for one in found], np.int64), details).merged()
