"""A day of deliveries being planned, above the current van's load and its clock."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Arrays
from ..problems.vrp import driving
from ..problems.vrp.day import ELSEWHERE, OPEN, show_time
from .depot import amount_radii, draw_depot, draw_gauge, map_points
from .graph_layout import draw_names
from .palette import BLUE, FAINT, INK, MUTED, PAPER, Colour, tint
from .places import map_places
from .routes import draw_driving, route_colour
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

MOST_WINDOWS_DRAWN = 150


def draw_day(canvas: Canvas, scene: Scene) -> Legend:
    instance, data, state = scene.instance, scene.instance.data, scene.state
    hours, here = _hours(data), int(state.focus[-1])
    has_clock = hours is not None or data.max_duration < np.inf
    points = map_points(canvas, scene, map_places(instance), 1 + has_clock)
    canvas.name_move = lambda row, _: scene.label(row) if row else "next van"
    routes, radii = instance.problem.solution(instance, scene.actions), amount_radii(data.demands)
    end = None if data.end == OPEN else points[-1 if data.end == ELSEWHERE else 0]
    roads = draw_driving(canvas, scene, points, radii, end)

    served = {one: route_colour(at) for at, route in enumerate(routes) for one in route}
    dial = hours if instance.size <= MOST_WINDOWS_DRAWN else None
    for place, legal in enumerate(scene.legal.tolist()[1:], 1):
        if dial and place not in served:
            window = np.array([data.opens[place], data.closes[place]])
            _draw_dial(canvas, points[place], radii[place], _shares(window, dial), legal)
        colour = served.get(place, MUTED if legal else FAINT)
        _draw_stop(canvas, points[place], radii[place], colour, data.collects[place], legal)
    draw_depot(canvas, points[0])
    if data.end == ELSEWHERE:
        draw_depot(canvas, points[-1], MUTED)
    draw_names(canvas, scene, points if instance.labels else points[: instance.size + 1])

    route, colour = (routes[-1], route_colour(len(routes) - 1)) if here else ([], BLUE)
    _draw_load(canvas, scene, route, len(routes) + (here == 0), colour, int(has_clock))
    if has_clock:
        _draw_clock(canvas, scene, hours, colour)
    return [
        ("box", INK, "depot"),
        *[("box", MUTED, "end")] * bool(data.end == ELSEWHERE),
        *[("triangle", BLUE, "pickup")] * bool(data.collects.any()),
        *[("arc", INK, "window")] * bool(dial),
        *roads,
        ("ring", MUTED, "legal"),
        ("dot", FAINT, "masked"),
    ]


def _hours(data: Arrays) -> tuple[float, float] | None:
    """The part of the day that matters, or None if nothing opens or closes."""
    if data.closes[0] < np.inf:
        last = data.closes[0]
    else:
        last = max(data.opens.max(), data.closes.max(where=data.closes < np.inf, initial=0))
    return (float(data.opens[0]), float(last)) if last > data.opens[0] else None


def _shares(times: np.ndarray, hours: tuple[float, float]) -> np.ndarray:
    return np.clip((times - hours[0]) / (hours[1] - hours[0]), 0, 1)


def _draw_stop(
    canvas: Canvas, point: np.ndarray, radius: float, colour: Colour, collects: bool, hollow: bool
) -> None:
    if not collects:
        (canvas.ring if hollow else canvas.dot)(point, radius, colour)
        return
    canvas.triangle(point, radius, colour)
    if hollow:
        canvas.triangle(point, max(radius / 2, radius - 2.5), PAPER)


def _draw_dial(
    canvas: Canvas, point: np.ndarray, radius: float, window: np.ndarray, legal: bool
) -> None:
    """The day runs clockwise from the top, and the window is an arc of it."""
    if window[1] - window[0] < 1:
        canvas.circle(point, radius + 5, tint(FAINT, 0.7), 1)
        colour = INK if legal else tint(MUTED, 0.6)
        canvas.arc(point, radius + 4.5, window[0], window[1], colour, 3)


def _draw_load(
    canvas: Canvas, scene: Scene, route: list[int], van: int, colour: Colour, row: int
) -> None:
    """What the van has delivered or, once it has begun on pickups, collected."""
    data, totals = scene.instance.data, scene.state.van
    collecting = bool(totals[driving.COLLECTING])
    parts = [data.demands[one] for one in route if data.collects[one] == collecting]
    said = [f"{'collected' if collecting else 'load'} {sum(parts):,.6g}{_of(data.capacity)}"]
    if data.max_length < np.inf:
        length = totals[driving.LENGTH] + _way_home(scene, data.home)
        said.append(f"length {_number(length)}{_of(data.max_length)}")
    if data.vehicles < np.inf:
        said.append(f"vans left: {data.vehicles - van:,.0f}")
    whole = data.capacity if data.capacity < np.inf else data.demands.sum()
    draw_gauge(canvas, f"van {van}: {'  ·  '.join(said)}", parts, float(whole), colour, row)


def _draw_clock(
    canvas: Canvas, scene: Scene, hours: tuple[float, float] | None, colour: Colour
) -> None:
    """The time if the van left as early as it could, and its shift if it left as late."""
    data, totals = scene.instance.data, scene.state.van
    home = _way_home(scene, data.home_time)
    now = totals[driving.CLOCK] + home
    shift = max(totals[driving.BUSY] + home, now - totals[driving.LATEST])
    said = [f"shift {_number(shift)}{_of(data.max_duration)}"] * bool(data.max_duration < np.inf)
    if hours is None:
        draw_gauge(canvas, said[0], [shift], float(data.max_duration), tint(colour, 0.6))
        return
    at, first, last = (
        show_time(data, one) if data.clock else _number(one) for one in (now, *hours)
    )
    text = "  ·  ".join([f"time {at}, in a day from {first} to {last}", *said])
    draw_gauge(canvas, text, [now - hours[0]], hours[1] - hours[0], tint(colour, 0.6))


def _way_home(scene: Scene, costs: np.ndarray) -> float:
    """The last step includes it, though the van's own totals do not."""
    return float(costs[scene.state.focus[-1]]) if scene.done and not scene.state.failed else 0.0


def _of(limit: np.ndarray) -> str:
    return f" of {_number(float(limit))}" if limit < np.inf else ""


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}" if value >= 10 else f"{value:.3g}"
