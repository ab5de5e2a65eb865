"""`evaluate` on datasets, with named solvers, groups of seeds and several decoders."""

import csv
import json
import shutil

import numpy as np
import pytest

import co_gym
from co_gym.evaluation import contest
from co_gym.evaluation.statistics import half_width_of_difference

SMALL = {"problem": "tsp", "size": 7, "instances": 4}
TOURS = {"a": [0, 1, 2, 3], "b": [0, 1, 3, 2], "c": [0, 2, 1, 3]}


def rectangle(width=4, **more):
    """At width 4 the tours a, b and c have the lengths 14, 18 and 16."""
    corners = [(0, 0), (width, 0), (width, 3), (0, 3)]
    return co_gym.make_instance("tsp", coordinates=corners, **more)


def follower(tour):
    return lambda seen: next(city for city in TOURS[tour] if seen["action_mask"][city])


def write_days(folder, sizes):
    folder.mkdir()
    for day, size in enumerate(sizes):
        rows = (
            f"s{i},{x},{y}" for i, (x, y) in enumerate(np.random.default_rng(day).random((size, 2)))
        )
        (folder / f"day{day}.csv").write_text("\n".join(["name,x,y", *rows]))
    return folder


@pytest.fixture
def runs(tsp_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("s0", "s1", "lr=1", "lr=2"):
        shutil.copytree(tsp_run, f"runs/{name}")


def test_stored_references_are_used_and_only_the_others_are_computed(monkeypatch, tmp_path):
    asked, compute = [], contest.references
    monkeypatch.setattr(
        contest, "references", lambda own, *a, **k: asked.append(len(own)) or compute(own, *a, **k)
    )
    data = co_gym.Dataset([rectangle()] * 3, [10, None, None], [None, None, TOURS["c"]])
    data.save(tmp_path / "set.npz")
    for source in ({"instances": data}, {"files": tmp_path / "set.npz"}):
        rows = co_gym.evaluate(follower("b"), **source).instances
        assert [(row["reference"], row["reference_status"]) for row in rows] == [
            (10, "best-known"), (14, "optimal"), (16, "best-known"),
        ]  # fmt: skip
        assert [row["gap_percent"] for row in rows] == pytest.approx([80, 400 / 14, 12.5])
    assert asked == [1, 1]


def test_known_values_apply_to_a_folder_that_holds_their_table(tmp_path, cli):
    days = write_days(tmp_path / "days", [5, 6, 5])
    (days / "known.csv").write_text("file,value\nday0.csv,1\nday1.csv,2\nday2.csv,3\n")
    _, out, _ = cli("evaluate", "--files", days, "--known", days / "known.csv", "--json", "-")
    rows = json.loads(out)["instances"]
    assert {(row["name"], row["index"], row["reference"]) for row in rows} == {
        ("day0", 0, 1), ("day1", 1, 2), ("day2", 2, 3),
    }  # fmt: skip


def test_no_output_is_written_among_a_folders_instances(tmp_path, cli):
    days = write_days(tmp_path / "days", [5])
    status, _, error = cli("evaluate", "--files", days, "--csv", days / "rows.csv")
    assert (status, [file.name for file in days.iterdir()]) == (2, ["day0.csv"])
    assert "among the instances" in error


def test_one_known_value_is_not_given_to_a_file_of_many_instances(tmp_path, write):
    co_gym.Dataset([rectangle()] * 2).save(tmp_path / "set.npz")
    with pytest.raises(co_gym.InputError, match="holds many instances"):
        co_gym.evaluate(files=[tmp_path / "set.npz"], known=write("k.csv", "file,value\nset.npz,1"))


def test_overall_weighs_each_instance_the_same_and_keeps_the_order_given():
    triangle = co_gym.make_instance("tsp", coordinates=[(0, 0), (3, 0), (0, 4)])
    data = co_gym.Dataset([rectangle(), triangle, rectangle()], references=[10, 12, 7])
    evaluation = co_gym.evaluate({"z": "exact", "a": "two-opt"}, instances=data)
    assert json.loads(evaluation.to_json())["overall"] == evaluation.overall
    assert [one["solver"] for one in evaluation.overall] == ["z", "a"]
    first = evaluation.overall[0]
    assert (first["instances"], first["reference_status"]) == (3, {"best-known": 3})
    assert (first["mean"], first["gap_percent"]) == pytest.approx((40 / 3, (40 + 0 + 100) / 3))
    assert first["gap_ci95"] == pytest.approx(4.3027 * np.std([40, 0, 100], ddof=1) / 3**0.5, 1e-4)


def test_many_files_of_mixed_sizes_print_a_screenful_that_starts_with_all_sizes(tmp_path, cli):
    days = write_days(tmp_path / "days", [4 + day % 9 for day in range(40)])
    status, out, _ = cli("evaluate", "--files", days)
    assert status == 0
    assert out.startswith("tsp, all sizes (4 to 12), 40 instances.")
    assert len(out.splitlines()) < 15
    assert max(map(len, out.splitlines())) < 100


def test_a_name_does_not_make_a_solver_the_exact_one():
    (record,) = co_gym.evaluate({"exact": follower("b")}, instances=[rectangle()]).results
    assert (record["solver"], record["reference_mean"]) == ("exact", 14)


def test_a_group_of_seeds_by_hand():
    data = co_gym.Dataset([rectangle()] * 2, references=[10, 5])
    evaluation = co_gym.evaluate(
        {"mine": list(map(follower, "abc")), "one": "exact"}, instances=data
    )
    group, single = evaluation.overall
    # The gaps are 40, 80 and 60 on the first instance, and 180, 260 and 220 on the second.
    assert group["run_gaps_percent"] == pytest.approx([110, 170, 140])
    assert group["gap_percent"] == pytest.approx(140)
    assert group["gap_ci95_seeds"] == pytest.approx(4.3027 * 30 / 3**0.5, 1e-4)
    assert group["gap_ci95"] == pytest.approx(12.7062 * 80, 1e-4)
    assert (single["runs"], single["gap_ci95_seeds"]) == (["exact"], None)
    assert [row["run"] for row in evaluation.instances[:6:2]] == group["runs"]
    assert len(set(group["runs"])) == 3
    for words in ("mine (greedy, 3 seeds)", "over instances", "over seeds", "± 74.52"):
        assert words in str(evaluation)


def test_the_interval_of_a_difference_is_welchs():
    from scipy.stats import ttest_ind

    first, second = [1.0, 2.0, 4.0], [3.0, 3.5, 9.0, 5.0]
    low, high = ttest_ind(first, second, equal_var=False).confidence_interval()
    assert half_width_of_difference(first, second) == pytest.approx((high - low) / 2)
    assert half_width_of_difference([1, 2, 3], [7]) == pytest.approx(4.3027 / 3**0.5, 1e-4)
    assert half_width_of_difference([1], [7]) is None


def test_names_groups_and_paths_with_equals_signs_on_the_command_line(runs, cli):
    expected = {
        "runs/lr=1": (["runs/lr=1"], 1),
        "runs/lr=1,runs/lr=2": (["runs/lr=1,runs/lr=2"], 2),
        "lr=2": (["runs/lr=2"], 1),
        "twice": (["runs/s0", "runs/s1"], 1),
        "pattern": (["runs/s0", "runs/s1"], 1),
        "pair": (["runs/s0,runs/s1"], 2),
        "base": (["two-opt"], 1),
    }
    solvers = (
        "runs/lr=1 runs/lr=1,runs/lr=2 lr=2=runs/lr=2 twice=runs/s0 twice=runs/s1 pattern=runs/s* "
        "pair=runs/s0,runs/s1 base=two-opt"
    )
    _, out, table = cli("evaluate", "--instances", 2, "--solvers", *solvers.split(), "--json", "-")
    overall = json.loads(out)["overall"]
    assert [(one["solver"], (one["runs"], one["best_of"])) for one in overall] == [
        *expected.items()
    ]
    assert "best of 2: pair (greedy)" in table
    assert "twice (greedy, 2 seeds)" in table


def test_solve_says_best_of_two(runs, cli, tmp_path):
    day = write_days(tmp_path / "days", [6]) / "day0.csv"
    _, out, summary = cli("solve", day, "--solver", "runs/s0,runs/s1", "--json", "-")
    assert (json.loads(out)["solver"], json.loads(out)["best_of"]) == ("runs/s0,runs/s1", 2)
    assert "best of 2" in summary


def test_several_decoders_give_what_each_gives_alone(tsp_run):
    decoders = {"greedy": {}, "sample": {"samples": 3, "temperature": 2}, "beam": {"samples": 3}}
    solvers = {
        "mine": tsp_run,
        "two-opt": "two-opt",
        "first": lambda seen: seen["action_mask"].argmax(),
    }
    evaluation = co_gym.evaluate(solvers, **SMALL, decode=list(decoders), **decoders["sample"])
    assert [(one["solver"], one["decode"]) for one in evaluation.overall] == [
        *(("mine", name) for name in decoders), ("two-opt", None), ("first", "greedy"),
    ]  # fmt: skip
    for name, settings in decoders.items():
        alone = co_gym.evaluate(tsp_run, **SMALL, decode=name, **settings).instances
        own = [
            row for row in evaluation.instances if (row["solver"], row["decode"]) == ("mine", name)
        ]
        assert [row["objective"] for row in own] == [row["objective"] for row in alone]


def test_solutions_are_kept_in_the_instances_own_ids(tmp_path):
    instance = rectangle(labels=["=A", "Łódź", "c,d", "e"])
    assert "solution" not in co_gym.evaluate("exact", instances=[instance]).instances[0]
    solvers = [follower("b"), lambda seen: 0]
    with pytest.warns(UserWarning, match="masked action"):
        evaluation = co_gym.evaluate(solvers, instances=[instance], keep_solutions=True)
    expected = [["=A", "Łódź", "e", "c,d"], None]
    assert [row["solution"] for row in json.loads(evaluation.to_json())["instances"]] == expected
    evaluation.save(tmp_path / "rows.txt", "csv")
    rows = csv.DictReader((tmp_path / "rows.txt").read_text("utf-8-sig").splitlines())
    assert [json.loads(row["solution"] or "null") for row in rows] == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--solvers a=runs/s0 a=./runs/s0/", "holds runs/s0 twice"),
        ("--solvers a=runs/s0 a=two-opt", "different kinds"),
        ("--solvers random random=runs/s0", "both a solver and the name"),
        ("--solvers runs/lr=3", "'runs/lr=3'"),
        ("--solvers a=runs/t*", "'runs/t*'"),
        ("--solvers runs/s0 --decode greedy beam --temperature 2", "temperature applies to"),
        ("--solvers runs/s0 --decode greedy bean", "unknown decoder 'bean'"),
        ("--solvers random --decode greedy beam", "trained agents"),
        ("--solvers a=runs/s0 --csv runs/s0/metrics.csv", "already in use"),
    ],
)
def test_mistakes_get_one_line(runs, cli, flags, cause):
    status, out, error = cli("evaluate", "--problem", "tsp", *flags.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert cause in error


@pytest.mark.parametrize(
    ("solvers", "decode", "cause"),
    [
        ({}, None, "one solver"),
        ({"a": []}, None, "no runs"),
        ({1: "random"}, None, "must be text"),
        ([["random", "two-opt"]], None, "give a group of runs a name"),
        ("random", [], "list of names"),
    ],
)
def test_mistakes_in_python_are_named(solvers, decode, cause):
    with pytest.raises(co_gym.InputError, match=cause):
        co_gym.evaluate(solvers, decode=decode, **SMALL)
