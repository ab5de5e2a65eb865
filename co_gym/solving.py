"""Run solvers, and pass all that they claim through the checker."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, overload

import numpy as np

from .catalog import entry_of
from .errors import InputError, unknown
from .problem import Instance
from .result import Result, checked, read_solution
from .rollouts import replaying_actions
from .solvers.agent_names import PRETRAINED, UNTRAINED, agents_module, names_networks
from .solvers.automatic import automatic
from .solvers.base import Answer, Classical, Request, Solver, best_of
from .solvers.functions import OwnFunction
from .solvers.players import Model, ModelPlayer
from .support.output import PathLike
from .workers.base import HERE, Job, Workers

SolverLike = str | PathLike | Solver | Model | Callable[[Any], Any]
AUTOMATIC = "the default solver"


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
    if name == "exact" and instance.problem.hides_outcomes:
        raise InputError(
            f"{instance.problem.name} has no exact solver, since one would have to see the future; "
            f"its solvers are {', '.join(entry.solvers)}"
        )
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
    entry = entry_of(instances[0].problem.name)
    found = workers.run(Job(solver, request, entry.polish if request.polish else None), instances)
    for instance, (answer, seconds) in zip(instances, found, strict=True):
        if answer.solution is None and entry.explain:
            answer = entry.explain(instance, answer)
        label, decode = name, answer.method
        if name == AUTOMATIC:
            label, decode = str(answer.method), None
        label += "+polish" * request.polish
        result = checked(instance, label, answer, seconds)
        yield replace(result, decode=decode, best_of=best_of(solver))


def _from_file(path: str, instance: Instance) -> Answer:
    solution = read_solution(path, instance)
    return Answer(solution, actions=replaying_actions(instance, solution))
