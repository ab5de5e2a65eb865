"""Where to draw a graph's nodes, and how to draw its edges and names."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..problem import Instance
from ..problems.graphs.graph import edge_list
from .palette import INK, PAPER, Colour
from .places import circle, dot_radius
from .scene import Scene

if TYPE_CHECKING:
    from .canvas import Canvas

SPRING_LAYOUT_SIZE = 400
MOST_EDGES_DRAWN = 10_000
"""Of one kind. Past this they are a solid blot, so an even sample looks the same."""
MOST_NAMES_DRAWN = 40
NAME_SIZE, NAME_ROOM = 11, 70


@lru_cache(maxsize=16)
def graph_points(instance: Instance) -> np.ndarray:
    return spring_points(instance.size, edge_list(instance)[0])


def spring_points(size: int, ends: np.ndarray) -> np.ndarray:
    """(n, 2): a spring layout, or a circle where that would be slow."""
    if size > SPRING_LAYOUT_SIZE:
        return circle(size)
    import networkx as nx

    graph = nx.empty_graph(size)
    graph.add_edges_from(ends.tolist())
    layout = nx.spring_layout(graph, k=3 / size**0.5, iterations=100, seed=0)
    return _spread(np.array([layout[node] for node in range(size)]))


def _spread(points: np.ndarray) -> np.ndarray:
    """Push apart the points that springs leave on top of each other. They span -1 to 1."""
    wanted = 1.2 / len(points) ** 0.5
    for _ in range(30):
        gaps = points[:, None] - points
        lengths = np.maximum(np.linalg.norm(gaps, axis=2, keepdims=True), 1e-9)
        points = points + (gaps / lengths * np.maximum(wanted - lengths, 0)).sum(axis=1) / 3
    return points


def node_radii(instance: Instance) -> np.ndarray:
    """(n,): heavier nodes are larger."""
    weights = instance.data.node_weights
    return 1.2 * dot_radius(instance.size) * (0.5 + 0.5 * (weights / (weights.max() or 1)) ** 0.5)


def edge_widths(weights: np.ndarray, widest: float) -> np.ndarray:
    """(m,): heavier edges are wider."""
    return 0.5 + (widest - 0.5) * np.abs(weights) / (np.abs(weights).max(initial=0) or 1)


def draw_edges(
    canvas: Canvas, segments: np.ndarray, colour: Colour, widths: np.ndarray | float = 1.0
) -> None:
    """`segments` is (m, 2, 2), and `widths` (m,) or one for all."""
    every = len(segments) // MOST_EDGES_DRAWN + 1
    widths = np.broadcast_to(widths, len(segments))[::every]
    for (a, b), width in zip(segments[::every].tolist(), widths.tolist(), strict=True):
        canvas.line(a, b, colour, width)


def draw_names(canvas: Canvas, scene: Scene, points: np.ndarray) -> None:
    """A small instance's names, each above or below its node, wherever it covers nothing."""
    if (scene.instance.labels is None and not scene.numbered) or len(points) > MOST_NAMES_DRAWN:
        return
    # What is taken, as centres and half extents.
    centres, extents = points.tolist(), [[7.0, 7.0]] * len(points)
    for node, (x, y) in enumerate(points.tolist()):
        name = scene.label(node)
        width = min(NAME_ROOM, canvas.text_width(name, NAME_SIZE))
        half = [width / 2 + 2, NAME_SIZE / 2 + 1]
        x = min(max(x, half[0]), canvas.width - half[0])
        for at in ([x, y - 16], [x, y + 16]):
            if (
                at[1] > canvas.area[1] - 4
                and (np.abs(np.subtract(centres, at)) >= np.add(extents, half)).any(axis=1).all()
            ):
                canvas.box((x - half[0], at[1] - half[1], 2 * half[0], 2 * half[1]), PAPER, 3)
                canvas.text(name, at, NAME_SIZE, INK, room=NAME_ROOM)
                centres, extents = [*centres, at], [*extents, half]
                break
