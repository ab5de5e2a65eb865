"""An evaluation as one HTML page, which needs no other file and no network."""

import csv
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..catalog import entry_of
from ..errors import InputError
from ..evaluation.pairs import paired
from ..evaluation.record import Evaluation, gap_text, number_text
from ..evaluation.statistics import half_width
from ..oracle import Oracle
from ..rendering.frame import draw_scene
from ..solvers.agent_names import run_folders
from ..solving import Result
from ..viewer.pictures import png
from ..viewer.track import Track
from . import markup
from .charts import MARKERS, Series, chart, styles
from .markup import Markup, figure, note, table, tag

MOST_SIZES_APART = 6
"""Beyond this many sizes, as with files, charts and comparisons pool them."""
MOST_POINTS, MOST_DRAWN = 400, 24

Rows = Sequence[Mapping[str, Any]]


def report_page(evaluation: Evaluation) -> str:
    report = _Report(evaluation)
    sections = {
        "Results": report.tables(),
        "Ratios to the reference": report.ratios(),
        "Gap against time": report.times(),
        "Gap against size": report.sizes(),
        "Regret by step": report.regrets(),
        "Paired comparisons": report.pairs(),
        "Worst instances": report.worst(),
        "Training": report.training(),
        "Settings": report.settings(),
    }
    body = [part for title, parts in sections.items() for part in (tag("h2", title), *parts)]
    return markup.page(f"co-gym: {evaluation.settings['problem']}", *body)


