"""Run a problem's transition. The envs, trainers and decoders all go through here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Arrays
from .edge_lists import edge_lists
from .errors import InputError
from .problem import Instance, Problem, Solution, Structure, stack
from .support.kernels import kernel

MAX_DENSE_ENTRIES = 200_000_000
"""The most entries in the `edges` matrices of one batch: 800 MB."""
_NO_CONSOLATION = np.zeros(0)


@dataclass(frozen=True)
class Layout:
    """What an agent must know of a problem. None of it depends on the instance's size."""

    features: int
    marks: int
    context: int
    focus: int
    moves: int
    has_stop: bool
    vocabulary: int
    structure: Structure

    def describe_structure(self) -> str:
        names = {"plane": "points", "edges": "a graph or matrix", "set": "a bare set of nodes"}
        return names[self.structure]

    def difference(self, other: Layout) -> str:
        """For messages: the first way in which this one differs, as "this, not the other's"."""
        if self.structure != other.structure:
            return f"{self.describe_structure()}, not {other.describe_structure()}"
        name = next(name for name, value in vars(self).items() if value != getattr(other, name))
        return f"{name} = {getattr(self, name)}, not {getattr(other, name)}"


class Rollouts:
    """Episodes in progress, `repeats` in a row for each instance of a batch, whose arrays they
    share. The batch gains the problem's fixed features; `state` is updated in place."""

    shows_moves = False
    """Whether observations have the key `moves`."""
    edge_slots = 0
    """The length of the edge list that observations have in place of `edges`, or 0 for none."""
    owns_batch = False
    """Whether the batch has a row for each rollout, and nothing else refers to its arrays."""

    def __init__(self, problem: Problem, batch: Arrays, repeats: int = 1) -> None:
        problem.prepare(batch)
        state = problem.start(batch)
        count = len(batch)
        state.instance = np.arange(count)
        state.reward = np.zeros(count)
        state.total = np.zeros(count)
        state.done = np.zeros(count, np.bool_)
        state.failed = np.zeros(count, np.bool_)
        state.masked = np.zeros(count, np.bool_)  # failed by playing a masked action
        state.closed = np.zeros(count, np.bool_)  # done before the current step
        self.problem = problem
        self.structure = problem.structure(batch)
        self.batch = batch
        self.state = state if repeats == 1 else state.take(state.instance.repeat(repeats))

    @classmethod
    def of(cls, instances: Sequence[Instance], repeats: int = 1) -> Rollouts:
        return cls(instances[0].problem, stack(instances), repeats)

    def copy(self, rows: np.ndarray | None = None) -> Rollouts:
        """Episodes that go on independently from here, and share the batch: all of them, or the
        given `rows`, which may repeat."""
        twin = object.__new__(Rollouts)
        vars(twin).update(vars(self))
        if rows is None:
            twin.state = Arrays(**{name: array.copy() for name, array in vars(self.state).items()})
        else:
            twin.state = self.state.take(rows)
        return twin

    def take_own_batch(self) -> None:
        """Give each rollout a copy of its instance, which may then be overwritten."""
        self.batch, self.owns_batch = self.batch.take(self.state.instance), True
        self.state.instance = np.arange(len(self.batch))

    @property
    def layout(self) -> Layout:
        return Layout(
            features=self.batch.nodes.shape[2],
            marks=self.state.marks.shape[2] if hasattr(self.state, "marks") else 0,
            context=self.state.context.shape[1],
            focus=self.state.focus.shape[1],
            moves=self.problem.moves,
            has_stop=self.problem.has_stop,
            vocabulary=self.problem.vocabulary,
            structure=self.structure,
        )

    def edges(self) -> np.ndarray:
        """The dense (B, N, N) matrices, built when first needed."""
        if not hasattr(self.batch, "edges"):
            check_dense_size(*self.batch.present.shape)
            self.batch.edges = self.problem.edges(self.batch)
        return self.batch.edges

    def edge_keys(self) -> dict[str, np.ndarray]:
        """The keys of the observation that hold the edges, if any, with a row an instance."""
        if self.structure != "edges":
            return {}
        if not self.edge_slots:
            return {"edges": self.edges()}
        batch = self.batch
        if not hasattr(batch, "_links"):
            batch._links, batch._link_weights = edge_lists(self.problem, batch, self.edge_slots)
        return {"edge_links": batch._links, "edge_weights": batch._link_weights}

    def moves(self, state: Arrays | None = None) -> np.ndarray:
        """(R, A, F): the features of each legal move, and zeros for the others."""
        problem: Any = self.problem
        state = self.state if state is None else state
        table = np.zeros((*state.mask.shape, problem.move_feature_count), np.float32)
        rows, actions = legal_moves(state)
        if len(rows):
            table[rows, actions] = problem.move_features(self.batch, state, rows, actions)
        return table

    def step(self, actions: np.ndarray) -> int:
        """Play int64 `actions` (R,) and return how many episodes they ended.

        Finished rollouts ignore theirs. A masked action fails the episode.
        """
        state = self.state
        _fail_masked(state.mask, state.done, state.masked, state.reward, actions)
        self.problem.step(self.batch, state, actions)
        ended = _add_rewards(state.done, state.closed, state.reward, state.total)
        if ended:
            # A problem may add a `consolation` (R,) to a dead end's `worst`, to reward progress.
            # The sum must stay below every feasible return.
            _close(
                state.mask, state.done, state.closed, state.failed, state.masked,
                state.reward, state.total, self.batch.worst, state.instance,
                getattr(state, "consolation", _NO_CONSOLATION),
            )  # fmt: skip
        return ended

    def observe(self, rows: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """The observations of the given rollouts, or of all, as new arrays with one row each."""
        batch, state = self.batch, self.state if rows is None else self.state.take(rows)
        nodes = batch.nodes.take(state.instance, axis=0)
        if hasattr(state, "marks"):
            nodes = np.concatenate([nodes, state.marks], axis=2, dtype=np.float32)
        observation = {
            "nodes": nodes,
            "present": batch.present.take(state.instance, axis=0),
            "context": state.context.copy(),
            "focus": state.focus.copy(),
            "action_mask": state.mask.copy(),
        }
        for key, array in self.edge_keys().items():
            observation[key] = array.take(state.instance, axis=0)
        if self.shows_moves:
            observation["moves"] = self.moves(state)
        return observation

    def observe_only(self) -> dict[str, np.ndarray]:
        """The same without the leading axis, for one rollout, in less than half the time."""
        batch, state = self.batch, self.state
        if hasattr(state, "marks"):
            nodes = np.concatenate([batch.nodes[0], state.marks[0]], axis=1)
        else:
            nodes = batch.nodes[0].copy()
        observation = {
            "nodes": nodes,
            "present": batch.present[0].copy(),
            "context": state.context[0].copy(),
            "focus": state.focus[0].copy(),
            "action_mask": state.mask[0].copy(),
        }
        if self.structure == "edges":
            for key, array in self.edge_keys().items():
                observation[key] = array[0].copy()
        if self.shows_moves:
            observation["moves"] = self.moves()[0]
        return observation


def replay(instance: Instance, actions: Sequence[int]) -> Rollouts:
    rollouts = Rollouts.of([instance])
    for action in actions:
        rollouts.step(np.array([action], np.int64))
    return rollouts


def replaying_actions(instance: Instance, solution: Solution) -> list[int]:
    """The actions that build a valid solution from outside, or none if the rules cannot build it,
    as where a cover holds a node too many."""
    problem = instance.problem
    actions = [int(action) for action in problem.actions(instance, solution)]
    rollouts = replay(instance, actions[:-1])
    if not actions or rollouts.state.done[0] or not rollouts.step(np.array(actions[-1:])):
        return []
    reached = rollouts.state.total[0] * (1 if problem.maximize else -1)
    same = np.isclose(reached, problem.check(instance, solution), rtol=1e-9)
    return actions if same and not rollouts.state.failed[0] else []


def action_count(*instances: Instance) -> int:
    """Of one instance, or of several that are padded into one batch."""
    return Rollouts.of(instances).state.mask.shape[1]


def legal_moves(state: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """The rollout (L,) and the action (L,) of each legal move, as `move_features` takes them."""
    rows, actions = np.nonzero(state.mask & ~state.done[:, None])
    return np.ascontiguousarray(rows), np.ascontiguousarray(actions)


def renumber(problem: Problem, action: int, count: int, other_count: int) -> int:
    """One of `count` actions, as numbered among `other_count` under other padding; -1 if it has
    no place there."""
    if problem.has_stop and action == count - 1:
        return other_count - 1
    targets = (count - problem.has_stop) // problem.moves
    other_targets = (other_count - problem.has_stop) // problem.moves
    move, target = divmod(action, targets)
    known = 0 <= move < problem.moves and target < other_targets
    return move * other_targets + target if known else -1


def check_dense_size(count: int, nodes: int, advice: str = "") -> None:
    if count * nodes**2 > MAX_DENSE_ENTRIES:
        raise InputError(
            f"{count:,} dense matrices of {nodes:,} nodes exceed the limit of "
            f"{MAX_DENSE_ENTRIES:,} entries; use fewer or smaller instances{advice}"
        )


@kernel(_nrt=False)
def _fail_masked(
    mask: np.ndarray, done: np.ndarray, masked: np.ndarray, reward: np.ndarray, actions: np.ndarray
) -> None:
    for row in range(len(done)):
        reward[row] = 0.0
        action = np.uint64(actions[row])  # a negative one becomes huge
        if not done[row] and not (action < np.uint64(mask.shape[1]) and mask[row, action]):
            done[row] = masked[row] = True


@kernel(_nrt=False)
def _add_rewards(
    done: np.ndarray, closed: np.ndarray, reward: np.ndarray, total: np.ndarray
) -> int:
    ended = 0
    for row in range(len(done)):
        total[row] += reward[row]
        ended += done[row] != closed[row]
    return ended


@kernel(_nrt=False)
def _close(
    mask: np.ndarray, done: np.ndarray, closed: np.ndarray, failed: np.ndarray, masked: np.ndarray,
    reward: np.ndarray, total: np.ndarray, worst: np.ndarray, instance: np.ndarray,
    consolation: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(done)):
        if done[row] and not closed[row]:
            closed[row] = True
            # Libraries evaluate policies on the last observation, and an empty mask breaks them.
            mask[row] = False
            mask[row, 0] = True
            failed[row] |= masked[row]
            if failed[row]:
                final = worst[instance[row]]
                if len(consolation) and not masked[row]:
                    final += consolation[row]
                reward[row] += final - total[row]
                total[row] = final
