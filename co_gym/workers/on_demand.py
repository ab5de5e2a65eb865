"""Local workers that start only once the work has shown that they will pay."""

from collections.abc import Generator, Sequence

from ..problem import Instance
from ..solvers import clock
from ..solvers.base import Classical
from .base import Job, Timed, Workers
from .processes import Processes
from .tasks import Unsendable

PATIENCE_SECONDS = 3.0
"""A little more than workers take to start."""
LEAST_SECONDS_EACH = 0.001
"""A quicker instance costs as much to send as to solve."""
MOST_PROCESSES = 8
"""Each needs the solver's memory, and nobody asked for them."""


class OnDemand(Workers):
    def __init__(self, cores: int) -> None:
        self._processes = Processes(max(1, min(cores, MOST_PROCESSES)))
        self._possible = cores > 1
        self._seconds, self._solved = 0.0, 0

    def run(self, job: Job, instances: Sequence[Instance]) -> Generator[Timed, None, None]:
        if isinstance(job.solver, Classical) and job.solver.uses_threads(instances):
            yield from job.run(instances)
            return
        done = 0
        while done < len(instances):
            if self._pays:
                try:
                    for timed in self._processes.run(job, instances[done:]):
                        done += 1
                        yield timed
                except Unsendable:  # it worked without workers, and must go on working
                    self._possible = False
                    self._processes.close()
            else:
                began = clock.now()
                (timed,) = job.run([instances[done]])
                self._seconds += clock.now() - began
                self._solved += 1
                done += 1
                yield timed

    def close(self) -> None:
        self._processes.close()

    @property
    def _pays(self) -> bool:
        enough = max(PATIENCE_SECONDS, LEAST_SECONDS_EACH * self._solved)
        return self._possible and self._seconds > enough
