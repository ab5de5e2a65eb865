"""A shop in a table: a job, a machine and a duration a row, and perhaps an operation."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ..problem import Instance, Problem
from ..problems.scheduling.shop_data import MAX_MACHINES, MAX_OPTIONS, names_of
from .base import FileError, Format, Source
from .items import amount
from .table import SUFFIXES, Table, as_ids, checked_name, columns_named

Operations = dict[str, dict[str, tuple[int, float]]]
"""Of one job: the line and the duration, by operation and then by machine."""


def _headings(*words: str) -> tuple[str, ...]:
    forms = (word + ending for word in words for ending in ("", " name", " id", " no", " number"))
    return tuple(dict.fromkeys(form.replace(" ", gap) for form in forms for gap in (" ", "_", "")))


# The names of each column, the most telling first.
JOB = _headings("job", "jobs", "work order", "order")
MACHINE = _headings("machine", "machines", "resource", "work centre", "work center", "station")
DURATION = _headings("duration", "durations", "processing time", "time", "minutes", "hours")
OPERATION = _headings("operation", "operations", "op", "step", "sequence", "task")


def _is_header(cells: Sequence[str]) -> bool:
    return all(columns_named(cells, names) for names in (JOB, MACHINE, DURATION))


def _table(source: Source) -> Table:
    return Table(source, _is_header, "job, machine and duration")


def _read(source: Source, problem: Problem) -> Instance:
    table = _table(source)
    job, machine, duration = (table.column(names) or "" for names in (JOB, MACHINE, DURATION))
    operation = _operation_column(table)
    shop: dict[str, Operations] = {}
    machines: dict[str, None] = {}
    for count, (line, row) in enumerate(table, 1):
        for column in filter(None, (job, machine, duration, operation)):
            if not row[column]:
                raise source.error(f"the row has no {column}", line)
            source.check_decoded(row[column], line)
        own = shop.setdefault(checked_name(source, row[job], line), {})
        options = own.setdefault(row[operation] if operation else str(len(own)), {})
        if options and (row[machine] in options or getattr(problem, "one_machine", False)):
            first = source.at(options.get(row[machine], next(iter(options.values())))[0])
            fix = "" if row[machine] in options else "; to offer a choice, use flexible-job-shop"
            raise source.error(f"this operation is already on {first}{fix}", line)
        options[row[machine]] = line, amount(source, row[duration], line, "a duration", table)
        machines[row[machine]] = None
        for kind, found, most in (
            ("jobs", len(shop), problem.max_size),
            ("machines", len(machines), MAX_MACHINES),
            ("rows", count, MAX_OPTIONS),
        ):
            if found > most:
                raise source.error(f"there are more than {most:,} {kind}", line)
    if not shop:
        raise source.error("there are no operations under the header", table.header_line)
    uses = {"jobs": job, "operations": operation, "machines": machine, "durations": duration}
    table.describe("a shop", uses)
    for names in list(shop), list(machines), *map(list, shop.values()):
        _warn_of_like_names(source, names)
    return _instance(problem, _in_order(source, shop), list(machines))


def _operation_column(table: Table) -> str | None:
    """Of several, as `operation` for a description beside `step`, one that holds numbers."""
    found = [one for name in OPERATION for one in columns_named(table.header, [name])]
    first = next(iter(table), (0, {}))[1]
    return min(found, key=lambda one: not first.get(one, "").isdigit(), default=None)


def _in_order(source: Source, shop: dict[str, Operations]) -> dict[str, Operations]:
    """Operations that differ only by their numbers go by those, and others by their rows."""
    ordered = {}
    for job, operations in shop.items():
        names = list(operations)
        if len({re.sub("[0-9]+", "0", name).lower() for name in names}) == 1:
            names.sort(key=lambda name: list(map(int, re.findall("[0-9]{1,18}", name))))
        else:
            _warn_of_scattered_choices(source, operations)
        ordered[job] = {name: operations[name] for name in names}
    moved = any(list(ordered[job]) != list(shop[job]) for job in shop)
    source.note(
        f"took each job's operations in the order of their {'numbers' if moved else 'rows'}"
    )
    if any(len(options) > 1 for operations in shop.values() for options in operations.values()):
        source.note("took rows with the same job and operation for a choice of machines")
    return ordered


def _warn_of_scattered_choices(source: Source, operations: Operations) -> None:
    latest = 0
    for options in operations.values():
        lines = [line for line, _ in options.values()]
        if lines[0] < latest:
            source.warn(
                "a job names an operation again after others, which was read as one more machine "
                "for it; if it is done twice, number the operations"
            )
        latest = max(latest, lines[-1])


def _warn_of_like_names(source: Source, names: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other := seen.setdefault(plain, name)) != name:
            source.warn(f"took {other[:40]!r} and {name[:40]!r} for different names")
            return


def _instance(problem: Problem, shop: dict[str, Operations], machines: list[str]) -> Instance:
    ids = dict(zip(machines, as_ids(machines), strict=True))
    jobs = [
        [{ids[one]: time for one, (_, time) in options.items()} for options in own.values()]
        for own in shop.values()
    ]
    instance, steps = problem.build(jobs), [name for own in shop.values() for name in own]
    labels = *as_ids(list(shop)), *names_of(instance).machines, *as_ids(steps)
    return replace(instance, labels=labels)


def _recognises(with_choices: bool, source: Source) -> bool:
    if not re.search("job|order", source.text[:20_000], re.IGNORECASE):
        return False
    try:
        table = _table(source)
    except FileError:
        return False
    machines: dict[tuple[str, str], str] = {}
    with suppress(FileError):  # the reader will name the fault
        job, machine = (table.column(names) or "" for names in (JOB, MACHINE))
        if operation := _operation_column(table):
            for (_, row), _ in zip(table, range(MAX_OPTIONS), strict=False):
                if machines.setdefault((row[job], row[operation]), row[machine]) != row[machine]:
                    return with_choices
    return not with_choices


OPERATION_TABLE = Format("CSV operations", partial(_recognises, False), _read, SUFFIXES)
CHOICE_TABLE = Format("CSV operations", partial(_recognises, True), _read, SUFFIXES)
