"""Graphs, with the nodes or edges chosen so far."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..problems.graphs.graph import edge_list
from .graph_layout import draw_edges, draw_names, edge_widths, graph_points, node_radii
from .palette import BLUE, FAINT, GREEN, MUTED, ORANGE, PAPER, VERMILION, tint
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

SIDES_APART = 0.2
"""The gap between the two sides of a cut, as a share of the width."""


def draw_cover(canvas: Canvas, scene: Scene) -> Legend:
    points, ends, picked = _parts(canvas, scene)
    covered = picked[ends].any(axis=1)
    draw_edges(canvas, points[ends[covered]], tint(BLUE, 0.22))
    draw_edges(canvas, points[ends[~covered]], ORANGE, 1.5)
    _draw_nodes(canvas, scene, points, picked)
    return [
        ("dot", BLUE, "in the cover"),
        ("line", ORANGE, "uncovered edge"),
        ("ring", MUTED, "legal move"),
        ("dot", FAINT, "not needed"),
    ]


def draw_independent_set(canvas: Canvas, scene: Scene) -> Legend:
    points, ends, picked = _parts(canvas, scene)
    blocking, open_ = picked[ends].any(axis=1), scene.legal[ends].all(axis=1)
    draw_edges(canvas, points[ends[~blocking & ~open_]], tint(FAINT, 0.6))
    draw_edges(canvas, points[ends[blocking]], tint(BLUE, 0.45))
    draw_edges(canvas, points[ends[open_]], ORANGE, 1.5)
    _draw_nodes(canvas, scene, points, picked)
    return [
        ("dot", BLUE, "in the set"),
        ("dot", FAINT, "its neighbour"),
        ("ring", MUTED, "legal move"),
        ("line", ORANGE, "only one end can join"),
    ]


def draw_clique(canvas: Canvas, scene: Scene) -> Legend:
    points, ends, picked = _parts(canvas, scene)
    inside = picked[ends].all(axis=1)
    inviting = picked[ends].any(axis=1) & scene.legal[ends].any(axis=1)
    draw_edges(canvas, points[ends[~inside & ~inviting]], tint(FAINT, 0.7))
    draw_edges(canvas, points[ends[inviting]], tint(ORANGE, 0.8))
    draw_edges(canvas, points[ends[inside]], BLUE, 3 if picked.sum() < 10 else 1)
    _draw_nodes(canvas, scene, points, picked)
    return [
        ("dot", BLUE, "in the clique"),
        ("ring", MUTED, "legal move"),
        ("line", ORANGE, "its edges to the clique"),
        ("dot", FAINT, "ruled out"),
    ]


def draw_matching(canvas: Canvas, scene: Scene) -> Legend:
    points, ends, picked = _parts(canvas, scene)
    weights, waiting = edge_list(scene.instance)[1], scene.state.focus[0]
    mates = np.full(len(points), -1)
    for a, b in scene.instance.problem.solution(scene.instance, scene.actions):
        mates[a], mates[b] = b, a
    chosen, free = mates[ends[:, 0]] == ends[:, 1], (mates[ends] < 0).all(axis=1)
    offered = free & (ends == waiting).any(axis=1)
    for edges, colour, widths in (
        (~free, tint(FAINT, 0.6), np.ones(len(ends))),
        (free & (weights >= 0), tint(MUTED, 0.55), edge_widths(weights, 2.5)),
        (free & (weights < 0), tint(VERMILION, 0.4), edge_widths(weights, 2.5)),
        (offered, ORANGE, 1 + edge_widths(weights, 4)),
        (chosen, BLUE, 1.5 + edge_widths(weights, 4)),
    ):
        draw_edges(canvas, points[ends[edges]], colour, widths[edges])
    _draw_nodes(canvas, scene, points, picked)
    if waiting >= 0:
        canvas.dot(points[waiting], node_radii(scene.instance)[waiting] + 1, ORANGE)
    legend = [
        ("line", BLUE, "matched"),
        ("line", tint(MUTED, 0.55), "free"),
        ("dot", ORANGE, "first end"),
        ("ring", MUTED, "legal move"),
    ]
    return legend + [("line", tint(VERMILION, 0.4), "negative")] * bool((weights < 0).any())


def draw_cut(canvas: Canvas, scene: Scene) -> Legend:
    """A node keeps its place within a side, and the edges that are cut cross the middle."""
    points, ends, moved = _parts(canvas, scene)
    weights, (left, top, width, height) = edge_list(scene.instance)[1], canvas.area
    side = (1 - SIDES_APART) / 2
    points[:, 0] = left + (points[:, 0] - left) * side + moved * width * (1 - side)
    cut, widths = moved[ends[:, 0]] != moved[ends[:, 1]], edge_widths(weights, 2)
    for edges, colour in (
        (~cut & (weights >= 0), tint(MUTED, 0.4)),
        (~cut & (weights < 0), tint(VERMILION, 0.25)),
        (cut & (weights >= 0), tint(GREEN, 0.75)),
        (cut & (weights < 0), VERMILION),
    ):
        draw_edges(canvas, points[ends[edges]], colour, widths[edges])
    for y in np.arange(top - 8, top + height + 8, 14):
        canvas.line((left + width / 2, y), (left + width / 2, y + 7), MUTED, 2)
    for point, radius, across in zip(points, node_radii(scene.instance), moved, strict=True):
        canvas.ring(point, radius * 0.9, BLUE if across else MUTED, BLUE if across else PAPER)
    draw_names(canvas, scene, points)
    legend = [
        ("ring", MUTED, "not moved"),
        ("dot", BLUE, "moved"),
        ("line", tint(GREEN, 0.75), "cut"),
        ("line", tint(MUTED, 0.4), "not cut"),
    ]
    return legend + [("line", VERMILION, "negative")] * bool((weights < 0).any())


def _parts(canvas: Canvas, scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The nodes' points (n, 2), the edges' ends (m, 2), and which nodes are picked (n,)."""
    instance = scene.instance
    picked = np.isin(np.arange(instance.size), scene.actions)
    canvas.spots = [canvas.fit(graph_points(instance))]
    return canvas.spots[0], edge_list(instance)[0], picked


def _draw_nodes(canvas: Canvas, scene: Scene, points: np.ndarray, picked: np.ndarray) -> None:
    radii, legal = node_radii(scene.instance), scene.legal[: len(points)]
    for node in np.flatnonzero(~picked & ~legal):
        canvas.dot(points[node], radii[node] * 0.8, FAINT)
    for node in np.flatnonzero(legal):
        canvas.ring(points[node], radii[node], MUTED)
    for node in np.flatnonzero(picked):
        canvas.dot(points[node], radii[node], BLUE)
    draw_names(canvas, scene, points)
