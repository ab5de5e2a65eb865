"""Compare solvers on the same instances, against labelled references."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from os import PathLike as AnyPath
from typing import Any

from ..catalog import entry_of, make_problem
from ..errors import InputError, whole_number
from ..instances.sizes import check_batch_size, size_range
from ..problem import Instance
from ..reading import read_quietly
from ..solvers.base import Classical, Request, Solver
from ..solving import (
    Result,
    SolverLike,
    check_decoder_is_used,
    check_suitable,
    find_solver,
    results,
)
from ..support.notes import announce
from ..support.output import PathLike
from ..support.progress import collect
from ..workers.base import HERE, WARM_UP_SECONDS, Workers
from ..workers.choice import open_workers
from .known import KnownValues
from .record import Evaluation
from .references import Reference, references
from .statistics import matches, result_gap, summarise

MAX_INSTANCES = 1_000_000
MAX_BYTES = 2e9
PUBLISHED_ROUNDING = 1e-5
KEPT_FOR_REGRETS = 20


def evaluate(
    solvers: SolverLike | Sequence[SolverLike] = ("heuristic", "random"),
    *,
    problem: str | None = None,
    size: int | Sequence[int] | None = None,
    instances: int | Sequence[Instance] = 100,
    seed: int = 1234,
    options: Mapping[str, Any] | None = None,
    files: Sequence[PathLike] = (),
    known: PathLike | None = None,
    decode: str | None = None,
    samples: int | None = None,
    temperature: float | None = None,
    learning_rate: float | None = None,
    polish: bool = False,
    seconds: float | None = None,
    reference_seconds: float = 10.0,
    workers: int | str | None = None,
    progress: bool = False,
) -> Evaluation:
    """Run each solver on a seed's test set at each `size`, on your own `instances`, or on `files`.

    References come from the table `known`, or else from the exact solver, which gets
    `reference_seconds` an instance. `workers`, a number of processes or "ray", run the references
    and the problem's own solvers.
    """
    request = Request(seconds, seed, decode, samples, polish, temperature, learning_rate)
    options = dict(options or {})
    Request(reference_seconds)
    published: dict[Instance, Reference] = {}
    if known is not None and not files:
        raise InputError("known values apply to files; name some")
    if size is not None and (files or isinstance(instances, Sequence)):
        raise InputError("size applies to generated instances, not to files or your own")
    if isinstance(instances, Sequence) and (files or options):
        raise InputError("your own instances go with neither files nor options")
    if files:
        chosen, published = _read(files, known, problem, options)
    elif isinstance(instances, Sequence):
        chosen = list(instances)
    else:
        chosen = _first_of_each_size(problem, options, size, instances, seed)
    if isinstance(solvers, str) or not isinstance(solvers, Iterable):
        solvers = [solvers]
    if not chosen or not solvers:
        raise InputError("an evaluation needs at least one instance and one solver")

    named = _named(chosen[0], solvers)
    problems = sorted({instance.problem.name for instance in chosen})
    if isinstance(instances, Sequence) and problem not in (None, *problems):
        raise InputError(f"these instances are of {problems[0]}, not {problem}")
    if len(problems) > 1:
        raise InputError(f"evaluate one problem at a time, not {' and '.join(problems)}")
    check_decoder_is_used(request, list(named.values()))
    for name, solver in named.items():
        check_suitable(name, solver, chosen, request)
    announce(zip(files, (instance.notes for instance in chosen), strict=False))
    if not files and not isinstance(instances, Sequence):  # only now that all will be accepted
        sets = (first.problem.test_instances(seed, instances, first.size) for first in chosen)
        chosen = [instance for one in sets for instance in one]

    settings = {
        "version": version("combopt-gym"),
        "problem": problems[0],
        "options": vars(chosen[0].problem),
        "sizes": list(dict.fromkeys(instance.size for instance in chosen)),
        "instances": len(chosen) if files or isinstance(instances, Sequence) else instances,
        "files": [str(file) for file in files],
        "known": None if known is None else str(known),
        **vars(request),
        "reference_seconds": reference_seconds,
        "workers": workers,
    }
    evaluation = Evaluation([], [], settings)
    with open_workers(workers) as pool:
        for own_size in evaluation.settings["sizes"]:
            group = [instance for instance in chosen if instance.size == own_size]
            given = [published[instance] for instance in group] if published else None
            _compare(evaluation, group, named, request, given, pool, progress)
    return evaluation


def _named(instance: Instance, solvers: Iterable[SolverLike]) -> dict[str, Solver]:
    """Two models or functions may share a name; the later ones get a number."""
    named: dict[str, Solver] = {}
    for given in solvers:
        name, solver = find_solver(instance, given)
        stem, number = name, 1
        while name in named and not isinstance(given, str | AnyPath):
            number += 1
            name = f"{stem}-{number}"
        named[name] = solver
    return named


def _first_of_each_size(
    name: str | None, options: dict[str, Any], size: Any, count: int, seed: int
) -> list[Instance]:
    if name is None:
        raise InputError("name a problem, or files to read")
    problem = make_problem(name, options)
    whole_number("instances", count, 1, MAX_INSTANCES)
    asked = size if isinstance(size, Sequence) else [size]
    sizes = dict.fromkeys(size_range(problem, one)[0] for one in asked)
    for one in sizes:
        check_batch_size(problem, count, one, observed=False)
    firsts = [problem.test_instances(seed, 1, one)[0] for one in sizes]
    needed = count * sum(array.nbytes for one in firsts for array in vars(one.data).values())
    if needed > MAX_BYTES:
        raise InputError(f"these instances would take {needed / 1e9:.1f} GB; the limit is 2 GB")
    return firsts


def _read(
    files: Sequence[PathLike], known: PathLike | None, problem: str | None, options: dict[str, Any]
) -> tuple[list[Instance], dict[Instance, Reference]]:
    if isinstance(files, str | AnyPath):
        raise InputError("files must be a list of paths")
    if known is None:
        return [read_quietly(file, problem, **options) for file in files], {}
    table, published = KnownValues(known), {}
    for file in files:
        row = table.find(file, problem)
        if row.rounding not in (None, options.get("rounding", row.rounding)):
            raise InputError(f"the value of {file} in {known} is for rounding={row.rounding}")
        rounding = {} if row.rounding in (None, "file") else {"rounding": row.rounding}
        instance = read_quietly(file, problem or row.problem, **rounding | options)
        published[instance] = row.reference
    return list(published), published


def _compare(
    evaluation: Evaluation,
    group: list[Instance],
    solvers: dict[str, Solver],
    request: Request,
    given: list[Reference] | None,
    workers: Workers,
    progress: bool,
) -> None:
    """Add the records of one size."""
    size, count = group[0].size, len(group)
    catalogued = list(entry_of(group[0].problem.name).solvers.values())
    outcomes = {}
    for name, solver in solvers.items():
        # Any other solver may keep state, or answer according to how instances are batched.
        place = workers if solver in catalogued else HERE
        if count > 1 and not place.elsewhere:  # load kernels and libraries off the clock
            next(results(name, solver, group[:1], replace(request, seconds=WARM_UP_SECONDS)))
        found = results(name, solver, group, request, place)
        outcomes[name] = collect(found, count, f"{name}, size {size}", progress)

    if given is not None:
        best = given
    elif "exact" in outcomes:
        best = [Reference.of(result) for result in outcomes["exact"]]
    else:
        seconds = evaluation.settings["reference_seconds"]
        computed = references(group, seconds, quick=False, workers=workers)
        best = collect(computed, count, f"references, size {size}", progress)
    for own in outcomes.values():
        best = list(map(Reference.updated, best, own))

    for name, own in outcomes.items():
        label = {"size": size, "solver": own[0].solver}
        decode = own[0].decode
        if decode is None and not isinstance(solvers[name], Classical):
            decode = request.decode or "greedy"
        evaluation.results.append({**label, "decode": decode, **summarise(own, best)})
        for index, (result, reference) in enumerate(zip(own, best, strict=True)):
            gap = result_gap(result, reference)
            if given and reference.status == "optimal" and (gap or 0) < -PUBLISHED_ROUNDING:
                raise InputError(
                    f"{name} reaches {result.objective} on {result.instance.name}, so the known "
                    f"value {reference.value:.12g} is not its optimum; is it another file's?"
                )
            record = {
                "name": result.instance.name or str(index),
                "objective": result.objective,
                "gap_percent": None if gap is None else 100 * gap,
                "reference": reference.value,
                "reference_status": reference.status,
                "seconds": result.seconds,
            }
            evaluation.instances.append(label | record)
        evaluation._first.setdefault(size, {})[own[0].solver] = own[:KEPT_FOR_REGRETS]
        worst = max(zip(own, evaluation.instances[-count:], strict=True), key=_shortfall)
        if _shortfall(worst) > 0 and not matches(worst[0], worst[1]["reference"]):
            evaluation._worst.append(worst)


def _shortfall(outcome: tuple[Result, dict[str, Any]]) -> float:
    result, record = outcome
    if not result.feasible and record["reference"] is not None:
        return math.inf
    return record["gap_percent"] or 0.0
