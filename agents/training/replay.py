"""Experience replay in which each graph is stored once, and a checkpoint holds only actions.

A game is G episodes played side by side, on instances of one size that a seed draws. The replay
keeps its last L moves, each a row of G states. Shapes: S sampled transitions.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from co_gym.rollouts import Rollouts

from ..config import Config
from ..decoding.prefix import stop_rewards
from ..policies.s2v import Graphs, QPolicy, States

MAX_BYTES = 1e9
"""Of states. Large graphs get a shorter replay."""


@dataclass
class Game:
    seed: int
    size: int
    graphs: Graphs
    action_count: int
    first: int
    """The number of its first move, among all the replay's."""
    actions: list[np.ndarray] = field(default_factory=list)  # (G,) a move
    explored: list[np.ndarray] = field(default_factory=list)  # (G,) a move: whether at random


class Transitions(NamedTuple):
    """From a state to the one up to n steps later, all in one game."""

    graphs: Graphs
    states: States
    actions: np.ndarray  # (S,)
    rewards: np.ndarray  # (S,): the discounted sum on the way
    later: States
    discounts: np.ndarray  # (S,): of the later state's value; 0 if the episode ended first
    stop_rewards: np.ndarray  # (S,): in the later state


class Replay:
    def __init__(self, config: Config, policy: QPolicy, episodes: int, capacity: int) -> None:
        self.problem, self.source = config.problem, config.source
        self.policy, self.episodes = policy, episodes
        self.steps, self.discount = config.settings.return_steps, config.settings.discount
        self.games: deque[Game] = deque()
        self.live: Rollouts | None = None
        self.clock = 0

        largest = States.of(self.source.example())
        capacity = min(capacity, int(MAX_BYTES / sum(one.nbytes for one in largest)))
        self.length = max(capacity // episodes, 2 * self.steps)
        shape = self.length, episodes
        self.states = States(*(np.zeros(shape + one.shape[1:], one.dtype) for one in largest))
        self.actions = np.zeros(shape, np.int64)
        self.rewards, self.stop_rewards = np.zeros(shape), np.zeros(shape)
        self.explored, self.ended, self.usable = (np.zeros(shape, np.bool_) for _ in range(3))

    def begin(self, seed: int, size: int) -> Rollouts:
        batch = self.source.batch(np.random.default_rng(seed), self.episodes, size)
        self.live = Rollouts(self.problem, batch)
        graphs = self.policy.encode(self.policy.observe(self.live))
        self.games.append(Game(seed, size, graphs, self.live.state.mask.shape[1], self.clock))
        return self.live

    def move(self, actions: np.ndarray, explored: np.ndarray) -> None:
        """Play `actions` (G,) in the newest game, and remember the states that they left."""
        assert self.live is not None
        state, row = self.live.state, self.clock % self.length
        for stored, now in zip(self.states, States.of(self.live), strict=True):
            stored[row][tuple(slice(side) for side in now.shape)] = now
        self.stop_rewards[row] = stop_rewards(self.live)
        stops = self.problem.has_stop & (actions == state.mask.shape[1] - 1)
        self.usable[row] = ~state.done & ~stops
        self.live.step(actions)
        self.actions[row], self.explored[row] = actions, explored
        self.rewards[row], self.ended[row] = state.reward, state.done
        self.games[-1].actions.append(actions)
        self.games[-1].explored.append(explored)
        self.clock += 1
        if state.done.all():
            self.live = None
        if len(self.games) > 1 and self.games[1].first <= self.clock - self.length:
            self.games.popleft()

    def draw(self, rng: np.random.Generator, count: int, cut: bool) -> Transitions | None:
        """Transitions of one game, or None if it has none. With `cut`, a return stops short of
        an action that was picked at random."""
        oldest = max(self.games[0].first, self.clock - self.length)
        # The newest moves of a game in progress do not have their n rewards yet.
        newest = (
            self.clock if self.live is None else max(self.games[-1].first, self.clock - self.steps)
        )
        move = rng.integers(oldest, newest)
        game = next(one for one in reversed(self.games) if one.first <= move)
        rows = np.arange(max(game.first, oldest), min(game.first + len(game.actions), newest))
        rows %= self.length
        usable = np.flatnonzero(self.usable[rows])
        if not len(usable):
            return None
        places, episodes = np.divmod(rng.choice(usable, count), self.episodes)
        first = rows[places]

        later, rewards, discounts = first.copy(), np.zeros(count), np.ones(count)
        going = np.ones(count, np.bool_)
        for _ in range(self.steps):
            rewards += going * discounts * self.rewards[later, episodes]
            discounts[going] *= self.discount
            discounts[going & self.ended[later, episodes]] = 0
            going &= ~self.ended[later, episodes]
            later = (later + going) % self.length
            if cut:
                going &= ~self.explored[later, episodes]
        before, after = (self._states(game, one, episodes) for one in (first, later))
        actions, stops = self.actions[first, episodes], self.stop_rewards[later, episodes]
        return Transitions(game.graphs, before, actions, rewards, after, discounts, stops)

    def _states(self, game: Game, rows: np.ndarray, episodes: np.ndarray) -> States:
        states = States(*(one[rows, episodes] for one in self.states))
        width = game.graphs.present.shape[1]
        return states._replace(
            mask=states.mask[:, : game.action_count], marks=states.marks[:, :width]
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        games = [(game.seed, game.size, len(game.actions)) for game in self.games]
        actions = np.array([row for game in self.games for row in game.actions], np.int64)
        explored = np.array([row for game in self.games for row in game.explored], np.bool_)
        return {
            "replay.games": np.array(games, np.int64),
            "replay.actions": actions.astype(np.min_scalar_type(actions.max(initial=0))),
            "replay.explored": explored,
        }

    def from_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        """Play the stored games again."""
        moves = zip(
            arrays["replay.actions"].astype(np.int64), arrays["replay.explored"], strict=True
        )
        for seed, size, count in arrays["replay.games"].tolist():
            self.begin(seed, size)
            for _ in range(count):
                self.move(*next(moves))
