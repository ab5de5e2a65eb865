"""The instances of an evaluation, each with the reference that came with it, if any."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..catalog import make_problem
from ..errors import InputError, whole_number
from ..formats.road_file import read_roads
from ..formats.roads import Roads
from ..instances.dataset import Dataset
from ..instances.dataset_reading import Reading, instance_files
from ..instances.folders import with_solutions
from ..instances.sizes import check_batch_size, size_range
from ..problem import Instance
from ..support.output import PathLike
from .known import KnownValues
from .references import Reference

MAX_INSTANCES = 1_000_000
MAX_BYTES = 2e9

Notes = list[tuple[str, Sequence[str]]]


class Case(NamedTuple):
    instance: Instance
    place: int
    """Its index among the instances given, or in its size's test set."""
    reference: Reference | None = None


def given(instances: Sequence[Instance], problem: str | None) -> list[Case]:
    if not instances:
        raise InputError("an evaluation needs at least one instance and one solver")
    if isinstance(instances, Dataset):
        cases = [Case(one, at, _stored(instances, at)) for at, one in enumerate(instances)]
    elif all(isinstance(one, Instance) for one in instances):
        cases = [Case(one, at) for at, one in enumerate(instances)]
    else:
        raise InputError(
            "each instance must come from co_gym.read or co_gym.make_instance; paths go in files"
        )
    problems = sorted({case.instance.problem.name for case in cases})
    if problem not in (None, *problems):
        raise InputError(f"these instances are of {problems[0]}, not {problem}")
    if len(problems) > 1:
        raise InputError(f"evaluate one problem at a time, not {' and '.join(problems)}")
    return cases


def read(
    paths: Sequence[PathLike], known: PathLike | None, problem: str | None, options: dict[str, Any],
    notes: Notes, matrix: PathLike | None = None,
) -> list[Case]:  # fmt: skip
    """As `Dataset.read` does, but what the readers say is added to `notes`, to be announced once
    the evaluation is accepted."""
    roads = read_roads(matrix)
    if known is None:
        reading = Reading(paths, problem, options, roads)
        notes += reading.notes
        return given(Dataset._of(reading.joined()), problem)
    table, instances, references = KnownValues(known), [], []
    for file, solutions in with_solutions(_listed(paths, known, notes, roads, options)):
        row = table.find(file, problem)
        if row.rounding not in (None, options.get("rounding", row.rounding)):
            raise InputError(f"the value of {file} in {known} is for rounding={row.rounding}")
        rounding = {} if row.rounding in (None, "file") else {"rounding": row.rounding}
        reading = Reading([file, *solutions], problem or row.problem, rounding | options, roads)
        notes += reading.notes
        contents = reading.joined()
        if len(contents.places) > 1:
            raise InputError(f"{known} gives one value a file, but {file} holds many instances")
        instances.append(contents.instance(0))
        references.append(replace(row.reference, solution=contents.details_at(0).solution))
    cases = zip(given(instances, problem), references, strict=True)
    return [case._replace(reference=reference) for case, reference in cases]


def _listed(
    paths: Sequence[PathLike], known: PathLike, notes: Notes, roads: Roads | None,
    options: dict[str, Any],
) -> list[str]:  # fmt: skip
    """The table of known values may lie in a folder of instances."""
    files = []
    for path in (os.fspath(one) for one in paths):
        skipped: list[str] = []
        files += instance_files(path, skipped, roads, options)
        notes.append((path, skipped))
    return [file for file in files if os.path.realpath(file) != os.path.realpath(known)]


def first_of_each_size(
    name: str | None, options: dict[str, Any], size: Any, count: int, seed: int
) -> list[Case]:
    """Enough to tell whether the solvers will take the test sets."""
    if name is None:
        raise InputError("name a problem, or files to read")
    problem = make_problem(name, options)
    whole_number("instances", count, 1, MAX_INSTANCES)
    asked = size if isinstance(size, Sequence) else [size]
    sizes = dict.fromkeys(size_range(problem, one)[0] for one in asked)
    for one in sizes:
        check_batch_size(problem, count, one, observed=False)
    firsts = [problem.test_instances(seed, 1, one)[0] for one in sizes]
    needed = count * sum(array.nbytes for one in firsts for array in vars(one.data).values())
    if needed > MAX_BYTES:
        raise InputError(f"these instances would take {needed / 1e9:.1f} GB; the limit is 2 GB")
    return given(firsts, None)


def test_sets(firsts: Sequence[Case], count: int, seed: int) -> list[Case]:
    sets = (first.problem.test_instances(seed, count, first.size) for first, _, _ in firsts)
    return [Case(instance, at) for one in sets for at, instance in enumerate(one)]


def _stored(dataset: Dataset, index: int) -> Reference | None:
    details = dataset._contents.details_at(index)
    if details.reference is None:
        return None
    return Reference(details.reference, details.status, details.solution)
