"""Lay out many like things as a titled grid."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .palette import MUTED

if TYPE_CHECKING:
    from .canvas import Area, Canvas

Size = tuple[float, float]

TITLE_HEIGHT = 18
SMALLEST_AREA = 30
"""Of a cell, in pixels. A grid shows only the cells that fit at this size."""


def grid(canvas: Canvas, title: str, area: Area, count: int, largest: Size) -> list[Area]:
    """Draw the title, and return cells row by row, shaped like `largest` and no taller."""
    left, top, width, height = area
    top, height, aspect = top + TITLE_HEIGHT, height - TITLE_HEIGHT, largest[0] / largest[1]
    shown = min(count, int(width * height / (SMALLEST_AREA * aspect)))
    note = "" if shown == count else f" (the first {shown:,} are shown)"
    canvas.text(title + note, (left, top - TITLE_HEIGHT + 4), 12, MUTED, "midleft", room=width)
    if not shown:
        return []

    def tallness(columns: int) -> float:
        return min(height / -(-shown // columns), width / columns / aspect, largest[1])

    columns = max(range(max(1, int(width / largest[0])), int(width)), key=tallness)
    across, down = width / columns, tallness(columns)
    gap = min(4.0, down / 6)
    return [
        (left + index % columns * across, top + index // columns * down, across - gap, down - gap)
        for index in range(shown)
    ]


def centre(cell: Area) -> tuple[float, float]:
    return cell[0] + cell[2] / 2, cell[1] + cell[3] / 2


def mark_halves(canvas: Canvas, cells: list[Area]) -> None:
    """Each cell stands for two moves: the first at its left, and the second at its right."""
    left, top, width, height = np.array(cells).T
    canvas.spots = [np.stack([left + at * width, top + height / 2], axis=1) for at in (0.17, 0.83)]
    canvas.spot_radius = max(3, min(height[0] / 2.5, width[0] / 7))


def inset(cell: Area, margin: float) -> Area:
    return cell[0] + margin, cell[1] + margin, cell[2] - 2 * margin, cell[3] - 2 * margin
