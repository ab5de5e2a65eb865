"""The steps of a tabu search on a critical path.

A block is a run of the path on one machine. A move takes an operation to either end of its block,
or an end into the block (N7 of Zhang et al. 2007), or an operation to another machine (Mastrolilli
and Gambardella 2000). Each is judged by the longest path through what it moves, estimated from the
present heads and tails. It is tabu if it undoes a recent change of order or of machine.
"""

from typing import Any, NamedTuple

import numpy as np

from ...support.kernels import PLAIN, kernel
from .floor import Floor
from .sequences import Sequences, may_lead_to, move

PAIR_SLOTS = 2**15
TENURE = 6
"""A ban lasts from this many steps to twice as many."""
SAMPLED = 40
"""Of a longer block or path, about this many operations are tried in a step."""


class Memory(NamedTuple):
    pairs: np.ndarray  # (PAIR_SLOTS,): the step until which two operations may not be in that order
    options: np.ndarray  # (E,): the step until which an option may not be taken again
    path: np.ndarray  # (K,), scratch
    best_order: np.ndarray  # (K,)
    best_options: np.ndarray  # (K,)


class Choice(NamedTuple):
    estimate: float
    ties: int
    operation: Any  # these three are np.int64
    option: Any
    behind: Any


@kernel(**PLAIN)
def take_steps(
    floor: Floor, graph: Sequences, memory: Memory, rng: np.random.Generator, first_step: int,
    steps: int, blind_steps: int, best: float, enough: float,
) -> float:  # fmt: skip
    """Returns the best makespan so far, whose schedule is in `memory`. The first `blind_steps`
    take a random move. It stops at a makespan that is `enough`."""
    flexible = len(floor.durations) > len(floor.jobs)
    for step in range(first_step, first_step + steps + 1):
        makespan, start = _critical_path(floor, graph, memory.path, rng)
        if makespan < best:
            best = makespan
            for index in range(len(graph.order)):
                memory.best_order[index] = graph.order[index]
                memory.best_options[index] = graph.options[index]
        if best <= enough or step == first_step + steps:
            break
        path, blind = memory.path[start:], step < first_step + blind_steps
        while True:
            choice = _best_shift(graph, memory, path, rng, step, best, blind)
            if flexible:
                choice = _best_transfer(floor, graph, memory, path, rng, step, best, blind, choice)
            if choice.ties or blind:
                break
            blind = True  # all are tabu
        if choice.ties:
            _forbid_return(graph, memory, choice, step, rng.random())
            move(floor, graph, choice.operation, choice.option, choice.behind)
    return best


@kernel(**PLAIN)
def _critical_path(
    floor: Floor, graph: Sequences, path: np.ndarray, rng: np.random.Generator
) -> tuple[float, int]:
    """Write a random one at the end of `path`. Returns its length, and where it begins there."""
    ends, none = graph.ends, len(path)
    makespan, ties, at = -1.0, 0, none
    for job in range(1, len(floor.job_starts)):
        last = floor.job_starts[job] - 1
        if ends[last] >= makespan:
            makespan, ties = ends[last], ties + 1 if ends[last] == makespan else 1
            at = last if ties == 1 or rng.random() * ties < 1 else at
    start = none
    while at != none:
        start -= 1
        path[start], by_job, by_machine = at, graph.job_before[at], graph.before[at]
        if ends[by_job] == ends[by_machine]:
            at = by_job if by_machine == none or rng.random() < 0.5 else by_machine
        else:
            at = by_job if ends[by_job] > ends[by_machine] else by_machine
    return makespan, start


@kernel(**PLAIN)
def _best_shift(
    graph: Sequences, memory: Memory, path: np.ndarray, rng: np.random.Generator, step: int,
    best: float, blind: bool,
) -> Choice:  # fmt: skip
    choice, last = Choice(np.inf, 0, 0, 0, 0), -1
    while last + 1 < len(path):
        first = last = last + 1
        while last + 1 < len(path) and graph.after[path[last]] == path[last + 1]:
            last += 1
        # Only a change at the joint with another block can shorten the path.
        for side in range(int(first == 0), 1 + int(last + 1 < len(path))):
            end, inwards = (last, -1) if side else (first, 1)
            for distance in range(1, last - first + 1 - int(side and first > 0)):
                if distance > SAMPLED // 2 and rng.random() * (last - first) > SAMPLED:
                    continue
                for way in range(1 + int(distance > 1)):
                    inner = end + inwards * distance
                    source, target = (inner, end) if way else (end, inner)
                    estimate = _shifted(graph, path, source, target, choice.estimate + blind * best)
                    if estimate == np.inf or not (
                        blind or estimate < best or _is_free(memory, path, source, target, step)
                    ):
                        continue
                    operation = path[source]
                    behind = path[target] if target > source else graph.before[path[target]]
                    choice = _better(
                        choice, best if blind else estimate, operation, graph.options[operation],
                        behind, rng,
                    )  # fmt: skip
    return choice


