"""The rows of an evaluation's table: which solvers each one runs, and with which decoder."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..errors import InputError
from ..problem import Instance
from ..solvers.agent_names import run_folders
from ..solvers.base import DECODER_OF_SETTING, Classical, Request, Solver, best_of
from ..solvers.players import Player
from ..solving import SolverLike, check_decoder_is_used, check_suitable, find_solver

Solvers = SolverLike | Sequence[SolverLike] | Mapping[str, SolverLike | Sequence[SolverLike]]


class Run(NamedTuple):
    name: str
    solver: Solver

    @property
    def folders(self) -> list[str]:
        """Where it was trained, if it is an agent."""
        return [] if isinstance(self.solver, Classical) else run_folders(self.name)


@dataclass(frozen=True)
class Entrant:
    name: str
    runs: list[Run]
    """One solver, or the seeds of one experiment."""
    request: Request


def decoder_requests(request: Request, decode: str | Sequence[str] | None) -> list[Request]:
    """One for each decoder. Where there are several, a setting goes to those that take it."""
    names = _as_list(decode)
    if not names or not (decode is None or all(isinstance(name, str) for name in names)):
        raise InputError(f"decode takes a decoder's name or a list of names, not {decode!r}")
    requests = [replace(request, decode=name) for name in dict.fromkeys(names)]
    if len(requests) == 1:
        return requests
    for setting, owner in DECODER_OF_SETTING.items():
        if getattr(request, setting) is not None and owner not in names:
            raise InputError(f"{setting} applies to the decoder {owner}, which is not among these")

    def own(request: Request) -> Request:
        unused: dict[str, Any] = {
            setting: None
            for setting, owner in DECODER_OF_SETTING.items()
            if owner != request.decode
        }
        samples = None if request.decode == "greedy" else request.samples
        return replace(request, samples=samples, **unused)

    return list(map(own, requests))


def entrants_of(
    solvers: Solvers, instances: Sequence[Instance], requests: Sequence[Request]
) -> list[Entrant]:
    """Each has accepted every instance."""
    first, request = instances[0], requests[0]
    if isinstance(solvers, Mapping):
        groups = {name: _group(first, name, given) for name, given in solvers.items()}
    else:
        runs = _runs(first, _as_list(solvers))
        groups = {run.name: [run] for run in runs}
    if not groups:
        raise InputError("an evaluation needs at least one instance and one solver")
    check_decoder_is_used(request, [run.solver for runs in groups.values() for run in runs])

    entrants = []
    plain = Request(request.seconds, request.seed, polish=request.polish)
    for name, runs in groups.items():
        once = len(requests) > 1 and not _takes_decoders(runs[0].solver, first)
        entrants += [Entrant(name, runs, one) for one in ([plain] if once else requests)]
    if len(requests) > 1 and len(entrants) == len(groups):
        raise InputError("several decoders apply to trained agents, and no solver here is one")
    for entrant in entrants:
        for run in entrant.runs:
            check_suitable(run.name, run.solver, instances, entrant.request)
    return entrants


def _as_list(given: object) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _runs(instance: Instance, solvers: Iterable[SolverLike]) -> list[Run]:
    """Two models or functions may share a name; the later ones get a number."""
    named: dict[str, Solver] = {}
    for given in solvers:
        if isinstance(given, list | tuple):
            raise InputError('give a group of runs a name, as in {"mine": ["runs/a", "runs/b"]}')
        name, solver = find_solver(instance, given)
        stem, number = name, 1
        while name in named and not isinstance(given, str | os.PathLike):
            number += 1
            name = f"{stem}-{number}"
        named[name] = solver
    return [Run(*pair) for pair in named.items()]


def _group(instance: Instance, name: object, given: Any) -> list[Run]:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"a solver's name must be text, not {name!r}")
    members = _as_list(given)
    if not members:
        raise InputError(f"the group {name} has no runs")
    counts = Counter(map(_identity, members))
    for member in members:
        if counts[_identity(member)] > 1:  # it would narrow the interval over seeds
            raise InputError(f"the group {name} holds {member} twice")
    runs = _runs(instance, members)
    if len({(_takes_decoders(run.solver, instance), best_of(run.solver)) for run in runs}) > 1:
        raise InputError(
            f"the group {name} must hold one experiment's seeds, not solvers of different kinds"
        )
    return runs


def _identity(solver: object) -> object:
    name = str(solver)
    if os.path.exists(name):
        return os.path.realpath(name)
    return name if isinstance(solver, str) else id(solver)


def _takes_decoders(solver: Solver, instance: Instance) -> bool:
    if isinstance(solver, Player):
        return solver.refuse(instance, Request(decode="sample")) is None
    return not isinstance(solver, Classical)
