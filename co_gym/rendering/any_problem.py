"""The view of a problem that has none of its own: whatever its observation shows."""

from __future__ import annotations

from colorsys import hsv_to_rgb
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..capabilities import sparse_edges
from ..problem import Instance
from ..rollouts import Rollouts
from .graph_layout import draw_edges, draw_names, spring_points
from .palette import BLUE, FAINT, MUTED, SERIES, Colour, tint
from .places import circle, dot_radius
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

GOLDEN_TURN = 0.618
"""Steps of this much round the colour wheel keep successive hues far apart."""


def draw_observation(canvas: Canvas, scene: Scene) -> Legend:
    problem, state = scene.instance.problem, scene.state
    places, ends = _graph(scene.instance)
    points, radius = canvas.fit(places), 1.4 * dot_radius(len(places))
    canvas.spots = [points]
    actions = len(state.mask) - problem.has_stop
    targets = actions // problem.moves
    picked = [action % targets for action in scene.actions if action < actions]
    legal = (np.flatnonzero(scene.legal[:actions]) % targets).tolist()

    draw_edges(canvas, points[ends], tint(MUTED, 0.4))
    legend: Legend = [("dot", BLUE, "picked"), ("ring", MUTED, "legal move")]
    if scene.rollouts.structure == "plane":
        for a, b in pairwise(picked):
            canvas.line(points[a], points[b], BLUE, 2)
        legend.append(("line", BLUE, "order of picking"))
    for point in points:
        canvas.dot(point, 0.8 * radius, FAINT)
    for node in legal:
        canvas.ring(points[node], radius, MUTED)
    marks = state.marks[picked, 0].tolist() if hasattr(state, "marks") else [0] * len(picked)
    groups = {mark: index for index, mark in enumerate(dict.fromkeys(marks))}
    for node, mark in zip(picked, marks, strict=True):
        canvas.dot(points[node], radius, _colour(groups[mark]))
    if len(groups) > 1:
        legend[0] = ("dot", BLUE, "picked; one colour a group")
    draw_names(canvas, scene, points[: scene.instance.size])
    return [*legend, ("dot", FAINT, "ruled out")]


@lru_cache(maxsize=16)
def _graph(instance: Instance) -> tuple[np.ndarray, np.ndarray]:
    """A point for each node row (N, 2), and the ends of the edges (m, 2)."""
    rollouts = Rollouts.of([instance])
    nodes, edges = rollouts.batch.nodes[0], sparse_edges(instance.problem, rollouts.batch)
    ends = np.zeros((0, 2), np.int64) if edges is None else edges.ends
    if rollouts.structure == "plane":
        return nodes[:, :2].astype(np.float64), ends
    return spring_points(len(nodes), ends) if len(ends) else circle(len(nodes)), ends


def _colour(group: int) -> Colour:
    if group < len(SERIES):
        return SERIES[group]
    red, green, blue = (round(255 * part) for part in hsv_to_rgb(group * GOLDEN_TURN % 1, 0.8, 0.6))
    return red, green, blue
