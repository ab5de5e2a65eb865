"""`co-gym solve`."""

import sys
from json import dumps
from typing import Any

from co_gym import InputError
from co_gym.catalog import entry_of
from co_gym.evaluation.record import number_text, seconds_text, solver_title
from co_gym.formats.table import SUFFIXES
from co_gym.instances import dataset_file
from co_gym.instances.answers import with_results
from co_gym.instances.dataset_reading import Reading
from co_gym.plans.terminal import totals_text
from co_gym.result import SOLUTION_FORMATS, Result, plan_format, solution_text
from co_gym.solvers.base import Request
from co_gym.solving import results, solvers_for
from co_gym.support.interpreting import interpreting
from co_gym.support.notes import announce
from co_gym.support.output import check_suffix, suffix_of, write_whole

from .common import STANDARD_OUTPUT, check_outputs, on_device, trained_on

MOST_LETTERS_ON_A_TERMINAL = 2000


@interpreting()
def run(
    files: list[str],
    problem: str | None = None,
    options: dict[str, str] | None = None,
    matrix: str | None = None,
    solver: str | None = None,
    device: str | None = None,
    out: str | None = None,
    json: str | None = None,
    plan: str | None = None,
    **settings: Any,
) -> None:
    for flag, path in ("--out", out), ("--plan", plan):
        if path == STANDARD_OUTPUT:
            raise InputError(f"{flag} takes a file name; for standard output use --json -")
    check_suffix(out or "", [*SOLUTION_FORMATS, ".npz"])
    check_suffix(json or "", [".json"])
    check_outputs([out, json, plan], [solver, matrix], files)
    request = Request(**settings)
    # Every mistake is found before the first file is solved.
    problem = problem or trained_on([solver]).get("problem")
    reading = Reading(files, problem, options or {}, matrix)
    parts, instances = zip(*reading.instances(), strict=True)
    dataset = None
    if out is not None and suffix_of(out) == ".npz":
        dataset_file.check_dataset_output(out)
        dataset = reading.joined()
    elif out is not None and len(instances) > 1:
        raise InputError("--out holds one solution; for several, name a .npz or use --json")
    if plan is not None:
        plan_format(instances[0], plan)
        if len(instances) > 1:
            raise InputError("--plan holds the plan of one instance; solve them one at a time")
    solvers = solvers_for(instances, None if solver is None else on_device(solver, device), request)
    announce(reading.notes)

    lines: list[str] = []
    solved: list[Result] = []
    try:
        for (file, _, many), instance, (name, found) in zip(parts, instances, solvers, strict=True):
            result = next(results(name, found, [instance], request))
            solved.append(result)
            lines.append(dumps(_record(file, result), allow_nan=False) + "\n")
            if json == STANDARD_OUTPUT:
                print(lines[-1], end="", flush=True)
            stream = sys.stderr if json == STANDARD_OUTPUT else sys.stdout
            print(_summary(instance.name if many else file, result), file=stream, flush=True)
            prints_solution = json is None and out is None and plan is None
            if not reading.is_collection and (totals := _route_totals(result)):
                # A script may take all that follows the first line for the solution.
                print(totals, file=sys.stderr if prints_solution else stream, flush=True)
            if plan is not None and result.feasible:
                result.save_plan(plan)
            elif plan is not None:
                print(f"Nothing was written to {plan}.", file=sys.stderr)
            if dataset is not None or (reading.is_collection and out is None):
                continue
            if result.feasible and out is not None:
                result.save(out)
            elif result.feasible and prints_solution:
                print(_solution_text(file, result))
            elif out is not None:
                print(f"Nothing was written to {out}.", file=sys.stderr)
    finally:  # even after Ctrl-C, keep what has been solved
        if lines and json is not None and json != STANDARD_OUTPUT:
            write_whole(json, "".join(lines))
        if solved and dataset is not None and out is not None:
            dataset_file.save(with_results(dataset, solved), out)


def _record(file: str, result: Result) -> dict[str, Any]:
    names = "solver", "decode", "objective", "feasible", "status", "bound", "solution", "seconds"
    head = {"file": file, "problem": result.instance.problem.name}
    fields = {name: getattr(result, name) for name in (*names, "remark", "best_of")}
    return head | fields | {"notes": result.instance.notes, "name": result.instance.name}


def _summary(file: str, result: Result) -> str:
    problem = result.instance.problem
    verdict = {
        "optimal": "proved optimal",
        "feasible": "feasible, not proved optimal",
        "infeasible": "proved infeasible",
        "unknown": "no solution found",
    }[result.status]
    if result.feasible:
        verdict = f"{problem.objective_name} {number_text(result.objective)}, {verdict}"
    if result.status != "optimal" and result.bound is not None:
        verdict += f", bound {number_text(result.bound)}"
    if result.remark:
        verdict += f"; {result.remark}"
    solver = solver_title(result.solver, best_of=result.best_of)
    how = [problem.name, solver, result.decode, seconds_text(result.seconds)]
    return f"{file}: {verdict} ({', '.join(filter(None, how))})"


def _route_totals(result: Result) -> str:
    instance = result.instance
    layout = entry_of(instance.problem.name).plan
    if not result.feasible or layout is None or "route" not in layout.columns:
        return ""
    solution = instance.problem.from_labels(instance, result.solution)
    return totals_text(layout.lay_out(instance, solution))


def _solution_text(file: str, result: Result) -> str:
    """In the field's format, unless that could renumber the names or ids of the user's own."""
    named = any(isinstance(label, str) for label in result.instance.labels or ())
    text = solution_text(
        result, "ids.json" if named or suffix_of(file) in SUFFIXES else ""
    ).rstrip()
    if len(text) > MOST_LETTERS_ON_A_TERMINAL and sys.stdout.isatty():
        return "The solution is too long to show; save it with --out or --json."
    encoding = sys.stdout.encoding or "utf-8"
    if named and text.encode(encoding, "replace").decode(encoding) != text:
        return dumps(result.solution)  # JSON's own escapes keep the names whole
    return text
