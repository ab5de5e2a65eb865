"""Generated days in the unit square: uniform ones, and those of cities with hot spots."""

from typing import NamedTuple

import numpy as np

from ...arrays import Arrays
from .day import DEADLINE, IDLE, PRIZE, RELEASE, SPEED

DAY = 6.0
RELEASES, WINDOWS, PRIZES = (-0.5, 5.5), (0.5, 1.5), (0.1, 1.0)
SPOTS, SPOT_SHARE = 5, 0.8
CITY_WINDOW_SHARE = 0.5
"""A city's requests are more urgent. Otherwise a hot spot would give ample notice of itself."""
SPOT_SPREADS, SPOT_DURATIONS = (0.05, 0.1), (0.4, 0.9)
"""Standard deviations, in space and in time."""
OTHER_SPEED_SHARE, OTHER_SPEEDS = 0.25, (0.6, 5.0)
TINY = 4
"""Up to this size only the centre is a stand, so that every episode can be tried."""


class Cities(NamedTuple):
    """The S hot spots of each of B cities."""

    centres: np.ndarray  # (B, S, 2)
    spreads: np.ndarray  # (B, S)
    peaks: np.ndarray  # (B, S)
    durations: np.ndarray  # (B, S)

    @classmethod
    def draw(cls, rng: np.random.Generator, count: int) -> "Cities":
        """Each spot peaks in its own fifth of the day."""
        shape, (first, last) = (count, SPOTS), RELEASES
        return cls(
            rng.uniform(0.1, 0.9, (*shape, 2)),
            rng.uniform(*SPOT_SPREADS, shape),
            first + (last - first) * (np.arange(SPOTS) + rng.random(shape)) / SPOTS,
            rng.uniform(*SPOT_DURATIONS, shape),
        )

    @classmethod
    def named(cls, city: int) -> "Cities":
        return cls.draw(np.random.default_rng(city), 1)

    def places(self, rng: np.random.Generator, times: np.ndarray) -> np.ndarray:
        """(B, n, 2) for requests at `times` (B, n). One city may serve for all B."""
        lateness = (times[..., None] - self.peaks[:, None]) / self.durations[:, None]
        spots = (rng.gumbel(size=lateness.shape) - lateness**2 / 2).argmax(axis=2)
        own, shape = np.arange(len(self.peaks))[:, None], (*times.shape, 2)
        near = rng.normal(self.centres[own, spots], self.spreads[own, spots][..., None])
        inside = 1 - np.abs(1 - np.abs(near))  # reflected at the square's edges
        return np.where(rng.random((*times.shape, 1)) < SPOT_SHARE, inside, rng.random(shape))


def random_days(
    rng: np.random.Generator, count: int, size: int, distribution: str, city: int | None,
    speed: float | None,
) -> Arrays:  # fmt: skip
    requests = np.empty((count, size, 5))
    requests[..., RELEASE] = releases = np.sort(rng.uniform(*RELEASES, (count, size)), axis=1)
    windows = rng.uniform(*WINDOWS, releases.shape)
    requests[..., PRIZE] = rng.uniform(*PRIZES, releases.shape)
    requests[..., :2] = rng.random((count, size, 2))
    if distribution != "uniform":
        cities = Cities.draw(rng, count) if city is None else Cities.named(city)
        chosen = rng.random(count) < (0.5 if distribution == "mixed" else 1)
        requests[chosen, :, :2] = cities.places(rng, releases)[chosen]
        windows[chosen] *= CITY_WINDOW_SHARE
    requests[..., DEADLINE] = np.minimum(releases + windows, DAY)
    stands = 1 if size <= TINY else IDLE - 1
    setting = np.tile([0, 0, 1, 1, 0.5, 0.5, 0, DAY, speed or 1.0, stands], (count, 1))
    if distribution == "mixed":
        slowest, fastest = np.log(OTHER_SPEEDS)
        factors = np.exp(rng.uniform(slowest, fastest, count))
        setting[:, SPEED] *= np.where(rng.random(count) < OTHER_SPEED_SHARE, factors, 1)
    return Arrays(requests=requests, setting=setting)
