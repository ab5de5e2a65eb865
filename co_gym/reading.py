"""Open a user's file as an instance."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from .catalog import CATALOG, entry_of, make_problem
from .errors import InputError
from .formats.base import FileError, Format, Source
from .formats.line_text import has_instance_lines
from .formats.pickled import PICKLES, refuse_pickle
from .formats.places_csv import CITIES
from .formats.road_file import read_roads
from .formats.roads import Roads
from .formats.table import is_table
from .formats.unused_columns import listed
from .problem import Instance
from .support.notes import announce
from .support.output import PathLike, suffix_of

_NEEDS_NAMES = "a road matrix goes with a table of stops that has a column called name"
_ROUTING = ("tsp", "cvrp", "vrp")
"""Each reads the tables of the one before, and has more options."""


def read(
    path: PathLike, problem: str | None = None, *, matrix: PathLike | None = None, **options: Any
) -> Instance:
    """Read one instance from a file. Its `notes` say what was assumed, and those that are
    suspicions are also warnings.

    Args:
        path: The file, which may be gzipped.
        problem: The problem's name, where the file does not say it.
        matrix: A file of road times or distances between the places of a table, by name.
        **options: The problem's own options, such as `capacity`.
    """
    instance = read_quietly(path, problem, read_roads(matrix), **options)
    announce([(path, instance.notes)])
    return instance


def read_quietly(
    path: PathLike, problem: str | None = None, roads: Roads | None = None, /, **options: Any
) -> Instance:
    """For callers that `announce` the notes themselves, as those of many files at once."""
    refuse_pickle(path, problem)
    if os.path.isdir(path) or holds_many(path):
        kind = "a folder" if os.path.isdir(path) else "a file of many instances"
        raise FileError(f"{path}: this is {kind}; read it with co_gym.Dataset.read")
    source = _best_sheet(Source(path, roads), problem)
    if roads and not (is_table(source) or _claims(source)):
        raise source.error(_NEEDS_NAMES)
    name = _heeding(_problem_of(source), source, options) if problem is None else problem
    configured = make_problem(name, options)
    chosen, rivals = _format_of(source, name)
    guessed = rivals is not None and not is_table(source)
    stricter = [other for other, _ in _insisting(source) if other != name]
    pointer = [f"this looks like a file for {other}; use --problem {other}" for other in stricter]
    if pointer and rivals:
        raise source.error(pointer[0])
    try:
        instance = chosen.read(source, configured)
    except InputError as error:
        fault = error if isinstance(error, FileError) else source.error(str(error))
        doubts = source.workbook.doubts if source.workbook else []
        if pointer and not is_table(source):
            doubts = pointer[:1]
        elif rivals:
            doubts = [f"this looks like a file for {rivals[0][0]}"]
        elif guessed:
            doubts = [f"the file matches no format for {name}, so it was tried as: {chosen.name}"]
        raise FileError("".join([str(fault), *(f" ({doubt})" for doubt in doubts)])) from None
    for label in instance.labels or ():
        if isinstance(label, str):
            source.check_decoded(label, None)
    if guessed:
        source.note(f"the file does not say its format, so it was read as: {chosen.name}")
    for rival in stricter:
        say = source.note if problem else source.warn
        say(f"{name} ignores some of the file's rules; for those, use --problem {rival}")
    notes = tuple(dict.fromkeys([*source.notes, *instance.notes]))  # before any rival adds its own
    for rival, other in rivals or ():
        if _reads(other, source, rival):
            raise source.error(f"this looks like a file for {rival}, not for {name}")
    return replace(instance, name=source.plain_path.stem, notes=notes)


def holds_many(path: PathLike) -> bool:
    """Whether the file's format is one for many instances."""
    suffix = suffix_of(path)
    return suffix == ".npz" or (suffix not in PICKLES and has_instance_lines(path))


