"""The `random` solver: a uniform choice among the legal actions at every step."""

import zlib
from collections.abc import Callable

import numpy as np

from ..problem import Instance
from ..rollouts import Rollouts
from .base import Answer, Budget

Finish = Callable[[list[int], np.random.Generator], Answer]


def random_play(instance: Instance, budget: Budget, finish: Finish | None = None) -> Answer:
    """If time runs out, `finish` makes an answer of the actions so far."""
    rollouts = Rollouts.of([instance])
    # The content enters the seed so that a test set's instances are not all played alike. Hidden
    # outcomes stay out of it, since no decision may depend on them.
    hides = instance.problem.hides_outcomes
    content = rollouts.batch.nodes.tobytes() if hides else instance.content_hash().encode()
    rng = np.random.default_rng([budget.seed, zlib.crc32(content)])
    state, actions = rollouts.state, list[int]()
    while not state.done[0]:
        if finish and budget.spent:
            return finish(actions, rng)
        legal = np.flatnonzero(state.mask[0])
        actions.append(int(legal[rng.integers(len(legal))]))
        rollouts.step(np.array(actions[-1:]))
    solution = None if state.failed[0] else instance.problem.solution(instance, actions)
    return Answer(solution, actions=actions)
