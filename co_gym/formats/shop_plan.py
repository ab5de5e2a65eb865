"""A shop's schedule as a table, with a row for each operation, in the order of their starts."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..problem import Instance, Solution
from ..problems.scheduling.shop_data import names_of, timetable
from .base import PlanFormat, Source
from .csv_solution import spellings
from .items import amount
from .table import Table

COLUMNS = ("job", "operation", "machine", "start", "end")
TOLERANCE = 1e-9
"""Times may be off by this share of the makespan, since spreadsheets round them."""


class _Booking(NamedTuple):
    start: float
    end: float
    line: int
    machine: int


def _rows(instance: Instance, solution: Solution) -> Iterator[tuple[Any, ...]]:
    names, times = names_of(instance), timetable(instance, solution)
    for operation in np.lexsort((times.positions, times.starts)).tolist():
        job, machine = solution[times.positions[operation]]
        start, end = (_plain(one[operation]) for one in (times.starts, times.ends))
        yield names.jobs[job], names.operations[operation], names.machines[machine], start, end


def _plain(time: float) -> float:
    """Without the last digits, which would show 0.1 + 0.2 as 0.30000000000000004."""
    time = float(time) if time.is_integer() else float(f"{time:.14g}")
    return int(time) if time.is_integer() else time


def _read(source: Source, instance: Instance) -> Solution:
    """The plan's order of work. A wait that nothing calls for is closed up."""
    data, bookings = instance.data, _bookings(source, instance)
    jobs = np.repeat(np.arange(instance.size), np.diff(data.job_starts)).tolist()
    keys = [one[:3] for one in bookings]
    for operation in range(1, len(keys)):
        if jobs[operation] == jobs[operation - 1]:
            if keys[operation][:2] < keys[operation - 1][:2]:
                message = "this operation starts before the one that comes first in its job"
                raise source.error(message, bookings[operation].line)
            keys[operation] = max(keys[operation], keys[operation - 1])  # both may take no time
    order = sorted(range(len(keys)), key=keys.__getitem__)
    solution = [[jobs[one], bookings[one].machine] for one in order]

    times = timetable(instance, solution)
    slack = TOLERANCE * times.ends.max()
    for operation in order:
        start, end, line, _ = bookings[operation]
        duration = data.option_durations[times.options[operation]]
        if abs(end - start - duration) > slack:
            message = f"this operation takes {_plain(duration)}, not {_plain(end - start)}"
            raise source.error(message, line)
    _check_overlaps(source, [(bookings[one], jobs[one]) for one in order], slack)
    return instance.problem.to_labels(instance, solution)


def _check_overlaps(source: Source, in_order: list[tuple[_Booking, int]], slack: float) -> None:
    latest: dict[tuple[str, int], _Booking] = {}
    for booking, job in in_order:
        for user in ("job", job), ("machine", booking.machine):
            if user in latest and booking.start < latest[user].end - slack:
                other = source.at(latest[user].line)
                raise source.error(f"the {user[0]} is still busy with {other}", booking.line)
            latest[user] = booking


def _bookings(source: Source, instance: Instance) -> list[_Booking]:
    """One for each operation."""
    data, names = instance.data, names_of(instance)
    table, firsts = Table(source, PLAN.is_header, ", ".join(COLUMNS)), data.job_starts.tolist()
    jobs, machines = _index(names.jobs), _index(names.machines)
    steps = [
        _index(names.operations[firsts[job] : firsts[job + 1]]) for job in range(instance.size)
    ]
    found: dict[int, _Booking] = {}

    def look_up(index: dict[str, int], column: str, owner: str = "the shop") -> int:
        if row[column] not in index:
            raise source.error(f"{owner} has no {column} {row[column][:40]!r}", line)
        return index[row[column]]

    for line, row in table:
        job, machine = look_up(jobs, "job"), look_up(machines, "machine")
        operation = firsts[job] + look_up(steps[job], "operation", "this job")
        if operation in found:
            first = source.at(found[operation].line)
            raise source.error(f"this operation is already on {first}", line)
        if machine not in data.option_machines[slice(*data.option_starts[operation:][:2])]:
            raise source.error(f"machine {row['machine']!r} cannot do this operation", line)
        start, end = (amount(source, row[one], line, f"the {one}", table) for one in COLUMNS[3:])
        found[operation] = _Booking(start, end, line, machine)
    for operation in (one for one in range(firsts[-1]) if one not in found):
        job = int(np.searchsorted(firsts, operation, "right")) - 1
        missing = f"operation {names.operations[operation]!r} of job {names.jobs[job]!r}"
        raise source.error(f"the plan has no row for {missing}")
    return [found[operation] for operation in range(firsts[-1])]


def _index(names: Sequence[Hashable]) -> dict[str, int]:
    return {cell: at for at, name in enumerate(names) for cell in spellings(name)}


PLAN = PlanFormat(COLUMNS, _rows, _read)
