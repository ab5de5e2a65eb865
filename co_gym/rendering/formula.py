"""A formula: its variables, above its clauses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .cells import centre, grid, inset, mark_halves
from .palette import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, PAPER, VERMILION, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Area, Canvas

SATISFIED = tint(GREEN, 0.35)
OPEN = tint(FAINT, 0.6)
LETTER_WIDTH = 7.0


def draw_formula(canvas: Canvas, scene: Scene) -> Legend:
    (left, top, width, height), state, size = canvas.area, scene.state, scene.instance.size
    played = np.zeros(size, np.bool_)
    played[np.array(scene.actions, np.int64) % size] = True
    values = np.where(played, state.values, 0)

    title = f"variables: {played.sum():,} of {size:,} set"
    cells = grid(canvas, title, (left, top - 6, width, 100), size, (70, 30))
    mark_halves(canvas, cells)
    canvas.name_move = lambda row, move: f"{_name(scene, row)} {('false', 'true')[move]}"
    for variable, cell in enumerate(cells):
        colour = (ORANGE, OPEN, BLUE)[state.values[variable] + 1]
        canvas.box(cell, colour, cell[3] / 2)
        if state.values[variable] and not played[variable]:  # forced by the hard clauses
            canvas.box(inset(cell, min(2, cell[3] / 4)), PAPER, cell[3] / 2)
        if cell[3] >= 13:
            ink = PAPER if values[variable] > 0 else INK
            canvas.text(_name(scene, variable), centre(cell), 11, ink, room=cell[2] - 4)

    below = cells[-1][1] + cells[-1][3] + 18
    _draw_clauses(canvas, scene, (left, below, width, top + height + 10 - below), values)
    legend = [("dot", BLUE, "true"), ("dot", ORANGE, "false")]
    legend += [("box", SATISFIED, "satisfied"), ("box", VERMILION, "unsatisfied")]
    if scene.instance.data.hard.any():
        return [*legend, ("ring", MUTED, "forced"), ("line", INK, "hard")]
    return [*legend, ("box", OPEN, "open")]


def _draw_clauses(canvas: Canvas, scene: Scene, area: Area, values: np.ndarray) -> None:
    data, status = scene.instance.data, scene.state.marks[scene.instance.size :, 0]
    count, satisfied = len(status), int((status > 0).sum())
    title = f"clauses: {'all' if satisfied == count else f'{satisfied:,} of'} {count:,} satisfied"
    for clause, cell in enumerate(grid(canvas, title, area, count, (96, 27))):
        left, top, width, height = cell
        canvas.box(cell, (VERMILION, OPEN, SATISFIED)[int(status[clause]) + 1], height / 5)
        if data.hard[clause]:
            canvas.line((left, top + height), (left + width, top + height), INK, min(2, height / 5))
        entries = slice(data.starts[clause], data.starts[clause + 1])
        literals = list(zip(data.variables[entries], data.coefficients[entries], strict=True))
        words = [("¬" if sign < 0 else "") + _name(scene, one) for one, sign in literals[:12]]
        room = width / max(len(literals), 1)
        if height < 13 or any(len(word) * LETTER_WIDTH > room for word in words):
            continue
        for place, (word, (variable, sign)) in enumerate(zip(words, literals, strict=False)):
            agreement = values[variable] * sign
            ink = PAPER if status[clause] < 0 else tint(MUTED, 0.6) if agreement < 0 else INK
            at = left + (place + 0.5) * room, top + height / 2
            canvas.text(word, at, 10, ink, bold=bool(agreement > 0), room=room)


def _name(scene: Scene, variable: int) -> str:
    return str(variable + 1) if scene.instance.labels is None else scene.label(variable)
