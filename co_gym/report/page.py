"""An evaluation as one HTML page, which needs no other file and no network."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..evaluation.pairs import paired
from ..evaluation.record import Record, Standing, gap_text
from ..evaluation.statistics import half_width_of_difference, mean, summarise_runs
from ..evaluation.tables import MOST_SIZES_APART, size_ranges, tables, tables_by_size
from ..oracle import Oracle
from ..result import Result
from ..support import markup
from ..support.markup import Markup, note, table, tag
from .charts import Series, styles
from .figures import chart_figure
from .training import learning_curves
from .worst import worst_solutions

MOST_POINTS, MOST_SIZE_POINTS = 400, 12


def report_page(record: Record) -> str:
    report = _Report(record)
    sections = {
        "Results": report.tables(),
        "Ratios to the reference": report.ratios(),
        "Gap against time": report.times(),
        "Gap against size": report.sizes(),
        "Regret by step": report.regrets(),
        "Paired comparisons": report.pairs(),
        "Worst instances": worst_solutions(record),
        "Training": learning_curves(record, report.looks),
        "Settings": report.settings(),
    }
    body = [part for title, parts in sections.items() for part in (tag("h2", title), *parts)]
    return markup.page(f"co-gym: {record.settings['problem']}", *body)


class _Report:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.standings = {standing.title: standing for standing in record.standings}
        self.looks = styles(list(self.standings))
        self.all_sizes = sizes = sorted(record.settings["sizes"])
        self.groups = {f"Size {size}": [size] for size in sizes}
        if len(sizes) > 1:
            apart = record.generated and len(sizes) <= MOST_SIZES_APART
            self.groups = {"All sizes": sizes} | (self.groups if apart else {})

    def tables(self) -> Iterator[Markup]:
        record = self.record
        for heading, rows in tables(record):
            yield from (tag("p", heading), table(rows))
        if not record.generated and len(self.all_sizes) > MOST_SIZES_APART:
            parts = [
                part
                for heading, rows in tables_by_size(record)
                for part in (tag("p", heading), table(rows))
            ]
            yield tag("details", tag("summary", "A table for each size"), *parts)
        if any(len(one["runs"]) > 1 for one in record.overall):
            yield note(
                "A group of seeds shows the mean of its runs. The interval over instances allows "
                "for the choice of instances, and the interval over seeds for the luck of "
                "training. The charts' intervals are over instances."
            )
        rows_file = markup.data_uri("text/csv", record.csv().encode())
        yield tag("p", tag("a", "Every instance, as CSV", href=rows_file, download="instances.csv"))

    def ratios(self) -> Iterator[Markup]:
        yield note("Each solver's instances, from its best to its worst; 1 matches the reference.")
        for title, sizes in self.groups.items():
            series = {}
            for solver, standing in self.standings.items():
                own = _instance_means(standing, sizes)
                own = [row for row in own if row["objective"] is not None and row["reference"]]
                own.sort(key=lambda row: row["gap_percent"])
                places = np.unique(np.linspace(0, len(own) - 1, min(len(own), MOST_POINTS)).round())
                ratios = [own[int(at)]["objective"] / own[int(at)]["reference"] for at in places]
                series[solver] = Series((places + 1).tolist(), ratios)
            yield self._chart(
                title, series, "instances, sorted", "objective / reference", whole_x=True
            )

    def times(self) -> Iterator[Markup]:
        for title, sizes in self.groups.items():
            series = {}
            for solver, standing in self.standings.items():
                summary = summarise_runs(standing.pooled(sizes))
                series[solver] = _mean_gaps([summary["seconds"]], [summary])
            yield self._chart(
                title, series, "seconds an instance", "gap, %", log_x=True, joined=False
            )

    def sizes(self) -> Iterator[Markup]:
        if len(self.all_sizes) < 2:
            yield note("This needs several sizes, such as --size 20 50 100.")
            return
        ranges, series = size_ranges(self.all_sizes, MOST_SIZE_POINTS), {}
        for solver, standing in self.standings.items():
            summaries = [summarise_runs(standing.pooled(sizes)) for sizes in ranges]
            series[solver] = _mean_gaps([np.mean(sizes) for sizes in ranges], summaries)
        pooled = ", and neighbouring sizes pooled" if len(ranges) < len(self.all_sizes) else ""
        yield self._chart(f"With 95% intervals{pooled}", series, "size", "gap, %", whole_x=True)

    def regrets(self) -> Iterator[Markup]:
        yield note(
            "A step's regret is what it takes off the best solution that can still be reached. "
            "Where outcomes are hidden, it is what it takes off the best policy's expected result."
        )
        drawn, left_out = 0, {}
        for size in self.all_sizes:
            by_solver = {solver: one.first[size] for solver, one in self.standings.items()}
            try:
                if drawn == MOST_SIZES_APART:
                    raise InputError(f"only the {drawn} smallest sizes are drawn")
                regrets = _regrets(by_solver)
            except InputError as error:
                left_out[size] = error
                continue
            series = {solver: _mean_by_step(own) for solver, own in regrets.items() if own}
            count, drawn = len(self.record.standings[0].first[size][0]), drawn + 1
            title = f"Size {size}, the first {count} instances"
            for solver, own in regrets.items():
                if len(own) < (episodes := count * len(by_solver[solver])):
                    title += f"; {solver} has a solution to replay for {len(own)} of {episodes}"
            yield self._chart(title, series, "step", "mean regret", whole_x=True)
        if len(left_out) > MOST_SIZES_APART:
            size, reason = next(iter(left_out.items()))
            yield note(f"{len(left_out)} sizes are left out. The smallest is {size}: {reason}.")
            return
        for size, reason in left_out.items():
            yield note(f"Size {size} is left out: {reason}.")

    def pairs(self) -> Iterator[Markup]:
        if len(self.standings) < 2:
            yield note("This needs two or more solvers.")
            return
        yield note(
            "The first's gap less the second's, instance by instance, with its 95% interval. "
            "The intervals are not widened for the number of pairs."
        )
        seeded = any(len(one["runs"]) > 1 for one in self.record.overall)
        if seeded:
            yield note("Where there are seeds, a verdict needs the interval over them to agree.")
        for title, sizes in self.groups.items():
            spreads = ["difference", *["± over seeds"] * seeded]
            lines = [
                ["first", "second", "verdict", *spreads, "first better", "tied", "second better"]
            ]
            rows = [row for one in self.standings.values() for row in _instance_means(one, sizes)]
            run_gaps = {solver: _run_gaps(one, sizes) for solver, one in self.standings.items()}
            for pair in paired(rows):
                names = pair["first"], pair["second"]
                difference, spread = pair["difference_percent"], pair["difference_ci95"]
                over_seeds = half_width_of_difference(*(run_gaps[name] for name in names))
                verdict = "not shown to differ"
                if spread is not None and abs(difference) > max(spread, over_seeds or 0):
                    verdict = f"the {'first' if difference < 0 else 'second'} is better"
                seeds = ["-" if over_seeds is None else f"± {over_seeds:.2f}"] * seeded
                counts = (str(pair[name]) for name in ("first_better", "tied", "second_better"))
                lines.append([*names, verdict, gap_text(difference, spread), *seeds, *counts])
            yield tag("p", title)
            yield table(lines, names=3)

    def settings(self) -> Iterator[Markup]:
        given = {
            name: value
            for name, value in self.record.settings.items()
            if value not in (None, [], {})
        }
        written = [
            [name, json.dumps(value, ensure_ascii=False, default=str)]
            for name, value in given.items()
        ]
        yield table([["setting", "value"], *written], names=2)

    def _chart(self, title: str, series: dict[str, Series], x: str, y: str, **how: bool) -> Markup:
        return chart_figure(title, series, self.looks, x, y, **how)


def _instance_means(standing: Standing, sizes: Sequence[int]) -> list[dict[str, Any]]:
    """A row for each instance, with the mean over the solver's runs."""
    title = standing.title
    return [
        {
            "solver": title,
            "objective": mean(score.objective for score in scores),
            "gap_percent": mean(score.gap_percent for score in scores),
            "reference": scores[0].reference,
        }
        for scores in zip(*standing.pooled(sizes), strict=True)
    ]