class _Report:
    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.looks = styles(list(_by("solver", evaluation.results)))
        by_size = _by("size", evaluation.instances)
        self.groups = {f"Size {size}": rows for size, rows in by_size.items()}
        if len(by_size) > 1 and (evaluation.settings["files"] or len(by_size) > MOST_SIZES_APART):
            self.groups = {"All sizes": evaluation.instances}

    def tables(self) -> Iterator[Markup]:
        for size in _by("size", self.evaluation.results):
            heading, rows = self.evaluation._table(size)
            yield tag("p", heading)
            yield table(rows)
        rows_file = markup.data_uri("text/csv", self.evaluation._csv().encode())
        yield tag("p", tag("a", "Every instance, as CSV", href=rows_file, download="instances.csv"))

    def ratios(self) -> Iterator[Markup]:
        yield note("Each solver's instances, from its best to its worst; 1 matches the reference.")
        for title, rows in self.groups.items():
            series = {}
            for solver, own in _by("solver", rows).items():
                own = [row for row in own if row["objective"] is not None and row["reference"]]
                own.sort(key=lambda row: row["gap_percent"])
                places = np.unique(np.linspace(0, len(own) - 1, min(len(own), MOST_POINTS)).round())
                ratios = [own[int(at)]["objective"] / own[int(at)]["reference"] for at in places]
                series[solver] = Series((places + 1).tolist(), ratios)
            yield self._chart(
                title, series, "instances, sorted", "objective / reference", whole_x=True
            )

    def times(self) -> Iterator[Markup]:
        for title, rows in self.groups.items():
            series = {
                solver: _mean_gaps([np.mean([row["seconds"] for row in own])], [own])
                for solver, own in _by("solver", rows).items()
            }
            yield self._chart(
                title, series, "seconds an instance", "gap, %", log_x=True, joined=False
            )

    def sizes(self) -> Iterator[Markup]:
        if len(_by("size", self.evaluation.results)) < 2:
            yield note("This needs several sizes, such as --size 20 50 100.")
            return
        series = {}
        for solver, own in _by("solver", self.evaluation.instances).items():
            sizes, groups = zip(*sorted(_by("size", own).items()), strict=True)
            series[solver] = _mean_gaps(sizes, groups)
        yield self._chart("With 95% intervals", series, "size", "gap, %", whole_x=True)

    def regrets(self) -> Iterator[Markup]:
        yield note(
            "A step's regret is what it takes off the best solution that can still be reached."
        )
        drawn, left_out = 0, {}
        for size, by_solver in sorted(self.evaluation._first.items()):
            try:
                if drawn == MOST_SIZES_APART:
                    raise InputError(f"only the {drawn} smallest sizes are drawn")
                regrets = _regrets(by_solver)
            except InputError as error:
                left_out[size] = error
                continue
            series = {solver: _mean_by_step(own) for solver, own in regrets.items() if own}
            count, drawn = max(map(len, by_solver.values())), drawn + 1
            title = f"Size {size}, the first {count} instances"
            for solver, own in regrets.items():
                if len(own) < count:
                    title += f"; {solver} has a solution to replay for {len(own)}"
            yield self._chart(title, series, "step", "mean regret", whole_x=True)
        for size, reason in left_out.items():
            yield note(f"Size {size} is left out: {reason}.")

    def pairs(self) -> Iterator[Markup]:
        if len(self.looks) < 2:
            yield note("This needs two or more solvers.")
            return
        yield note(
            "The first's gap less the second's, instance by instance, with its 95% interval. "
            "The intervals are not widened for the number of pairs."
        )
        for title, rows in self.groups.items():
            lines = [
                [
                    "first",
                    "second",
                    "verdict",
                    "difference",
                    "first better",
                    "tied",
                    "second better",
                ]
            ]
            for pair in paired(rows):
                mean, spread = pair["difference_percent"], pair["difference_ci95"]
                clear = spread is not None and abs(mean) > spread
                verdict = (
                    f"the {'first' if mean < 0 else 'second'} is better"
                    if clear
                    else "not shown to differ"
                )
                counts = (str(pair[name]) for name in ("first_better", "tied", "second_better"))
                lines.append(
                    [pair["first"], pair["second"], verdict, gap_text(mean, spread), *counts]
                )
            yield tag("p", title)
            yield table(lines, names=3)

    def worst(self) -> Iterator[Markup]:
        found = self.evaluation._worst
        if not found:
            yield note("Every solver matched the reference on every instance.")
        if len(found) > MOST_DRAWN:
            yield note(f"These are the worst {MOST_DRAWN} of {len(found)}.")
            found = sorted(found, key=lambda one: -(one[1]["gap_percent"] or np.inf))
        for result, row in found[:MOST_DRAWN]:
            instance, track = result.instance, Track.of("", result)
            scene, view = track.scene_at(len(track.actions)), entry_of(instance.problem.name).view
            picture = png([draw_scene(scene, view, result.solver).pixels()])
            outcome = "no feasible solution"
            if result.feasible:
                shortfall = gap_text(row["gap_percent"], None)
                outcome = f"{number_text(result.objective)}, a gap of {shortfall}"
            caption = (
                f"{result.solver}, size {instance.size}, instance {row['name']}: {outcome}. "
                f"Reference: {number_text(row['reference'])} ({row['reference_status']})."
            )
            yield figure("png", picture.data, caption, caption, size="small")

    def training(self) -> Iterator[Markup]:
        series = {}
        for solver in self.looks:
            for folder in run_folders(solver.removesuffix("+polish"))[:1]:
                if (path := Path(folder) / "metrics.csv").is_file():
                    rows = csv.DictReader(path.read_text().splitlines())
                    known = [row for row in rows if row.get("validation_gap_percent")]
                    minutes = [float(row["seconds"]) / 60 for row in known]
                    series[solver] = Series(
                        minutes, [float(row["validation_gap_percent"]) for row in known]
                    )
        if not series:
            yield note("No solver here is a run folder.")
            return
        title = "Greedy, on each run's validation instances"
        yield self._chart(title, series, "minutes of training", "gap, %", log_y=True)

    def settings(self) -> Iterator[Markup]:
        given = {
            name: value
            for name, value in self.evaluation.settings.items()
            if value not in (None, [], {})
        }
        written = [
            [name, json.dumps(value, ensure_ascii=False, default=str)]
            for name, value in given.items()
        ]
        yield table([["setting", "value"], *written], names=2)

    def _chart(self, title: str, series: dict[str, Series], x: str, y: str, **how: bool) -> Markup:
        series = {name: one for name, one in series.items() if len(one.xs)}
        if not series:
            return note(f"{title}: there is nothing to draw.")
        keys = [
            tag(
                "span",
                tag("span", MARKERS[marker], style=f"color: {colour}"),
                f" {name}",
                class_="key",
            )
            for name in series
            for colour, marker in [self.looks[name]]
        ]
        drawn = chart(series, self.looks, x, y, **how)
        return figure("svg+xml", drawn, f"{y} against {x}", tag("div", title), *keys)


def _by(key: str, rows: Rows) -> dict[Any, list[Any]]:
    groups: dict[Any, list[Any]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def _mean_gaps(xs: Sequence[Any], groups: Sequence[Rows]) -> Series:
    points = [
        (x, np.mean(gaps), half_width(gaps) or 0)
        for x, rows in zip(xs, groups, strict=True)
        if (gaps := [row["gap_percent"] for row in rows if row["gap_percent"] is not None])
    ]
    return Series(*zip(*points, strict=True)) if points else Series([], [])


def _regrets(by_solver: Mapping[str, Sequence[Result]]) -> dict[str, list[list[float]]]:
    regrets: dict[str, list[list[float]]] = {solver: [] for solver in by_solver}
    for results in zip(*by_solver.values(), strict=True):
        oracle = Oracle(results[0].instance)
        for solver, result in zip(by_solver, results, strict=True):
            if result.feasible and result.actions:
                regrets[solver].append(oracle.regrets(result.actions))
    return regrets


def _mean_by_step(episodes: list[list[float]]) -> Series:
    """An episode that has ended counts as 0, so that the means add up to the mean shortfall."""
    totals = np.zeros(max(map(len, episodes)))
    for regrets in episodes:
        totals[: len(regrets)] += regrets
    return Series(range(1, len(totals) + 1), (totals / len(episodes)).tolist())
