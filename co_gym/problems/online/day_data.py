"""A user's own day, checked and turned into the arrays of `day`."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..inputs import numbers
from ..routing.distances import EARTH_RADIUS_KM
from .day import IDLE, NO_END

KM_A_DEGREE = EARTH_RADIUS_KM * math.pi / 180
FARTHEST_KM = 500
"""Further from the start than this, a flat map would be too far out."""
SPEEDS = 1e-9, 1e9


@dataclass(frozen=True)
class Map:
    """A user's coordinates. Degrees become kilometres east and north of the start."""

    start: tuple[float, float]
    degrees: bool

    @classmethod
    def of(cls, start: Any, degrees: bool) -> "Map":
        first, second = numbers("start", start, (2,)).tolist()
        if degrees and abs(first) >= 90:
            raise InputError(
                "a latitude must lie between -90 and 90, and come before the longitude"
            )
        return cls((first, second), degrees)

    def flat(self, first: float, second: float) -> tuple[float, float]:
        if not self.degrees:
            return first, second
        east = ((second - self.start[1] + 180) % 360 - 180) * self._km_east
        north = (first - self.start[0]) * KM_A_DEGREE
        if (distance := math.hypot(east, north)) > FARTHEST_KM:
            raise InputError(
                f"the place ({first:g}, {second:g}) is {distance:,.0f} km from the start, and the "
                f"limit is {FARTHEST_KM}; are latitude and longitude swapped?"
            )
        return east, north

    def own(self, x: float, y: float) -> tuple[float, float]:
        if not self.degrees:
            return x, y
        longitude = (self.start[1] + x / self._km_east + 180) % 360 - 180
        return self.start[0] + y / KM_A_DEGREE, longitude

    @property
    def _km_east(self) -> float:
        return KM_A_DEGREE * math.cos(math.radians(self.start[0]))


def check_scales(speed: float | None, radius: float | None) -> None:
    if speed is not None and not SPEEDS[0] <= numbers("speed", speed, ()) <= SPEEDS[1]:
        raise InputError(f"speed must be from {SPEEDS[0]:g} to {SPEEDS[1]:g}, not {speed}")
    if radius is not None:
        numbers("radius", radius, (), low=0)


def setting_of(place: Map, opens: Any, closes: Any, speed: float, radius: float) -> np.ndarray:
    check_scales(speed, radius)
    opens = float(numbers("opens", opens, ()))
    closes = NO_END if closes is None else float(numbers("closes", closes, ()))
    if closes <= opens:
        raise InputError(f"the day closes at {closes:g}, but opens only at {opens:g}")
    x, y = place.flat(*place.start)
    area = x - radius, y - radius, x + radius, y + radius
    return np.array([*area, x, y, opens, closes, speed, IDLE - 1], np.float64)


def request_fault(release: float, deadline: float, prize: float, closes: float) -> str | None:
    """As a phrase that follows a request's name."""
    if prize < 0:
        return "has a negative prize"
    if deadline < release:
        return "has a deadline before its release"
    return "is released after the day closes" if release > closes else None
