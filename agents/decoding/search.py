"""What a decoder is given, and what it must offer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co_gym.problem import Instance
from co_gym.rollouts import Rollouts
from co_gym.solvers.base import Request

from ..policies.decider import Decider
from .pace import Pace
from .play import Episodes

MAX_BYTES = 1e9
"""For what one instance's search keeps between the network's passes."""


@dataclass(frozen=True)
class Search:
    """A batch of instances to solve."""

    policy: Decider
    instances: Sequence[Instance]
    request: Request
    samples: int
    at_once: int
    """The most rollouts of each instance that one pass of the network may take."""
    pace: Pace

    def sampler(self) -> np.random.Generator:
        # Seeded by content too, or every batch of a test set would get the same noise.
        seed = self.request.seed + int(self.instances[0].content_hash()[:12], 16)
        return np.random.default_rng(seed)


@dataclass(frozen=True)
class Decoder:
    run: Callable[[Search], Iterator[Episodes]]
    """Yields rounds of episodes, of which the best is kept. It watches the time itself."""
    samples: int = 1
    """The default."""
    side_by_side: Callable[[int, int], int] = lambda samples, rows: samples
    """About how many rollouts of one instance run together, which sets the size of a batch."""
    refuse: Callable[[Rollouts, int], str | None] = lambda opening, samples: None
    """Why it cannot take an instance, given its first state."""
