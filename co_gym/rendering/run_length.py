"""Run-length encoding: the input in lines, with each written run beneath the words it covers."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.sequences.run_length import KNOWN, encoded, runs_of
from .palette import BLUE, FAINT, INK, ORANGE, PAPER, VERMILION, Colour, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_WORDS, KEYPAD = 400, 40


def draw_runs(canvas: Canvas, scene: Scene) -> Legend:
    instance, (left, top, width, height) = scene.instance, canvas.area
    top, height = top + KEYPAD, height - KEYPAD
    shown = min(instance.size, MOST_WORDS)
    columns = max(min(shown, 6), round((1.6 * shown) ** 0.5))
    lines = -(-shown // columns)
    pitch, line_height = width / columns, min(height / lines, 120)
    top += (height - lines * line_height) / 2
    letters = min(16, int(line_height / 3.5))

    def cell(place: int, level: int, fill: Colour, text: str, ink: Colour, gap: float) -> None:
        line, column = divmod(place, columns)
        gap = gap if column else 3
        x, y = left + column * pitch, top + (line + 0.4 * level) * line_height
        canvas.box((x + gap, y, pitch - gap, 0.35 * line_height), fill)
        if text and letters >= 8:
            centre = (x + (pitch + gap) / 2, y + 0.175 * line_height)
            canvas.text(text, centre, letters, ink, room=pitch - gap - 4)

    for place, row in enumerate(instance.data.writes[KNOWN : KNOWN + shown].tolist()):
        cell(place, 0, FAINT if row < KNOWN else tint(ORANGE, 0.4), _word(scene, row), INK, 3)
    # The known words double as counts, and need not be in the input, so they get a row of keys.
    keys = np.stack(
        [left + (np.arange(KNOWN) + 0.5) * width / KNOWN, np.full(KNOWN, canvas.area[1] + 8)], 1
    )
    for row, (x, y) in enumerate(keys):
        canvas.box((x - 20, y - 13, 40, 26), FAINT, 5)
        canvas.text(_word(scene, row), (x, y), 13, INK, room=36)
    line, column = np.divmod(np.arange(shown), columns)
    words = np.stack([left + (column + 0.5) * pitch, top + (line + 0.175) * line_height], axis=1)
    canvas.spots, canvas.name_move = [np.vstack([keys, words])], lambda row, _: _word(scene, row)
    true = set(runs_of(encoded(instance)))
    for start, row, count in runs_of(scene.actions):
        colour = BLUE if (start, row, count) in true else VERMILION
        for place in range(start, min(start + count, shown)):
            text = f"{_word(scene, row)} × {count}" if place == start else ""
            cell(place, 1, colour, text, PAPER, 3 if place == start else 0)
    if len(scene.actions) % 2 and (place := int(scene.state.covered)) < shown:
        cell(place, 1, tint(BLUE, 0.25), f"{_word(scene, scene.actions[-1])} ×", INK, 3)
    return [
        ("box", FAINT, "known word"),
        ("box", tint(ORANGE, 0.4), "unknown word"),
        ("box", BLUE, "right run"),
        ("box", VERMILION, "wrong run"),
    ]


def _word(scene: Scene, row: int) -> str:
    if scene.instance.labels is not None:
        return scene.label(row)
    return str(row + 1) if row < KNOWN else f"w{row}"
