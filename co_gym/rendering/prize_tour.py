"""A tour through chosen customers, above the length or the quota that it uses up."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..problems.routing.distances import distance
from .depot import amount_radii, draw_depot, draw_gauge, draw_vehicle, map_points
from .graph_layout import draw_names
from .palette import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, VERMILION, tint
from .places import dot_radius, draw_roads
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

PENALTY = tint(VERMILION, 0.35)


def draw_orienteering(canvas: Canvas, scene: Scene) -> Legend:
    data = scene.instance.data
    roads = _draw_tour(canvas, scene, amount_radii(data.prizes), np.zeros(len(data.prizes)))
    legs = [
        distance(int(data.metric), data.geometry, *leg) for leg in pairwise([0, *scene.actions])
    ]
    text = f"length {sum(legs):,.4g} of {data.limit:,.4g}"
    draw_gauge(canvas, text, legs, float(data.limit), BLUE)
    return [
        ("box", INK, "depot"),
        ("dot", BLUE, "visited (size: prize)"),
        ("ring", MUTED, "in reach"),
        ("dot", FAINT, "out of reach"),
        *roads,
    ]


def draw_prize_collecting(canvas: Canvas, scene: Scene) -> Legend:
    data, tour = scene.instance.data, [stop for stop in scene.actions if stop]
    hidden = hasattr(data, "true_prizes")
    halos = dot_radius(len(data.prizes)) * 1.2 * data.penalties / (data.penalties.max() or 1)
    roads = _draw_tour(canvas, scene, amount_radii(data.prizes), halos)
    collected = (data.true_prizes if hidden else data.prizes)[tour]
    text = f"prize {collected.sum():,.4g} of the quota {data.quota:,.4g}"
    if hidden:
        text += f" (expected {data.prizes[tour].sum():,.4g})"
    text += f"  ·  penalties {np.delete(data.penalties, [0, *tour]).sum():,.4g}"
    reached = collected.sum() >= data.quota
    draw_gauge(canvas, text, collected, float(data.quota), GREEN if reached else BLUE)
    return [
        ("box", INK, "depot"),
        ("dot", BLUE, "visited"),
        ("ring", MUTED, "size: expected prize" if hidden else "size: prize"),
        ("dot", PENALTY, "penalty if left out"),
        *roads,
    ]


def _draw_tour(canvas: Canvas, scene: Scene, radii: np.ndarray, halos: np.ndarray) -> Legend:
    points, stops, legal = map_points(canvas, scene), [0, *scene.actions], scene.legal
    roads = draw_roads(canvas, scene, points)
    left_out = np.delete(np.arange(len(points)), stops)
    for customer in left_out[halos[left_out] > 0]:
        canvas.dot(points[customer], radii[customer] + halos[customer], PENALTY)
    here = stops[-1]
    if not scene.done:
        if legal[0]:
            canvas.line(points[here], points[0], tint(ORANGE, 0.5), 1.5)
        draw_vehicle(canvas, points[here], radii[here] if here else 9, ORANGE)
    canvas.path(points[stops], BLUE, max(1.0, dot_radius(len(points)) * 0.5))
    for customer in left_out:
        if legal[customer]:
            canvas.ring(points[customer], radii[customer], MUTED)
        else:
            canvas.dot(points[customer], radii[customer], FAINT)
    for customer in stops:
        canvas.dot(points[customer], radii[customer], BLUE)
    draw_depot(canvas, points[0])
    draw_names(canvas, scene, points)
    return roads
