"""Training instances with a solver's actions, made when first needed and cached on disk.

The lessons are one endless numbered series, whatever the run's seed, so runs share their labels.
Each rank has a series of its own.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from co_gym.arrays import Arrays
from co_gym.catalog import entry_of
from co_gym.errors import InputError
from co_gym.evaluation import cache
from co_gym.problem import Instance
from co_gym.solvers.base import Request
from co_gym.support.streams import stream
from co_gym.workers.base import HERE, Job, Workers

from ..run import Config
from .ranks import ALONE, Ranks

TEACHER_REQUEST = Request(seconds=2.0)


class Lesson(NamedTuple):
    batch: Arrays
    actions: np.ndarray  # (T, B, 1), padded with zeros


class Lessons:
    def __init__(self, config: Config, ranks: Ranks = ALONE, workers: Workers = HERE) -> None:
        self.config, self.ranks, self.workers = config, ranks, workers
        self.teacher = entry_of(config.problem.name).solvers[config.settings.teacher]
        self.labels: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def draw(self, rng: np.random.Generator, step: int) -> Lesson:
        """Any of the lessons so far. One more joins them every `reuse` steps."""
        problem, settings, (low, high) = (
            self.config.problem,
            self.config.settings,
            self.config.sizes,
        )
        number = int(rng.integers(1 + (step - 1) // settings.reuse))
        source = stream(0, "training", number)
        size = int(source.integers(low, high + 1))
        if not self.ranks.leads:  # other instances of the same size
            source = stream(0, "training", number, self.ranks.rank)
        batch = problem.draw(source, settings.batch, size)
        if number not in self.labels:
            with self.ranks.together():
                self.labels[number] = self._label(batch, size)
        rows, actions = self.labels[number]
        return Lesson(batch.take(rows), actions.astype(np.int64))

    def _label(self, batch: Arrays, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that the teacher's solution could be played on, and its actions for them."""
        problem, teacher = self.config.problem, self.config.settings.teacher
        key = hashlib.sha256(f"{problem!r} {teacher}".encode())
        for array in vars(batch).values():
            key.update(array.tobytes())
        episodes = cache.fetch(key.hexdigest())
        if episodes is None:
            episodes = self._ask_teacher(problem.unstack(batch, size))
            cache.store(key.hexdigest(), episodes)
        rows = np.flatnonzero([len(one) for one in episodes])
        if not len(rows):
            raise InputError(
                f"none of {teacher}'s solutions to {len(batch):,} instances can be played as "
                "actions; choose another teacher, or other options"
            )
        actions = np.zeros((max(map(len, episodes)), len(rows), 1), np.int32)
        for column, row in enumerate(rows):
            actions[: len(episodes[row]), column, 0] = episodes[row]
        return rows, actions

    def _ask_teacher(self, instances: list[Instance]) -> list[list[int]]:
        problem, episodes = self.config.problem, []
        answers = self.workers.run(Job(self.teacher, TEACHER_REQUEST), instances)
        for instance, (answer, _) in zip(instances, answers, strict=True):
            actions = answer.actions or []
            if answer.solution is not None and not actions:
                actions = problem.actions(instance, problem.tidied(instance, answer.solution))
            episodes.append([int(action) for action in actions])
        return episodes
