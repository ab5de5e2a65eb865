"""Read a folder, a list of files, or a file of many instances."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..catalog import entry_of
from ..errors import InputError
from ..formats.road_file import read_roads
from ..formats.roads import Roads
from ..problem import Instance
from ..reading import holds_many, read_quietly
from ..result import read_solution
from ..support.output import PathLike
from .answers import with_solution
from .blocks import Contents, check_limits
from .folders import files_in, with_solutions
from .many_instances import check_options_apply, name_within, read_many


class Part(NamedTuple):
    """What one file holds."""

    file: str
    contents: Contents
    many: bool
    """Whether its format is one for many instances."""


class Reading:
    """Files that have been read. The caller is to `announce` the `notes`."""

    def __init__(
        self,
        paths: PathLike | Iterable[PathLike],
        problem: str | None,
        options: Mapping[str, Any],
        matrix: PathLike | Roads | None = None,
    ) -> None:
        self._roads = read_roads(matrix)
        self.notes: list[tuple[str, Sequence[str]]] = []
        self.parts: list[Part] = []
        files, folders = [], False
        for path in as_names(paths):
            notes: list[str] = []
            files += instance_files(path, notes, self._roads, options)
            folders |= os.path.isdir(path)
            self.notes.append((path, notes))
        count, used = 0, 0
        for file, solutions in with_solutions(files):
            part = self._read(file, solutions, problem, options)
            if folders and not part.many:
                check_options_apply(part.contents.blocks[0].problem, options)
            self.parts.append(part)
            count += len(part.contents.places)
            used += sum(block.nbytes for block in part.contents.blocks)
            check_limits(count, used)
        self.is_collection = folders or any(part.many for part in self.parts)
        """Whether a folder or a file of many instances was named."""

    def joined(self) -> Contents:
        """All instances, which must be of one problem."""
        (first, name), *others = ((p.file, p.contents.blocks[0].problem.name) for p in self.parts)
        for file, other in others:
            if other != name:
                raise InputError(
                    f"a dataset holds one problem, but {first} is {name} and {file} is {other}"
                )
        return Contents.joined([part.contents for part in self.parts])

    def instances(self) -> Iterator[tuple[Part, Instance]]:
        """Each with a name."""
        for part in self.parts:
            for index in range(len(part.contents.places)):
                one = part.contents.instance(index)
                yield part, one if one.name else replace(one, name=name_within(part.file, index))

    def _read(
        self, file: str, solutions: list[str], problem: str | None, options: Mapping[str, Any]
    ) -> Part:
        notes: list[str] = []
        if many := holds_many(file):
            if self._roads:
                raise InputError(f"{file}: a road matrix goes with tables of stops, not a dataset")
            contents = read_many(file, problem, options, notes)
            notes += [f"skipped {one}, since this file holds many instances" for one in solutions]
        else:
            instance = read_quietly(file, problem, self._roads, **options)
            contents = Contents.of([instance])
            notes += instance.notes
            for path in solutions:
                try:
                    solution = read_solution(path, instance)
                except InputError:
                    if entry_of(instance.problem.name).solution_format is not None:
                        raise
                    notes.append("skipped its solution file, which is not a valid JSON solution")
                else:
                    contents.details[0] = with_solution(instance, contents.details_at(0), solution)
        self.notes.append((file, list(dict.fromkeys(notes))))
        return Part(file, contents, many)


def instance_files(
    path: str, notes: list[str], roads: Roads | None, options: Mapping[str, Any]
) -> list[str]:
    """A file, or those of a folder, among which their road matrix or table of weights may lie."""
    if not os.path.isdir(path):
        return [path]
    named = roads and roads.path, options.get("weights")
    tables = [os.path.realpath(one) for one in named if isinstance(one, str | os.PathLike)]
    if files := [file for file in files_in(path, notes) if os.path.realpath(file) not in tables]:
        return files
    table = "matrix" if roads else "weights"
    raise InputError(f"{path}: the folder holds no instance file, only the {table}")


def as_names(paths: PathLike | Iterable[PathLike]) -> list[str]:
    several = isinstance(paths, Iterable) and not isinstance(paths, str)
    given: list[Any] = list(paths) if several else [paths]  # type: ignore[arg-type]
    if not given:
        raise InputError("the list of files is empty")
    for path in given:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the name of a file or a folder, not {type(path).__name__}")
    return [os.fspath(path) for path in given]
