"""The check that nobody sees what a problem has yet to reveal.

Two instances that agree up to a moment must look the same, and be played the same, up to it.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .capabilities import DescribesMoves, DrawsFutures, sparse_edges
from .catalog import CATALOG
from .problem import Instance, Problem
from .rollouts import Rollouts
from .solvers.base import Request
from .solving import AUTOMATIC, SolverLike, find_solver, solve

WATCHED_SIZES, SOLVED_SIZES = (2, 4, 7, 20), (4, 9)
INSTANCES, MOMENTS = 3, 6
"""For each size, and for each episode."""
LOG = logging.getLogger("co_gym")  # unlike a warning, `-W error` cannot make it fatal


def check_no_peeking(problem: Problem) -> None:
    """Of the problem's own transition and, if it is registered, of its solvers."""
    if not isinstance(problem, DrawsFutures):
        LOG.warning(
            "co-gym: %s has no `other_future`, so check_problem could not check that its "
            "observations and solvers keep from peeking at hidden outcomes",
            problem.name,
        )
        return
    check_observations(_instances(problem, WATCHED_SIZES))
    entry = CATALOG.get(problem.name)
    if entry is not None and entry.problem is type(problem):
        solvers: dict[str, SolverLike | None] = {name: name for name in entry.solvers}
        del solvers["heuristic"]  # it has a name of its own too
        if entry.default is not None:
            solvers[AUTOMATIC] = None
        check_decisions(_instances(problem, SOLVED_SIZES), solvers)


def check_observations(instances: Sequence[Instance]) -> None:
    rng, differs = np.random.default_rng(0), False
    for instance in instances:
        rollouts, actions = Rollouts.of([instance]), list[int]()
        while not rollouts.state.done[0]:
            actions.append(int(rng.choice(np.flatnonzero(rollouts.state.mask[0]))))
            rollouts.step(np.array(actions[-1:]))
        seen = list(_views(instance, actions))
        for moment, other in _other_futures(instance, actions, len(actions), rng):
            differs |= other.content_hash() != instance.content_hash()
            for step, view in enumerate(_views(other, actions[:moment])):
                if (name := _first_difference(seen[step], view)) is not None:
                    raise _fault(
                        instance,
                        f"`{name}` peeks: after {actions[:step]} it changes with the hidden "
                        "outcomes (or else `other_future` changes what has been revealed)",
                    )
    if not differs:
        raise _fault(instances[-1], "`other_future` never draws anything anew")


def check_decisions(
    instances: Sequence[Instance], solvers: Mapping[str, SolverLike | None]
) -> None:
    """Each solver's next action must be the same in every future."""
    for name, given in solvers.items():
        rng, solver = np.random.default_rng(0), find_solver(instances[0], given)[1]
        for instance in instances:
            if solver.refuse(instance, Request()):
                continue
            actions = solve(instance, solver).actions
            if solve(instance, solver).actions != actions:
                LOG.warning(
                    "co-gym: %s does not play the same instance the same way twice, so "
                    "check_problem could not check that it keeps from peeking",
                    name,
                )
                break
            for moment, other in _other_futures(instance, actions, len(actions) - 1, rng):
                wanted, played = actions[: moment + 1], solve(other, solver).actions[: moment + 1]
                if played and played != wanted:  # a solver that fails may report no actions
                    raise _fault(
                        instance,
                        f"{name} peeks: it plays {wanted}, but {played} where only the outcomes "
                        f"that are hidden after {moment} steps differ",
                    )


def _instances(problem: Problem, sizes: Sequence[int]) -> list[Instance]:
    return [one for size in sizes for one in problem.test_instances(2, INSTANCES, size)]


def _other_futures(
    instance: Instance, actions: list[int], last: int, rng: np.random.Generator
) -> Iterator[tuple[int, Instance]]:
    """A few moments from 0 to `last`, each with an instance that agrees with this one till then."""
    problem = instance.problem
    assert isinstance(problem, DrawsFutures)
    for moment in np.unique(np.linspace(0, last, min(MOMENTS, last + 1)).round()).astype(int):
        yield int(moment), problem.other_future(instance, actions[:moment], rng)


def _views(instance: Instance, actions: Sequence[int]) -> Iterator[dict[str, np.ndarray]]:
    """All that any agent is shown, at the start and after each action."""
    rollouts = Rollouts.of([instance])
    problem, state = instance.problem, rollouts.state
    graph = sparse_edges(problem, rollouts.batch)
    for step in range(len(actions) + 1):
        # A failure's reward comes from `worst`, which may know all, since nothing follows it.
        view = {"done": state.done.copy(), "reward": np.where(state.failed, 0, state.reward)}
        view |= rollouts.observe_only()
        if isinstance(problem, DescribesMoves):
            view["move_features"] = rollouts.moves()
        if graph is not None and step == 0:
            view["sparse_edges"] = np.column_stack([graph.ends, graph.weights])
        yield view
        if step < len(actions):
            rollouts.step(np.array(actions[step : step + 1]))


def _first_difference(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> str | None:
    for name, array in first.items():
        other = second[name]
        if array.shape != other.shape or not np.allclose(array, other, rtol=1e-6, atol=1e-9):
            return name
    return None


def _fault(instance: Instance, message: str) -> AssertionError:
    return AssertionError(f"{instance.problem.name}, size {instance.size}: {message}")
