"""An evaluation's tables, for the terminal and the report."""

import io
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .record import Record, gap_text, number_text, seconds_text, title_of
from .statistics import summarise_runs

MOST_SIZES_APART = 6
"""A user's own instances of more sizes than this are shown in ranges of sizes."""
MOST_NAMED = 3


class Table(NamedTuple):
    heading: str
    rows: list[list[str]]
    """The first holds the columns' names."""


def tables(record: Record) -> Iterator[Table]:
    """The overall table comes first."""
    sizes = record.settings["sizes"]
    if len(sizes) > 1:
        yield _table(record, record.overall, sizes)
    if record.generated or len(sizes) <= MOST_SIZES_APART:
        yield from tables_by_size(record)
    else:
        yield _gaps_by_range(record)


def tables_by_size(record: Record) -> Iterator[Table]:
    sizes = record.settings["sizes"]
    for size in sizes if record.generated else sorted(sizes):
        yield _table(record, [one for one in record.results if one["size"] == size], [size])


def size_ranges(sizes: Sequence[int], most: int) -> list[list[int]]:
    return [part.tolist() for part in np.array_split(sorted(sizes), min(most, len(sizes)))]


def printed(record: Record) -> str:
    return "\n\n".join(f"{heading}\n{_aligned(rows)}" for heading, rows in tables(record))


def _table(record: Record, summaries: list[dict[str, Any]], sizes: Sequence[int]) -> Table:
    first, seeded = summaries[0], any(len(one["runs"]) > 1 for one in summaries)
    matched = "matched" if first["optimal_share"] is None else "optimal"
    metrics = dict.fromkeys(name for one in summaries for name in one["metrics"])
    gaps = ["gap ± 95% over instances", "± 95% over seeds"] if seeded else ["gap ± 95%"]
    own = [name.replace("_", " ") for name in metrics]
    rows = [["solver", "mean", *gaps, matched, "feasible", *own, "time each"]]
    rows += [
        [
            title_of(one),
            number_text(one["mean"]),
            gap_text(one["gap_percent"], one["gap_ci95"]),
            *([_decimals("± {:.2f}", one["gap_ci95_seeds"])] if seeded else []),
            f"{one['matched_share']:.0%}",
            f"{one['feasible_share']:.0%}",
            *(_decimals("{:.4f}", one["metrics"].get(name)) for name in metrics),
            seconds_text(one["seconds"]),
        ]
        for one in summaries
    ]
    statuses = ", ".join(f"{count:,} {name}" for name, count in first["reference_status"].items())
    reference = f"Reference: mean {number_text(first['reference_mean'])} ({statuses})"
    scope = f"size {sizes[0]}" if len(sizes) == 1 else f"all sizes ({_range_text(sizes)})"
    subject = _subject(record, sizes, first["instances"])
    return Table(f"{record.settings['problem']}, {scope}, {subject}. {reference}", rows)


def _subject(record: Record, sizes: Sequence[int], count: int) -> str:
    if record.settings["files"] and count <= MOST_NAMED:
        names = {one["index"]: one["name"] for one in record.instances if one["size"] in sizes}
        if not any(name.isdecimal() for name in names.values()):
            return ", ".join(names.values())
    return f"{count:,} instance{'s' * (count > 1)}"


def _gaps_by_range(record: Record) -> Table:
    ranges = size_ranges(record.settings["sizes"], MOST_SIZES_APART)
    rows = [["size", *map(_range_text, ranges)]]
    rows.append(["instances", *(f"{len(record.standings[0].pooled(one)[0]):,}" for one in ranges)])
    for standing in record.standings:
        gaps = (summarise_runs(standing.pooled(one))["gap_percent"] for one in ranges)
        rows.append([standing.title, *(gap_text(gap, None) for gap in gaps)])
    return Table("Mean gap by size. The JSON, the CSV and the report have each size apart.", rows)


def _range_text(sizes: Sequence[int]) -> str:
    return " to ".join(map(str, sorted({min(sizes), max(sizes)})))


def _decimals(pattern: str, value: float | None) -> str:
    return "-" if value is None else pattern.format(value)


def _aligned(rows: list[list[str]]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(rows[0][0], box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in rows[0][1:]:
        table.add_column(heading, justify="right")
    for row in rows[1:]:
        table.add_row(*row)
    text = io.StringIO()
    Console(file=text, width=400, markup=False, emoji=False, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
