"""Large round trips, in memory that grows linearly: the network only ever sees short stretches.

A random sample of the places makes the first tour. Three times as many then join it, each beside
its nearest, and so on until all are in. Between those levels, and at the end, the tour is swept:
cut into stretches that the network rebuilds between their two ends, each kept if it is shorter.
"""

from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np

from co_gym.capabilities import RoundTrip
from co_gym.problem import Problem
from co_gym.rollouts import Rollouts

from ..policies.decider import Decider
from .play import Episodes, play
from .search import Search

STRETCHES = (100, 50, 25)
"""Their lengths, in turn."""
ROLLOUTS = 8
GROWTH = 3
SWEEPS_A_LEVEL = 6
PLACES_AT_ONCE = 3200


def can_rebuild(policy: Decider, problem: Problem) -> bool:
    suited = policy.takes_any_size and policy.reads_points and policy.layout.structure == "plane"
    return suited and isinstance(problem, RoundTrip) and problem.free_start


def rebuild(search: Search) -> Iterator[Episodes]:
    """`search.samples` counts the last sweeps."""
    (instance,), rng = search.instances, search.sampler()
    rollouts = Rollouts.of([instance])
    points, places = rollouts.batch.nodes[0, :, :2].astype(float), rng.permutation(instance.size)
    levels = [instance.size]
    while levels[0] > STRETCHES[0]:
        levels.insert(0, -(-levels[0] // GROWTH))

    tour, turns = places[: levels[0]], count()
    tour = _rebuilt(search, tour[None], rng, fixed_ends=False)[0]
    for known, wanted in pairwise([levels[0], *levels]):
        tour = _joined(points, tour, places[known:wanted])
        for _ in range(search.samples if wanted == instance.size else SWEEPS_A_LEVEL):
            if search.pace.spent or len(tour) < 4:
                break
            tour = _swept(search, tour, STRETCHES[next(turns) % len(STRETCHES)], rng)

    for action in tour[:, None]:
        rollouts.state.mask[0, action] = True  # a prohibitive road is masked, but may be needed
        rollouts.step(action)
    state, lengths = rollouts.state, np.full((1, 1), instance.size)
    yield Episodes(tour[:, None, None], lengths, state.total[None], state.failed[None], [])


def _swept(search: Search, tour: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    tour = np.roll(tour[:: rng.choice([-1, 1])], rng.integers(len(tour)))
    length = min(length, len(tour))
    # Each stretch is written as its last place, then its first, then those between.
    starts = np.arange(0, len(tour) - length + 1, length - 1)
    positions = starts[:, None] + np.roll(np.arange(length), 1)
    at_once = search.policy.room * PLACES_AT_ONCE
    for some in np.array_split(positions, -(-positions.size // at_once)):
        if not search.pace.spent:
            tour[some] = _rebuilt(search, tour[some], rng, fixed_ends=True)
    return tour


def _rebuilt(
    search: Search, stretches: np.ndarray, rng: np.random.Generator, fixed_ends: bool
) -> np.ndarray:
    """Each of `stretches` (B, n) in the best of the network's orders, or else in its own."""
    policy, (instance,) = search.policy, search.instances
    problem = instance.problem
    assert isinstance(problem, RoundTrip)
    batch, (many, length) = problem.parts(instance, stretches), stretches.shape
    given = Rollouts(problem, batch)
    encoding = policy.prepare(given, int(rng.integers(8)))
    for place in range(length):
        given.step(np.full(many, place))
    ends = np.broadcast_to(np.arange(2)[:, None, None], (2, many, ROLLOUTS)).copy()
    tried = Rollouts(problem, batch, ROLLOUTS)
    episodes = play(policy, encoding, tried, rng, ends if fixed_ends else None)
    orders = episodes.actions[:, np.arange(many), episodes.merits.argmax(axis=1)].T
    better = episodes.merits.max(axis=1) > given.state.total
    return np.where(better[:, None], np.take_along_axis(stretches, orders, axis=1), stretches)


def _joined(points: np.ndarray, tour: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The tour with each `new` place on the cheaper of the two legs at its nearest."""
    from scipy.spatial import KDTree

    if not len(new):
        return tour
    nearest = KDTree(points[tour]).query(points[new])[1]
    legs = np.stack([nearest - 1, nearest]) % len(tour)  # (2, new), by the position they leave
    starts, ends = points[tour[legs]], points[np.roll(tour, -1)[legs]]
    there, onward, direct = (
        np.linalg.norm(one, axis=2)
        for one in (points[new] - starts, ends - points[new], ends - starts)
    )
    cheaper = (there + onward - direct).argmin(axis=0), np.arange(len(new))
    along = 0.25 + 0.5 * there[cheaper] / (there[cheaper] + onward[cheaper] + 1e-12)
    positions = np.concatenate([np.arange(len(tour)), legs[cheaper] + along])
    return np.concatenate([tour, new])[positions.argsort(kind="stable")]
