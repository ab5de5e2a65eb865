import csv
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

import co_gym
import co_gym_agents as agents
from co_gym.evaluation.pairs import paired
from co_gym.report.page import _mean_by_step
from co_gym.report.training import Curves, read_curves, verdict

HOSTILE = "=1+1<script>alert('$x$')</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "\n"

    @property
    def pictures(self):
        return [attributes["alt"] for tag, attributes in self.tags if tag == "img"]


def test_a_report_has_every_chart_and_needs_no_other_file(cli, tsp_run, tmp_path):
    report, rows = tmp_path / "report.html", tmp_path / "rows.csv"
    arguments = "--size", 8, 22, "--instances", 3, "--solvers", tsp_run, "random", "heuristic"
    more = "--reference-seconds", 0.01, "--report", report, "--csv", rows
    assert cli("evaluate", *arguments, *more)[0] == 0
    page = Page(report)
    assert {
        "objective / reference against instances, sorted",
        "gap, % against seconds an instance",
        "gap, % against size",
        "mean regret against step",
        "gap, % against minutes of training",
    } <= set(page.pictures)
    assert any(text.startswith("random, size 22, instance") for text in page.pictures)
    assert "Size 22 is left out: the oracle takes tsp up to size 20" in page.text
    assert "the second is better" in page.text
    links = [value for _, one in page.tags for key, value in one.items() if key in ("src", "href")]
    assert all(link.startswith("data:") for link in links)
    records = list(csv.DictReader(rows.read_text(encoding="utf-8-sig").splitlines()))
    assert len(records) == 2 * 3 * 3
    assert {float(one["gap_percent"]) for one in records if one["solver"] == "heuristic"} == {0}


def test_names_from_files_stay_text(write, tmp_path):
    points = "\n".join(f"{city} {city**2 % 7} {city**3 % 11}" for city in range(1, 8))
    text = f"NAME: {HOSTILE}\nTYPE: TSP\nDIMENSION: 7\nEDGE_WEIGHT_TYPE: EUC_2D\n"
    path = write(f"{HOSTILE.replace('/', '')}.tsp", f"{text}NODE_COORD_SECTION\n{points}\nEOF\n")
    evaluation = co_gym.evaluate("random", files=[path])
    name = evaluation.instances[0]["name"]
    assert name.startswith("=1+1<script>")
    evaluation.save(tmp_path / "a.html")
    evaluation.save(tmp_path / "a.csv")
    page = Page(tmp_path / "a.html")
    assert name in page.text
    assert "script" not in [tag for tag, _ in page.tags]
    (row,) = csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["name"] == "'" + name


def test_a_solver_that_always_fails_is_reported(tmp_path):
    co_gym.evaluate(lambda observation: 0, problem="tsp", size=5, instances=2).save(
        tmp_path / "a.html"
    )
    assert "no feasible solution" in Page(tmp_path / "a.html").text


def test_pairs_by_hand():
    gaps = {"a": [1.0, 2.0, 3.0, None], "b": [2.0, 2.0, 8.0, 1.0]}
    rows = [
        {"solver": name, "gap_percent": gap, "objective": gap and 100 + gap}
        for name in gaps
        for gap in gaps[name]
    ]
    (pair,) = paired(rows)
    assert pair["difference_percent"] == -2
    assert pair["difference_ci95"] == pytest.approx(4.3027 * (7 / 3) ** 0.5, abs=1e-3)
    assert (pair["first_better"], pair["tied"], pair["second_better"]) == (2, 1, 0)


def test_mean_regrets_add_up_to_the_mean_shortfall():
    assert _mean_by_step([[0, 2, 4], [1]]).ys == [0.5, 1, 2]


def crossing(observation):
    return next(city for city in (0, 2, 3, 1) if observation["action_mask"][city])


