"""The conformance suite: does a problem's transition play the game that its checker scores?"""

import copy
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from .arrays import Arrays
from .capabilities import DescribesMoves
from .catalog import make_problem
from .errors import InputError, InvalidSolution
from .peeking import check_no_peeking
from .problem import Instance, Problem, stack
from .rollouts import Rollouts, legal_moves, renumber, replay
from .support.options import configure

MAX_TRAJECTORIES = 200_000
MAX_STEPS_PER_ACTION = 10
PLAYED_SIZES = (1, 2, 7, 37)


def check_problem(
    problem: str | type[Problem], sizes: Sequence[int] = (1, 2, 3, 4), **options: Any
) -> None:
    """Raise AssertionError, naming the fault, unless a problem meets the contract.

    At each of `sizes`, which must be tiny, every masked trajectory of a few instances is played and
    compared with the checker and with brute force. Larger and padded instances get random play.
    Where outcomes are hidden, neither the observations nor the registered solvers may peek at them.

    Args:
        problem: A registered name, or a subclass of `Problem`.
        sizes: The tiny sizes to check exhaustively.
        **options: The problem's own options.
    """
    if isinstance(problem, str):
        rules = make_problem(problem, options)
    else:
        rules = configure(problem(), options, "option")
    for size in sizes:
        for instance in rules.test_instances(0, 4, size):
            check_exhaustively(instance)
    for size in PLAYED_SIZES:
        _check_generator(rules, size)
        _check_padded_play(rules.test_instances(1, 2, size) + rules.test_instances(1, 1, size + 3))
    if rules.hides_outcomes:
        check_no_peeking(rules)


def check_exhaustively(instance: Instance, dead_ends: bool = False) -> float | None:
    """Play every masked trajectory, and return the best objective; None if there is none."""
    problem, better = instance.problem, max if instance.problem.maximize else min
    rollouts = Rollouts.of([instance])
    before = copy.deepcopy(rollouts.batch)
    histories, reached = np.zeros((1, 0), np.int64), []
    while len(histories):
        _check_state(rollouts, instance, histories.shape[1])
        rows, actions = np.nonzero(rollouts.state.mask)
        if len(rows) > MAX_TRAJECTORIES:
            raise InputError(f"size {instance.size} has too many trajectories; name smaller sizes")
        rollouts.state = state = rollouts.state.take(rows)
        histories = np.column_stack([histories[rows], actions])
        rollouts.step(np.ascontiguousarray(actions))
        for row in np.flatnonzero(state.done).tolist():
            if not (dead_ends and state.failed[row]):
                reached.append(_check_episode(rollouts, row, instance, histories[row].tolist()))
        running = np.flatnonzero(~state.done)
        rollouts.state, histories = state.take(running), histories[running]
    _expect(_same(before, rollouts.batch), instance, "step changed the batch, which rollouts share")

    valid = []
    for candidate in problem.candidates(instance):
        with suppress(InvalidSolution):
            valid.append(problem.check(instance, candidate))
    best, optimum = better(reached, default=None), better(valid, default=None)
    agree = best == optimum if best is None or optimum is None else _close(best, optimum)
    _expect(
        agree,
        instance,
        f"the optimum is unreachable, or missing from `candidates`: masked play reaches {best}, "
        f"and brute force {optimum}",
    )
    return best


def _check_episode(rollouts: Rollouts, row: int, instance: Instance, actions: list[int]) -> float:
    problem, state = instance.problem, rollouts.state
    _expect(not state.failed[row], instance, f"the legal actions {actions} reach a dead end")
    try:
        objective = problem.check(instance, problem.solution(instance, actions))
    except InvalidSolution as error:
        raise _fault(
            instance, f"the mask allows {actions}, but the checker says: {error}"
        ) from None
    total, wanted = state.total[row], objective if problem.maximize else -objective
    message = f"the rewards of {actions} add up to {total}, but the checker gives {wanted}"
    _expect(_close(total, wanted), instance, message)
    worst = rollouts.batch.worst[state.instance[row]]
    _expect(worst < total, instance, f"`worst` is {worst}, not below the feasible return {total}")
    return objective


