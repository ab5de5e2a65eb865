"""Run solvers, and pass all that they claim through the checker."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

import numpy as np

from .capabilities import ideal, remark
from .catalog import CATALOG, entry_of
from .errors import InputError, InvalidSolution, unknown
from .formats.base import PlanFormat, SolutionFormat, Source
from .formats.csv_solution import CSV_SOLUTION, TSV_SOLUTION, is_solution_header, spreadsheet
from .formats.json_solution import JSON_SOLUTION
from .formats.table import has_header
from .problem import Instance, Solution
from .rollouts import replaying_actions
from .solvers.agent_names import PRETRAINED, UNTRAINED, agents_module, names_networks
from .solvers.automatic import automatic
from .solvers.base import Answer, Classical, Request, Solver, best_of
from .solvers.functions import OwnFunction
from .solvers.players import Model, ModelPlayer
from .support.kernels import plain_interrupts
from .support.output import PathLike, check_suffix, suffix_of, write_whole
from .workers.base import HERE, Job, Workers

SolverLike = str | PathLike | Solver | Model | Callable[[Any], Any]
AUTOMATIC = "the default solver"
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
        """Write a table to work from, in the instance's own names. For a shop it has a row for each
        operation, with the columns `job`, `operation`, `machine`, `start` and `end`.

        Args:
            path: A `.csv` or `.tsv` file. As a solver, it gives this solution again.
        """
        instance, plan = self.instance, plan_format(self.instance, path)
        if self.objective is None:
            raise InputError(f"there is no solution to write to {path}")
        rows = plan.rows(instance, instance.problem.from_labels(instance, self.solution))
        separator = "\t" if suffix_of(path) == ".tsv" else ","
        write_whole(path, spreadsheet([plan.columns, *rows], separator))


def solution_text(result: Result, path: PathLike) -> str:
    """In the format that a file of this name would get."""
    assert result.objective is not None
    write = _solution_format(result.instance, path).write
    return write(result.instance, result.solution, result.objective)


@overload
def solve(instance: Instance, solver: SolverLike | None = None, **settings: Any) -> Result: ...
@overload
def solve(
    instance: Sequence[Instance], solver: SolverLike | None = None, **settings: Any
) -> list[Result]: ...
def solve(  # type: ignore[misc]
    instance: Instance | Sequence[Instance],
    solver: SolverLike | None = None,
    *,
    decode: str | None = None,
    samples: int | None = None,
    temperature: float | None = None,
    learning_rate: float | None = None,
    polish: bool = False,
    seconds: float | None = None,
    seed: int = 0,
) -> Result | list[Result]:
    """Solve with a solver's name, an agent, a run folder, a solution file, a `torch.nn.Module`, a
    Stable-Baselines3 model, or a function: from an instance to a solution, or from an observation
    to an action.

    By default `exact` is tried where it has a chance, and then `heuristic`, for 5 s in all.

    Args:
        instance: One instance, which gives one `Result`. A `Dataset` or a list of instances gives
            a list of results, in the same order.
        solver: What to solve with, as above.
        decode: For agents: `greedy`, `sample`, `beam`, `multistart`, `active-search` or `rebuild`.
        samples: The decoder's number of episodes, starts or sweeps, or the beam's width.
        temperature: For `sample`: it divides the logits.
        learning_rate: For `active-search`.
        polish: Whether to improve each solution by local search.
        seconds: The time limit for each instance.
        seed: For solvers that draw random numbers.
    """
    request = Request(seconds, seed, decode, samples, polish, temperature, learning_rate)
    if isinstance(instance, Sequence) and not isinstance(instance, str):
        return list(solve_all(instance, solver, request))
    return next(solve_all([instance], solver, request))


def solve_all(
    instances: Sequence[Instance],
    solver: SolverLike | None,
    request: Request,
    workers: Workers = HERE,
) -> Iterator[Result]:
    """One result an instance, in order. Every mistake is found before the first is solved."""
    instances = list(instances)
    groups: dict[Hashable, list[Instance]] = {}
    keys: list[tuple[str, Solver, Hashable]] = []
    for one, (name, found) in zip(instances, solvers_for(instances, solver, request), strict=True):
        # An agent plays a batch at once, so a batch must be of one kind.
        kind = one.problem, one.size, *map(np.shape, vars(one.data).values())
        keys.append((name, found, one.problem.name if isinstance(found, Classical) else kind))
        groups.setdefault(keys[-1][2], []).append(one)
    running: dict[Hashable, Iterator[Result]] = {}
    for name, found, key in keys:
        if key not in running and isinstance(found, Classical):
            running[key] = results(name, found, groups[key], request, workers)
        elif key not in running:  # to the end, so that only one batch is in memory
            running[key] = iter(list(results(name, found, groups[key], request)))
        yield next(running[key])


def solvers_for(
    instances: Sequence[Instance], solver: SolverLike | None, request: Request
) -> list[tuple[str, Solver]]:
    """Each instance's solver with its name, once it is known that each can be solved."""
    by_problem: dict[str, tuple[str, Solver]] = {}
    for one in instances:
        if not isinstance(one, Instance) or one.problem.name not in by_problem:
            name, found = find_solver(one, solver)
            check_decoder_is_used(request, [found])
            by_problem[one.problem.name] = name, found
        check_suitable(*by_problem[one.problem.name], [one], request)
    return [by_problem[one.problem.name] for one in instances]


