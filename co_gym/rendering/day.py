"""A day of dynamic routing: the requests released so far, and the vehicle's trail."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.online.day import (
    CLOSES,
    DEADLINE,
    IDLE,
    IDLE_NAMES,
    MEAN_PRIZE,
    NO_END,
    OPENS,
    PRIZE,
    RELEASE,
    STANDS,
    TOP,
    stand_place,
)
from ..problems.online.day_check import moments, moves_of
from .depot import GAUGE_SPACE, draw_depot, draw_gauge, draw_vehicle
from .graph_layout import draw_names
from .palette import BLUE, FAINT, GREEN, MUTED, ORANGE, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

RECENT_LEGS = 6
ARC_POINTS = 24


def draw_day(canvas: Canvas, scene: Scene) -> Legend:
    """Nothing that is drawn, the map's extent included, depends on requests yet to come."""
    state, setting = scene.state, scene.instance.data.setting
    requests = scene.instance.data.requests[: state.known]
    survey, now = scene.rollouts.batch.surveys[0, state.known - 1], float(state.vehicle[2])
    trail = [(one.x, one.y) for one in moments(scene.instance, moves_of(scene.actions))]
    stands = [stand_place(survey, action) for action in range(1, IDLE)]
    left, top, width, height = canvas.area
    points = canvas.fit(
        np.concatenate([survey[: TOP + 1].reshape(2, 2), trail, stands, requests[:, :2]]),
        (left, top, width, height - GAUGE_SPACE),
    )
    corners, path, stand_spots, places = np.split(points, np.cumsum([2, len(trail), IDLE - 1]))
    canvas.spots = [np.concatenate([path[-1:], stand_spots, places])]
    canvas.name_move = lambda row, _: IDLE_NAMES[row] if row < IDLE else scene.label(row - IDLE)

    canvas.box((*corners.min(axis=0), *np.ptp(corners, axis=0)), tint(FAINT, 0.2), 6)
    for spot in stand_spots[: int(setting[STANDS])]:
        canvas.box((spot[0] - 4, spot[1] - 4, 8, 8), tint(MUTED, 0.5), 2)
    draw_vehicle(canvas, path[-1], 7, ORANGE)
    canvas.path(path, tint(BLUE, 0.3), 1.5)
    canvas.path(path[-1 - RECENT_LEGS :], BLUE, 2.5)
    draw_depot(canvas, path[0])
    radii = 3 + 3.5 * np.sqrt(np.minimum(requests[:, PRIZE] / (survey[MEAN_PRIZE] or 1), 4))
    is_open, served = scene.legal[IDLE : IDLE + state.known], state.served[: state.known]
    for at in np.flatnonzero(~is_open):
        canvas.dot(places[at], 0.7 * radii[at], BLUE if served[at] else FAINT)
    for at in np.flatnonzero(is_open):
        release, deadline = requests[at, RELEASE], min(requests[at, DEADLINE], setting[CLOSES])
        _draw_request(canvas, places[at], radii[at], (deadline - now) / (deadline - release or 1))
    draw_names(canvas, scene, places)
    _draw_clock(canvas, scene, now, f"served {served.sum()} of {state.known} released")
    return [
        ("ring", ORANGE, "vehicle"),
        ("dot", GREEN, "open (slice: time left)"),
        ("dot", BLUE, "served"),
        ("dot", FAINT, "missed"),
        ("box", tint(MUTED, 0.5), "stand"),
    ]


def _draw_request(canvas: Canvas, place: np.ndarray, radius: float, share_left: float) -> None:
    canvas.ring(place, radius + 1, GREEN)
    angles = np.linspace(0, 2 * np.pi * share_left, ARC_POINTS)
    rim = place + radius * np.column_stack([np.sin(angles), -np.cos(angles)])
    canvas.polygon([place, *rim], GREEN)


def _draw_clock(canvas: Canvas, scene: Scene, now: float, tally: str) -> None:
    opens, closes = scene.instance.data.setting[[OPENS, CLOSES]].tolist()
    if closes == NO_END:
        text, gone = ("the day is over", 1.0) if scene.done else (f"time {_time_text(now)}", 0.0)
    else:
        text = f"time {_time_text(now)} of {_time_text(closes)}"
        gone = (now - opens) / (closes - opens)
    draw_gauge(canvas, f"{text}  ·  {tally}", [gone], 1.0, BLUE)


def _time_text(time: float) -> str:
    """Without trailing zeros, since 10.50 hours would look like a clock time."""
    return f"{round(time, 2):,.15g}"
