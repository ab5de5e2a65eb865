"""Run every entrant on every instance, size by size, and fill in the record."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..catalog import entry_of
from ..errors import InputError
from ..result import Result
from ..solvers.base import Classical, best_of
from ..solving import AUTOMATIC, results
from ..support.progress import collect
from ..workers.base import HERE, WARM_UP_SECONDS, Workers
from .cases import Case
from .entrants import Entrant, Run
from .foresight import REGRET, UNFORESEEABLE, split_gaps
from .record import Record, Standing, Worst
from .references import Reference, references
from .statistics import Score, summarise_runs

PUBLISHED_ROUNDING = 1e-5
KEPT_FOR_REGRETS = 20


class Contest:
    def __init__(
        self, entrants: Sequence[Entrant], record: Record, workers: Workers, progress: bool
    ) -> None:
        self.entrants, self.record = entrants, record
        self.workers, self.progress = workers, progress
        self.entry = entry_of(record.settings["problem"])

    def run(self, cases: Sequence[Case]) -> None:
        by_size: dict[int, list[Case]] = {}
        for case in cases:
            by_size.setdefault(case.instance.size, []).append(case)
        record = self.record
        record.standings += [
            Standing(_name(entrant), [folder for run in entrant.runs for folder in run.folders])
            for entrant in self.entrants
        ]
        for number, group in enumerate(by_size.values()):
            self._compare(group, warm_up=len(group) > 1 or (number == 0 and len(cases) > 1))
        for number, (entrant, standing) in enumerate(
            zip(self.entrants, record.standings, strict=True)
        ):
            own = record.results[number :: len(self.entrants)]
            solvers = list(dict.fromkeys(one["solver"] for one in own))
            decoders = " and ".join(dict.fromkeys(one["decode"] for one in own if one["decode"]))
            label = {
                "solver": standing.name if solvers[1:] else solvers[0],
                "decode": decoders or None,
            }
            standing.overall = label | _summary(entrant, standing.pooled(by_size))
            record.overall.append(standing.overall)

    def _compare(self, cases: list[Case], warm_up: bool) -> None:
        """Add the records of one size."""
        outcomes = [
            [self._play(entrant, run, cases, warm_up) for run in entrant.runs]
            for entrant in self.entrants
        ]
        runs = [run for entrant in self.entrants for run in entrant.runs]
        every = [own for outcome in outcomes for own in outcome]
        exact = (
            own for run, own in zip(runs, every, strict=True) if run.solver is self.entry.exact
        )
        best = self._references(cases, next(exact, None))
        for own in every:
            best = list(map(Reference.updated, best, own))
        scored = [list(map(Score.of, own, best)) for own in every]
        if self.entry.oracle.expected:
            splits = map(split_gaps, zip(*every, strict=True), zip(*scored, strict=True))
            collect(splits, len(cases), f"regrets, size {cases[0].instance.size}", self.progress)

        remaining = iter(scored)
        for entrant, standing, outcome in zip(
            self.entrants, self.record.standings, outcomes, strict=True
        ):
            size = cases[0].instance.size
            scores = standing.scores[size] = [next(remaining) for _ in outcome]
            label = {"size": size} | _label(entrant, outcome[0][0])
            self.record.results.append(label | _summary(entrant, scores))
            for run, own, own_scores in zip(entrant.runs, outcome, scores, strict=True):
                self._add_instances(label, run, zip(cases, own, own_scores, strict=True))
            standing.first[size] = [own[:KEPT_FOR_REGRETS] for own in outcome]

            shortfalls = np.array([[score.shortfall for score in own] for own in scores])
            seed, at = divmod(int(shortfalls.argmax()), len(cases))
            if (score := scores[seed][at]).shortfall > 0 and not score.matched:
                rivals = [own[at] for own in every]
                standing.worst.append(
                    Worst(outcome[seed][at], score, cases[at].place, best[at], rivals)
                )

    def _play(self, entrant: Entrant, run: Run, cases: list[Case], warm_up: bool) -> list[Result]:
        instances, request = [case.instance for case in cases], entrant.request
        # Any other solver may keep state, or answer according to how instances are batched.
        place = self.workers if run.solver in self.entry.solvers.values() else HERE
        if warm_up and not place.elsewhere:  # load kernels and libraries off the clock
            next(results(*run, instances[:1], replace(request, seconds=WARM_UP_SECONDS)))
        found = results(*run, instances, request, place)
        return collect(found, len(cases), f"{run.name}, size {instances[0].size}", self.progress)

    def _references(self, cases: list[Case], exact: list[Result] | None) -> list[Reference]:
        """Those that came with the instances, and for the rest the exact solver's."""
        missing = [at for at, case in enumerate(cases) if case.reference is None]
        if exact is not None or not missing:
            found = [Reference.of(exact[at]) for at in missing] if exact else []
        else:
            instances = [cases[at].instance for at in missing]
            seconds = self.record.settings["reference_seconds"]
            computed = references(instances, seconds, quick=False, workers=self.workers)
            title = f"references, size {instances[0].size}"
            found = collect(computed, len(missing), title, self.progress)
        remaining = iter(found)
        return [case.reference or next(remaining) for case in cases]

    def _add_instances(
        self, label: dict[str, Any], run: Run, outcomes: Iterable[tuple[Case, Result, Score]]
    ) -> None:
        for number, (case, result, score) in enumerate(outcomes):
            if case.reference is not None:
                _check_optimum(run, case, case.reference, score)
            row = {
                "size": label["size"],
                "solver": label["solver"],
                "name": case.instance.name or str(number),
                "objective": score.objective,
                "gap_percent": score.gap_percent,
                "reference": score.reference,
                "reference_status": score.reference_status,
                "seconds": score.seconds,
                "index": case.place,
                "decode": label["decode"],
                "run": run.name,
                "best_of": result.best_of,
            }
            if self.entry.oracle.expected:
                row |= {name: score.metrics.get(name) for name in (REGRET, UNFORESEEABLE)}
            if self.record.settings["keep_solutions"]:
                row["solution"] = result.solution
            self.record.instances.append(row)


def _name(entrant: Entrant) -> str:
    return entrant.name + "+polish" * entrant.request.polish


def _label(entrant: Entrant, result: Result) -> dict[str, Any]:
    decode = result.decode
    if decode is None and not isinstance(entrant.runs[0].solver, Classical):
        decode = entrant.request.decode or "greedy"
    return {
        "solver": result.solver if entrant.name == AUTOMATIC else _name(entrant),
        "decode": decode,
    }


def _summary(entrant: Entrant, scores: Sequence[Sequence[Score]]) -> dict[str, Any]:
    runs = entrant.runs
    made_of = {"best_of": best_of(runs[0].solver), "runs": [run.name for run in runs]}
    return summarise_runs(scores) | made_of


def _check_optimum(run: Run, case: Case, known: Reference, score: Score) -> None:
    if known.status == "optimal" and (score.gap_percent or 0) < -100 * PUBLISHED_ROUNDING:
        name = case.instance.name or f"instance {case.place}"
        raise InputError(
            f"{run.name} reaches {score.objective} on {name}, so the known value "
            f"{known.value:.12g} is not its optimum; is it another file's?"
        )
