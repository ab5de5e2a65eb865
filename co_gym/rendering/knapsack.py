"""Items by weight and value, above the knapsack that they fill."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .graph_layout import draw_names
from .palette import BLUE, FAINT, INK, MUTED, ORANGE, SKY
from .places import dot_radius
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas


def draw_knapsack(canvas: Canvas, scene: Scene) -> Legend:
    instance, (left, top, width, height) = scene.instance, canvas.area
    weights, limit = instance.data.weights, float(instance.data.limit)
    packed = instance.problem.solution(instance, scene.actions)
    colours = [ORANGE if item == packed[-1] and not scene.done else BLUE for item in packed]

    floor = top + height - 80
    canvas.path(np.array([[left, top], [left, floor], [left + width, floor]]), MUTED, 1)
    canvas.text("value", (left - 4, top - 10), 12, MUTED, "midleft")
    canvas.text("weight", (left + width, floor + 12), 12, MUTED, "midright")
    points = scene.nodes[:, :2] * [width - 20, top - floor + 20] + [left + 10, floor - 10]
    canvas.spots, radius = [points], dot_radius(instance.size)
    for point, fits in zip(points, scene.legal, strict=False):
        if fits:
            canvas.ring(point, radius, MUTED)
        else:
            canvas.dot(point, radius * 0.8, FAINT)
    for item, colour in zip(packed, colours, strict=True):
        canvas.dot(points[item], radius, colour)

    draw_names(canvas, scene, points)
    load = f"load {weights[packed].sum():,.6g} of {limit:,.6g}"
    canvas.text(load, (left, floor + 38), 13, INK, "midleft")
    canvas.box((left, floor + 52, width, 28), FAINT)
    x = left
    for position, (item, colour) in enumerate(zip(packed, colours, strict=True)):
        span = width * weights[item] / (limit or 1)
        canvas.box((x, floor + 52, span, 28), SKY if colour == BLUE and position % 2 else colour)
        x += span
    return [
        ("dot", BLUE, "packed"),
        ("dot", ORANGE, "packed last"),
        ("ring", MUTED, "fits"),
        ("dot", FAINT, "too heavy"),
    ]
