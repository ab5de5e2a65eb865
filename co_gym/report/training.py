"""Learning curves, from each run folder's `metrics.csv`, and whether a run overfits."""

import csv
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..evaluation.record import Record, gap_text, number_text
from ..support.markup import Markup, joined, note, tag
from .charts import Series, Style, styles
from .figures import chart_figure

HELD_OUT, TRAINED_ON = "held-out instances", "instances that it trains on"
LEAST_CHANGE = 0.001
"""As a share of the objective: a smaller change is not spoken of, however smooth the curve."""
WIDE_SHARE = 1 / 3
"""The curves have parted when this share of the held-out gap lies between them."""


class Curves(NamedTuple):
    """Greedy results during one run, with NaN where nothing was measured or feasible."""

    minutes: np.ndarray
    held_out: np.ndarray
    trained_on: np.ndarray
    kept: int | None
    """The row of the checkpoint that the folder holds, if the run says."""
    are_gaps: bool

    @property
    def y_label(self) -> str:
        return "gap, %" if self.are_gaps else "objective"

    def series(self, values: np.ndarray, ringed: bool) -> Series:
        known, at = np.isfinite(values), self.kept
        ring = (self.minutes[at], values[at]) if ringed and at is not None and known[at] else None
        return Series(self.minutes[known].tolist(), values[known].tolist(), ringed=ring)


def read_curves(path: Path) -> Curves:
    rows = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))

    def column(name: str) -> np.ndarray:
        return np.array([float(row.get(name) or math.nan) for row in rows])

    are_gaps = bool(np.isfinite(column("validation_gap_percent")).any())
    names = ["validation_objective", "training_objective_greedy"]
    if are_gaps:
        names = ["validation_gap_percent", "training_gap_percent"]
    kept = max(np.flatnonzero(column("best") == 1).tolist(), default=None)
    return Curves(column("seconds") / 60, column(names[0]), column(names[1]), kept, are_gaps)


def learning_curves(record: Record, looks: Mapping[str, Style]) -> Iterator[Markup]:
    """A run on a dataset gets a chart of its own. The others share one."""
    runs: dict[str, tuple[str, Style]] = {}
    for standing in record.standings:
        name = standing.name.removesuffix("+polish")
        for folder in standing.folders:
            label = folder if folder in name else f"{name}: {folder}"
            runs.setdefault(folder, (label, looks[standing.title]))
    if not runs:
        yield note("No solver here is a run folder.")
    shared: dict[str, dict[str, Series]] = {}
    for folder, (label, _) in runs.items():
        try:
            curves = read_curves(Path(folder) / "metrics.csv")
        except (OSError, ValueError, csv.Error):
            yield note(f"{label} has no metrics.csv that can be read.")
            continue
        held_out = curves.series(curves.held_out, ringed=True)
        if not np.isfinite(curves.trained_on).any():
            shared.setdefault(curves.y_label, {})[label] = held_out
            continue
        both = {HELD_OUT: held_out, TRAINED_ON: curves.series(curves.trained_on, ringed=False)}
        title = joined([tag("b", label), ", greedy. ", verdict(curves, record.maximize)])
        yield _chart(title, both, styles(list(both)), curves.y_label)
    for y_label, series in shared.items():
        title = Markup("Greedy, on each run's validation instances")
        yield _chart(title, series, dict(runs.values()), y_label)


def verdict(curves: Curves, maximize: bool) -> str:
    """A run overfits if, since its best held-out result, that result has got worse by more than the
    curve's noise while the result on its training instances has improved."""
    known = np.isfinite(curves.held_out) & np.isfinite(curves.trained_on)
    if known.sum() < 3:
        return "The run is too short to compare the curves."
    minutes, new, seen = curves.minutes[known], curves.held_out[known], curves.trained_on[known]
    worse = -1 if maximize and not curves.are_gaps else 1
    best = int((worse * new).argmin())
    end = slice(-max(1, (len(new) - best) // 3), None)  # several rows, to average out noise
    least = LEAST_CHANGE * (100 if curves.are_gaps else abs(new[best]))
    noise = max(least, 2 * _roughness(new))

    def text(value: float) -> str:
        return gap_text(value, None) if curves.are_gaps else number_text(value)

    measure = "gap" if curves.are_gaps else "objective"
    lost, gained = worse * (new[end].mean() - new[best]), worse * (seen[best] - seen[end].mean())
    if lost > noise and gained > least:
        said = (
            f"This run overfits: after minute {minutes[best]:.3g}, its {measure} went from "
            f"{text(seen[best])} to {text(seen[-1])} on the instances that it trains on, but from "
            f"{text(new[best])} to {text(new[-1])} on held-out ones."
        )
    else:
        said = (
            f"Its last {measure} is {text(seen[-1])} on the instances that it trains on, and "
            f"{text(new[-1])} on held-out ones."
        )
        # The two sets differ in difficulty, so only a distance that has grown counts.
        apart = new[end].mean() - seen[end].mean() - max(0, new[0] - seen[0])
        if curves.are_gaps and apart > max(noise, WIDE_SHARE * abs(new[end].mean())):
            said = f"This run overfits, though its held-out gap is not clearly worse. {said}"
    if curves.kept is not None:
        said += f" The checkpoint kept is that of minute {curves.minutes[curves.kept]:.3g}."
    return said


def _roughness(values: np.ndarray) -> float:
    """How far a point typically lies from midway between its neighbours; 0 for too few to tell."""
    return float(np.median(np.abs(np.diff(values, 2))) / 2) if len(values) > 5 else 0.0


def _chart(
    title: Markup, series: Mapping[str, Series], looks: Mapping[str, Style], y_label: str
) -> Markup:
    values = [y for one in series.values() for y in one.ys]
    wide = y_label != "objective" and max(values, default=0) > 10 * max(1, min(values, default=0))
    return chart_figure(title, series, looks, "minutes of training", y_label, log_y=wide)
