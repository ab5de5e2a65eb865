"""The curves of `shops.py`, as a picture."""

from pathlib import Path
from typing import Any

from headline_plot import OTHER, OURS, PEER, PLAIN, SEARCH
from matplotlib.figure import Figure

CURVES = {
    "agent, sampled": (OURS, "o", "-"),
    "tabu search from the agent": (SEARCH, "o", "-"),
    "tabu search from the rules": (SEARCH, "^", "--"),
    "randomised rules": (OTHER, "s", "-"),
    "CP-SAT": (PEER, "D", "-"),
}


def plot(figures: dict[str, Any], path: Path) -> None:
    points: dict[str, list[tuple[float, float]]] = {}
    for key, one in figures.items():
        if key.startswith("curve"):
            points.setdefault(key.split(": ")[1], []).append((one["seconds"], one["gap"]))
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(*points.pop("shipped, greedy")[0], "*", color=OURS, ms=14, label="agent, greedy")
    for name, (colour, marker, line) in CURVES.items():
        curve = zip(*sorted(points.pop(name)), strict=True)
        axes.plot(*curve, color=colour, marker=marker, linestyle=line, ms=5, label=name)
    rules = zip(*(own[0] for own in points.values()), strict=True)
    axes.plot(*rules, "x", color=PLAIN, label="dispatching rules")
    axes.set(xscale="log", ylim=0, title="Sixteen of Taillard's job shops, from 15×15 to 100×20")
    axes.set(xlabel="mean seconds a shop, on one core", ylabel="mean gap to the best known (%)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=2, loc="upper right")
    figure.savefig(path, dpi=100)
