"""Graphs, with the nodes chosen so far."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..problem import Instance
from ..problems.graphs.graph import edge_list
from .palette import BLUE, FAINT, MUTED, ORANGE, tint
from .places import circle, dot_radius
from .scene import Legend, Scene

if TYPE_CHECKING:
    from .canvas import Canvas

SPRING_LAYOUT_SIZE = 400


@lru_cache(maxsize=16)
def graph_points(instance: Instance) -> np.ndarray:
    """(n, 2): a spring layout, or a circle where that would be slow."""
    if instance.size > SPRING_LAYOUT_SIZE:
        return circle(instance.size)
    import networkx as nx

    graph = nx.empty_graph(instance.size)
    graph.add_edges_from(edge_list(instance)[0].tolist())
    layout = nx.spring_layout(graph, k=3 / instance.size**0.5, iterations=100, seed=0)
    return np.array([layout[node] for node in range(instance.size)])


def draw_cover(canvas: Canvas, scene: Scene) -> Legend:
    instance = scene.instance
    points, (ends, _) = canvas.fit(graph_points(instance)), edge_list(instance)
    cover = instance.problem.solution(instance, scene.actions)
    covered = np.isin(ends, cover).any(axis=1)
    for a, b in points[ends[covered]]:
        canvas.line(a, b, tint(BLUE, 0.22))
    for a, b in points[ends[~covered]]:
        canvas.line(a, b, ORANGE, 1.5)
    radii = 1.2 * dot_radius(instance.size) * (0.5 + 0.5 * scene.nodes[:, 0] ** 0.5)
    for node, (point, radius) in enumerate(zip(points, radii, strict=True)):
        if scene.legal[node]:
            canvas.ring(point, radius, MUTED)
        else:
            canvas.ring(point, radius * 0.8, FAINT, FAINT)
    for node in cover:
        canvas.dot(points[node], radii[node], BLUE)
    return [
        ("dot", BLUE, "in the cover"),
        ("line", ORANGE, "uncovered edge"),
        ("ring", MUTED, "legal move"),
        ("dot", FAINT, "not needed"),
    ]
