"""Greedy episodes from each of the likeliest first actions, under each symmetry of the square."""

from collections.abc import Iterator

from co_gym.rollouts import Rollouts

from .play import Episodes, play, spread_starts
from .search import Search


def multistart(search: Search) -> Iterator[Episodes]:
    policy, instances = search.policy, search.instances
    opening = Rollouts.of(instances)
    mask = opening.state.mask
    count = min(search.samples, int(mask.sum(axis=1).max()))
    for symmetry in range(8 if opening.structure == "plane" and policy.reads_points else 1):
        encoding = policy.prepare(opening, symmetry)
        starts = spread_starts(policy.judge(encoding, opening).logits, mask, count)
        for size in search.pace.rounds(count, search.at_once):
            first, starts = starts[:, :size], starts[:, size:]
            rollouts = Rollouts.of(instances, size)
            yield play(policy, encoding, rollouts, forced=first[None], pace=search.pace)
        if search.pace.spent:
            return
