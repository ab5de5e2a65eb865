"""One problem with everything that belongs to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..formats.base import Format, SolutionFormat
from ..plans.base import PlanFormat
from ..problem import Instance, Problem, Solution
from ..rendering.scene import View
from ..solvers.base import Answer, Budget, Classical
from ..solvers.oracles.base import Valuation
from ..solvers.oracles.state_graph import ANY_PROBLEM
from ..solvers.random_play import random_play


@dataclass(frozen=True)
class Entry:
    problem: type[Problem]
    heuristics: Mapping[str, Classical]
    """The best one comes first, and also answers to `heuristic`."""
    exact: Classical | None = None
    polish: Callable[[Instance, Solution, Budget], Solution] | None = None
    formats: Sequence[Format] = ()
    solution_format: SolutionFormat | None = None
    """The field's own. Without one, a solution file is a JSON list."""
    plan: PlanFormat | None = None
    """What `--plan` writes."""
    view: View | None = None
    oracle: Valuation = ANY_PROBLEM
    reference: str | None = None
    """A slow heuristic that references use where no exact solver applies, if it can run."""
    relaxation: Callable[[Instance], Instance] | None = None
    """An instance of another problem, whose optimum is the reference, as a bound."""
    hindsight: Classical | None = None
    """Where outcomes are hidden: an exact solver that sees them. It is no policy, so it is not
    among the `solvers`, and its optimum is the reference, as a bound."""
    random: Callable[[Instance, Budget], Answer] = random_play
    default: Classical | None = None
    """For when no solver is named, in place of the usual turns of `exact` and `heuristic`."""
    explain: Callable[[Instance, Answer], Answer] | None = None
    """Adds to any solver's failure why there is no solution, with a proof if one is quick."""
    env_version: int = 0
    built_in: bool = True

    def __post_init__(self) -> None:
        for part in ("exact", "polish") if self.problem.hides_outcomes else ():
            if getattr(self, part) is not None:
                raise InputError(
                    f"{self.problem.name} hides outcomes, so it can have no `{part}`, which would "
                    "gain from hindsight"
                )

    def has_a_rival(self, size: int) -> bool:
        """Whether any solver but random play can give a quick reference."""
        exact = self.exact or self.hindsight
        quick = exact is not None and size <= exact.quick_size
        return quick or list(self.heuristics) != ["random"]

    @property
    def env_id(self) -> str:
        return f"co_gym/{self.problem.__name__}-v{self.env_version}"

    @property
    def solvers(self) -> dict[str, Classical]:
        named = {} if self.exact is None else {"exact": self.exact}
        named["heuristic"] = next(iter(self.heuristics.values()))
        return {**named, **self.heuristics, "random": Classical(self.random)}
