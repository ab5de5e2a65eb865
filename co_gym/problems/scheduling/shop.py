"""Job shops: put each job's operations on machines, in order, so that all is done soonest."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np

from ...arrays import Arrays
from ...errors import InputError, InvalidSolution, whole_number
from ...problem import Instance, Problem, Solution, Structure
from ..inputs import present_rows, scaled
from ..opening import opened
from . import random_shops, shop_moves
from .dispatch import dispatch, workloads
from .following import follow
from .shop_data import MAX_MACHINES, MAX_OPTIONS, names_of, shop_arrays, timetable
from .shop_graph import disjunctive_graph

MOST_MACHINES_UNASKED = 10


@dataclass(frozen=True)
class Shop(Problem):
    """An action starts a job's next operation on a machine, as early as both are free.

    The node rows are the actions' slots, and then the operations. A solution lists a [job,
    machine] pair for each operation, in the order of dispatching: a job's k-th pair is its k-th
    operation.
    """

    maximize = False
    objective_name = "makespan"
    default_size = 10
    max_size = 2000
    generator_options: ClassVar[tuple[str, ...]] = ("machines", "routing")
    training_sizes = (10, 20)
    move_feature_count: ClassVar[int] = shop_moves.COUNT
    one_machine: ClassVar[bool]
    """Whether each operation has one machine, which lets the mask be narrower."""

    machines: int | None = None
    """Of generated shops. By default their number grows with that of the jobs, up to 10."""
    routing: Literal["random", "flow", "mixed"] = "random"
    """With `flow`, every job visits the first half of the machines before the second."""

    def __post_init__(self) -> None:
        if self.machines is not None:
            whole_number("machines", self.machines, 1, MAX_MACHINES)

    def build(
        self,
        jobs: Sequence[Sequence[Any]] | Mapping[Hashable, Sequence[Any]],
    ) -> Instance:
        """Each job is a list of operations. An operation is a (machine, duration) pair or, in a
        flexible shop, a list of them. Machines, and the jobs of a dict, may be names."""
        lists = list(jobs.values() if isinstance(jobs, Mapping) else jobs)
        size = whole_number("the number of jobs", len(lists), 1, self.max_size)
        try:
            operations = [_options(operation) for job in lists for operation in job]
            machines = [machine for options in operations for machine, _ in options]
            durations = [duration for options in operations for _, duration in options]
        except (TypeError, ValueError):
            raise InputError(
                "an operation is a (machine, duration) pair, or a list of them"
            ) from None
        if self.one_machine and any(len(options) > 1 for options in operations):
            raise InputError("an operation has several machines, so this is a flexible-job-shop")
        names = list(
            dict.fromkeys(one.item() if isinstance(one, np.generic) else one for one in machines)
        )
        if all(isinstance(one, int) for one in names):
            names.sort()
        index = {name: number for number, name in enumerate(names)}
        lengths, choices = (np.array(list(map(len, one)), np.int64) for one in (lists, operations))
        data = shop_arrays(
            lengths, choices, [index[one] for one in machines], durations, len(names)
        )
        for kind in names, jobs if isinstance(jobs, Mapping) else ():
            if len(set(map(_text, kind))) < len(kind):
                raise InputError("two names read the same, as 1 and '1' do; rename one")
        labels = None
        if isinstance(jobs, Mapping) or names != list(range(len(names))):
            steps = (step for length in lengths for step in range(length))
            labels = (*(jobs if isinstance(jobs, Mapping) else range(size)), *names, *steps)
        return Instance(self, size, data, labels=labels)

    def structure(self, batch: Arrays) -> Structure:
        return "edges"

    def edges(self, batch: Arrays) -> np.ndarray:
        return disjunctive_graph(batch)

    def prepare(self, batch: Arrays) -> None:
        """Nodes are (1 for a slot and -1 for an operation, least duration, work from there on)."""
        batch.least, batch.work, batch.shares, batch.loads, batch.unit = workloads(
            batch.size, batch.job_starts, batch.option_starts, batch.option_machines,
            batch.option_durations, batch.has_machine.shape[1],
        )  # fmt: skip
        own, width = np.arange(len(batch)), batch.slot_jobs.shape[1]
        slots = present_rows(batch.slot_starts[own, batch.size], width)
        operations = present_rows(batch.job_starts[own, batch.size], batch.least.shape[1])
        batch.present = np.concatenate([slots, operations], axis=1)
        batch.nodes = np.zeros((*batch.present.shape, 3), np.float32)
        batch.nodes[:, :width, 0] = slots
        batch.nodes[:, width:, 0] -= operations
        batch.nodes[:, width:, 1], batch.nodes[:, width:, 2] = (
            scaled(batch.least),
            scaled(batch.work),
        )
        batch.worst = -1 - batch.option_durations.sum(axis=1)

    def start(self, batch: Arrays) -> Arrays:
        count = len(batch)
        state = Arrays(
            mask=np.zeros(batch.slot_jobs.shape, np.bool_),
            # Of a slot: its duration, its start against the makespan so far, and its job's work
            # left. Of an operation: 1 once it is dispatched.
            marks=np.zeros((*batch.present.shape, 3), np.float32),
            context=np.zeros((count, 1), np.float32),  # the share of operations dispatched
            focus=np.full((count, 1), -1),  # the operation dispatched last
            following=batch.job_starts[:, :-1].copy(),  # each job's next operation
            ready=np.zeros((count, batch.job_starts.shape[1] - 1)),
            free=np.zeros(batch.loads.shape),
            loads=batch.loads.copy(),
            makespan=np.zeros(count),
            dispatched=np.zeros(count, np.int64),
        )
        return opened(partial(Shop.step, self), batch, state, -1)

    def step(self, batch: Arrays, state: Arrays, actions: np.ndarray) -> None:
        dispatch(
            self.one_machine, batch.size, batch.job_starts, batch.option_starts, batch.slot_starts,
            batch.slot_jobs, batch.option_machines, batch.option_durations, batch.shares,
            batch.work, batch.unit, state.instance, state.following, state.ready, state.free,
            state.loads, state.makespan, state.dispatched, state.mask, state.marks, state.context,
            state.focus, state.reward, state.done, actions,
        )  # fmt: skip

    def move_features(
        self, batch: Arrays, state: Arrays, rows: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        return shop_moves.move_features(
            batch.size, batch.job_starts, batch.option_starts, batch.slot_starts, batch.slot_jobs,
            batch.option_machines, batch.option_durations, batch.shares, batch.least, batch.work,
            batch.unit, state.instance, state.following, state.ready, state.free, state.loads,
            rows, actions,
        )  # fmt: skip

    def check(self, instance: Instance, solution: Solution) -> float:
        return float(timetable(instance, solution).ends.max())

    def solution(self, instance: Instance, actions: Sequence[int]) -> Solution:
        data, slots = instance.data, np.array(actions, np.int64)
        jobs = data.slot_jobs[slots]
        by_job, steps = np.argsort(jobs, kind="stable"), np.zeros(len(jobs), np.int64)
        steps[by_job] = np.arange(len(jobs)) - np.searchsorted(jobs[by_job], jobs[by_job])
        options = data.option_starts[data.job_starts[jobs] + steps] + slots - data.slot_starts[jobs]
        return np.column_stack([jobs, data.option_machines[options]]).tolist()

    def actions(self, instance: Instance, solution: Solution) -> list[int]:
        """Where the mask rules the solution out, these build one that is at least as good."""
        data, times = instance.data, timetable(instance, solution)
        by_start = np.lexsort((times.positions, times.starts))
        for order, insist in (times.positions.argsort(), True), (by_start, False):
            actions = follow(
                self.one_machine, data.job_starts, data.option_starts, data.slot_starts,
                data.slot_jobs, data.option_machines, data.option_durations, len(data.has_machine),
                order, times.options, insist,
            )  # fmt: skip
            if len(actions):
                break
        return actions.tolist()

    def playable(self, instance: Instance, solution: Solution) -> Solution:
        """A solution at least as good that the env can replay. Solvers end with this."""
        return self.solution(instance, self.actions(instance, solution))

    def candidates(self, instance: Instance) -> Iterable[Solution]:
        """Every order of dispatching by starting time, less those that cannot beat the last."""
        data, best = instance.data, [np.inf]

        def extend(
            pairs: list[Any], following: Any, ready: Any, free: Any, now: float
        ) -> Iterator[Any]:
            if (following == data.job_starts[1:]).all():
                best[0] = ready.max()
                yield pairs
            for job in np.flatnonzero(following < data.job_starts[1:]):
                for option in range(*data.option_starts[following[job] :][:2]):
                    machine = data.option_machines[option]
                    start = max(ready[job], free[machine])
                    end = start + data.option_durations[option]
                    if start >= now and max(end, ready.max()) < best[0]:
                        after = following.copy(), ready.copy(), free.copy()
                        after[0][job] += 1
                        after[1][job] = after[2][machine] = end
                        yield from extend([*pairs, [job, machine]], *after, start)

        idle = np.zeros(instance.size), np.zeros(len(data.has_machine))
        return extend([], data.job_starts[:-1].copy(), *idle, 0.0)

    def to_labels(self, instance: Instance, solution: Solution) -> Solution:
        if instance.labels is None:
            return np.asarray(solution).tolist()
        jobs, machines, _ = names_of(instance)
        return [[jobs[job], machines[machine]] for job, machine in solution]

    def from_labels(self, instance: Instance, solution: Solution) -> Solution:
        if instance.labels is None:
            return solution
        # By their text, since a CSV file cannot tell the job "7" from the machine 7.
        jobs, machines = (
            {_text(name): at for at, name in enumerate(one)} for one in names_of(instance)[:2]
        )
        try:
            return [[jobs[_text(job)], machines[_text(machine)]] for job, machine in solution]
        except KeyError as error:
            raise InvalidSolution(f"{error} is not a job or a machine of this shop") from None
        except (TypeError, ValueError):
            raise InvalidSolution("a solution is a list of [job, machine] pairs") from None


@dataclass(frozen=True)
class JobShop(Shop):
    """Each operation has one machine, so an action is a job."""

    name = "job-shop"
    one_machine = True

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        # The smallest get fewer machines, so that every schedule of them can be tried.
        machines = self.machines or min(size, MOST_MACHINES_UNASKED if size > 4 else 3)
        _check_generated(count, size * machines)
        return random_shops.job_shops(rng, count, size, machines, self.routing)


@dataclass(frozen=True)
class FlexibleJobShop(Shop):
    """An operation may have several machines, each with a duration of its own."""

    name = "flexible-job-shop"
    one_machine = False
    generator_options = ("machines", "routing", "choices")

    choices: int = 5
    """The most machines that a generated operation has."""

    def __post_init__(self) -> None:
        super().__post_init__()
        whole_number("choices", self.choices, 1, MAX_MACHINES)

    def generate(self, rng: np.random.Generator, count: int, size: int) -> Arrays:
        machines = self.machines or min(max(2, size // 2), MOST_MACHINES_UNASKED)
        _check_generated(count, size * machines**2)
        return random_shops.flexible_shops(rng, count, size, machines, self.routing, self.choices)


def _check_generated(count: int, options: int) -> None:
    if options > MAX_OPTIONS or count * options > 50 * MAX_OPTIONS:
        raise InputError("these shops would be too large; use fewer of them, or fewer machines")


def _text(name: Any) -> str:
    return str(tuple(name) if isinstance(name, list) else name)  # JSON turns a tuple into a list


def _options(operation: Any) -> list[Any]:
    if isinstance(operation, Mapping):
        return list(operation.items())
    several = len(operation) == 0 or isinstance(operation[-1], list | tuple | np.ndarray)
    return list(operation) if several else [operation]
