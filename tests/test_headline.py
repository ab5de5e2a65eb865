"""The headline benchmark's table and plot, where the rivals are not installed."""

import json
import runpy
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


def test_missing_rivals_are_left_out_and_the_reference_is_named(tmp_path):
    drawing = runpy.run_path(str(BENCHMARKS / "headline_plot.py"))
    figures = json.loads((BENCHMARKS / "results" / "headline.json").read_text())
    assert "POMO" in drawing["table"](figures)
    del figures["training"]["RL4CO POMO"], figures["solving"]["or-tools"]
    figures["training"]["reference"] = figures["solving"]["reference"] = "the optimum"

    table = drawing["table"](figures)
    assert table.startswith("| Gap to the optimum |")
    assert "co-gym, greedy" in table
    assert "POMO" not in table
    drawing["plot"](figures, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