def find_solver(instance: Instance, solver: SolverLike | None) -> tuple[str, Solver]:
    """A solver, and the name to report it by."""
    if not isinstance(instance, Instance):
        raise InputError("the instance must come from co_gym.read or co_gym.make_instance")
    entry = entry_of(instance.problem.name)
    if solver is None:
        return AUTOMATIC, entry.default or automatic(entry.heuristics, entry.exact, entry.polish)
    if isinstance(solver, Model):
        solver = ModelPlayer(solver)
    elif callable(solver):
        solver = _callable_solver(solver, instance)
    if isinstance(solver, Solver):
        return str(solver), solver
    name = str(solver)
    if name in entry.solvers:
        return name, entry.solvers[name]
    if names_networks(name):
        return name, agents_module("loading").load(name)
    if os.path.isfile(name):
        return name, Classical(lambda instance, budget: _from_file(name, instance))
    choices = [*entry.solvers, PRETRAINED, UNTRAINED, "a run folder", "a solution file"]
    raise unknown(f"{instance.problem.name} solver", name, choices)


def _callable_solver(given: Callable[..., Any], instance: Instance) -> Solver:
    module = getattr(sys.modules.get("torch.nn"), "Module", ())  # if torch is loaded at all
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class; a solver is an object made from it")
    if isinstance(given, module):
        network = agents_module("outside").Outside.of_network(given)
        if not network.acts_as_a_function(instance):
            return network
    return OwnFunction(given)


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
        result = checked(instance, label, answer, seconds)
        yield replace(result, decode=decode, best_of=best_of(solver))


@plain_interrupts()
def checked(instance: Instance, name: str, answer: Answer, seconds: float) -> Result:
    problem = instance.problem
    if answer.solution is None:
        failure: Literal["infeasible", "unknown"] = "infeasible" if answer.proved else "unknown"
        played = answer.actions or []
        why = "" if answer.proved else answer.reason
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
        others = " and ".join(other for other, entry in CATALOG.items() if entry.plan)
        raise InputError(f"{name} has no plan to write, only a solution; plans are for {others}")
    if suffix_of(path) == ".json":
        raise InputError(f"{path}: a plan is a table; name the file .csv or .tsv")
    check_suffix(path, [".csv", ".tsv"])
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


def _from_file(path: str, instance: Instance) -> Answer:
    solution = read_solution(path, instance)
    return Answer(solution, actions=replaying_actions(instance, solution))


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
