"""The frame round every view: a title, the objective so far, and a legend."""

import numpy as np

from ..errors import InputError
from .canvas import Canvas
from .palette import FAINT, INK, MUTED, VERMILION
from .scene import Legend, Scene, View

WIDTH, HEIGHT = 560, 640
MARGIN, HEADER, FOOTER = 24, 68, 44
INSET = 12  # room for the dots on a view's edge


def draw_frame(scene: Scene, view: View | None) -> np.ndarray:
    """The scene as uint8 (HEIGHT, WIDTH, 3)."""
    return draw_scene(scene, view).pixels()


def draw_scene(
    scene: Scene, view: View | None, solver: str = "", height: int = HEIGHT, zoom: float = 1.0,
    smooth: bool = True,
) -> Canvas:  # fmt: skip
    """A greater `height` leaves room below the frame."""
    if view is None:
        raise InputError(f"{scene.instance.problem.name} has no view to draw it with")
    side, top = MARGIN + INSET, HEADER + 2 * INSET
    area = (side, top, WIDTH - 2 * side, HEIGHT - top - FOOTER - 2 * INSET)
    canvas = Canvas(WIDTH, height, area, zoom, smooth)
    _draw_legend(canvas, view(canvas, scene))
    _draw_header(canvas, scene, solver)
    return canvas


def _draw_header(canvas: Canvas, scene: Scene, solver: str) -> None:
    instance, problem, state = scene.instance, scene.instance.problem, scene.state
    right = WIDTH - MARGIN
    if state.failed:
        score, meaning = "failed", "masked action" if state.masked else "dead end"
    else:
        value = float(state.total if problem.maximize else 0.0 - state.total)
        score = f"{value:,.0f}" if value.is_integer() or abs(value) >= 1e5 else f"{value:,.3f}"
        meaning = problem.objective_name + ("" if scene.done else " so far")
    colour = VERMILION if state.failed else INK
    used = max(
        canvas.text(score, (right, 26), 20, colour, "midright", bold=True),
        canvas.text(meaning, (right, 50), 13, MUTED, "midright"),
    )
    room = right - used - 2 * MARGIN
    title = (
        f"{instance.name} ({problem.name})" if instance.name else f"{problem.name}-{instance.size}"
    )
    canvas.text(solver or title, (MARGIN, 26), 20, INK, "midleft", bold=True, room=room)
    step = f"step {len(scene.actions)}" + (f"  ·  {title}" if solver else "")
    canvas.text(step, (MARGIN, 50), 13, MUTED, "midleft", room=room)
    canvas.line((MARGIN, HEADER), (right, HEADER), FAINT)


def _draw_legend(canvas: Canvas, legend: Legend) -> None:
    canvas.line((MARGIN, HEIGHT - FOOTER), (WIDTH - MARGIN, HEIGHT - FOOTER), FAINT)
    x, y = float(MARGIN), HEIGHT - FOOTER / 2
    for shape, colour, meaning in legend:
        if shape == "line":
            canvas.line((x, y), (x + 13, y), colour, 3)
        elif shape == "box":
            canvas.box((x + 1, y - 5.5, 11, 11), colour, 2)
        elif shape == "triangle":
            canvas.triangle((x + 6, y + 1), 5, colour)
        elif shape == "arc":
            canvas.circle((x + 6, y), 6.5, FAINT, 1)
            canvas.arc((x + 6, y), 6, 0.1, 0.4, colour, 3)
        else:
            (canvas.ring if shape == "ring" else canvas.dot)((x + 6, y), 5.5, colour)
        x += 34 + canvas.text(meaning, (x + 18, y), 12, MUTED, "midleft")
