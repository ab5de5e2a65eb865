"""Earlier releases' solutions, plans and datasets open, and today's output keeps all of theirs."""

import contextlib

import pytest
import recording

import co_gym


def assert_keeps(new, old, path=()):
    """Fields may be added, but none may be lost or changed."""
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), path
        for key in old:
            assert_keeps(new[key], old[key], (*path, key))
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_keeps(*pair, (*path, index))
    else:
        assert type(new) is type(old), path
        assert path[-1] in ("seconds", "version") or new == pytest.approx(old, abs=1e-9), path


def with_numbers(row):
    for key, text in row.items():
        with contextlib.suppress(ValueError):
            row[key] = float(text)
    return row


def test_a_solution_file_scores_the_same_and_is_written_the_same(stored_solution, tmp_path):
    instance = recording.instance(**stored_solution["instance"])
    for file in stored_solution["files"]:
        old = stored_solution["folder"] / "solutions" / file
        result = co_gym.solve(instance, old)
        assert result.objective == pytest.approx(stored_solution["objective"])
        result.save(tmp_path / file)
        assert (tmp_path / file).read_text("utf-8") == old.read_text("utf-8")


def test_a_plan_scores_the_same(stored_plan):
    instance = recording.instance(**stored_plan["instance"])
    for file in stored_plan["files"]:
        result = co_gym.solve(instance, stored_plan["folder"] / "plans" / file)
        assert result.objective == pytest.approx(stored_plan["objective"])


def test_a_dataset_opens_whole(stored_dataset):
    path = stored_dataset["folder"] / "datasets" / f"{stored_dataset['name']}.npz"
    assert_keeps(recording.dataset(path), stored_dataset["contents"])


def test_json_and_csv_keep_every_field(stored_output, tmp_path, monkeypatch):
    monkeypatch.chdir(recording.HERE)
    old, new = stored_output["folder"] / "outputs" / stored_output["name"], tmp_path / "new"
    flags = [f"--{kind}={new}.{kind}" for kind in stored_output["kinds"]]
    assert recording.command(*stored_output["arguments"], *flags) == 0

    assert_keeps(*(recording.json_lines(path.with_suffix(".json")) for path in (new, old)))
    if "csv" in stored_output["kinds"]:
        rows, old_rows = (recording.csv_rows(path.with_suffix(".csv")) for path in (new, old))
        assert list(rows[0])[: len(old_rows[0])] == list(old_rows[0])  # new columns come last
        assert_keeps(list(map(with_numbers, rows)), list(map(with_numbers, old_rows)))
