"""Open a user's file as an instance."""

from dataclasses import replace
from typing import Any

from .catalog import CATALOG, entry_of, make_problem
from .errors import InputError
from .formats.base import FileError, Source
from .formats.table import SUFFIXES
from .output import PathLike
from .problem import Instance


def read(path: PathLike, problem: str | None = None, **options: Any) -> Instance:
    """Read an instance. Name the `problem` where the file does not say; `options` are its own."""
    source = Source(path)
    name = _problem_of(source) if problem is None else problem
    configured, formats = make_problem(name, options), entry_of(name).formats
    if not formats:
        raise source.error(f"{name} has no file format; use co_gym.make_instance")
    fitting = [one for one in formats if one.recognises(source)]
    fitting += [one for one in formats if source.suffix in one.suffixes]
    try:
        instance = (fitting or formats)[0].read(source, configured)
    except FileError:
        raise
    except InputError as error:
        raise source.error(str(error)) from None
    return replace(instance, name=source.plain_path.stem)


def _problem_of(source: Source) -> str:
    names = [
        name
        for name, entry in CATALOG.items()
        if any(one.recognises(source) for one in entry.formats)
    ]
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
