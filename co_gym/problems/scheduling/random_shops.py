"""Generated shops, in the arrays of `shop_data`. Shapes: B shops and M machines."""

import numpy as np

from ...arrays import Arrays
from .shop_data import offsets

LONGEST, LONGEST_FLEXIBLE = 99, 20
"""Durations are whole numbers up to these, as in Taillard's shops and in Brandimarte's."""


def job_shops(
    rng: np.random.Generator, count: int, jobs: int, machines: int, routing: str
) -> Arrays:
    """Every job visits every machine once."""
    stages = _stages(rng, count, machines, routing)
    order = np.argsort(stages[:, None] + rng.random((count, jobs, machines)), axis=2)
    durations = rng.integers(1, LONGEST + 1, (count, jobs, machines))
    choices = np.ones((count, jobs * machines), np.int64)
    return _batch(
        jobs, machines, 1, choices, order.reshape(count, -1), durations.reshape(count, -1)
    )


def flexible_shops(
    rng: np.random.Generator, count: int, jobs: int, machines: int, routing: str, widest: int
) -> Arrays:
    """A job has as many operations as there are machines, each with 1 to `widest` options.

    A shop draws how flexible it is, and whether an operation's durations are all alike.
    A `mixed` one may also leave machines idle, and favour some.
    """
    shape, widest = (count, jobs * machines), min(widest, machines)
    most = rng.integers(min(2, widest), widest + 1, (count, 1))
    choices = 1 + (rng.random(shape) * most).astype(np.int64)
    liking = rng.gumbel(size=(*shape, machines))
    stages = _stages(rng, count, machines, routing)
    liking -= 100.0 * (np.tile(stages, jobs)[..., None] != stages[:, None])
    if routing == "mixed":
        used = np.where(
            stages.any(axis=1), machines, rng.integers(machines // 3, machines, count) + 1
        )
        liking += rng.normal(size=(count, 1, machines)) * rng.random((count, 1, 1))
        liking -= 200.0 * (np.arange(machines) >= used[:, None, None])
        choices = np.minimum(choices, used[:, None])
    ranked = np.argsort(-liking, axis=2)[..., :widest]

    unrelated = rng.integers(1, LONGEST_FLEXIBLE + 1, ranked.shape)
    related = np.ceil(unrelated[..., :1] * rng.uniform(0.7, 1, ranked.shape))
    durations = np.where(rng.random((count, 1, 1)) < 0.3, related, unrelated)
    kept = (np.arange(widest) < choices[..., None]).reshape(count, -1)
    packed = np.argsort(~kept, axis=1, kind="stable")
    options = (
        np.take_along_axis(one.reshape(count, -1) * kept, packed, 1) for one in (ranked, durations)
    )
    return _batch(jobs, machines, widest, choices, *options)


def _stages(rng: np.random.Generator, count: int, machines: int, routing: str) -> np.ndarray:
    """(B, M): each machine's stage. Every job goes through the stages in order."""
    counts = np.full(count, 2 if routing == "flow" else 1)
    if routing == "mixed":
        counts = rng.choice([1, 2, 3], count, p=[0.7, 0.25, 0.05])
    return np.arange(machines) * counts[:, None] // machines


def _batch(
    jobs: int, machines: int, width: int, choices: np.ndarray, *options: np.ndarray
) -> Arrays:
    count, (option_machines, durations) = len(choices), options
    return Arrays(
        job_starts=np.tile(np.arange(jobs + 1) * machines, (count, 1)),
        option_starts=offsets(choices),
        option_machines=option_machines.astype(np.int32),
        option_durations=durations.astype(np.float64),
        slot_starts=np.tile(np.arange(jobs + 1) * width, (count, 1)),
        slot_jobs=np.tile(np.arange(jobs, dtype=np.int32).repeat(width), (count, 1)),
        has_machine=np.ones((count, machines), np.bool_),
    )
