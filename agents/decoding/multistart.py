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
    for fixed in _symmetries(policy.observe(opening), opening.structure == "plane"):
        encoding = policy.encode(fixed)
        logits = policy.decide(encoding, Moment.of(opening, policy.device)).logits
        starts = spread_starts(logits[:, 0].cpu().numpy(), mask, count)
        for size in search.pace.rounds(count, search.at_once):
            first, starts = starts[:, :size], starts[:, size:]
            yield play(policy, encoding, Rollouts.of(instances, size), forced=first[None])
        if search.pace.spent:
            return


def _symmetries(fixed: Fixed, planar: bool) -> Iterator[Fixed]:
    yield fixed
    if not planar:
        return
    points, rest = fixed.nodes[..., :2], fixed.nodes[..., 2:]
    # Mirrored within their own bounding box, the points stay normalised as in training.
    mirrored = (points.amax(dim=1, keepdim=True) - points) * fixed.present[..., None]
    for index in range(1, 8):
        flips = torch.tensor([index & 1, index & 2], device=points.device).bool()
        turned = torch.where(flips, mirrored, points)
        yield fixed._replace(nodes=torch.cat([turned.flip(2) if index & 4 else turned, rest], 2))
