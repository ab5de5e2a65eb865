"""Where to draw the places of a routing instance, and how large."""

import numpy as np

from ..problems.routing.distances import MATRIX
from .scene import Scene


def place_points(scene: Scene) -> np.ndarray:
    """(n, 2): the instance's own points if it has any, and otherwise a circle."""
    data = scene.instance.data
    if data.metric != MATRIX:
        return scene.nodes[:, :2].astype(np.float64)
    return data.display if hasattr(data, "display") else circle(len(data.geometry))


def circle(count: int) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.stack([np.sin(angles), np.cos(angles)], axis=1)


def dot_radius(count: int) -> float:
    return float(np.clip(42 / count**0.5, 1.0, 7.0))
