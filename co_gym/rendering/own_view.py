"""A plug-in's own picture, which it draws on Matplotlib axes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

PIXELS_AN_INCH = 100


def draw_own(view: Callable[..., Any], canvas: Canvas, scene: Scene) -> Legend:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    left, top, width, height = canvas.area
    inches = width / PIXELS_AN_INCH, height / PIXELS_AN_INCH
    figure = Figure(inches, PIXELS_AN_INCH * canvas.scale, facecolor="none", layout="constrained")
    axes, drawn = figure.subplots(), FigureCanvasAgg(figure)
    positions = view(axes, scene.instance, list(scene.actions))
    drawn.draw()
    canvas.paste(np.asarray(drawn.buffer_rgba()), (left, top))
    if isinstance(positions, np.ndarray):
        x, y = axes.transData.transform(positions).T / canvas.scale
        canvas.spots = [np.column_stack([left + x, top + height - y])]
    return []
