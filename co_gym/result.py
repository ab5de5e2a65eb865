"""A solver's claim, once it has passed the checker, and the files that it is written to."""

from dataclasses import dataclass, field
from typing import Literal

from .capabilities import ideal, remark
from .catalog import CATALOG, entry_of
from .errors import InputError, InvalidSolution
from .formats.base import SolutionFormat, Source
from .formats.csv_solution import CSV_SOLUTION, TSV_SOLUTION, is_solution_header
from .formats.json_solution import JSON_SOLUTION
from .formats.table import has_header
from .plans.base import PlanFormat
from .plans.files import check_plan_name, plan_file
from .problem import Instance, Solution
from .solvers.base import Answer
from .support.kernels import plain_interrupts
from .support.output import PathLike, check_suffix, suffix_of, write_whole

SOLUTION_FORMATS = {".csv": CSV_SOLUTION, ".tsv": TSV_SOLUTION, ".json": JSON_SOLUTION}


@dataclass(frozen=True)
class Result:
    """A checked answer, in the instance's own units and ids.

    Args:
        instance: What was solved.
        solver: The name of the solver that found the answer.
        status: `optimal` or `infeasible` if that is proved; otherwise `feasible`, or `unknown` if
            nothing was found.
        objective: None where there is no solution.
        bound: No solution is better than this; None if unknown.
        solution: In the instance's own ids.
        actions: These replay the solution in the instance's environment, if its rules can build it.
        seconds: How long the solver ran.
        decode: The decoder, if the solver is an agent.
        best_of: The number of agents that competed for this answer, as 2 for `runs/a,runs/b`.
    """

    instance: Instance = field(repr=False)
    solver: str
    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    objective: float | None
    bound: float | None
    solution: Solution | None = field(repr=False)
    actions: list[int] = field(repr=False)
    seconds: float
    decode: str | None = None
    _reason: str = field(default="", repr=False)
    best_of: int = field(default=1, repr=False)

    @property
    def feasible(self) -> bool:
        """Whether a solution was found."""
        return self.objective is not None

    @property
    def remark(self) -> str:
        """What else a reader should know: that a formula is satisfied, or why there is no proof."""
        instance, objective = self.instance, self.objective
        own = "" if objective is None else remark(instance, objective)
        return "; ".join(filter(None, [own, self._reason]))

    def save(self, path: PathLike) -> None:
        """Write the solution as `.json`, `.csv` or `.tsv`, or else in its field's format.

        Args:
            path: The file's name.
        """
        if self.objective is None:
            raise InputError(f"there is no solution to write to {path}")
        check_suffix(path, list(SOLUTION_FORMATS))
        write_whole(path, solution_text(self, path))

    def save_plan(self, path: PathLike) -> None:
        """Write a plan to work from, in the instance's own names. It has a row for each stop of the
        routes, with its times, load and distance, or for each operation of a shop.

        Args:
            path: A `.csv`, `.tsv` or `.xlsx` file, which as a solver gives this solution again; or
                an `.html` page to print, with a picture and a sheet for each van or machine.
        """
        instance, layout = self.instance, plan_format(self.instance, path)
        if self.objective is None:
            why = f": {self.remark}" if self.remark else ""
            raise InputError(f"there is no solution to write to {path}{why}")
        solution = instance.problem.from_labels(instance, self.solution)
        write_whole(path, plan_file(layout, instance, solution, path))


def solution_text(result: Result, path: PathLike) -> str:
    """In the format that a file of this name would get."""
    assert result.objective is not None
    write = _solution_format(result.instance, path).write
    return write(result.instance, result.solution, result.objective)


@plain_interrupts()
def checked(instance: Instance, name: str, answer: Answer, seconds: float) -> Result:
    problem = instance.problem
    if answer.solution is None:
        failure: Literal["infeasible", "unknown"] = "infeasible" if answer.proved else "unknown"
        played, why = answer.actions or [], answer.reason
        return Result(instance, name, failure, None, answer.bound, None, played, seconds, None, why)
    objective = _plain(problem.check(instance, answer.solution))
    proved = answer.proved or objective == ideal(instance)
    bound = objective if proved else answer.bound
    if bound is not None:  # a solver's tolerance can put its bound a hair past its own answer
        bound = _plain(max(bound, objective) if problem.maximize else min(bound, objective))
    actions = (
        problem.actions(instance, answer.solution) if answer.actions is None else answer.actions
    )
    return Result(
        instance,
        name,
        "optimal" if proved else "feasible",
        objective,
        bound,
        problem.to_labels(instance, answer.solution),
        list(map(int, actions)),
        seconds,
        _reason="" if proved else answer.reason,
    )


def _plain(value: float) -> float:
    return int(value) if float(value).is_integer() else float(value)


def plan_format(instance: Instance, path: PathLike) -> PlanFormat:
    """Refuses a problem that has no plans, and a name that promises another format."""
    name = instance.problem.name
    if (plan := entry_of(name).plan) is None:
        others = ", ".join(other for other, entry in CATALOG.items() if entry.plan)
        raise InputError(f"{name} has no plan to write, only a solution; plans are for {others}")
    check_plan_name(path)
    return plan


def _solution_format(instance: Instance, path: PathLike) -> SolutionFormat:
    own = entry_of(instance.problem.name).solution_format or JSON_SOLUTION
    return SOLUTION_FORMATS.get(suffix_of(path), own)


def _format_to_read(instance: Instance, source: Source) -> SolutionFormat | PlanFormat:
    plan = entry_of(instance.problem.name).plan
    if plan is not None and has_header(source, plan.is_header):
        return plan
    if source.workbook is not None:
        return CSV_SOLUTION
    if source.suffix == ".tsv" and not has_header(source, is_solution_header):
        return _solution_format(instance, "")  # which 0.1.0 wrote under that suffix
    return _solution_format(instance, source.path)


def read_solution(path: str, instance: Instance) -> Solution:
    """Checked, and in indices."""
    source, problem = Source(path), instance.problem
    try:
        solution = problem.from_labels(
            instance, _format_to_read(instance, source).read(source, instance)
        )
        problem.check(instance, solution)
    except InvalidSolution as error:
        raise source.error(str(error)) from None
    return solution
