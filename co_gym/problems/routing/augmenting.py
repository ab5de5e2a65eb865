"""More routing instances out of a few: mirror images, subsets of the places, and mixed days."""

from typing import ClassVar

import numpy as np

from ...arrays import Arrays
from ...problem import Instance
from .distances import GEO, GREAT_CIRCLE, MATRIX

_POINTS = ("geometry", "sketch", "display")


class AugmentsPlaces:
    """The `Augments` capability, for a problem whose data has `geometry` and `metric`."""

    vocabulary: ClassVar[int]
    """Here, the number of depots. They come first, and are always kept."""
    place_arrays: ClassVar[tuple[str, ...]] = ()
    """The other arrays that have a row a place. Where an instance has an array that is not listed,
    no place is ever left out of it."""

    def mirrored(self, instance: Instance, symmetry: int) -> Instance:
        data = instance.data
        name = "sketch" if data.metric == MATRIX else "geometry"
        if not symmetry or not hasattr(data, name):
            return instance
        points = getattr(data, name) * (1 - 2 * (symmetry & 1), 1 - (symmetry & 2))
        if symmetry & 4 and data.metric not in (GEO, GREAT_CIRCLE):
            points = points[:, ::-1]
        return Instance(instance.problem, instance.size, Arrays(**vars(data) | {name: points}))

    def subset(self, instance: Instance, size: int, rng: np.random.Generator) -> Instance:
        data = instance.data
        if size >= instance.size or not self._can_drop_places(data):
            return instance
        rows = self._with_depots(rng.permutation(instance.size)[:size])
        arrays = {name: one[rows] if one.ndim else one for name, one in vars(data).items()}
        if data.metric == MATRIX:
            arrays["geometry"] = arrays["geometry"][:, rows]
        return Instance(instance.problem, size, Arrays(**arrays))

    def recombined(self, instance: Instance, other: Instance, rng: np.random.Generator) -> Instance:
        """Two days mix if they have the same limits and depot or, with no depot, share a place."""
        ours, theirs, depots = vars(instance.data), vars(other.data), self.vocabulary
        if ours["metric"] == MATRIX or not self._can_drop_places(instance.data):
            return instance
        if any(one != theirs[name] for name, one in ours.items() if not one.ndim):
            return instance
        own, foreign = (one["geometry"] @ (1, 1j) for one in (ours, theirs))  # an address each
        if not (own[0] == foreign[0] if depots else np.isin(own, foreign).any()):
            return instance
        order = rng.permutation(instance.size + other.size)
        addresses = np.concatenate([own[depots:], foreign[depots:]])[order]
        repeated = np.ones(len(order), np.bool_)
        repeated[np.unique(addresses, return_index=True)[1]] = False
        rows = self._with_depots(order[np.argsort(repeated, kind="stable")][: instance.size])
        arrays = {
            name: np.concatenate([one, theirs[name][depots:]])[rows] if one.ndim else one
            for name, one in ours.items()
        }
        return Instance(instance.problem, instance.size, Arrays(**arrays))

    def _with_depots(self, places: np.ndarray) -> np.ndarray:
        return np.concatenate([np.arange(self.vocabulary), places + self.vocabulary])

    def _can_drop_places(self, data: Arrays) -> bool:
        """Not where a road is missing, since the rest might have no tour."""
        if not np.isfinite(data.geometry).all():
            return False
        known = (*_POINTS, *self.place_arrays)
        return all(name in known or not array.ndim for name, array in vars(data).items())