def _best_sheet(source: Source, problem: str | None) -> Source:
    """Of a workbook, the first sheet that holds a table for the problem."""
    if source.workbook is None:
        return source

    def is_wanted(sheet: Source) -> bool:
        if problem is None:
            return bool(_claims(sheet))
        formats = _suitable(sheet, entry_of(problem).formats)
        return any(one.recognises(sheet) or one.resembles(sheet) for one in formats)

    sheets = [source.on_sheet(name) for name in source.workbook.sheets]
    chosen, *rivals = (len(sheets) > 1 and list(filter(is_wanted, sheets))) or sheets[:1]
    others = [sheet.sheet or "" for sheet in sheets if sheet is not chosen] + source.workbook.hidden
    if others:
        message = f"read the sheet {chosen.sheet!r}, and left {listed(others)} unused"
        if rivals:
            chosen.warn(f"{message}; to read {rivals[0].sheet!r} instead, make it the first sheet")
        else:
            chosen.note(message)
    for doubt in source.workbook.doubts:
        chosen.warn(doubt)
    return chosen


def _reads(one: Format, source: Source, name: str) -> bool:
    try:
        one.read(source, make_problem(name, {}))
    except InputError:
        return False
    return True


def _suitable(source: Source, formats: Iterable[Format]) -> list[Format]:
    formats = [one for one in formats if source.roads is None or one.takes_roads]
    return [one for one in formats if source.workbook is None or ".xlsx" in one.suffixes]


def _offered(source: Source) -> list[tuple[str, Format]]:
    entries = CATALOG.items()
    return [(name, one) for name, entry in entries for one in _suitable(source, entry.formats)]


def _insisting(source: Source) -> list[tuple[str, Format]]:
    return [(name, one) for name, one in _offered(source) if one.insists(source)]


def _claims(source: Source) -> list[tuple[str, Format]]:
    if insisting := _insisting(source):
        return insisting
    recognises = cache(lambda one: one.recognises(source))
    offered = [(name, one) for name, one in _offered(source) if not one.only_if_asked]
    sure = [(name, one) for name, one in offered if recognises(one)]
    return sure or [(name, one) for name, one in offered if one.resembles(source)]


def _format_of(source: Source, name: str) -> tuple[Format, list[tuple[str, Format]] | None]:
    """The format to read with and, if that is a guess, the other problems that claim the file."""
    if not entry_of(name).formats:
        raise source.error(f"{name} has no file format; use co_gym.make_instance")
    formats = _suitable(source, entry_of(name).formats)
    if not formats and source.roads:
        raise source.error(f"{name} takes no road matrix")
    if not formats:
        known = "; ".join(one.name for one in entry_of(name).formats)
        raise source.error(f"{name} is not read from a workbook, but from: {known}")
    for one in formats:
        if one.recognises(source):
            return one, None
    claims = _claims(source)
    for one in formats:  # a file of a sister problem, such as a TSP asked for as an ATSP
        if any(one.read is other.read for _, other in claims) or one.resembles(source):
            return one, None
    fallback = next((one for one in formats if source.suffix in one.suffixes), formats[0])
    return fallback, claims


def _heeding(name: str, source: Source, options: Mapping[str, Any]) -> str:
    """Stops are a tour by default, even with windows, since they were so before `vrp` existed.
    Roads or an option such as a capacity make them more."""
    if name not in (*_ROUTING, "dynamic-routing"):
        return name
    plain = not source.roads and options.keys() <= vars(make_problem("tsp", {})).keys()
    if plain and is_table(source) and CITIES.recognises(source):
        return "tsp"
    if name not in _ROUTING:
        return name
    wider = _ROUTING[_ROUTING.index(name) :] if name == "cvrp" or is_table(source) else [name]
    name = next(
        (one for one in wider if options.keys() <= vars(make_problem(one, {})).keys()), name
    )
    return "atsp" if name == "tsp" and source.roads and source.roads.one_way else name


def _problem_of(source: Source) -> str:
    names = list(dict.fromkeys(name for name, _ in _claims(source)))
    if len(names) == 1:
        return names[0]
    if names:
        raise source.error(f"this could be {' or '.join(names)}; say which with --problem")
    if source.roads:
        raise source.error(_NEEDS_NAMES)
    if is_table(source):
        raise source.error(
            "found no header that co-gym knows: name the columns x and y or lat and lon (cities), "
            "source and target (edges), weight and value (items), time and type (arrivals) or job, "
            "machine and duration (a shop), or give a distance matrix; stops that have only names "
            "need --matrix"
        )
    raise source.error("not a kind of instance file that co-gym recognises; try naming --problem")
