"""Training instances with the actions to teach: a dataset's own solutions, or a solver's.

A solver's lessons are one endless numbered series for each seed and rank. They are labelled when
first needed, and the labels are cached on disk.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from co_gym.arrays import Arrays
from co_gym.capabilities import tidied
from co_gym.catalog import entry_of
from co_gym.errors import InputError
from co_gym.evaluation import cache
from co_gym.problem import Instance, Solution, stack
from co_gym.rollouts import action_count, renumber
from co_gym.solvers.base import AtMost, Request
from co_gym.support.streams import stream
from co_gym.workers.base import HERE, Job, Workers

from ..config import Config
from ..settings import STORED_SOLUTIONS
from .ranks import ALONE, Ranks

TEACHER_SECONDS = 2.0

Episode = list[int]


class Lesson(NamedTuple):
    batch: Arrays
    actions: np.ndarray  # (T, B, 1), padded with zeros


class Lessons:
    def __init__(self, config: Config, ranks: Ranks = ALONE, workers: Workers = HERE) -> None:
        self.config, self.ranks, self.workers = config, ranks, workers
        self.labels: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self.by_content: dict[str, Episode] = {}
        """For a dataset, whose instances come round again in other lessons."""

    def draw(self, rng: np.random.Generator, step: int) -> Lesson:
        """Any of the lessons so far. One more joins them every `reuse` steps."""
        source, settings = self.config.source, self.config.settings
        if settings.teacher == STORED_SOLUTIONS:
            return self._from_solutions(rng)
        number = int(rng.integers(1 + (step - 1) // settings.reuse))

        def series() -> tuple[np.random.Generator, int, int]:
            own = stream(settings.seed, "training", number)
            size = source.size(own)
            if not self.ranks.leads:  # other instances of the same size
                own = stream(settings.seed, "training", number, self.ranks.rank)
            return own, settings.batch, size

        if number not in self.labels:
            with self.ranks.together():
                instances = source.instances(*series())
                self.labels[number] = self._table(instances, self._episodes(instances))
        rows, actions = self.labels[number]
        return Lesson(source.batch(*series()).take(rows), actions.astype(np.int64))

    def _from_solutions(self, rng: np.random.Generator) -> Lesson:
        assert self.config.split is not None
        source = self.config.split.training
        size = source.size(rng)
        solved = source.solved(self.ranks.own_stream(rng), self.config.settings.batch, size)
        instances = [instance for instance, _ in solved]
        with self.ranks.together():
            rows, actions = self._table(instances, [_actions(*pair) for pair in solved])
        return Lesson(stack(instances).take(rows), actions.astype(np.int64))

    def _episodes(self, instances: Sequence[Instance]) -> list[Episode]:
        problem, teacher = self.config.problem, self.config.settings.teacher
        hashes = [instance.content_hash() for instance in instances]
        key = hashlib.sha256(f"{problem!r} {teacher} {hashes}".encode()).hexdigest()
        if (episodes := cache.fetch(problem, key)) is None:
            known = {} if self.config.data is None else self.by_content
            new = {key: one for key, one in zip(hashes, instances, strict=True) if key not in known}
            known |= zip(new, self._ask_teacher(list(new.values())), strict=True)
            episodes = [known[one] for one in hashes]
            cache.store(problem, key, episodes)
        return episodes

    def _ask_teacher(self, instances: list[Instance]) -> list[Episode]:
        solvers = entry_of(self.config.problem.name).solvers
        teacher = solvers[self.config.settings.teacher]
        request = (AtMost if teacher is solvers["heuristic"] else Request)(TEACHER_SECONDS)
        answers = self.workers.run(Job(teacher, request), instances)
        return [
            list(map(int, answer.actions)) if answer.actions else _actions(one, answer.solution)
            for one, (answer, _) in zip(instances, answers, strict=True)
        ]

    def _table(
        self, instances: Sequence[Instance], episodes: list[Episode]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows whose solution can be played, and their actions in the padded batch."""
        rows, problem = np.flatnonzero([len(one) for one in episodes]), self.config.problem
        if not len(rows):
            raise InputError(
                f"none of {self.config.settings.teacher}'s solutions to {len(instances):,} "
                "instances can be played as actions; choose another teacher, or other options"
            )
        if self.config.data is not None and (problem.has_stop or problem.moves > 1):
            wide = action_count(*instances)
            episodes = [
                [renumber(problem, action, own, wide) for action in episode]
                for one, episode in zip(instances, episodes, strict=True)
                for own in [action_count(one)]
            ]
        actions = np.zeros((max(map(len, episodes)), len(rows), 1), np.int32)
        for column, row in enumerate(rows):
            actions[: len(episodes[row]), column, 0] = episodes[row]
        return rows, actions


def _actions(instance: Instance, solution: Solution | None) -> Episode:
    if solution is None:
        return []
    problem = instance.problem
    return list(map(int, problem.actions(instance, tidied(instance, solution))))
