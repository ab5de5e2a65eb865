"""Greedy episodes from each of the likeliest first actions, under each symmetry of the square."""

from collections.abc import Iterator

import torch

from co_gym.rollouts import Rollouts

from ..policies.base import Fixed, Moment
from .play import Episodes, play, spread_starts
from .search import Search


def multistart(search: Search) -> Iterator[Episodes]:
    policy, instances = search.policy, search.instances
    opening = Rollouts.of(instances)
    mask = opening.state.mask
    count = min(search.samples, int(mask.sum(axis=1).max()))
    fixed = policy.observe(opening)
    for symmetry in range(8 if opening.structure == "plane" else 1):
        encoding = policy.encode(turned(fixed, symmetry))
        logits = policy.decide(encoding, Moment.of(opening, policy.device)).logits
        starts = spread_starts(logits[:, 0].cpu().numpy(), mask, count)
        for size in search.pace.rounds(count, search.at_once):
            first, starts = starts[:, :size], starts[:, size:]
            yield play(policy, encoding, Rollouts.of(instances, size), forced=first[None])
        if search.pace.spent:
            return


def turned(fixed: Fixed, symmetry: int) -> Fixed:
    """Under one of the square's eight symmetries, of which 0 changes nothing."""
    if not symmetry:
        return fixed
    points, rest = fixed.nodes[..., :2], fixed.nodes[..., 2:]
    # Mirrored within their own bounding box, the points stay normalised as in training.
    mirrored = (points.amax(dim=1, keepdim=True) - points) * fixed.present[..., None]
    flips = torch.tensor([symmetry & 1, symmetry & 2], device=points.device).bool()
    points = torch.where(flips, mirrored, points)
    return fixed._replace(nodes=torch.cat([points.flip(2) if symmetry & 4 else points, rest], 2))
