"""An evaluation's figures, as a table, as JSON and as CSV."""

import io
import json
from dataclasses import dataclass, field
from typing import Any

from ..formats.csv_solution import spreadsheet
from ..solving import Result
from ..support.output import PathLike, check_suffix, suffix_of, write_whole

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Evaluation:
    results: list[dict[str, Any]]
    """One record for each size and solver."""
    instances: list[dict[str, Any]]
    """One record for each instance and solver."""
    settings: dict[str, Any]

    _first: dict[int, dict[str, list[Result]]] = field(default_factory=dict)
    """For a report, by size and solver: the results on the first few instances."""
    _worst: list[tuple[Result, dict[str, Any]]] = field(default_factory=list)
    """Likewise: the worst result with its record, if it falls short of its reference."""

    def _json(self) -> str:
        stored = {name: getattr(self, name) for name in ("results", "instances", "settings")}
        return json.dumps(
            {"format_version": FORMAT_VERSION, **stored},
            allow_nan=False,
            default=lambda number: number.item(),
        )

    def save(self, path: PathLike) -> None:
        """Write a report if the path ends in `.html`, the instances if `.csv`, and else JSON."""
        check_suffix(path, [".csv", ".json", ".html", ".htm"])
        write = {".html": self._html, ".htm": self._html, ".csv": self._csv}.get(suffix_of(path))
        write_whole(path, write() if write else self._json() + "\n")

    def __repr__(self) -> str:
        sizes = dict.fromkeys(record["size"] for record in self.results)
        return "\n\n".join(
            f"{heading}\n{_aligned(rows)}" for heading, rows in map(self._table, sizes)
        )

    def _html(self) -> str:
        from ..report.page import report_page

        return report_page(self)

    def _csv(self) -> str:
        return spreadsheet([self.instances[0], *(row.values() for row in self.instances)])

    def _table(self, size: int) -> tuple[str, list[list[str]]]:
        """A sentence on one size's instances, and its table, the headings first."""
        records = [record for record in self.results if record["size"] == size]
        first = records[0]
        matched = "matched" if first["optimal_share"] is None else "optimal"
        metrics = dict.fromkeys(name for record in records for name in record["metrics"])
        own = [name.replace("_", " ") for name in metrics]
        rows = [["solver", "mean", "gap ± 95%", matched, "feasible", *own, "time each"]]
        rows += [
            [
                record["solver"] + (f" ({record['decode']})" if record["decode"] else ""),
                number_text(record["mean"]),
                gap_text(record["gap_percent"], record["gap_ci95"]),
                f"{record['matched_share']:.0%}",
                f"{record['feasible_share']:.0%}",
                *(_metric_text(record["metrics"].get(name)) for name in metrics),
                seconds_text(record["seconds"]),
            ]
            for record in records
        ]
        names = dict.fromkeys(one["name"] for one in self.instances if one["size"] == size)
        statuses = ", ".join(f"{count} {name}" for name, count in first["reference_status"].items())
        subject = ", ".join(names) if self.settings["files"] else f"{len(names)} instances"
        reference = f"Reference: mean {number_text(first['reference_mean'])} ({statuses})"
        return f"{self.settings['problem']}, size {size}, {subject}. {reference}", rows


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


def number_text(value: float | None) -> str:
    if value is None:
        return "-"
    if float(value).is_integer():
        return str(int(value))
    return f"{value:.4f}" if abs(value) >= 0.1 else f"{value:.4g}"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def gap_text(percent: float | None, half_width: float | None) -> str:
    if percent is None:
        return "-"
    return f"{percent:.2f}%" + ("" if half_width is None else f" ± {half_width:.2f}")


def _metric_text(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
