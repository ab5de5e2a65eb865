"""Where to draw the places of a routing instance, and how large."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..problem import Instance
from ..problems.routing.distances import GEO, GREAT_CIRCLE, MATRIX, project
from ..problems.routing.sketch import sketch
from ..problems.vrp.day import ELSEWHERE
from .palette import MUTED, VERMILION, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_ROADS_DRAWN = 2000


def place_points(scene: Scene) -> np.ndarray:
    """(n, 2): the instance's own points if it has any, and otherwise a circle."""
    data = scene.instance.data
    if data.metric != MATRIX:
        return scene.nodes[:, :2].astype(np.float64)
    return data.display if hasattr(data, "display") else circle(len(data.geometry))


def has_map(instance: Instance) -> bool:
    return instance.data.metric != MATRIX or hasattr(instance.data, "display")


@lru_cache(maxsize=4)
def map_places(instance: Instance) -> np.ndarray:
    """(n, 2), east and north: each place, and last the routes' end if that is elsewhere. A bare
    matrix gets the points that best mimic its costs."""
    data = instance.data
    elsewhere = getattr(data, "end", None) == ELSEWHERE
    if not has_map(instance):
        costs = data.geometry
        if elsewhere:
            costs = np.block([[costs, data.home[:, None]], [data.home, 0]])
        points = sketch(costs, least_correlation=-1.0)
        return circle(len(costs)) if points is None else points[:, ::-1]  # its long side across
    points = getattr(data, "display", data.geometry)
    if elsewhere:
        points = np.vstack([points, [data.end_x, data.end_y]])
    on_globe = data.metric in (GEO, GREAT_CIRCLE) and not hasattr(data, "display")
    return project(int(data.metric), points) if on_globe else points


def draw_roads(canvas: Canvas, scene: Scene, points: np.ndarray) -> Legend:
    """Where some roads are missing or prohibitive: those if they are few, or else the others."""
    data = scene.instance.data
    if data.metric != MATRIX or len(points) > MOST_ROADS_DRAWN:
        return []
    usable = data.geometry <= scene.rollouts.batch.ordinary[0]
    roads, gaps = (
        np.argwhere(np.triu(usable | usable.T, 1)),
        np.argwhere(np.triu(~usable | ~usable.T)),
    )
    if len(roads) < 3 * len(gaps):
        pairs, colour, name = roads, tint(MUTED, 0.3), "road"
    else:
        pairs, colour, name = gaps, tint(VERMILION, 0.3), "closed road"
    if not 0 < len(pairs) <= MOST_ROADS_DRAWN:
        return []
    for a, b in pairs:
        canvas.line(points[a], points[b], colour)
    return [("line", colour, name)]


def circle(count: int) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.stack([np.sin(angles), np.cos(angles)], axis=1)


def dot_radius(count: int) -> float:
    return float(np.clip(42 / count**0.5, 1.0, 7.0))
