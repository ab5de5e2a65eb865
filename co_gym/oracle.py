"""The exact value of every move from any state, and so the regret of each step."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .catalog import entry_of
from .errors import InputError
from .problem import Instance, Problem
from .problems.inputs import EPSILON, MAX_EXACT
from .rollouts import Rollouts

TIE, LARGEST_TIE = 1e-13, 1e-9
"""Values this close, as a share of the returns and outright, differ only by rounding."""


@dataclass(frozen=True)
class Moves:
    """What each action is worth in one state. Every array has one entry an action.

    Args:
        values: The most reward that the action and the rest of the episode can earn, or else -inf.
        regrets: How far that falls short of the best action's. It is inf where the value is -inf.
        optimal: True where the regret is 0.
        dead_ends: True where an action is legal, but no feasible solution follows from it.
    """

    values: np.ndarray
    regrets: np.ndarray
    optimal: np.ndarray
    dead_ends: np.ndarray


class Oracle:
    """Exact answers about one instance. States are named by the actions that lead to them.

    Args:
        instance: An instance within the oracle's size limit.
    """

    def __init__(self, instance: Instance) -> None:
        if not isinstance(instance, Instance):
            raise InputError("the instance must come from co_gym.read or co_gym.make_instance")
        check_within_reach(instance.problem, instance.size)
        self._values = entry_of(instance.problem.name).oracle.build(instance)
        self._rollouts = Rollouts.of([instance])
        self._opening = self._rollouts.state.take(np.zeros(1, np.int64))
        self._played: list[int] = []

    def moves(self, played: Sequence[int] = ()) -> Moves:
        """The moves that follow the legal actions `played`. After the end there are none.

        Args:
            played: The legal actions that lead to the state.
        """
        self._go_to(list(map(operator.index, played)))
        state = self._rollouts.state
        legal = state.mask[0] & ~state.done[0]
        values, regrets = np.full(len(legal), -np.inf), np.full(len(legal), np.inf)
        if legal.any():
            values[legal] = self._values(self._played, state)[legal]
        if (hopeful := values > -np.inf).any():
            regrets[hopeful] = values.max() - values[hopeful]
            regrets[regrets <= self._rounding(values[hopeful], state.total[0])] = 0
        return Moves(values, regrets, regrets == 0, legal & ~hopeful)

    def regrets(self, actions: Sequence[int]) -> list[float]:
        """Each action's regret. It is inf for the one after which the episode must fail, masked or
        not, and 0 for those that follow.

        Args:
            actions: An episode, or its first steps.
        """
        found: list[float] = []
        # Asked about the second step first, a tour's oracle builds just the table that it needs.
        if len(actions) > 1 and _is_legal(actions[0], self._opening.mask[0]):
            self.moves(actions[:1])
        for step, action in enumerate(actions):
            moves = self.moves(actions[:step])
            if self._rollouts.state.done[0]:
                raise InputError(f"the episode ends after {step} of these {len(actions)} actions")
            legal = _is_legal(action, self._rollouts.state.mask[0])
            found.append(float(moves.regrets[action]) if legal else np.inf)
            if found[-1] == np.inf:
                break
        return found + [0.0] * (len(actions) - len(found))

    def _rounding(self, values: np.ndarray, earned: float) -> float:
        """How far one sum in two orders may differ. Whole numbers add up exactly."""
        size = abs(values.max()) + abs(earned)
        if abs(values.max()) < MAX_EXACT and not (values % 1).any() and earned % 1 == 0:
            return 0.0
        steps = int(self._rollouts.batch.size[0])
        return max(min(TIE * size, LARGEST_TIE), EPSILON * steps**0.5 * size)

    def _go_to(self, played: list[int]) -> None:
        rollouts = self._rollouts
        if played[: len(self._played)] != self._played:
            rollouts.state, self._played = self._opening.take(np.zeros(1, np.int64)), []
        for action in played[len(self._played) :]:
            if rollouts.state.done[0] or not _is_legal(action, rollouts.state.mask[0]):
                raise InputError(f"action {action} is not legal after {len(self._played)} steps")
            rollouts.step(np.array([action]))
            self._played.append(action)


def best_actions(oracle: Oracle) -> list[int]:
    """An episode without regret, or none if every episode fails."""
    actions: list[int] = []
    while (optimal := oracle.moves(actions).optimal).any():
        actions.append(int(optimal.argmax()))
    return actions


def check_within_reach(problem: Problem, size: int) -> None:
    if problem.hides_outcomes and not entry_of(problem.name).oracle.expected:
        raise InputError(f"{problem.name} has no oracle, since part of it is revealed only in play")
    if size > (limit := entry_of(problem.name).oracle.limit(problem)):
        raise InputError(f"the oracle takes {problem.name} up to size {limit}, not {size}")


def _is_legal(action: int, mask: np.ndarray) -> bool:
    return 0 <= action < len(mask) and mask[action]
