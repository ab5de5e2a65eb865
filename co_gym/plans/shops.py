"""A shop's schedule as a table, with a row for each operation, in the order of their starts."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..formats.base import Source
from ..formats.items import amount
from ..formats.table import Table
from ..problem import Instance, Solution
from ..problems.scheduling.shop_data import names_of, timetable
from .base import Column, Part, Plan, PlanFormat, counted, name_index, plain
from .shop_chart import shop_chart

COLUMNS = ("job", "operation", "machine", "start", "end")
TOLERANCE = 1e-9
"""Times may be off by this share of the makespan, since spreadsheets round them."""


class _Booking(NamedTuple):
    start: float
    end: float
    line: int
    machine: int


def _lay_out(instance: Instance, solution: Solution) -> Plan:
    names, times = names_of(instance), timetable(instance, solution)
    order = np.lexsort((times.positions, times.starts))
    jobs, machines = np.asarray(solution)[times.positions[order]].T.tolist()
    starts, ends = (list(map(plain, one[order].tolist())) for one in (times.starts, times.ends))
    columns = [
        Column("job", [names.jobs[one] for one in jobs], is_text=True),
        Column("operation", [names.operations[one] for one in order.tolist()], is_text=True),
        Column("machine", [names.machines[one] for one in machines], is_text=True),
        Column("start", starts),
        Column("end", ends),
    ]
    rows_of: dict[int, list[int]] = {machine: [] for machine in sorted(set(machines))}
    for row, machine in enumerate(machines):
        rows_of[machine].append(row)
    used = [names.machines[one] for one in rows_of]
    titles = [one if isinstance(one, str) else f"Machine {one}" for one in used]
    parts = list(map(Part, titles, rows_of.values()))

    groups = [*rows_of.values(), range(len(order))]
    totals = [
        Column("machine", [*used, "all"], is_text=True),
        Column("operations", list(map(len, groups))),
        Column("busy", [plain(sum(ends[at] - starts[at] for at in one), 10) for one in groups]),
        Column("start", [starts[one[0]] for one in groups]),
        Column("end", [max(ends[at] for at in one) for one in groups]),
    ]
    summary = (
        f"{counted(instance.size, 'job')} on {counted(len(parts), 'machine')}. "
        f"The last operation ends at {max(ends):,}."
    )
    chart = partial(shop_chart, parts, jobs, columns[0].cells, starts, ends)
    return Plan(summary, columns, parts, totals, chart)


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
            message = f"this operation takes {plain(duration)}, not {plain(end - start)}"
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
    table, firsts = Table(source, SHOP_PLAN.is_header, ", ".join(COLUMNS)), data.job_starts.tolist()
    jobs, machines = name_index(names.jobs), name_index(names.machines)
    steps = [
        name_index(names.operations[firsts[job] : firsts[job + 1]]) for job in range(instance.size)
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


SHOP_PLAN = PlanFormat(COLUMNS, COLUMNS, _lay_out, _read)
