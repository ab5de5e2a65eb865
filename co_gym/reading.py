"""Open a user's file as an instance."""

from dataclasses import replace
from functools import cache
from typing import Any

from .catalog import CATALOG, entry_of, make_problem
from .errors import InputError
from .formats.base import FileError, Format, Source
from .formats.table import SUFFIXES
from .problem import Instance
from .support.notes import announce
from .support.output import PathLike


def read(path: PathLike, problem: str | None = None, **options: Any) -> Instance:
    """Read an instance. Name the `problem` where the file does not say; `options` are its own."""
    instance = read_quietly(path, problem, **options)
    announce([(path, instance.notes)])
    return instance


def read_quietly(path: PathLike, problem: str | None = None, /, **options: Any) -> Instance:
    """For callers that `announce` the notes themselves, as those of many files at once."""
    source = Source(path)
    name = _problem_of(source) if problem is None else problem
    configured = make_problem(name, options)
    chosen, rivals = _format_of(source, name)
    try:
        instance = chosen.read(source, configured)
    except InputError as error:
        fault = error if isinstance(error, FileError) else source.error(str(error))
        doubt = f" (this looks like a file for {rivals[0][0]})" if rivals else ""
        raise FileError(f"{fault}{doubt}") from None
    notes = tuple(dict.fromkeys(source.notes))  # before any rival adds its own
    for rival, other in rivals:
        if _reads(other, source, rival):
            raise source.error(f"this looks like a file for {rival}, not for {name}")
    return replace(instance, name=source.plain_path.stem, notes=notes)


def _reads(one: Format, source: Source, name: str) -> bool:
    try:
        one.read(source, make_problem(name, {}))
    except InputError:
        return False
    return True


def _claims(source: Source) -> list[tuple[str, Format]]:
    recognises = cache(lambda one: one.recognises(source))
    offered = ((name, one) for name, entry in CATALOG.items() for one in entry.formats)
    return [(name, one) for name, one in offered if not one.only_if_asked and recognises(one)]


def _format_of(source: Source, name: str) -> tuple[Format, list[tuple[str, Format]]]:
    """The format to read with and, if that is a guess, the other problems that claim the file."""
    formats = entry_of(name).formats
    if not formats:
        raise source.error(f"{name} has no file format; use co_gym.make_instance")
    for one in formats:
        if one.recognises(source):
            return one, []
    claims = _claims(source)
    for one in formats:  # a file of a sister problem, such as a TSP asked for as an ATSP
        if any(one.read is other.read for _, other in claims):
            return one, []
    fallback = next((one for one in formats if source.suffix in one.suffixes), formats[0])
    return fallback, claims


def _problem_of(source: Source) -> str:
    names = list(dict.fromkeys(name for name, _ in _claims(source)))
    if len(names) == 1:
        return names[0]
    if names:
        raise source.error(f"this could be {' or '.join(names)}; say which with --problem")
    if source.suffix in SUFFIXES:
        raise source.error(
            "found no header that co-gym knows: name the columns x and y or lat and lon (cities), "
            "source and target (edges) or weight and value (items), or give a distance matrix"
        )
    raise source.error("not a kind of instance file that co-gym recognises; try naming --problem")
