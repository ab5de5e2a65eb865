"""What a problem may offer beyond the contract in `problem.py`. It offers a capability by having
its methods; it need not inherit from the protocol."""

from typing import Protocol, runtime_checkable

import numpy as np

from .arrays import Arrays
from .problem import Instance


@runtime_checkable
class Sketches(Protocol):
    """A problem whose instances may be matrices of costs, which it can make easier on agents."""

    def guarded(self, instance: Instance, always: bool = False) -> Instance:
        """With prohibitive roads masked. With `always`, an instance that has none still gets the
        same arrays, so that both kinds can share a batch."""

    def sketched(self, instance: Instance) -> Instance:
        """With points that mimic its costs, if there are any, for agents that read points."""


@runtime_checkable
class RoundTrip(Protocol):
    """A problem whose episodes visit every node row, in the order picked, and return."""

    def parts(self, instance: Instance, places: np.ndarray) -> Arrays:
        """A batch of smaller instances, each made of one row of `places` (B, n)."""


@runtime_checkable
class Augments(Protocol):
    """A problem that can make more training instances out of a few. Where a method does not apply
    to an instance, it returns that same instance."""

    def mirrored(self, instance: Instance, symmetry: int) -> Instance:
        """Under one of eight symmetries, with every solution as good as it was."""

    def subset(self, instance: Instance, size: int, rng: np.random.Generator) -> Instance:
        """A random part of it, of a smaller `size`."""

    def recombined(self, instance: Instance, other: Instance, rng: np.random.Generator) -> Instance:
        """One like the first, with its parts drawn from both."""
