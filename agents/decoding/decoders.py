"""Ways to turn a policy into a solution. Each yields rounds of episodes; the best one is kept."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np
import torch

from co_gym.errors import InputError, look_up, whole_number
from co_gym.problem import Instance
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Answer, Budget, Request

from ..policies.base import Fixed, Moment, Policy
from .play import Episodes, play, spread_starts

DEFAULT_SAMPLES = 1280
DEFAULT_STARTS = 100
PAIRS_AT_ONCE = 400_000
"""Of (rollout, node) or (node, node). It bounds memory, and keeps the work near the cache."""

Decoder = Callable[[Policy, Sequence[Instance], Request], Iterator[Episodes]]


def greedy(policy: Policy, instances: Sequence[Instance], request: Request) -> Iterator[Episodes]:
    rollouts = Rollouts.of(instances)
    yield play(policy, policy.encode(policy.observe(rollouts)), rollouts)


def sample(policy: Policy, instances: Sequence[Instance], request: Request) -> Iterator[Episodes]:
    encoding = policy.encode(policy.observe(Rollouts.of(instances)))
    # Seeded by content too, or every batch of a test set would get the same noise.
    seed = request.seed + int(instances[0].content_hash()[:12], 16)
    sampler = torch.Generator(policy.device).manual_seed(seed)
    total, at_once = _width(request, instances[0].size), _rollouts_at_once(instances)
    for done in range(0, total, at_once):
        yield play(policy, encoding, Rollouts.of(instances, min(at_once, total - done)), sampler)


def multistart(
    policy: Policy, instances: Sequence[Instance], request: Request
) -> Iterator[Episodes]:
    """Greedy from each of the likeliest first actions, under each symmetry of the square."""
    opening = Rollouts.of(instances)
    mask, at_once = opening.state.mask, _rollouts_at_once(instances)
    count = min(request.samples or DEFAULT_STARTS, mask.sum(axis=1).max())
    for fixed in _symmetries(policy.observe(opening), opening.structure == "plane"):
        encoding = policy.encode(fixed)
        logits = policy.decide(encoding, Moment.of(opening, policy.device)).logits
        starts = spread_starts(logits[:, 0].cpu().numpy(), mask, count)
        for first in np.array_split(starts, -(-count // at_once), axis=1):
            yield play(policy, encoding, Rollouts.of(instances, first.shape[1]), forced=first[None])


DECODERS: dict[str, Decoder] = {"greedy": greedy, "sample": sample, "multistart": multistart}


def find_decoder(request: Request) -> Decoder:
    if request.samples is not None:
        whole_number("samples", request.samples, 1, 10**9)
        if request.decode in (None, "greedy"):
            raise InputError("samples applies to the decoders sample and multistart")
    return look_up("decoder", request.decode or "greedy", DECODERS)


def decode(policy: Policy, instances: Sequence[Instance], request: Request) -> Iterator[Answer]:
    """Solve instances in batches. A time limit takes effect between rounds."""
    for (size, _), alike in groupby(instances, lambda one: (one.size, tuple(vars(one.data)))):
        group = list(alike)
        count = max(1, PAIRS_AT_ONCE // (size * max(size, _width(request, size))))
        for start in range(0, len(group), count):
            yield from _best_answers(policy, group[start : start + count], request)


@torch.inference_mode()
def _best_answers(policy: Policy, instances: Sequence[Instance], request: Request) -> list[Answer]:
    budget = request.seconds and Budget(request.seconds * len(instances))
    best = np.full(len(instances), -np.inf)
    winners: dict[int, tuple[list[int], bool]] = {}
    for episodes in find_decoder(request)(policy, instances, request):
        for row, column in enumerate(episodes.returns.argmax(axis=1)):
            # The margin keeps rounding from choosing between two writings of one solution.
            if (
                episodes.returns[row, column] - 1e-12 * abs(episodes.returns[row, column])
                > best[row]
            ):
                best[row] = episodes.returns[row, column]
                actions = episodes.actions[: episodes.lengths[row, column], row, column]
                winners[row] = actions.tolist(), episodes.failed[row, column]
        if budget and budget.spent:
            break
    return [
        Answer(None if failed else one.problem.solution(one, actions), actions=actions)
        for one, (actions, failed) in zip(instances, winners.values(), strict=True)
    ]


def _width(request: Request, size: int) -> int:
    """About how many rollouts of one instance run side by side."""
    if request.decode == "sample":
        return request.samples or DEFAULT_SAMPLES
    return min(size, request.samples or DEFAULT_STARTS) if request.decode == "multistart" else 1


def _rollouts_at_once(instances: Sequence[Instance]) -> int:
    return max(1, PAIRS_AT_ONCE // (len(instances) * instances[0].size))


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
