"""The benchmark layouts of shops. Each opens with `jobs machines`, and has a row for each job.

OR-Library: a row holds `machine duration` pairs.
Taillard: a matrix of durations under `Times`, and one of machines under `Machines`.
Brandimarte: a row holds its count of operations, and for each a count of `machine duration` pairs.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

from ..problem import Instance, Problem
from ..problems.scheduling.shop_data import MAX_OPTIONS
from .base import Format, Source
from .shop_lines import ShopLines, opening
from .table import NUMERAL, Row

END_MARK = ["-1", "-1"]
ROWS_SAMPLED = 9
_COUNT = re.compile("[0-9]{1,18}")

RowTest = Callable[[list[str], int], bool]
"""Whether a row's fields fit a layout, for so many machines."""


def _read_pairs(source: Source, problem: Problem) -> Instance:
    file, jobs = ShopLines(source, problem, 2, "'jobs machines'"), []
    for line, fields in file.job_rows():
        marked = fields[-2:] == END_MARK
        fields = fields[:-2] if marked else fields
        if len(fields) % 2 or not fields:
            message = f"expected 'machine duration' pairs, but the row has {len(fields):,} numbers"
            raise source.error(message, line)
        if len(fields) < 2 * file.machines and not marked:
            raise source.error(
                f"the row has {len(fields) // 2:,} of {file.machines:,} 'machine duration' pairs; "
                "if the job has no more, end it with -1 -1",
                line,
            )
        pairs = zip(fields[::2], fields[1::2], strict=True)
        jobs.append([(file.machine(one, line), file.duration(time, line)) for one, time in pairs])
    file.check_end()
    file.check_numbering(usual=0)
    return problem.build(jobs)


def _read_matrices(source: Source, problem: Problem) -> Instance:
    file = ShopLines(source, problem, 6, "'jobs machines', perhaps with seeds and bounds")
    times = [[file.duration(one, line) for one in row] for line, row in _matrix(file, "times")]
    machines = [[file.machine(one, line) for one in row] for line, row in _matrix(file, "machines")]
    rest = list(islice(file.rows, 3))
    if any(_is_heading(row, "times") for row in rest):
        source.warn(f"read the first shop, and left those from {source.at(rest[0][0])} on unused")
    else:
        file.rows = iter(rest)
        file.check_end()
    file.check_numbering(usual=1)
    jobs = zip(machines, times, strict=True)
    return problem.build([list(zip(*job, strict=True)) for job in jobs])


def _matrix(file: ShopLines, heading: str) -> Iterator[Row]:
    first = [row for row in islice(file.rows, 1) if not _is_heading(row, heading)]
    file.rows = chain(first, file.rows)
    for line, fields in file.job_rows():
        if len(fields) != file.machines:
            message = f"expected a job's {file.machines:,} {heading}, not {' '.join(fields)[:40]!r}"
            raise file.source.error(message, line)
        yield line, fields


def _is_heading(row: Row, heading: str) -> bool:
    return "".join(row[1][:3]).lower().rstrip(":") == heading


def _read_choices(source: Source, problem: Problem) -> Instance:
    file = ShopLines(source, problem, 3, "'jobs machines', perhaps with the mean of choices")
    jobs = [_job_of_choices(file, *row) for row in file.job_rows()]
    file.check_end()
    file.check_numbering(usual=1)
    return problem.build(jobs)


def _job_of_choices(file: ShopLines, line: int, fields: list[str]) -> list[dict[int, float]]:
    source, tokens, job = file.source, iter(fields[1:]), list[dict[int, float]]()
    count = source.whole(fields[0], line, "the number of operations", 1, MAX_OPTIONS)

    def take() -> str:
        if (token := next(tokens, None)) is None:
            raise source.error(f"the row ends after {len(job):,} of its {count:,} operations", line)
        return token

    for _ in range(count):
        options: dict[int, float] = {}
        width = source.whole(take(), line, "an operation's number of machines", 1, file.machines)
        for _ in range(width):
            if (machine := file.machine(take(), line)) in options:
                raise source.error(f"an operation lists machine {machine} twice", line)
            options[machine] = file.duration(take(), line)
        job.append(options)
    if next(tokens, None) is not None:
        raise source.error(f"the row goes on after its {count:,} operations", line)
    return job


def _prevails(layout: RowTest, source: Source) -> bool:
    """Whether most of the first rows fit this layout, and no more fit the other. So a file with a
    faulty row is still known for a shop, and gets a shop's message."""
    header, _, rest = opening(source)
    counts = [] if header is None else header[1]
    if len(counts) not in (2, 3) or not all(map(_COUNT.fullmatch, counts[:2])):
        return False
    rows = [fields for _, fields in islice(rest, ROWS_SAMPLED)]
    layouts = [_is_row_of_choices, _is_row_of_pairs] if len(counts) == 2 else [_is_row_of_choices]
    votes: dict[RowTest, int] = {
        fits: sum(fits(row, int(counts[1])) for row in rows) for fits in layouts
    }
    own, one_a_job = votes.get(layout, 0), len(rows) == int(counts[0])
    return own == max(votes.values()) > 0 and 2 * own + one_a_job > len(rows)


def _are_machines(tokens: list[str], machines: int) -> bool:
    return all(_COUNT.fullmatch(one) and int(one) <= machines for one in tokens)


def _is_row_of_pairs(fields: list[str], machines: int) -> bool:
    """Two numbers a row, as for one machine, could be anything."""
    marked = fields[-2:] == END_MARK
    whole = len(fields) % 2 == 0 and len(fields) >= max(4, 0 if marked else 2 * machines)
    return whole and _are_machines(fields[: -1 - marked : 2], machines)


def _is_row_of_choices(fields: list[str], machines: int) -> bool:
    at, operations = 1, 0
    while at < len(fields) and _are_machines(fields[at : at + 1], machines) and int(fields[at]):
        first, at, operations = at + 1, at + 1 + 2 * int(fields[at]), operations + 1
        if not _are_machines(fields[first:at:2], machines):
            return False
    return at == len(fields) > 1 and fields[0] == str(operations)


def _has_matrices(source: Source) -> bool:
    """By its first heading or, where there is none, by a matrix that lists every machine."""
    header, _, rest = opening(source)
    counts, first = [] if header is None else header[1][:2], next(rest, None)
    if first is None or len(counts) < 2 or not all(map(_COUNT.fullmatch, counts)):
        return False
    jobs, machines = map(int, counts)
    if len(first[1]) != machines or not NUMERAL.fullmatch(first[1][0]) or machines < 4 or not jobs:
        return _is_heading(first, "times")
    lower = [fields for _, fields in islice(rest, jobs - 1, min(2 * jobs, jobs + ROWS_SAMPLED))]
    return len(lower) == min(jobs, ROWS_SAMPLED + 1) and all(
        len(row) == len(set(row)) == machines and _are_machines(row, machines) for row in lower
    )


def is_shop(source: Source) -> bool:
    """For formats that open with two or three counts as well."""
    return any(one.recognises(source) for one in (PAIRS, MATRICES, CHOICES))


PAIRS = Format("OR-Library job shop", partial(_prevails, _is_row_of_pairs), _read_pairs)
MATRICES = Format("Taillard's times and machines", _has_matrices, _read_matrices)
CHOICES = Format(
    "Brandimarte's flexible job shop", partial(_prevails, _is_row_of_choices), _read_choices
)
