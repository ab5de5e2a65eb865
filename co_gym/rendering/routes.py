"""Vehicle routes being built, above the load of the current one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.routing.sdvrp import deliveries
from .depot import amount_radii, draw_depot, draw_gauge, draw_vehicle, map_points
from .graph_layout import draw_names
from .palette import BLUE, FAINT, INK, MUTED, PAPER, SERIES, Colour, tint
from .places import dot_radius, draw_roads
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas


def route_colour(number: int) -> Colour:
    return SERIES[number % len(SERIES)]


def draw_driving(
    canvas: Canvas, scene: Scene, points: np.ndarray, radii: np.ndarray, end: np.ndarray | None
) -> Legend:
    """The roads, the routes so far and the vehicle. Routes finish at `end`, or else are open."""
    instance, state = scene.instance, scene.state
    routes, here = instance.problem.solution(instance, scene.actions), int(state.focus[-1])
    finished = len(routes) - bool(here and (state.failed or not scene.done))
    width = max(1.0, dot_radius(instance.size) * 0.4)

    roads = draw_roads(canvas, scene, points)
    # The legs to and from the depot are pale, or they would hide the rest.
    for number, route in enumerate(routes):
        pale = tint(route_colour(number), 0.45)
        canvas.line(points[0], points[route[0]], pale, width * 0.6)
        if end is not None and number < finished:
            canvas.line(points[route[-1]], end, pale, width * 0.6)
    for number, route in enumerate(routes):
        canvas.path(points[route], route_colour(number), width)
    if not scene.done:
        radius, colour = (radii[here], route_colour(len(routes) - 1)) if here else (9, MUTED)
        draw_vehicle(canvas, points[here], radius, colour)
    return roads


def draw_routes(canvas: Canvas, scene: Scene) -> Legend:
    instance, state, data = scene.instance, scene.state, scene.instance.data
    points, radii = map_points(canvas, scene), amount_radii(data.demands)
    routes, here = instance.problem.solution(instance, scene.actions), int(state.focus[-1])
    colours, legal = list(map(route_colour, range(len(routes)))), scene.legal
    roads = draw_driving(canvas, scene, points, radii, points[0])
    for customer in np.flatnonzero(state.waiting):
        if legal[customer]:
            canvas.ring(points[customer], radii[customer], MUTED)
        else:
            canvas.dot(points[customer], radii[customer], FAINT)

    needed, amounts = data.demands.copy(), deliveries(instance, routes)
    for route, parts, colour in zip(routes, amounts, colours, strict=True):
        for customer, part in zip(route, parts, strict=True):
            # A delivery is a slice of its customer's dot, so a split one shows each route's share.
            whole = data.demands[customer]
            if part >= whole * (1 - 1e-9):
                canvas.dot(points[customer], radii[customer], colour)
            else:
                start = 1 - needed[customer] / whole
                angles = 2 * np.pi * np.linspace(start, start + part / whole, 24)
                rim = radii[customer] * np.stack([np.sin(angles), -np.cos(angles)], axis=1)
                if start == 0:
                    canvas.ring(points[customer], radii[customer] + 1.5, INK, PAPER)
                canvas.polygon(points[customer] + np.vstack([[0, 0], rim]), colour)
            needed[customer] -= part
    draw_depot(canvas, points[0])
    draw_names(canvas, scene, points)

    parts = amounts[-1] if here else []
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
