"""Which files of a folder hold instances, and which hold their solutions."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError

MOST_NAMES_SAID = 5
_SOLUTION = re.compile(r"(.+?)(\.opt)?\.(sol|tour|vc)(\.gz)?", re.IGNORECASE)
_CLUTTER = re.compile(
    r"(\.|~\$).*|(readme|licen[cs]e)([-_. ].*)?|thumbs\.db|desktop\.ini", re.IGNORECASE
)


def files_in(folder: str, notes: list[str]) -> list[str]:
    """Instances and their solutions, with day2 before day10."""
    try:
        names = sorted(os.listdir(folder), key=_natural_order)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    paths = {name: os.path.join(folder, name) for name in names}
    files = [name for name in names if not (_CLUTTER.fullmatch(name) or os.path.isdir(paths[name]))]
    stems = {_stem(name) for name in files if not _SOLUTION.fullmatch(name)}
    used = {name: paths[name] for name in files if _instance_stem(name) in stems}
    skipped = [name + "/" * os.path.isdir(paths[name]) for name in names if name not in used]
    said = ", ".join(skipped[:MOST_NAMES_SAID])
    if len(skipped) > MOST_NAMES_SAID:
        said += f" and {len(skipped) - MOST_NAMES_SAID:,} more"
    if not used:
        raise InputError(f"{folder}: the folder holds no instance file{said and ', only '}{said}")
    if skipped:
        notes.append(f"skipped {said}")
    return list(used.values())


def with_solutions(files: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Each instance's file, with those among `files` that hold a solution of it."""
    places = [(os.path.dirname(file), _instance_stem(Path(file).name)) for file in files]
    solves = [bool(_SOLUTION.fullmatch(Path(file).name)) for file in files]
    solutions: dict[tuple[str, str], list[str]] = {
        place: [] for place, is_solution in zip(places, solves, strict=True) if not is_solution
    }
    paired = []
    for file, place, is_solution in zip(files, places, solves, strict=True):
        if is_solution and place in solutions:
            solutions[place].append(file)
        else:
            paired.append((file, solutions.get(place, [])))
    return paired


def _natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split("([0-9]+)", _stem(name))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name


def _stem(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).stem


def _instance_stem(name: str) -> str:
    solution = _SOLUTION.fullmatch(name)
    return solution[1].lower() if solution else _stem(name)
