"""The pointer tasks: the answer so far, with its parts coloured by whether they are true."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..problems.sequences.convex_hull import hull_corners, polygon_edges
from ..problems.sequences.delaunay import true_triangles
from .graph_layout import draw_names
from .palette import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, PAPER, VERMILION, Colour, tint
from .places import dot_radius
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_BARS = 2000
CAPTION = 24


def draw_order(canvas: Canvas, scene: Scene) -> Legend:
    size, (left, top, width, height) = scene.instance.size, canvas.area
    order, ranks = scene.actions, scene.rollouts.batch.ranks[0]
    pitch, tallest = width / size, height / 2 - 2 * CAPTION
    heights = tallest * (0.05 + 0.95 * scene.nodes[:, 0])
    follows = [True, *np.isin(np.diff(ranks[order]), (0, 1))]

    def bar(place: int, item: int, floor: float, colour: Colour) -> None:
        x = left + pitch * (place + 0.1)
        canvas.box((x, floor - heights[item], pitch * 0.8, heights[item]), colour)
        if pitch >= 20:
            at = (x + pitch * 0.4, floor + 10)
            canvas.text(scene.label(item), at, 10, MUTED, room=pitch - 2)

    floors = top + CAPTION + tallest, top + height / 2 + CAPTION + tallest + 8
    for caption, floor in zip(("input", "output"), floors, strict=True):
        canvas.text(caption, (left, floor - tallest - CAPTION + 6), 13, INK, "midleft")
        canvas.line((left, floor), (left + width, floor), FAINT)
    canvas.spots = [np.stack([left + pitch * (np.arange(size) + 0.5), floors[0] - heights], axis=1)]
    legal, current = scene.legal, order[-1] if order and not scene.done else -1
    for place in range(0, size, -(-size // MOST_BARS)):
        waiting = MUTED if legal[place] else FAINT
        bar(place, place, floors[0], ORANGE if place == current else waiting)
        if place < len(order):
            bar(place, order[place], floors[1], BLUE if follows[place] else VERMILION)
    return [
        ("box", MUTED, "legal move"),
        ("box", ORANGE, "picked last"),
        ("box", BLUE, "next in order"),
        ("box", VERMILION, "out of order"),
    ]


def draw_hull(canvas: Canvas, scene: Scene) -> Legend:
    data, radius = scene.instance.data, dot_radius(scene.instance.size)
    points, corners = canvas.fit(data.points), hull_corners(data.successor)
    canvas.spots = [points]
    if len(corners) > 2:
        canvas.polygon(points[corners], tint(FAINT, 0.4))
    canvas.path(points[corners + corners[:1]], FAINT, 2)
    true = set(polygon_edges(corners))
    for a, b in pairwise(data.same[scene.actions].tolist()):
        canvas.line(points[a], points[b], BLUE if frozenset((a, b)) in true else VERMILION, 3)
    for point in points:
        canvas.ring(point, radius, MUTED)
    for point in points[scene.actions]:
        canvas.dot(point, radius, INK)
    if scene.actions:
        (x, y), half = points[scene.actions[0]], max(4.0, radius * 1.15)
        canvas.box((x - half, y - half, 2 * half, 2 * half), GREEN, 2)
    if len(scene.actions) > 1 and not scene.done:
        canvas.ring(points[scene.actions[-1]], radius + 3, PAPER, ORANGE)
    draw_names(canvas, scene, points)
    return [
        ("box", GREEN, "start"),
        ("dot", ORANGE, "current"),
        ("line", BLUE, "hull edge"),
        ("line", VERMILION, "wrong edge"),
        ("box", FAINT, "true hull"),
    ]


def draw_triangles(canvas: Canvas, scene: Scene) -> Legend:
    instance, radius = scene.instance, dot_radius(scene.instance.size)
    points, true = canvas.fit(instance.data.points), true_triangles(instance)
    canvas.spots = [points]
    named = instance.problem.solution(instance, scene.actions)
    unpaid, right, wrong = set(map(frozenset, true.tolist())), [], []
    for triangle in named:
        places = frozenset(instance.data.same[triangle].tolist())
        if places in unpaid:
            unpaid.remove(places)
            right.append(triangle)
            canvas.polygon(points[triangle], tint(BLUE, 0.2))
        else:
            wrong.append(triangle)
    for triangles, colour in ((true.tolist(), FAINT), (right, BLUE), (wrong, VERMILION)):
        for triangle in triangles:
            canvas.path(points[triangle + triangle[:1]], colour, 2 if radius > 3 else 1)
    begun = [] if scene.done else scene.actions[3 * len(named) :]
    canvas.path(points[begun], ORANGE, 3)
    for point in points:
        canvas.ring(point, radius, MUTED)
    for point in points[begun]:
        canvas.ring(point, radius + 3, PAPER, ORANGE)
    draw_names(canvas, scene, points)
    return [
        ("box", BLUE, "true triangle"),
        ("line", VERMILION, "wrong triangle"),
        ("dot", ORANGE, "being picked"),
        ("line", FAINT, "not yet named"),
    ]
