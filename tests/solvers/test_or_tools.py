"""OR-Tools' local search, as a baseline."""

import subprocess
import sys

import pytest

import co_gym


@pytest.mark.parametrize(
    ("name", "start"),
    [("tsp", "nearest-neighbour"), ("atsp", "nearest-neighbour"), ("cvrp", "savings")],
)
def test_it_improves_on_where_it_starts(name, start):
    evaluation = co_gym.evaluate(["or-tools", start], problem=name, size=10, instances=20)
    ours, first = evaluation.results
    assert ours["feasible_share"] == 1
    assert ours["gap_percent"] < first["gap_percent"]


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_units_do_not_matter(scale):
    corners = [(0, 0), (0, scale), (3 * scale, 0), (3 * scale, scale), (0.9 * scale, 0)]
    result = co_gym.solve(co_gym.make_instance("tsp", coordinates=corners), "or-tools")
    assert result.objective == pytest.approx(8 * scale)


@pytest.mark.parametrize("order", [("or-tools", "exact"), ("exact", "or-tools")])
def test_it_shares_a_process_with_highs(order):
    """OR-Tools brings a HiGHS of its own, and only a new process shows a clash at loading."""
    code = f"import co_gym; co_gym.evaluate({order}, problem='tsp', size=30, instances=1)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
