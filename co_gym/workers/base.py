"""Where a solver runs: in this process, or in others that are each sent a few instances."""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..problem import Instance, Solution
from ..solvers.base import Answer, Budget, Request, Solver
from ..support.kernels import plain_interrupts

WARM_UP_SECONDS = 0.05

Timed = tuple[Answer, float]
"""An answer, and the seconds that it took."""


@dataclass(frozen=True)
class Job:
    """What to do with each instance."""

    solver: Solver
    request: Request
    polish: Callable[[Instance, Solution, Budget], Solution] | None = None

    def run(self, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        request, began = self.request, time.perf_counter()
        answers = self.solver.answers(instances, request)
        with plain_interrupts():
            for one, answer in zip(instances, answers, strict=True):
                if self.polish and answer.solution is not None and not answer.proved:
                    budget = request.budget()
                    polished = self.polish(one, answer.solution, budget)
                    answer = replace(answer, solution=polished, actions=None)
                yield answer, time.perf_counter() - began
                began = time.perf_counter()

    def run_singly(self, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        """With no two instances at once, so that each one's seconds are its own."""
        for instance in instances:
            yield from self.run([instance])


class Workers:
    """This process alone, where a solver may use threads of its own."""

    elsewhere = False
    """Whether other processes do the work. Those warm themselves up."""

    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        """One answer an instance, in order."""
        return job.run(instances)

    def close(self) -> None:
        """End whatever was started, finished or not."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class OneAtATime(Workers):
    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        return job.run_singly(instances)


HERE = Workers()
