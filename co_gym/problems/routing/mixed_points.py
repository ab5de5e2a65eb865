"""Points of many shapes, for training agents that must cope with real maps and circuit boards."""

import numpy as np

UNIFORM_SHARE = 0.4


def mixed_points(rng: np.random.Generator, count: int, size: int) -> np.ndarray:
    """(count, size, 2) in the unit square. Each instance is uniform, or has a shape of its own."""
    points = rng.random((count, size, 2))
    for own in points:
        if rng.random() >= UNIFORM_SHARE:
            shaped = (_clusters, _lattice, _lines, _thinning_out)[rng.integers(4)](rng, size)
            shaped = shaped * [1, min(1, rng.uniform(0.25, 1.5))] + 1e-4 * own  # no two coincide
            shaped -= shaped.min(axis=0)
            own[:] = (shaped / max(shaped.max(), 1))[:, rng.permutation(2)]
    return points


def _clusters(rng: np.random.Generator, size: int) -> np.ndarray:
    """Of unequal sizes and spreads, with some points scattered between them."""
    count = rng.integers(2, 4 + int(size**0.5))
    cluster = rng.choice(count, size, p=rng.dirichlet(np.full(count, 2.0)))
    spreads = np.exp(rng.uniform(-4, -2.3) + rng.normal(0, 0.4, (count, 2)))
    points = rng.normal(rng.random((count, 2))[cluster], spreads[cluster])
    scattered = rng.random((size, 1)) < rng.uniform(-0.3, 0.4)
    return np.where(scattered, rng.random((size, 2)), points)


def _lattice(rng: np.random.Generator, size: int) -> np.ndarray:
    """Some of the crossings of a grid, so that many distances tie."""
    side = int((size * rng.uniform(1, 6)) ** 0.5) + 1
    return np.stack(np.divmod(rng.choice(side**2, size, replace=False), side), axis=1) / side


def _lines(rng: np.random.Generator, size: int) -> np.ndarray:
    """Evenly spaced rows and columns, like the holes for chips."""
    lengths = rng.geometric(1 / rng.uniform(2, 10), size)
    line = np.arange(size).repeat(lengths)[:size]
    along = np.arange(size) - np.searchsorted(line, line)
    directions = np.eye(2)[(rng.random(size) < rng.random()).astype(int)]
    pitch = rng.uniform(0.1, 0.7) / size**0.5
    points = rng.random((size, 2))[line] + pitch * along[:, None] * directions[line]
    return rng.permutation(points)


def _thinning_out(rng: np.random.Generator, size: int) -> np.ndarray:
    """Dense round one centre, like a city."""
    distances = rng.random(size) ** rng.uniform(0.5, 2)
    angles = rng.uniform(0, 2 * np.pi, size)
    return 0.5 * distances[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)
