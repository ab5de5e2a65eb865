"""A shop as a model for CP-SAT, of the optional OR-Tools."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any

import numpy as np

from ...support.pauses import paused
from ..base import CORES, Budget
from .floor import Floor, Schedule
from .sequences import empty_sequences, load

LONGEST = 1e9
"""CP-SAT takes whole numbers. Any others are scaled until the makespan is this, and rounded down,
which keeps its bound true."""
MOST_FOR_ONE_THREAD = 150
"""Up to this many operations one search alone is quickest to a proof."""


def is_modelled_exactly(floor: Floor, makespan: float) -> bool:
    return floor.whole and makespan <= LONGEST


def by_cp_sat(
    floor: Floor, start: Schedule, bound: float, budget: Budget
) -> tuple[Schedule, float]:
    """A schedule and a bound that are no worse than those given."""
    with paused():
        from ortools.sat.python import cp_model

    scale = 1.0 if is_modelled_exactly(floor, start.makespan) else LONGEST / start.makespan
    capped = np.minimum(floor.durations, 2 * start.makespan)  # a longer one is as useless
    durations = np.floor(capped * (scale if scale == 1 else scale * (1 - 1e-15)))
    model = cp_model.CpModel()
    starts, taken = _describe(
        model, floor._replace(durations=durations), start, bound * (scale == 1)
    )

    solver = cp_model.CpSolver()
    settings = solver.parameters
    settings.max_time_in_seconds, settings.random_seed = budget.left, budget.seed % 2**31
    settings.catch_sigint_signal, settings.use_strong_propagation_in_disjunctive = False, True
    settings.num_workers = 1 if len(floor.jobs) <= MOST_FOR_ONE_THREAD else min(CORES, 8)
    if len(floor.durations) == len(floor.jobs):  # with no machines to choose, an LP only slows it
        settings.linearization_level = 0
        settings.subsolvers.append("no_lp")
    status = _solve_interruptibly(solver, model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return start, bound

    options = np.flatnonzero([solver.boolean_value(one) for one in taken])
    times = np.array([solver.value(one) for one in starts])
    order = np.lexsort((times + durations[options], times))
    found = Schedule(order, options, float(_ends(floor, order, options).max()))
    best = found if found.makespan < start.makespan else start
    return best, max(bound, solver.best_objective_bound / scale)


def _describe(model: Any, floor: Floor, known: Schedule, bound: float) -> tuple[list[Any], ...]:
    """Fill the model, with the `known` schedule as its hint. Returns each operation's start, and
    for each option whether it is taken."""
    ends = _ends(floor, known.order, known.options).astype(np.int64).tolist()
    durations, horizon = floor.durations.astype(np.int64).tolist(), max(ends)

    def variable(low: int, high: int, hint: int) -> Any:
        model.add_hint(new := model.new_int_var(low, high, ""), hint)
        return new

    makespan = variable(int(bound), horizon, horizon)
    starts, finishes, taken = [], [], list[Any]()
    intervals: list[list[Any]] = [[] for _ in range(floor.machine_count)]
    loads: list[list[Any]] = [[] for _ in range(floor.machine_count)]
    for operation, (first, last) in enumerate(pairwise(floor.option_starts.tolist())):
        chosen = int(known.options[operation])
        starts.append(start := variable(0, horizon, ends[operation] - durations[chosen]))
        if last - first == 1:
            length = durations[first]
            taken.append(True)
            intervals[floor.machines[first]].append(
                model.new_fixed_size_interval_var(start, length, "")
            )
        else:
            own = durations[first:last]
            length = variable(min(own), max(own), durations[chosen])
            for option in range(first, last):
                taken.append(there := variable(0, 1, int(option == chosen)))
                model.add(length == durations[option]).only_enforce_if(there)
                intervals[floor.machines[option]].append(
                    model.new_optional_fixed_size_interval_var(start, durations[option], there, "")
                )
            model.add_exactly_one(taken[first:])
        for option in range(first, last):
            loads[floor.machines[option]].append(durations[option] * taken[option])
        finishes.append(start + length)
    for first, last in pairwise(floor.job_starts.tolist()):
        for finish, later in zip(
            finishes[first:last], [*starts[first + 1 : last], makespan], strict=True
        ):
            model.add(finish <= later)
    for own, load_terms in zip(intervals, loads, strict=True):
        model.add_no_overlap(own)
        model.add(sum(load_terms) <= makespan)  # implied, but it gives flexible shops their bound
    model.minimize(makespan)
    return starts, taken


def _ends(floor: Floor, order: np.ndarray, options: np.ndarray) -> np.ndarray:
    graph = empty_sequences(floor)
    load(floor, graph, order, options)
    return graph.ends[:-1]


def _solve_interruptibly(solver: Any, model: Any) -> Any:
    """On another thread, so that this one sees Ctrl-C."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(solver.solve, model)
        try:
            while not running.done():
                wait([running], 0.1)
        finally:
            while not running.done():  # a search that has not yet begun would miss one call
                solver.stop_search()
                wait([running], 0.01)
    return running.result()