def _check_state(rollouts: Rollouts, instance: Instance, steps: int) -> None:
    batch, state = rollouts.batch, rollouts.state
    numbers = {"nodes": batch.nodes, "context": state.context}
    if hasattr(state, "marks"):
        numbers["marks"] = state.marks
    if rollouts.structure == "edges":
        numbers["edges"] = rollouts.edges()
    if isinstance(problem := rollouts.problem, DescribesMoves):
        rows, actions = legal_moves(state)
        if len(rows):
            numbers["move_features"] = found = problem.move_features(batch, state, rows, actions)
            wanted = len(rows), problem.move_feature_count
            _expect(found.shape == wanted, instance, f"`move_features` must have shape {wanted}")
    for name, array in numbers.items():
        in_range = array.dtype == np.float32 and (np.abs(array) <= 1).all()
        _expect(in_range, instance, f"`{name}` must be float32 from -1 to 1")
    in_range = (state.focus >= -1).all() and (state.focus < batch.present.shape[1]).all()
    _expect(
        state.focus.dtype == np.int64 and in_range, instance, "`focus` must be int64 rows or -1"
    )
    _expect(state.mask.dtype == batch.present.dtype == np.bool_, instance, "masks must be bool")
    _expect(state.mask.any(axis=1).all(), instance, "a running episode has no legal action")
    limit = MAX_STEPS_PER_ACTION * state.mask.shape[1]
    _expect(steps <= limit, instance, f"an episode is still running after {limit} steps")


def _check_generator(problem: Problem, size: int) -> None:
    first, again = (problem.draw(np.random.default_rng(0), 3, size) for _ in range(2))
    instances = problem.unstack(first, size)
    _expect(_same(first, again), instances[0], "`generate` must draw only from its `rng`")
    shapes = {
        (rollouts.batch.nodes.shape, rollouts.state.mask.shape)
        for rollouts in (Rollouts.of([one]) for one in problem.test_instances(0, 5, size))
    }
    _expect(len(shapes) == 1, instances[0], "node rows and actions must depend on the size alone")


def _check_padded_play(instances: list[Instance]) -> None:
    """Random play in one padded batch must match the same play of each instance alone."""
    problem, rng = instances[0].problem, np.random.default_rng(0)
    padded, alone = Rollouts(problem, stack(instances)), [Rollouts.of([one]) for one in instances]
    count = padded.state.mask.shape[1]
    histories: list[list[int]] = [[] for _ in instances]
    while not padded.state.done.all():
        _check_state(padded, instances[-1], max(map(len, histories)))
        seen = padded.observe()
        actions = np.array([rng.choice(np.flatnonzero(mask)) for mask in padded.state.mask])
        for row, (instance, own) in enumerate(zip(instances, alone, strict=True)):
            if padded.state.done[row]:
                continue
            own_count, own_seen = own.state.mask.shape[1], own.observe_only()
            legal = np.flatnonzero(seen["action_mask"][row]).tolist()
            legal = [renumber(problem, action, count, own_count) for action in legal]
            same_moves = legal == np.flatnonzero(own.state.mask[0]).tolist()
            _expect(same_moves, instance, "padding changes the legal actions")
            present, nodes = seen["present"][row], seen["nodes"][row]
            same_view = np.allclose(seen["context"][row], own_seen["context"], atol=1e-6)
            same_view &= (
                nodes[present].shape == own_seen["nodes"].shape and not nodes[~present].any()
            )
            same_view = same_view and np.allclose(nodes[present], own_seen["nodes"], atol=1e-6)
            if isinstance(problem, DescribesMoves):
                moves = padded.moves()[row, seen["action_mask"][row]], own.moves()[0, legal]
                same_view = same_view and np.allclose(*moves, atol=1e-6)
            _expect(same_view, instance, "padding changes the observation, or is not zero")
            histories[row].append(renumber(problem, int(actions[row]), count, own_count))
            own.step(np.array(histories[row][-1:]))
        padded.step(actions)
        same_ends = padded.state.done.tolist() == [own.state.done[0] for own in alone]
        _expect(same_ends, instances[0], "padding changes when an episode ends")
    _check_state(padded, instances[-1], 0)
    for row, (instance, history) in enumerate(zip(instances, histories, strict=True)):
        _check_episode(padded, row, instance, history)
        _check_replay(instance, history)


def _check_replay(instance: Instance, history: list[int]) -> None:
    """What play has built, `actions` must be able to build again."""
    solution = instance.problem.solution(instance, history)
    again = instance.problem.actions(instance, solution)
    rollouts = replay(instance, again)
    finished = rollouts.state.done[0] and not rollouts.state.failed[0]
    _expect(finished, instance, f"`actions` gives {again}, which does not build {solution}")
    _check_episode(rollouts, 0, instance, again)


def _same(first: Arrays, second: Arrays) -> bool:
    return all(np.array_equal(array, getattr(second, name)) for name, array in vars(first).items())


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-9)


def _fault(instance: Instance, message: str) -> AssertionError:
    return AssertionError(f"{instance.problem.name}, size {instance.size}: {message}")


def _expect(condition: Any, instance: Instance, message: str) -> None:
    if not condition:
        raise _fault(instance, message)
