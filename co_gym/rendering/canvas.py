"""Smooth drawing on pygame: everything is drawn at twice the size, and scaled down at the end."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from .palette import INK, PAPER, Colour

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in piped results
import pygame

OVERSAMPLING = 2

Point = Sequence[float] | np.ndarray
Area = tuple[float, float, float, float]


@cache
def _font_file(bold: bool) -> Path:
    """Matplotlib's DejaVu, which covers far more scripts than pygame's own font."""
    spec: Any = find_spec("matplotlib")
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name


class Canvas:
    """Lengths are pixels of the finished picture, from its top left corner."""

    def __init__(self, width: int, height: int, area: Area) -> None:
        self.width, self.height = width, height
        self.area = area
        """Left, top, width and height of the part that the view may fill."""
        self.surface = pygame.Surface((width * OVERSAMPLING, height * OVERSAMPLING), depth=32)
        self.surface.fill(PAPER)
        self._fonts: dict[tuple[float, bool], pygame.font.Font] = {}
        pygame.font.init()

    def fit(self, points: np.ndarray, area: Area | None = None) -> np.ndarray:
        """Points (n, 2), with y upwards, centred in the area and scaled alike on both axes."""
        left, top, width, height = area or self.area
        low, high = points.min(axis=0), points.max(axis=0)
        scale = (np.array([width, height]) / np.maximum(high - low, 1e-30)).min()
        centre = np.array([left + width / 2, top + height / 2])
        return (points - (low + high) / 2) * [scale, -scale] + centre

    def line(self, a: Point, b: Point, colour: Colour, width: float = 1.0) -> None:
        start, end = _vector(a), _vector(b)
        if width <= 1:
            pygame.draw.line(self.surface, colour, start, end, round(width * OVERSAMPLING))
        elif start != end:  # pygame measures width along an axis, so diagonals would thin out
            slant = (end - start).length() / max(abs(end.x - start.x), abs(end.y - start.y))
            pygame.draw.line(self.surface, colour, start, end, round(width * slant * OVERSAMPLING))

    def path(self, points: np.ndarray, colour: Colour, width: float) -> None:
        for a, b in zip(points[:-1].tolist(), points[1:].tolist(), strict=True):
            self.line(a, b, colour, width)

    def arrow_head(self, a: Point, b: Point, colour: Colour, length: float) -> None:
        """Halfway from a to b, pointing at b."""
        start, end = np.asarray(a), np.asarray(b)
        if (span := np.hypot(*(end - start))) > 2 * length:
            along, middle = (end - start) / span * length / 2, (start + end) / 2
            side = np.array([-along[1], along[0]]) * 0.8
            self.polygon([middle + along, middle - along + side, middle - along - side], colour)

    def polygon(self, points: Sequence[Point] | np.ndarray, colour: Colour) -> None:
        pygame.draw.polygon(self.surface, colour, [_vector(point) for point in points])

    def dot(self, centre: Point, radius: float, colour: Colour) -> None:
        pygame.draw.circle(self.surface, colour, _vector(centre), float(radius) * OVERSAMPLING)

    def ring(self, centre: Point, radius: float, colour: Colour, fill: Colour = PAPER) -> None:
        self.dot(centre, radius, colour)
        self.dot(centre, radius - min(2.0, radius * 0.4), fill)

    def box(self, area: Area, colour: Colour, rounding: float = 0.0) -> None:
        left, top, width, height = (length * OVERSAMPLING for length in area)
        rectangle = round(left), round(top), max(1, round(width)), max(1, round(height))
        pygame.draw.rect(self.surface, colour, rectangle, 0, round(rounding * OVERSAMPLING))

    def text(
        self, text: str, at: Point, size: float = 13, colour: Colour = INK,
        anchor: str = "center", bold: bool = False, room: float | None = None,
    ) -> float:  # fmt: skip
        """Draw one line, cut to fit `room`, and return its width. Anchors are `pygame.Rect`'s."""
        if (size, bold) not in self._fonts:
            self._fonts[size, bold] = pygame.font.Font(_font_file(bold), round(size * OVERSAMPLING))
        font = self._fonts[size, bold]
        text = "".join(letter if letter.isprintable() else " " for letter in text[:200])
        while room is not None and len(text) > 1 and font.size(text)[0] > room * OVERSAMPLING:
            text = text[:-2] + "…"
        image = font.render(text, True, colour)
        self.surface.blit(image, image.get_rect(**{anchor: _vector(at)}))
        return image.get_width() / OVERSAMPLING

    def pixels(self) -> np.ndarray:
        """The picture, as uint8 (height, width, 3)."""
        small = pygame.transform.smoothscale(self.surface, (self.width, self.height))
        flat = np.frombuffer(bytearray(pygame.image.tobytes(small, "RGB")), np.uint8)
        return flat.reshape(self.height, self.width, 3)


def _vector(point: Point) -> pygame.Vector2:
    return pygame.Vector2(float(point[0]), float(point[1])) * OVERSAMPLING
