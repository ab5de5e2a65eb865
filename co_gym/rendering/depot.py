"""What the views of the problems with a depot share: a map above a gauge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .palette import FAINT, INK, PAPER, Colour, tint
from .places import dot_radius, place_points
from .scene import Scene

if TYPE_CHECKING:
    from .canvas import Canvas

GAUGE_SPACE, GAUGE_HEIGHT, GAUGE_STEP = 52, 14, 42


def map_points(
    canvas: Canvas, scene: Scene, places: np.ndarray | None = None, gauges: int = 1
) -> np.ndarray:
    left, top, width, height = canvas.area
    area = left, top, width, height - GAUGE_SPACE - GAUGE_STEP * (gauges - 1)
    canvas.spots = [canvas.fit(place_points(scene) if places is None else places, area)]
    canvas.name_move = lambda row, _: scene.label(row) if row else "depot"
    return canvas.spots[0]


def amount_radii(amounts: np.ndarray) -> np.ndarray:
    """A dot for each place, larger for a larger amount."""
    shares = amounts / (amounts.max() or 1)
    return dot_radius(len(amounts)) * (0.5 + 1.0 * shares**0.5)


def draw_depot(canvas: Canvas, point: np.ndarray, fill: Colour = INK) -> None:
    for half, colour in ((10, PAPER), (8, fill)):
        canvas.box((point[0] - half, point[1] - half, 2 * half, 2 * half), colour, 2)


def draw_vehicle(canvas: Canvas, point: np.ndarray, radius: float, colour: Colour) -> None:
    """A halo, to go under the place where the vehicle stands."""
    canvas.ring(point, radius + 8, colour, tint(colour, 0.3))


def draw_gauge(
    canvas: Canvas, text: str, parts: Sequence[float] | np.ndarray, whole: float, colour: Colour,
    row: int = 0,
) -> None:  # fmt: skip
    """A bar that `parts` fill, one after another, out of `whole`. Row 0 is the lowest."""
    left, top, width, height = canvas.area
    y = top + height + 8 - GAUGE_HEIGHT - GAUGE_STEP * row
    canvas.text(text, (left, y - 12), 13, INK, "midleft", room=width)
    canvas.box((left, y, width, GAUGE_HEIGHT), FAINT)
    ends = np.round(width * np.minimum(np.cumsum([0, *parts]), whole) / (whole or 1))
    for position, (start, span) in enumerate(zip(ends[:-1], np.diff(ends), strict=True)):
        if span > 0:
            shade = tint(colour, 0.6) if position % 2 else colour
            canvas.box((left + start, y, span, GAUGE_HEIGHT), shade)
