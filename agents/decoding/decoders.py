"""The decoders by name, and the loop that batches instances and keeps each one's best episode."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from co_gym.errors import InputError, look_up, whole_number
from co_gym.problem import Instance, Problem, batch_key
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import DECODER_OF_SETTING, Answer, Request

from ..devices import explaining_memory
from ..policies.decider import Decider
from .beam import beam, refuse_beam
from .multistart import multistart
from .pace import Pace
from .play import Episodes, play
from .rebuild import can_rebuild, rebuild
from .sampling import sample
from .search import Decoder, Search

PAIRS_AT_ONCE = 400_000
"""Of (rollout, node) or (node, node), on a CPU. It keeps the work near the cache. A GPU takes
`Decider.room` times as many."""
FILLS_A_BATCH = 10**12
HURRIED = "the time ran out, so the last steps were played without asking the network again"


class Candidate(NamedTuple):
    answer: Answer
    merit: float
    """As in `Episodes.merits`."""


def greedy(search: Search) -> Iterator[Episodes]:
    policy, rollouts = search.policy, Rollouts.of(search.instances)
    yield play(policy, policy.prepare(rollouts), rollouts, pace=search.pace)


def _active_search(search: Search) -> Iterator[Episodes]:
    from .active_search import active_search  # the one decoder that learns, and so needs torch

    return active_search(search)


def _refuse_active_search(opening: Rollouts, samples: int) -> str | None:
    from .active_search import refuse_active_search

    return refuse_active_search(opening, samples)


DECODERS = {
    "greedy": Decoder(greedy),
    "sample": Decoder(sample, 1280),
    "beam": Decoder(beam, 10, refuse=refuse_beam),
    "multistart": Decoder(multistart, 100, side_by_side=min),
    # Each instance has weights of its own, so it fills a batch alone.
    "active-search": Decoder(
        _active_search, 12_800, lambda *_: FILLS_A_BATCH, _refuse_active_search
    ),
    "rebuild": Decoder(rebuild, 30, lambda *_: FILLS_A_BATCH),
}
MOST_AT_ONE_GO = 500
"""A larger round trip is rebuilt in stretches, unless another decoder is asked for."""
FOR_VALUES = ("greedy", "sample", "multistart")
"""Those that suit a policy whose logits are action values."""


def with_decoder(request: Request, policy: Decider, problem: Problem, size: int) -> Request:
    """The request, naming the decoder that suits the instance if it named none."""
    if request.decode is not None:
        return request
    rebuilds = size > MOST_AT_ONE_GO and can_rebuild(policy, problem)
    return replace(request, decode="rebuild" if rebuilds else "greedy")


def find_decoder(request: Request) -> tuple[Decoder, int]:
    """A decoder and its number of samples. A setting that it would ignore is refused."""
    name = request.decode or "greedy"
    decoder = look_up("decoder", name, DECODERS)
    for setting, owner in DECODER_OF_SETTING.items():
        if getattr(request, setting) is not None and name != owner:
            raise InputError(f"{setting} applies to the decoder {owner}, not to {name}")
    if request.samples is None:
        return decoder, decoder.samples
    if name == "greedy":
        raise InputError(f"samples applies to the decoders {', '.join(list(DECODERS)[1:])}")
    return decoder, whole_number("samples", request.samples, 1, 10**9)


def decode(policy: Decider, instances: Sequence[Instance], request: Request) -> Iterator[Candidate]:
    """Solve instances in batches, each of which pools its instances' time."""
    for _, alike in groupby(instances, batch_key):
        group = list(alike)
        own = with_decoder(request, policy, group[0].problem, group[0].size)
        decoder, samples = find_decoder(own)
        rows, pairs = policy.breadth(Rollouts.of(group[:1])), policy.room * PAIRS_AT_ONCE
        count = max(1, pairs // (rows * max(rows, decoder.side_by_side(samples, rows))))
        for start in range(0, len(group), count):
            batch = group[start : start + count]
            at_once = max(1, pairs // (len(batch) * rows))
            pace = Pace(request.seconds and request.seconds * len(batch))
            with explaining_memory(partial(_advice, batch, own)), policy.playing():
                found = _best(decoder, Search(policy, batch, own, samples, at_once, pace))
            yield from found


def _advice(batch: Sequence[Instance], request: Request) -> str:
    counts = {"instances": len(batch) > 1, "samples": request.decode not in ("greedy", "rebuild")}
    fewer = " or ".join(name for name, helps in counts.items() if helps)
    remedy = f"ask for fewer {fewer} at a time" if fewer else "free some of it"
    return f"while solving at size {batch[0].size:,}; {remedy}, or use the device cpu"


def _best(decoder: Decoder, search: Search) -> list[Candidate]:
    best = np.full(len(search.instances), -np.inf)
    winners: dict[int, tuple[list[int], bool, bool]] = {}
    for episodes in decoder.run(search):
        columns, merits = episodes.merits.argmax(axis=1), episodes.merits.max(axis=1)
        # The margin keeps rounding from choosing between two writings of one solution.
        for row in np.flatnonzero(merits - 1e-12 * abs(merits) > best).tolist():
            best[row], column = merits[row], columns[row]
            actions = episodes.actions[: episodes.lengths[row, column], row, column]
            winners[row] = actions.tolist(), episodes.failed[row, column], episodes.hurried
    found = []
    for row, instance in enumerate(search.instances):
        played, failed, hurried = winners[row]
        solution = None if failed else instance.problem.solution(instance, played)
        answer = Answer(
            solution, actions=played, method=search.request.decode, reason=HURRIED * hurried
        )
        found.append(Candidate(answer, best[row]))
    return found
