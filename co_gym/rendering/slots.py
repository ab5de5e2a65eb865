"""Online matching: the day so far, above a table of the types' weights in the slots."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.online.matching_data import names_of
from ..problems.vrp.day import clock_text
from .lettering import is_readable
from .palette import BLUE, FAINT, INK, MUTED, ORANGE, SKY, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Area, Canvas

MOST_CELLS = 20_000
LABEL_ROOM, DUE_ROOM, TIMELINE, HEAD = 64, 44, 74, 56
TALLEST_ROW, LABELLED_ROW, LABELLED_COLUMN = 34, 12, 26


def draw_slots(canvas: Canvas, scene: Scene) -> Legend:
    left, top, width, height = canvas.area
    names = names_of(scene.instance)
    slots, types = (list(map(_name, one, range(len(one)))) for one in names[:2])
    _draw_timeline(canvas, scene, types)
    left, width = left + LABEL_ROOM, width - LABEL_ROOM - DUE_ROOM
    _draw_moves(canvas, scene, slots, (left, top + TIMELINE, width, HEAD))
    _draw_table(
        canvas, scene, types, (left, top + TIMELINE + HEAD, width, height - TIMELINE - HEAD)
    )
    return [
        ("dot", ORANGE, "fits this arrival"),
        ("dot", BLUE, "matched"),
        ("ring", MUTED, "free"),
        ("box", tint(SKY, 0.6), "weight of a type in a slot"),
    ]


def _name(label: object, index: int) -> str:
    return str(label) if is_readable(str(label)) else f"#{index + 1}"


def _arriving(scene: Scene) -> int | None:
    """The type of the arrival that awaits a decision."""
    data, step = scene.instance.data, len(scene.actions)
    return int(data.types[step]) if step < data.arrival_count and not scene.done else None


def _draw_timeline(canvas: Canvas, scene: Scene, types: list[str]) -> None:
    data, (left, top, width, _), kind = scene.instance.data, canvas.area, _arriving(scene)
    (start, end), y, step = data.hours, top + 32, len(scene.actions)

    def text(time: float) -> str:
        return clock_text(time) if data.clock else f"{time:.3g}"

    canvas.line((left, y), (left + width, y), FAINT, 2)
    canvas.text(text(start), (left, y + 17), 11, MUTED, "midleft")
    canvas.text(text(end), (left + width, y + 17), 11, MUTED, "midright")
    xs = left + width * (data.times[: data.arrival_count] - start) / (end - start)
    for x, action in zip(xs.tolist(), scene.actions, strict=False):
        reach = 8 if action else 4
        canvas.line((x, y - reach), (x, y + reach), BLUE if action else MUTED, 1.5)
    said = "no more arrivals"
    if kind is not None:
        canvas.dot((xs[step], y), 6, ORANGE)
        said = f"at {text(data.times[step])} comes an arrival of type {types[kind]}"
    canvas.text(said, (left, top + 4), 13, INK, "midleft", room=width)


def _draw_moves(canvas: Canvas, scene: Scene, slots: list[str], area: Area) -> None:
    left, top, width, height = area
    column, y, free, legal = width / len(slots), top + height - 20, scene.state.free, scene.legal
    xs = np.append(left - LABEL_ROOM / 2 - 4, left + (np.arange(len(slots)) + 0.5) * column)
    canvas.spots = [np.column_stack([xs, np.full(len(xs), y)])]
    canvas.spot_radius = float(np.clip(column / 2, 4, 14))
    canvas.name_move = lambda row, move: f"slot {slots[row - 1]}" if row else "decline"
    shade = tint(ORANGE if legal[0] else FAINT, 0.35)
    canvas.box((left - LABEL_ROOM, y - 11, LABEL_ROOM - 8, 22), shade, 5)
    canvas.text("decline", (xs[0], y), 11, INK)
    radius = float(np.clip(column * 0.36, 1, 9))
    for slot, x in enumerate(xs[1:].tolist()):
        if free[slot] and not legal[slot + 1]:
            canvas.ring((x, y), radius, MUTED)
        else:
            canvas.dot((x, y), radius, ORANGE if free[slot] else BLUE)
        if column >= LABELLED_COLUMN / 2:
            canvas.text(slots[slot], (x, y - 24), 11 if column > 20 else 8, MUTED, room=column - 2)


def _draw_table(canvas: Canvas, scene: Scene, types: list[str], area: Area) -> None:
    (left, top, width, height), data, state = area, scene.instance.data, scene.state
    row, column = min(height / len(types), TALLEST_ROW), width / scene.instance.size
    gap, kind, heaviest = 2 * (min(row, column) > 8), _arriving(scene), data.weights.max()
    if kind is not None:
        canvas.box((left, top + kind * row, width, row - gap), tint(ORANGE, 0.15))
    matched = {(int(data.types[at]), one - 1) for at, one in enumerate(scene.actions) if one}
    cells = np.argwhere(data.weights)
    cells = cells[:: 1 + len(cells) // MOST_CELLS]
    for own, slot in sorted({*map(tuple, cells.tolist()), *matched}):
        weight, corner = data.weights[own, slot], (left + slot * column, top + own * row)
        shade, ink = tint(SKY, 0.15 + 0.85 * weight / heaviest), INK
        if (own, slot) in matched:
            shade, ink = BLUE, tint(BLUE, 0)
        elif not state.free[slot]:
            shade, ink = tint(FAINT, 0.4), tint(MUTED, 0.6)
        elif own == kind:
            shade = ORANGE
        canvas.box((corner[0] + gap / 2, corner[1], column - gap, row - gap), shade, gap)
        if row >= LABELLED_ROW and column >= LABELLED_COLUMN:
            middle = corner[0] + column / 2, corner[1] + (row - gap) / 2
            canvas.text(_short(weight), middle, 10, ink, room=column - 2)
    if row >= LABELLED_ROW:
        canvas.text("still", (left + width + DUE_ROOM, top - 27), 10, MUTED, "midright")
        canvas.text("expected", (left + width + DUE_ROOM, top - 15), 9, MUTED, "midright")
        for own, name in enumerate(types):
            y, ink = top + own * row + (row - gap) / 2, INK if own == kind else MUTED
            canvas.text(name, (left - 8, y), 11, ink, "midright", own == kind, LABEL_ROOM)
            due = f"{data.rates[own] * state.left:,.1f}"
            canvas.text(due, (left + width + DUE_ROOM, y), 10, MUTED, "midright", room=DUE_ROOM)


def _short(weight: float) -> str:
    return (
        f"{weight:.0f}"
        if weight >= 100 or weight.is_integer()
        else f"{weight:.{1 + (weight < 10)}f}"
    )
