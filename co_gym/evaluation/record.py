"""All that an evaluation keeps, and how its figures are written."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..formats.csv_solution import spreadsheet
from ..result import Result
from .references import Reference
from .statistics import Score

FORMAT_VERSION = 1


class Worst(NamedTuple):
    """A solver's worst result at one size, which falls short of its reference."""

    result: Result
    score: Score
    place: int
    reference: Reference
    rivals: list[Result]
    """Every solver's result on that instance."""


@dataclass
class Standing:
    """How one row of the table did. Its dicts go by size, and their lists by run and instance."""

    name: str
    folders: list[str]
    """The run folders of its agents."""
    scores: dict[int, list[list[Score]]] = field(default_factory=dict)
    first: dict[int, list[list[Result]]] = field(default_factory=dict)
    """The results on the first few instances."""
    worst: list[Worst] = field(default_factory=list)
    overall: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return title_of(self.overall | {"solver": self.name})

    def pooled(self, sizes: Iterable[int]) -> list[list[Score]]:
        """Each run's scores at all of these sizes."""
        by_run = zip(*(self.scores[size] for size in sizes), strict=True)
        return [[score for part in parts for score in part] for parts in by_run]


@dataclass
class Record:
    settings: dict[str, Any]
    maximize: bool
    generated: bool
    """Whether the instances are test sets, of sizes that the user chose."""
    results: list[dict[str, Any]] = field(default_factory=list)
    instances: list[dict[str, Any]] = field(default_factory=list)
    overall: list[dict[str, Any]] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)

    def json(self) -> str:
        names = "results", "instances", "settings", "overall"
        return _as_json(
            {"format_version": FORMAT_VERSION} | {one: vars(self)[one] for one in names}
        )

    def csv(self) -> str:
        rows = (
            [
                _as_json(one, ensure_ascii=False) if isinstance(one, list) else one
                for one in row.values()
            ]
            for row in self.instances
        )
        return spreadsheet([self.instances[0], *rows])


def _as_json(value: object, ensure_ascii: bool = True) -> str:
    def plain(other: object) -> object:  # a graph's ids may be of any type
        return other.tolist() if isinstance(other, np.generic | np.ndarray) else str(other)

    return json.dumps(value, allow_nan=False, default=plain, ensure_ascii=ensure_ascii)


def solver_title(solver: str, decode: str | None = None, best_of: int = 1, seeds: int = 1) -> str:
    """The best of several is said first, so that it shows where a long name is cut short."""
    how = ", ".join(filter(None, [decode, f"{seeds} seeds" if seeds > 1 else None]))
    return (f"best of {best_of}: " if best_of > 1 else "") + solver + (f" ({how})" if how else "")


def title_of(summary: Mapping[str, Any]) -> str:
    seeds = len(summary["runs"])
    return solver_title(summary["solver"], summary["decode"], summary["best_of"], seeds)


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
