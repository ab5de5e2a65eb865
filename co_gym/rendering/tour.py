"""A tour being built."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .graph_layout import draw_names
from .palette import BLUE, GREEN, MUTED, ORANGE, PAPER, tint
from .places import dot_radius, draw_roads, place_points
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_MOVES_DRAWN = 120


def draw_tour(canvas: Canvas, scene: Scene) -> Legend:
    instance, legal = scene.instance, np.flatnonzero(scene.legal)
    points, radius = canvas.fit(place_points(scene)), dot_radius(instance.size)
    canvas.spots, roads = [points], draw_roads(canvas, scene, points)
    tour = instance.problem.solution(instance, scene.actions)
    under_way = bool(tour) and not scene.done
    complete = len(tour) == instance.size and not scene.state.failed
    closed = complete or getattr(instance.problem, "insertion", False)

    if under_way and not closed and len(legal) <= MOST_MOVES_DRAWN:
        for city in legal:
            canvas.line(points[tour[-1]], points[city], tint(ORANGE, 0.25))
    route = points[tour + tour[:1] if closed else tour]
    canvas.path(route, BLUE, max(1.0, radius * 0.5))
    if scene.rollouts.structure == "edges":
        for a, b in pairwise(route):
            canvas.arrow_head(a, b, BLUE, radius * 1.8)
    canvas.dots(np.delete(points, tour, axis=0), radius, MUTED, hollow=True)
    canvas.dots(points[tour], radius * 0.9, BLUE)
    if tour:
        x, y = points[tour[0]]
        half = max(4.0, radius * 1.15)
        canvas.box((x - half, y - half, 2 * half, 2 * half), GREEN, 2)
    if under_way:
        canvas.dot(points[scene.actions[-1]], radius + 7, tint(ORANGE, 0.35))
        canvas.ring(points[scene.actions[-1]], radius + 3, PAPER, ORANGE)
    draw_names(canvas, scene, points)
    return [
        ("box", GREEN, "start"),
        ("line", BLUE, "tour"),
        ("dot", ORANGE, "current city"),
        ("ring", MUTED, "to visit" if roads else "legal move"),
        *roads,
    ]