def _run_gaps(standing: Standing, sizes: Sequence[int]) -> list[float]:
    gaps = (mean(score.gap_percent for score in run) for run in standing.pooled(sizes))
    return [gap for gap in gaps if gap is not None]


def _mean_gaps(xs: Sequence[Any], summaries: Sequence[Mapping[str, Any]]) -> Series:
    points = [
        (x, summary["gap_percent"], summary["gap_ci95"] or 0)
        for x, summary in zip(xs, summaries, strict=True)
        if summary["gap_percent"] is not None
    ]
    return Series(*zip(*points, strict=True)) if points else Series([], [])


def _regrets(by_solver: Mapping[str, list[list[Result]]]) -> dict[str, list[list[float]]]:
    """From each solver's results by run and instance. One oracle serves all on an instance."""
    regrets: dict[str, list[list[float]]] = {solver: [] for solver in by_solver}
    owners = [solver for solver, runs in by_solver.items() for _ in runs]
    for results in zip(*(run for runs in by_solver.values() for run in runs), strict=True):
        oracle = Oracle(results[0].instance)
        for solver, result in zip(owners, results, strict=True):
            if result.feasible and result.actions:
                regrets[solver].append(oracle.regrets(result.actions))
    return regrets


def _mean_by_step(episodes: list[list[float]]) -> Series:
    """An episode that has ended counts as 0, so that the means add up to the mean shortfall."""
    totals = np.zeros(max(map(len, episodes)))
    for regrets in episodes:
        totals[: len(regrets)] += regrets
    return Series(range(1, len(totals) + 1), (totals / len(episodes)).tolist())
