"""An evaluation's figures, as a table and as JSON."""

import io
import json
from dataclasses import dataclass
from typing import Any

from ..output import PathLike, write_whole

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Evaluation:
    results: list[dict[str, Any]]
    """One record for each size and solver."""
    instances: list[dict[str, Any]]
    """One record for each instance and solver."""
    settings: dict[str, Any]

    def to_json(self) -> str:
        return json.dumps(
            {"format_version": FORMAT_VERSION, **vars(self)},
            allow_nan=False,
            default=lambda number: number.item(),
        )

    def save(self, path: PathLike) -> None:
        write_whole(path, self.to_json() + "\n")

    def __repr__(self) -> str:
        sizes = dict.fromkeys(record["size"] for record in self.results)
        return "\n\n".join(map(self._table, sizes))

    def _table(self, size: int) -> str:
        from rich import box
        from rich.console import Console
        from rich.table import Table

        records = [record for record in self.results if record["size"] == size]
        first = records[0]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("solver")
        matched = "matched" if first["optimal_share"] is None else "optimal"
        metrics = dict.fromkeys(name for record in records for name in record["metrics"])
        own = [name.replace("_", " ") for name in metrics]
        for heading in ("mean", "gap ± 95%", matched, "feasible", *own, "time each"):
            table.add_column(heading, justify="right")
        for record in records:
            table.add_row(
                record["solver"] + (f" ({record['decode']})" if record["decode"] else ""),
                number_text(record["mean"]),
                _gap_text(record["gap_percent"], record["gap_ci95"]),
                f"{record['matched_share']:.0%}",
                f"{record['feasible_share']:.0%}",
                *(_metric_text(record["metrics"].get(name)) for name in metrics),
                seconds_text(record["seconds"]),
            )
        text = io.StringIO()
        Console(file=text, width=400, markup=False, emoji=False, color_system=None).print(table)
        names = dict.fromkeys(one["name"] for one in self.instances if one["size"] == size)
        statuses = ", ".join(f"{count} {name}" for name, count in first["reference_status"].items())
        subject = ", ".join(names) if self.settings["files"] else f"{len(names)} instances"
        return (
            f"{self.settings['problem']}, size {size}, {subject}. "
            f"Reference: mean {number_text(first['reference_mean'])} ({statuses})\n"
            + "\n".join(line.rstrip() for line in text.getvalue().splitlines())
        )


def number_text(value: float | None) -> str:
    if value is None:
        return "-"
    if float(value).is_integer():
        return str(int(value))
    return f"{value:.4f}" if abs(value) >= 0.1 else f"{value:.4g}"


def seconds_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _gap_text(percent: float | None, half_width: float | None) -> str:
    if percent is None:
        return "-"
    return f"{percent:.2f}%" + ("" if half_width is None else f" ± {half_width:.2f}")


def _metric_text(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}"
