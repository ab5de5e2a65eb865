"""A table with a row for each set and a column for each element."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .palette import BLUE, FAINT, MUTED, ORANGE, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_CELLS = 30_000
TALLEST_ROW, LABELLED_ROW = 40, 11
LABEL_ROOM, STRIP = 58, 14


def draw_sets(canvas: Canvas, scene: Scene) -> Legend:
    size, data, (left, top, width, height) = scene.instance.size, scene.instance.data, canvas.area
    marked = scene.state.marks[:, 0] > 0
    picked, covered = marked[:size], marked[size:]
    row = min((height - STRIP - 16) / size, TALLEST_ROW)
    priced = row >= LABELLED_ROW and np.ptp(data.costs) > 0
    left, width, table = left + LABEL_ROOM, width - LABEL_ROOM - 44 * priced, top + STRIP + 16
    column = width / len(covered)
    gap = 1 if min(row, column) > 4 else 0

    canvas.spots = [np.stack([np.full(size, left - 14), table + (np.arange(size) + 0.5) * row], 1)]
    canvas.text("elements", (left - 8, top + STRIP / 2), 12, MUTED, "midright")
    canvas.text("sets", (left - 8, table - 7), 12, MUTED, "midright")
    if priced:
        canvas.text("cost", (left + width + 8, table - 7), 12, MUTED, "midleft")
    for element in range(0, len(covered), -(-len(covered) // MOST_CELLS)):
        colour = BLUE if covered[element] else ORANGE
        canvas.box((left + element * column, top, column - gap, STRIP), colour)
    for one in np.flatnonzero(picked).tolist():
        canvas.box((left, table + one * row, width, row - gap), tint(BLUE, 0.15))
    for one in range(size if row >= LABELLED_ROW else 0):
        y, colour = table + (one + 0.5) * row, BLUE if picked[one] else MUTED
        canvas.text(scene.label(one), (left - 8, y), 10, colour, "midright", room=LABEL_ROOM)
        if priced:
            cost = f"{data.costs[one]:.4g}" if data.costs[one] >= 1 else f"{data.costs[one]:.2g}"
            canvas.text(cost, (left + width + 8, y), 10, colour, "midleft", room=48)

    entries = np.arange(0, data.set_starts[-1], -(-data.set_starts[-1] // MOST_CELLS))
    owners = np.searchsorted(data.set_starts, entries, side="right") - 1
    elements = data.set_elements[entries]
    kinds = np.where(picked[owners], 2, ~covered[elements])
    for kind, colour in enumerate((FAINT, ORANGE, BLUE)):
        for one, element in zip(owners[kinds == kind], elements[kinds == kind], strict=True):
            x, y = left + element * column, table + one * row
            canvas.box((x, y, max(column - gap, 1), max(row - gap, 1)), colour)
    return [
        ("box", BLUE, "in a picked set"),
        ("box", ORANGE, "not yet covered"),
        ("box", FAINT, "covered by another set"),
    ]
