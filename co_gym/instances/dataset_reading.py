"""Read a folder, a list of files, or a file of many instances."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..reading import read_quietly
from ..support.notes import announce
from ..support.output import PathLike, suffix_of
from . import dataset_file
from .blocks import Contents


def read_contents(
    paths: PathLike | Sequence[PathLike], problem: str | None, options: Mapping[str, Any]
) -> Contents:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [file for path in given for file in _files_in(Path(path))]
    parts = [_read_file(file, problem, options) for file in files]
    announce((file, part.details_at(0).notes) for file, part in zip(files, parts, strict=True))
    return Contents.joined(parts)


def _files_in(path: Path) -> list[Path]:
    return sorted(path.iterdir()) if path.is_dir() else [path]


def _read_file(path: Path, problem: str | None, options: Mapping[str, Any]) -> Contents:
    if suffix_of(path) != ".npz":
        return Contents.of([read_quietly(path, problem, **options)])
    try:
        return dataset_file.from_arrays(dataset_file.read_arrays(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
