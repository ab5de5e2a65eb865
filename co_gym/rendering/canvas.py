"""Smooth drawing on pygame: everything is drawn at twice the size, and scaled down at the end."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from .lettering import font_file, printable, runs
from .palette import INK, PAPER, Colour

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # it would land in piped results
import pygame

OVERSAMPLING = 2

Point = Sequence[float] | np.ndarray
Area = tuple[float, float, float, float]


class Canvas:
    """Lengths are pixels of the finished picture at a `zoom` of 1, from its top left corner."""

    def __init__(
        self, width: int, height: int, area: Area, zoom: float = 1.0, smooth: bool = True
    ) -> None:
        self.width, self.height = width, height
        self.zoom, self.scale = zoom, zoom * OVERSAMPLING if smooth else zoom
        self.area = area
        """Left, top, width and height of the part that the view may fill."""
        self.spots: list[np.ndarray] = []
        """Set by the view: where it drew the node rows (n, 2), once or once for each move."""
        self.spot_radius = 13.0
        self.name_move: Callable[[int, int], str] | None = None
        """Set by a view that calls a node row's move something other than its id."""
        self.surface = pygame.Surface((int(width * self.scale), int(height * self.scale)), depth=32)
        self.surface.fill(PAPER)
        self._fonts: dict[tuple[float, bool, str | None], pygame.font.Font] = {}
        pygame.font.init()

    def fit(self, points: np.ndarray, area: Area | None = None) -> np.ndarray:
        """Points (n, 2), with y upwards, centred in the area and scaled alike on both axes."""
        left, top, width, height = area or self.area
        low, high = points.min(axis=0), points.max(axis=0)
        scale = (np.array([width, height]) / np.maximum(high - low, 1e-30)).min()
        centre = np.array([left + width / 2, top + height / 2])
        return (points - (low + high) / 2) * [scale, -scale] + centre

    def line(self, a: Point, b: Point, colour: Colour, width: float = 1.0) -> None:
        start, end = self._vector(a), self._vector(b)
        if width <= 1:
            pygame.draw.line(self.surface, colour, start, end, max(1, round(width * self.scale)))
        elif start != end:  # pygame measures width along an axis, so diagonals would thin out
            slant = (end - start).length() / max(abs(end.x - start.x), abs(end.y - start.y))
            pygame.draw.line(
                self.surface, colour, start, end, max(1, round(width * slant * self.scale))
            )

    def path(self, points: np.ndarray, colour: Colour, width: float) -> None:
        if width <= 1 < len(points):
            scaled, thickness = (points * self.scale).tolist(), max(1, round(width * self.scale))
            pygame.draw.lines(self.surface, colour, False, scaled, thickness)
            return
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
        pygame.draw.polygon(self.surface, colour, [self._vector(point) for point in points])

    def dot(self, centre: Point, radius: float, colour: Colour) -> None:
        pygame.draw.circle(
            self.surface, colour, self._vector(centre), max(1, float(radius) * self.scale)
        )

    def dots(
        self, centres: np.ndarray, radius: float, colour: Colour, hollow: bool = False
    ) -> None:
        """Many like dots or rings, stamped from one."""
        side = 2 * radius + 2 / self.scale
        stamp = Canvas(0, 0, self.area, self.scale, smooth=False)
        stamp.surface = pygame.Surface([round(side * self.scale)] * 2, pygame.SRCALPHA)
        (stamp.ring if hollow else stamp.dot)((side / 2, side / 2), radius, colour)
        corners = np.round((centres - side / 2) * self.scale).tolist()
        self.surface.fblits([(stamp.surface, corner) for corner in corners])

    def circle(self, centre: Point, radius: float, colour: Colour, width: float) -> None:
        """An outline, which leaves what is inside it as it is."""
        thickness = max(1, round(width * self.scale))
        pygame.draw.circle(
            self.surface, colour, self._vector(centre), radius * self.scale, thickness
        )

    def arc(
        self, centre: Point, radius: float, first: float, last: float, colour: Colour, width: float
    ) -> None:
        """From `first` to `last`, which are shares of a turn, clockwise from the top."""
        angles = 2 * np.pi * np.linspace(first, max(last, first + 0.02), 24)
        rim = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
        band = np.vstack([rim * (radius + width / 2), rim[::-1] * (radius - width / 2)])
        self.polygon(band + centre, colour)

    def triangle(self, centre: Point, radius: float, colour: Colour) -> None:
        """About as large as a dot of that radius."""
        self.polygon(radius * np.array([[0, -1.35], [1.25, 0.85], [-1.25, 0.85]]) + centre, colour)

    def cross(self, centre: Point, radius: float, colour: Colour, width: float) -> None:
        for arm in np.array([[1, 1], [1, -1]]) * radius * 0.7:
            self.line(centre - arm, centre + arm, colour, width)

    def glow(self, centre: Point, radius: float, colour: Colour) -> None:
        """A disc that lets what is beneath it show."""
        reach = max(1, round(radius * self.scale))
        disc = pygame.Surface((2 * reach, 2 * reach), pygame.SRCALPHA)
        pygame.draw.circle(disc, (*colour, 120), (reach, reach), reach)
        self.surface.blit(disc, self._vector(centre) - (reach, reach))

    def paste(self, pixels: np.ndarray, corner: Point) -> None:
        """RGBA `pixels` (height, width, 4), which are already at this canvas's scale."""
        image = pygame.image.frombytes(pixels.tobytes(), (pixels.shape[1], pixels.shape[0]), "RGBA")
        self.surface.blit(image, self._vector(corner))

    def ring(self, centre: Point, radius: float, colour: Colour, fill: Colour = PAPER) -> None:
        self.dot(centre, radius, colour)
        self.dot(centre, radius - min(2.0, radius * 0.4), fill)

    def box(self, area: Area, colour: Colour, rounding: float = 0.0) -> None:
        left, top, width, height = (length * self.scale for length in area)
        rectangle = round(left), round(top), max(1, round(width)), max(1, round(height))
        pygame.draw.rect(self.surface, colour, rectangle, 0, round(rounding * self.scale))

    def text(
        self, text: str, at: Point, size: float = 13, colour: Colour = INK,
        anchor: str = "center", bold: bool = False, room: float | None = None,
    ) -> float:  # fmt: skip
        """Draw one line, cut to fit `room`, and return its width. Anchors are `pygame.Rect`'s."""
        text = printable(text)
        while room is not None and len(text) > 1 and self.text_width(text, size, bold) > room:
            text = text[:-2] + "…"
        images = [
            self._font(size, bold, script).render(piece, True, colour)
            for piece, script in runs(text)
        ]
        height = max((image.height for image in images), default=0)
        place = pygame.Rect(0, 0, sum(image.width for image in images), height)
        setattr(place, anchor, self._vector(at))
        for image in images:
            self.surface.blit(image, place)
            place.x += image.width
        return place.width / self.scale

    def text_width(self, text: str, size: float, bold: bool = False) -> float:
        pieces = runs(printable(text))
        width = sum(self._font(size, bold, script).size(piece)[0] for piece, script in pieces)
        return width / self.scale

    def image(self) -> pygame.Surface:
        if self.scale == self.zoom:
            return self.surface
        size = self.surface.width // OVERSAMPLING, self.surface.height // OVERSAMPLING
        return pygame.transform.smoothscale(self.surface, size)

    def pixels(self) -> np.ndarray:
        """The picture, as uint8 (height, width, 3)."""
        image = self.image()
        flat = np.frombuffer(bytearray(pygame.image.tobytes(image, "RGB")), np.uint8)
        return flat.reshape(image.height, image.width, 3)

    def _font(self, size: float, bold: bool, script: str | None) -> pygame.font.Font:
        if (size, bold, script) not in self._fonts:
            font = pygame.font.Font(font_file(bold), max(1, round(size * self.scale)))
            if script is not None:  # so that Arabic letters are joined
                font.set_script(script)
                font.set_direction(pygame.DIRECTION_RTL)
            self._fonts[size, bold, script] = font
        return self._fonts[size, bold, script]

    def _vector(self, point: Point) -> pygame.Vector2:
        return pygame.Vector2(float(point[0]) * self.scale, float(point[1]) * self.scale)
