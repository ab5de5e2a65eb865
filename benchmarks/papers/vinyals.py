"""Vinyals et al. (2015): a pointer network that learns geometry from an exact solver."""

from experiment import Figures, main, measured, trained

TAUGHT = {"algorithm": "cross-entropy", "teacher": "exact"}
BEAM = {"decode": "beam", "samples": 10}


def hull() -> Figures:
    settings = {"size": (5, 50), "agent": "pointer", "batch": 64, **TAUGHT}
    agent, figures = trained("pointer-hull", "convex-hull", 12_000, **settings), {}
    for size in (5, 10, 50, 100, 200, 500):
        count = 1000 if size <= 50 else 200
        figures[f"greedy-{size}"] = measured(agent, "convex-hull", size, count)
        figures[f"beam-{size}"] = measured(agent, "convex-hull", size, count, **BEAM)
    return figures | {"heuristic": measured("heuristic", "convex-hull", 50)}


def hull_baselines() -> Figures:
    """Equal steps. The baselines see only the size that they are tested on."""
    figures = {}
    for name, size in (("pointer", (5, 50)), ("seq2seq-attention", 50), ("seq2seq", 50)):
        settings = {"size": size, "agent": name, "batch": 64, **TAUGHT}
        agent = trained(f"{name}-hull-short", "convex-hull", 1500, **settings)
        figures[name] = measured(agent, "convex-hull", 50, **BEAM)
    return figures


def delaunay() -> Figures:
    figures = {}
    for size, steps, batch in ((5, 8000, 128), (10, 2000, 64), (50, 300, 32)):
        settings = {"size": size, "agent": "pointer", "batch": batch, "reuse": 4, **TAUGHT}
        agent = trained(f"pointer-delaunay{size}", "delaunay", steps, **settings)
        count = 1000 if size <= 10 else 100
        figures[f"greedy-{size}"] = measured(agent, "delaunay", size, count)
        figures[f"beam-{size}"] = measured(agent, "delaunay", size, count, **BEAM)
    return figures | {"heuristic": measured("heuristic", "delaunay", 5)}


def sort() -> Figures:
    agent = trained("pointer-sort", "sort", 2000, size=(5, 10), agent="pointer", **TAUGHT)
    figures = {f"greedy-{size}": measured(agent, "sort", size) for size in (10, 20)}
    return figures | {"heuristic": measured("heuristic", "sort", 20)}


if __name__ == "__main__":
    main(__doc__, hull, hull_baselines, delaunay, sort)
