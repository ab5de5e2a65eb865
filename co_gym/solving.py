"""Run solvers, and pass all that they claim through the checker."""

import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from .catalog import entry_of
from .errors import InputError, InvalidSolution, unknown
from .formats.base import SolutionFormat, Source
from .formats.csv_solution import CSV_SOLUTION, TSV_SOLUTION, is_solution_header
from .formats.json_solution import JSON_SOLUTION
from .formats.table import has_header
from .problem import Instance, Solution
from .rollouts import replaying_actions
from .solvers.agent_names import PRETRAINED, UNTRAINED, names_networks
from .solvers.automatic import automatic
from .solvers.base import Answer, Classical, Request, Solver
from .solvers.players import FunctionPlayer, Model, ModelPlayer
from .support.output import PathLike, check_suffix, suffix_of, write_whole
from .workers.base import HERE, Job, Workers

SolverLike = str | PathLike | Solver | Model | Callable[[Any], Any]
AUTOMATIC = "the default solver"
SOLUTION_FORMATS = {".csv": CSV_SOLUTION, ".tsv": TSV_SOLUTION, ".json": JSON_SOLUTION}


@dataclass(frozen=True)
class Result:
    """A checked answer, in the instance's own units and ids."""

    instance: Instance = field(repr=False)
    solver: str
    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    objective: float | None
    bound: float | None
    """No solution is better than this."""
    solution: Solution | None = field(repr=False)
    actions: list[int] = field(repr=False)
    """These replay the solution in the instance's environment, if its rules can build it."""
    seconds: float
    decode: str | None = None
    """The decoder, if the solver is an agent."""
    _reason: str = field(default="", repr=False)

    @property
    def feasible(self) -> bool:
        return self.objective is not None

    @property
    def remark(self) -> str:
        """What else a reader should know: that a formula is satisfied, or why there is no proof."""
        instance, objective = self.instance, self.objective
        own = "" if objective is None else instance.problem.remark(instance, objective)
        return "; ".join(filter(None, [own, self._reason]))

    def save(self, path: PathLike) -> None:
        """Write the solution as `.json`, `.csv` or `.tsv`, or else in its field's format."""
        if self.objective is None:
            raise InputError(f"there is no solution to write to {path}")
        check_suffix(path, list(SOLUTION_FORMATS))
        write_whole(path, self._text(path))

    def _text(self, path: PathLike) -> str:
        assert self.objective is not None
        write = _solution_format(self.instance, path).write
        return write(self.instance, self.solution, self.objective)


def solve(
    instance: Instance,
    solver: SolverLike | None = None,
    *,
    decode: str | None = None,
    samples: int | None = None,
    temperature: float | None = None,
    learning_rate: float | None = None,
    polish: bool = False,
    seconds: float | None = None,
    seed: int = 0,
) -> Result:
    """Solve with a solver's name, an agent, a run folder, a solution file, a Stable-Baselines3
    model, or a function from observation to action.

    By default `exact` is tried where it has a chance, and then `heuristic`, for 5 s in all.
    """
    request = Request(seconds, seed, decode, samples, polish, temperature, learning_rate)
    name, found = find_solver(instance, solver)
    check_decoder_is_used(request, [found])
    check_suitable(name, found, [instance], request)
    return next(results(name, found, [instance], request))


def find_solver(instance: Instance, solver: SolverLike | None) -> tuple[str, Solver]:
    """A solver, and the name to report it by."""
    if not isinstance(instance, Instance):
        raise InputError("the instance must come from co_gym.read or co_gym.make_instance")
    entry = entry_of(instance.problem.name)
    if solver is None:
        return AUTOMATIC, automatic(entry)
    if isinstance(solver, Model):
        solver = ModelPlayer(solver)
    elif callable(solver):
        solver = FunctionPlayer(solver)
    if isinstance(solver, Solver):
        return str(solver), solver
    name = str(solver)
    if name in entry.solvers:
        return name, entry.solvers[name]
    if names_networks(name):
        # The one import that runs against the grain; it is late so that torch stays unloaded.
        return name, importlib.import_module("co_gym_agents").load(name)
    if os.path.isfile(name):
        return name, Classical(lambda instance, budget: _from_file(name, instance))
    choices = [*entry.solvers, PRETRAINED, UNTRAINED, "a run folder", "a solution file"]
    raise unknown(f"{instance.problem.name} solver", name, choices)


def check_decoder_is_used(request: Request, solvers: Sequence[Solver]) -> None:
    if all(isinstance(solver, Classical) for solver in solvers):
        for name in ("decode", "samples", "temperature", "learning_rate"):
            if getattr(request, name) is not None:
                raise InputError(f"{name} applies to trained agents, and no solver here is one")


def check_suitable(
    name: str, solver: Solver, instances: Sequence[Instance], request: Request
) -> None:
    for instance in instances:
        if request.polish and entry_of(instance.problem.name).polish is None:
            raise InputError(f"{instance.problem.name} has no local search to polish with")
        if reason := solver.refuse(instance, request):
            raise InputError(f"{name} cannot solve {instance.name or 'this instance'}: {reason}")


def results(
    name: str,
    solver: Solver,
    instances: Sequence[Instance],
    request: Request,
    workers: Workers = HERE,
) -> Iterator[Result]:
    """One result for each of a problem's instances.

    Where a solver works in batches or threads, only the mean time is meaningful.
    """
    polish = entry_of(instances[0].problem.name).polish if request.polish else None
    found = workers.run(Job(solver, request, polish), instances)
    for instance, (answer, seconds) in zip(instances, found, strict=True):
        label, decode = name, answer.method
        if name == AUTOMATIC:
            label, decode = str(answer.method), None
        label += "+polish" * request.polish
        yield replace(checked(instance, label, answer, seconds), decode=decode)


def checked(instance: Instance, name: str, answer: Answer, seconds: float) -> Result:
    problem = instance.problem
    if answer.solution is None:
        failure: Literal["infeasible", "unknown"] = "infeasible" if answer.proved else "unknown"
        played = answer.actions or []
        why = "" if answer.proved else answer.reason
        return Result(instance, name, failure, None, answer.bound, None, played, seconds, None, why)
    objective = _plain(problem.check(instance, answer.solution))
    proved = answer.proved or objective == problem.ideal(instance)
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
        [int(action) for action in actions],
        seconds,
        _reason="" if proved else answer.reason,
    )


def _plain(value: float) -> float:
    return int(value) if float(value).is_integer() else float(value)


def _solution_format(instance: Instance, path: PathLike) -> SolutionFormat:
    own = entry_of(instance.problem.name).solution_format or JSON_SOLUTION
    return SOLUTION_FORMATS.get(suffix_of(path), own)


def _format_to_read(instance: Instance, source: Source) -> SolutionFormat:
    if source.workbook is not None:
        return CSV_SOLUTION
    if source.suffix == ".tsv" and not has_header(source, is_solution_header):
        return _solution_format(instance, "")  # which 0.1.0 wrote under that suffix
    return _solution_format(instance, source.path)


def _from_file(path: str, instance: Instance) -> Answer:
    source, problem = Source(path), instance.problem
    try:
        solution = problem.from_labels(
            instance, _format_to_read(instance, source).read(source, instance)
        )
        problem.check(instance, solution)
    except InvalidSolution as error:
        raise source.error(str(error)) from None
    return Answer(solution, actions=replaying_actions(instance, solution))
