"""Random streams that never coincide, so that no agent is trained on a test instance."""

from typing import Literal, get_args

import numpy as np

from ..errors import whole_number

Purpose = Literal["test", "training", "validation", "solving"]


def checked_seed(seed: object) -> int:
    return whole_number("seed", seed, 0, 2**32 - 1)


def stream(seed: int, purpose: Purpose, *branch: int) -> np.random.Generator:
    key = get_args(Purpose).index(purpose), *branch
    return np.random.default_rng(np.random.SeedSequence(checked_seed(seed), spawn_key=key))