@pytest.mark.parametrize(
    ("known", "beside"),
    [
        ({}, "the reference solution."),
        ({"solutions": [[0, 2, 1, 3]]}, "the reference solution."),
        ({"references": [13]}, "the best solution found, 14 by"),
        ({"references": [13], "solutions": [[0, 2, 1, 3]]}, "the best solution found, 14 by"),
    ],
)
def test_a_worst_solution_is_drawn_beside_the_best_that_is_known(known, beside, tmp_path):
    rectangle = co_gym.make_instance("tsp", coordinates=[(0, 0), (4, 0), (4, 3), (0, 3)])
    evaluation = co_gym.evaluate(crossing, instances=co_gym.Dataset([rectangle], **known))
    evaluation.save(tmp_path / "a.html")
    (caption,) = (text for text in Page(tmp_path / "a.html").pictures if "instance 0: 18" in text)
    assert f"On the right is {beside}" in caption


def write_metrics(path, **columns):
    rows = zip(*columns.values(), strict=True)
    lines = [["seconds", *columns], *([60 * at, *row] for at, row in enumerate(rows))]
    path.write_text("\n".join(",".join(map(str, line)) for line in lines))


def test_the_report_follows_names_seeds_decoders_and_agents_given_as_objects(tsp_run, tmp_path):
    first, second, damaged = (shutil.copytree(tsp_run, tmp_path / name) for name in "abc")
    write_metrics(
        first / "metrics.csv",
        validation_gap_percent=[5, 4, 5, 6], training_gap_percent=[5, 3, 2, 1], best=[1, 1, 0, 0],
    )  # fmt: skip
    (damaged / "metrics.csv").write_text("seconds,validation_gap_percent\n0,oops\n")
    solvers = {HOSTILE: [agents.load(first), second], "pair": f"{second},{damaged}"}
    co_gym.evaluate(
        solvers, problem="tsp", size=6, instances=3, decode=["greedy", "sample"], samples=2
    ).save(tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    assert "script" not in [tag for tag, _ in page.tags]
    assert page.pictures.count("gap, % against minutes of training") == 2
    for words in (
        f"{HOSTILE} (sample, 2 seeds)",
        "best of 2: pair (greedy)",
        "± over seeds",
        "overfits: after minute 1, its gap went from 3.00% to 1.00% on the instances that it "
        "trains on, but from 4.00% to 6.00% on held-out ones.",
        "The checkpoint kept is that of minute 1.",
        "kept checkpoint",
        f"{damaged} has no metrics.csv that can be read",
    ):
        assert words in page.text


@pytest.mark.parametrize(("maximize", "overfits"), [(True, True), (False, False)])
def test_a_run_without_references_is_judged_by_its_objective(maximize, overfits, tmp_path):
    write_metrics(
        tmp_path / "metrics.csv",
        validation_gap_percent=[""] * 4, training_gap_percent=[""] * 4, best=[1, 1, 0, 0],
        validation_objective=[10, 14, 13, 12], training_objective_greedy=[11, 15, 17, 19],
    )  # fmt: skip
    curves = read_curves(tmp_path / "metrics.csv")
    assert (curves.y_label, curves.held_out.tolist()) == ("objective", [10, 14, 13, 12])
    assert curves.series(curves.held_out, ringed=True).ringed == (1, 14)
    assert ("overfits" in verdict(curves, maximize)) == overfits


@pytest.mark.parametrize(
    ("held_out", "trained_on", "overfits"),
    [
        ([9, 6, 5, 4.2, 4.6, 4.0, 4.5, 4.3], [9, 6, 5, 4.1, 4.4, 4.2, 4.1, 4.0], False),  # noise
        ([9, 8, 7, 6], [5, 4, 3, 2], False),  # the held-out instances are harder
        ([5, 4, 6, 8], [5, 4, 6, 8], False),  # it got worse on both
        ([5, 4.5, 4.4, 4.4], [5, 3, 2, 1], True),  # only the training instances gain
    ],
)
def test_overfitting_is_told_from_other_curves(held_out, trained_on, overfits):
    curves = Curves(np.arange(len(held_out)), np.array(held_out), np.array(trained_on), None, True)
    assert ("overfits" in verdict(curves, maximize=False)) == overfits
