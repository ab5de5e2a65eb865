"""What a problem gives the oracle."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Arrays
from ...problem import Instance, Problem

Values = Callable[[Sequence[int], Arrays], np.ndarray]
"""From the legal actions played so far and the unfinished state that they lead to, with its leading
axis of 1: for each action (A,), the most reward that it and the rest of the episode can earn. That
is -inf where the episode must fail, and anything where the action is masked."""


@dataclass(frozen=True)
class Valuation:
    build: Callable[[Instance], Values]
    max_size: int
    expected: bool = False
    """Whether its values are expectations over what is still hidden, under the best policy."""

    def limit(self, problem: Problem) -> int:
        """The largest size under the problem's options."""
        return self.max_size
