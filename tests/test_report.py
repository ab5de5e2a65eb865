import csv
from html.parser import HTMLParser

import pytest

import co_gym
from co_gym.evaluation.pairs import paired
from co_gym.report.page import _mean_by_step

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
