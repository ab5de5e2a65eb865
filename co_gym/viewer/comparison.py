"""Several solvers on one instance, beside the best solution that can be found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..catalog import entry_of
from ..catalog.outside import built_in_base
from ..errors import InputError
from ..evaluation.record import number_text, solver_title
from ..evaluation.statistics import gap, matches, same_value
from ..oracle import Oracle, best_actions
from ..problem import Instance
from ..result import Result, checked
from ..solvers.base import Answer, Explains, Request, Solver
from ..solving import check_suitable, results, solve
from .track import Track

REFERENCE_SECONDS = 2.0


class Comparison:
    def __init__(
        self, instance: Instance, solvers: Sequence[tuple[str, Solver]], request: Request,
        with_human: bool = False,
    ) -> None:  # fmt: skip
        self.instance = instance
        for name, solver in solvers:
            check_suitable(name, solver, [instance], request)
        found = [next(results(name, solver, [instance], request)) for name, solver in solvers]
        self.oracle: Oracle | None
        try:
            self.oracle, self.no_oracle = Oracle(instance), ""
        except InputError as error:
            self.oracle, self.no_oracle = None, f"No regret is shown: {error}."
        self.hindsight = _with_hindsight(instance)
        """The best that one could do who saw the hidden outcomes, if any are hidden."""
        knows_all = None if instance.problem.hides_outcomes else self.oracle
        self.best = self.hindsight or _best(instance, found, knows_all)

        self.human = Track("you", instance, []) if with_human else None
        self.played = [] if self.human is None else [self.human]
        for result, (_, solver) in zip(found, solvers, strict=True):
            track = Track.of(solver_title(result.solver, result.decode, result.best_of), result)
            if not track.actions:
                if self.best.status == "infeasible":
                    raise _infeasible(instance)
                raise InputError(f"{result.solver} found nothing that the environment can replay")
            as_played = result.actions and not request.polish and result.decode != "rebuild"
            if isinstance(solver, Explains) and as_played:
                track.preferences = solver.preferences(instance, result.actions)
            self.judge(track, result)
            self.played.append(track)
        self.reference = None
        best = Track.of("optimum" if self.best.status == "optimal" else "best found", self.best)
        if self.hindsight is not None:
            best.title, best.note = "with hindsight", "No policy could have known what would come."
            best.verdict = _objective_text(self.best)
            best.verdict += ": a bound on every policy" * (self.best.status == "optimal")
            self.reference = best if best.actions else None
        elif best.actions and (with_human or not all(one is self.best for one in found)):
            finder = solver_title(self.best.solver, best_of=self.best.best_of)
            best.verdict, best.note = self._verdict(self.best), f"Found by {finder}."
            self.reference = best

    @property
    def tracks(self) -> list[Track]:
        return self.played + ([] if self.reference is None else [self.reference])

    @property
    def steps(self) -> int:
        return max(len(track.actions) for track in self.played)

    def judge(self, track: Track, result: Result | None = None) -> None:
        """Give a finished track its verdict and its regrets."""
        if result is None:
            failed = track.scene_at(len(track.actions)).state.failed
            solution = (
                None if failed else self.instance.problem.solution(self.instance, track.actions)
            )
            result = checked(self.instance, track.title, Answer(solution, actions=track.actions), 0)
        track.verdict, track.note = self._verdict(result), self.no_oracle
        if track.instance is not self.instance:
            track.note = "No regret is shown: these options cannot build this solution."
        if self.oracle is None or track.instance is not self.instance:
            return
        try:
            track.regrets = self.oracle.regrets(track.actions)
        except InputError as error:
            track.note = f"No regret is shown: {error}."
        for step in np.flatnonzero(track.regrets).tolist():
            track.better[step] = np.flatnonzero(self.oracle.moves(track.actions[:step]).optimal)

    def _verdict(self, result: Result) -> str:
        problem, best = self.instance.problem, self.best
        if result.objective is None:
            return "No feasible solution"
        said = _objective_text(result)
        if best.objective is None:
            return said
        shortfall = gap(result.objective, best.objective, problem.maximize)
        if best is self.hindsight and matches(result, best.objective):
            return f"{said}: as good as with hindsight"
        if best.status == "optimal" and matches(result, best.objective):
            return f"{said}: proved optimal"
        if same_value(result.objective, best.objective):
            return f"{said}: the best found, not proved optimal"
        amount = f"{abs(shortfall):.2%}"
        if not best.objective or amount == "0.00%":
            amount = number_text(abs(result.objective - best.objective))
        target = "the optimum" if best.status == "optimal" else "the best found"
        target = "with hindsight" if best is self.hindsight else target
        return f"{said}: {amount} {'worse' if shortfall > 0 else 'better'} than {target}"


def _objective_text(result: Result) -> str:
    return f"{result.instance.problem.objective_name.capitalize()} {number_text(result.objective)}"


def _with_hindsight(instance: Instance) -> Result | None:
    solver, request = entry_of(instance.problem.name).hindsight, Request(REFERENCE_SECONDS)
    if solver is None or solver.refuse(instance, request):
        return None
    result = next(results("hindsight", solver, [instance], request))
    return result if result.feasible else None


def _infeasible(instance: Instance) -> InputError:
    subject = instance.name or "the instance"
    return InputError(f"{subject} is proved infeasible, so there is no solution to watch")


def _best(instance: Instance, found: Sequence[Result], oracle: Oracle | None) -> Result:
    """A proved result if there is one, and otherwise the best, the earliest among equals."""
    sign = 1 if instance.problem.maximize else -1

    def merit(result: Result) -> tuple[bool, float, bool]:
        objective = -np.inf if result.objective is None else sign * result.objective
        return result.status == "optimal", objective, result.status == "infeasible"

    if not any(result.status == "optimal" for result in found):
        found = [*found, solve(instance, seconds=REFERENCE_SECONDS)]
    best = max(found, key=merit)
    if best.status != "optimal" and oracle is not None:
        with suppress(InputError):  # it has too many states after all
            played = _best_play(instance, oracle)
            # A solver that beats the oracle shows that the env cannot reach every solution.
            if _play_reaches_optimum(instance) and matches(played, best.objective):
                return replace(played, status="optimal", bound=played.objective)
            return max(best, played, key=merit)
    return best


def _best_play(instance: Instance, oracle: Oracle) -> Result:
    actions = best_actions(oracle)
    solution = instance.problem.solution(instance, actions) if actions else None
    return checked(instance, "the oracle", Answer(solution, actions=actions), 0)


def _play_reaches_optimum(instance: Instance) -> bool:
    """A plug-in promises so, and `check_problem` tests it. Some built-in envs leave solutions out:
    those that have no exact solver, and those played under other action options. So do their
    variants."""
    problem, base = instance.problem, built_in_base(type(instance.problem))
    if base is None:
        return True
    usual = all(
        vars(problem)[one] == vars(base.problem())[one] for one in base.problem.action_options
    )
    return type(problem) is not base.problem and base.exact is not None and usual