@kernel(inline="always")
def _shifted(graph: Sequences, path: np.ndarray, source: int, target: int, most: float) -> float:
    """The estimate once `path[source]` is at `target`; inf if above `most`, or if unsafe."""
    moved, forwards = path[source], target > source
    if forwards and may_lead_to(graph, graph.job_after[moved], path[target]):
        return np.inf
    if not forwards and may_lead_to(graph, path[target], graph.job_before[moved]):
        return np.inf
    low, high = min(source, target), max(source, target)
    time, estimate = graph.ends[graph.before[path[low]]], 0.0
    for place in range(low, high + 1):
        one = moved if place == target else path[place + 1 if forwards else place - 1]
        time = max(time, graph.ends[graph.job_before[one]]) + graph.lengths[one]
        estimate = max(estimate, time + graph.reach[graph.job_after[one]])
        if estimate > most:
            return np.inf
    estimate = max(estimate, time + graph.reach[graph.after[path[high]]])
    return np.inf if estimate > most else estimate


@kernel(**PLAIN)
def _best_transfer(
    floor: Floor, graph: Sequences, memory: Memory, path: np.ndarray, rng: np.random.Generator,
    step: int, best: float, blind: bool, choice: Choice,
) -> Choice:  # fmt: skip
    """The better of `choice` and the best move to another machine."""
    ends, reach, none = graph.ends, graph.reach, len(graph.order)
    for operation in path:
        if len(path) > SAMPLED and rng.random() * len(path) > SAMPLED:
            continue
        earlier, later = graph.job_before[operation], graph.job_after[operation]
        for option in range(floor.option_starts[operation], floor.option_starts[operation + 1]):
            if option == graph.options[operation]:
                continue
            shortest, place = np.inf, none
            behind: Any = np.uint32(none)
            ahead = graph.firsts[floor.machines[option]]
            while True:
                around = max(ends[earlier], ends[behind]) + max(reach[later], reach[ahead])
                # Before an operation that ends by the time this one is ready, no place is better.
                if around < shortest and (ahead == none or ends[ahead] > ends[earlier]):
                    if may_lead_to(graph, later, behind):
                        break
                    if not may_lead_to(graph, ahead, earlier):
                        shortest, place = around, behind
                if ahead == none or (reach[ahead] <= reach[later] and shortest < np.inf):
                    break
                behind, ahead = ahead, graph.after[ahead]
            estimate = shortest + floor.durations[option]
            if estimate < np.inf and (blind or memory.options[option] <= step):
                choice = _better(choice, best if blind else estimate, operation, option, place, rng)
    return choice


@kernel(**PLAIN)
def _better(
    choice: Choice, estimate: float, operation: int, option: int, behind: int,
    rng: np.random.Generator,
) -> Choice:  # fmt: skip
    """Each of several equal moves is as likely to be kept."""
    if estimate > choice.estimate:
        return choice
    ties = choice.ties + 1 if estimate == choice.estimate else 1
    if ties == 1 or rng.random() * ties < 1:
        return Choice(estimate, ties, np.int64(operation), np.int64(option), np.int64(behind))
    return Choice(estimate, ties, choice.operation, choice.option, choice.behind)


@kernel(inline="always")
def _slot(first: int, second: int) -> int:
    """Pairs that share a slot share their ban, which does no harm."""
    return (first * 20_011 + second) & (PAIR_SLOTS - 1)


@kernel(**PLAIN)
def _is_free(memory: Memory, path: np.ndarray, source: int, target: int, step: int) -> bool:
    for place in range(source + 1, target + 1):
        if memory.pairs[_slot(path[place], path[source])] > step:
            return False
    for place in range(target, source):
        if memory.pairs[_slot(path[source], path[place])] > step:
            return False
    return True


@kernel(**PLAIN)
def _forbid_return(
    graph: Sequences, memory: Memory, choice: Choice, step: int, chance: float
) -> None:
    _, _, moved, option, behind = choice
    until, one = step + int(TENURE * (1 + chance)), moved
    if option != graph.options[moved]:
        memory.options[graph.options[moved]] = until
    elif behind != len(graph.order) and graph.positions[behind] > graph.positions[moved]:
        while one != behind:
            one = graph.after[one]
            memory.pairs[_slot(moved, one)] = until
    else:
        while graph.before[one] != behind:
            one = graph.before[one]
            memory.pairs[_slot(one, moved)] = until
