"""Vehicle routes being built, above the load of the current one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .depot import amount_radii, draw_depot, draw_gauge, draw_vehicle, map_points
from .graph_layout import draw_names
from .palette import BLUE, FAINT, INK, MUTED, PAPER, SERIES, tint
from .places import dot_radius, draw_roads
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas


def draw_routes(canvas: Canvas, scene: Scene) -> Legend:
    instance, state, data = scene.instance, scene.state, scene.instance.data
    points, radii = map_points(canvas, scene), amount_radii(data.demands)
    routes, here = instance.problem.solution(instance, scene.actions), int(state.focus[-1])
    under_way = here != 0 and not scene.done
    width, legal = max(1.0, dot_radius(instance.size) * 0.4), scene.legal
    colours = [SERIES[number % len(SERIES)] for number in range(len(routes))]

    roads = draw_roads(canvas, scene, points)
    # The legs to and from the depot are pale, or they would hide the rest.
    for route, colour in zip(routes, colours, strict=True):
        canvas.line(points[0], points[route[0]], tint(colour, 0.45), width * 0.6)
        if not ((under_way or state.failed) and here and route is routes[-1]):
            canvas.line(points[route[-1]], points[0], tint(colour, 0.45), width * 0.6)
    for route, colour in zip(routes, colours, strict=True):
        canvas.path(points[route], colour, width)
    if not scene.done:
        radius = radii[here] if here else 9
        draw_vehicle(canvas, points[here], radius, colours[-1] if under_way else MUTED)
    for customer in np.flatnonzero(state.waiting):
        if legal[customer]:
            canvas.ring(points[customer], radii[customer], MUTED)
        else:
            canvas.dot(points[customer], radii[customer], FAINT)

    needed = data.demands.copy()
    parts: list[float] = []  # the deliveries of the last route
    for route, colour in zip(routes, colours, strict=True):
        room, parts = float(data.capacity), []
        for customer in route:
            # A delivery is a slice of its customer's dot, so a split one shows each route's share.
            parts.append(min(needed[customer], room))
            whole = data.demands[customer]
            if parts[-1] >= whole * (1 - 1e-9):
                canvas.dot(points[customer], radii[customer], colour)
            else:
                start = 1 - needed[customer] / whole
                angles = 2 * np.pi * np.linspace(start, start + parts[-1] / whole, 24)
                rim = radii[customer] * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
                if start == 0:
                    canvas.ring(points[customer], radii[customer] + 1.5, INK, PAPER)
                canvas.polygon(points[customer] + np.vstack([[0, 0], rim]), colour)
            needed[customer] -= parts[-1]
            room -= parts[-1]
    draw_depot(canvas, points[0])
    draw_names(canvas, scene, points)

    if here == 0:
        parts = []
    text = f"route {len(routes) + (here == 0)}: load {sum(parts):,.6g} of {data.capacity:,.6g}"
    draw_gauge(canvas, text, parts, float(data.capacity), colours[-1] if routes else BLUE)
    legend: Legend = [("box", INK, "depot"), ("dot", BLUE, "served (size: demand)"), *roads]
    if hasattr(state, "needed"):
        return [
            *legend,
            ("ring", INK, "split"),
            ("ring", MUTED, "legal"),
            ("dot", FAINT, "masked" if roads else "no room"),
        ]
    return [
        *legend,
        ("ring", MUTED, "legal move"),
        ("dot", FAINT, "masked" if roads else "too heavy"),
    ]
