"""An integer program: each variable's range, above what each row can still add up to."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.logic.bipartite import sparse_matrix
from .cells import grid, mark_halves
from .palette import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, PAPER, SKY, VERMILION, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Area, Canvas

OPEN = tint(SKY, 0.4)
ALLOWED = tint(GREEN, 0.25)


def draw_program(canvas: Canvas, scene: Scene) -> Legend:
    (left, top, width, height), state, size = canvas.area, scene.state, scene.instance.size
    title = f"variables: {size - state.unfixed:,} of {size:,} fixed"
    cells = grid(canvas, title, (left, top - 6, width, 230), size, (96, 52))
    mark_halves(canvas, cells)
    canvas.name_move = lambda row, move: f"{_name(scene, row)} {('down', 'up')[move]}"
    for variable, cell in enumerate(cells):
        _draw_variable(canvas, scene, variable, cell)
    below = cells[-1][1] + cells[-1][3] + 22
    _draw_rows(canvas, scene, (left, below, width, top + height + 10 - below))
    return [
        ("box", OPEN, "open"),
        ("box", BLUE, "fixed, not 0"),
        ("line", ORANGE, "reachable total"),
        ("box", ALLOWED, "allowed total"),
    ]


def _draw_variable(canvas: Canvas, scene: Scene, variable: int, cell: Area) -> None:
    state = scene.rollouts.state
    low, high = int(state.low[0, variable]), int(state.high[0, variable])
    colour = OPEN if low < high else VERMILION if low > high else BLUE if low else tint(FAINT, 0.5)
    left, top, width, height = cell
    canvas.box(cell, colour, height / 8)
    ink, middle = PAPER if colour == BLUE else INK, left + width / 2
    value = str(low) if low == high else f"{low}…{high}"
    if height >= 26:
        name = _name(scene, variable)
        faint = PAPER if colour == BLUE else MUTED
        canvas.text(name, (middle, top + 0.28 * height), 10, faint, room=width - 3)
        canvas.text(value, (middle, top + 0.7 * height), 12, ink, bold=True, room=width - 3)
    elif height >= 13 and low == high:
        canvas.text(value, (middle, top + height / 2), 10, ink, room=width - 2)


def _draw_rows(canvas: Canvas, scene: Scene, area: Area) -> None:
    data, state, matrix = scene.instance.data, scene.state, sparse_matrix(scene.instance)
    rising, falling = matrix.maximum(0), matrix.minimum(0)

    def totals(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.stack([rising @ low + falling @ high, rising @ high + falling @ low], axis=1)

    whole, now = totals(data.lower, data.upper), totals(state.low, state.high)
    limits = np.stack([data.row_lower, data.row_upper], axis=1) + 0.0
    largest = (area[2], 48) if len(limits) <= 14 else (area[2] / 2, 26)
    cells = grid(canvas, f"constraints: {len(limits):,}", area, len(limits), largest)
    for row, (left, top, width, height) in enumerate(cells):
        width -= 64 if height >= 11 else min(6, width / 4)
        if height >= 11:
            at = left + width + 6, top + height / 2
            canvas.text(_limit_text(*limits[row]), at, 11, INK, "midleft", room=58)
        ends = np.concatenate([whole[row], limits[row][np.isfinite(limits[row])]])
        start, span = ends.min(), np.ptp(ends) or 1.0
        allowed, reachable = (
            left + width * np.clip((pair - start) / span, 0, 1) for pair in (limits[row], now[row])
        )
        canvas.box((left, top, width, height), tint(FAINT, 0.5))
        canvas.box((allowed[0], top, max(allowed[1] - allowed[0], 0), height), ALLOWED)
        for x in allowed[np.isfinite(limits[row])]:
            canvas.line((x, top), (x, top + height), GREEN, 1.5)
        gap = max(now[row, 0] - limits[row, 1], limits[row, 0] - now[row, 1])
        colour, thickness = VERMILION if gap > data.allowance[row] else ORANGE, height / 3
        length = max(reachable[1] - reachable[0], thickness)
        bar = reachable.mean() - length / 2, top + thickness, length, thickness
        canvas.box(bar, colour, thickness / 2)


def _name(scene: Scene, variable: int) -> str:
    return ("x" if scene.instance.labels is None else "") + scene.label(variable)


def _limit_text(low: float, high: float) -> str:
    if low == high:
        return f"= {low:g}"
    if np.isinf(low):
        return f"≤ {high:g}"
    return f"≥ {low:g}" if np.isinf(high) else f"{low:g}…{high:g}"
