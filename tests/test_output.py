"""What the user asked to have written or shown, or else a refusal."""

import errno
import io
import json
import os
import stat
import sys

import numpy as np
import pytest

import co_gym
from co_gym.rendering.canvas import Canvas
from co_gym.rendering.scene import Scene

NAMES = ["Győr", "Ørsta", "Київ"]
SOLVER = "--solver", "nearest-neighbour"


@pytest.fixture
def towns(write):
    return write("Győr.csv", "name,x,y\nGyőr,0,0\nØrsta,3,0\nКиїв,3,4\n")  # noqa: RUF001


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_names_survive_a_narrow_standard_output(cli, towns, monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(data := io.BytesIO(), encoding))
    assert cli("solve", towns, *SOLVER)[0] == 0
    summary, solution = data.getvalue().decode(encoding).splitlines()
    assert "length 12" in summary
    assert json.loads(solution) == NAMES


@pytest.mark.parametrize(
    ("flag", "name"),
    [("--out", "a.xlsx"), ("--out", "a.ODS"), ("--out", "a.gpx.gz"), ("--json", "a.pdf")],
)
def test_a_suffix_that_promises_another_format_is_refused(cli, towns, tmp_path, flag, name):
    status, out, error = cli("solve", towns, *SOLVER, flag, tmp_path / name)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert "cannot be written as" in error
    with pytest.raises(co_gym.InputError, match=r"name the file \.csv"):
        co_gym.solve(co_gym.read(towns), SOLVER[1]).save(tmp_path / name)
    assert not (tmp_path / name).exists()


def test_tsv_has_tabs_and_an_old_tour_under_that_name_still_opens(towns, write, tmp_path):
    instance = co_gym.read(towns)
    co_gym.solve(instance, SOLVER[1]).save(path := tmp_path / "a.tsv")
    assert path.read_text("utf-8-sig").startswith("position\tid\n1\tGyőr\n")
    for saved in path, write("old.tsv", "TYPE : TOUR\nTOUR_SECTION\n1\n2\n3\n-1\n"):
        assert co_gym.solve(instance, saved).solution == NAMES


@pytest.mark.parametrize(("mode", "status"), [(0o600, 0), (0o664, 0), (0o444, 2)])
def test_a_file_keeps_its_mode_and_a_read_only_one_its_content(cli, towns, write, mode, status):
    (path := write("a.json", "[]")).chmod(mode)
    assert cli("solve", towns, *SOLVER, "--out", path)[0] == status
    assert stat.S_IMODE(path.stat().st_mode) == mode
    assert json.loads(path.read_bytes()) == ([] if status else NAMES)


@pytest.mark.parametrize(
    "command",
    [
        ["solve", *SOLVER, "--out", "OUT", "IN"],
        ["solve", *SOLVER, "--json", "OUT", "IN", "IN"],
        ["evaluate", "--solvers", "exact", "--json", "OUT", "--files", "IN"],
    ],
)
def test_files_are_written_though_the_pipe_is_closed(cli, towns, tmp_path, monkeypatch, command):
    reader, writer = os.pipe()
    os.close(reader)
    paths = {"IN": towns, "OUT": tmp_path / "a.json"}
    with open(writer, "w", buffering=1) as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        monkeypatch.setattr(sys, "stderr", pipe)
        assert cli(*(paths.get(word, word) for word in command))[0] == 0
    assert len(paths["OUT"].read_bytes().splitlines()) == command.count("IN")


def test_a_full_disk_names_the_file_and_spares_the_old_one(cli, towns, write, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = write("a.json", "[]")
    monkeypatch.setattr(os, "fsync", full)
    status, _, error = cli("solve", towns, *SOLVER, "--out", path)
    assert (status, path.read_text()) == (2, "[]")
    assert error.endswith(f"No space left on device: '{path}'\n")
    assert not list(path.parent.glob(".*"))


def test_names_that_cannot_be_drawn_become_numbers():
    names = ["大阪", "Győr", "عمان", "กรุงเทพ", "شارع 12", "תל אביב"]
    instance = co_gym.make_instance("tsp", coordinates=np.eye(6, 2), labels=names)
    shown = list(map(Scene(instance).label, range(6)))
    assert shown == ["#1", "Győr", "عمان", "#4", "#5", "תל אביב"]


def test_arabic_is_joined_and_runs_from_the_right():
    def drawn(text):
        canvas = Canvas(80, 40, (0, 0, 80, 40))
        canvas.text(text, (40, 20), 20)
        return canvas.pixels()

    # Three letters, and then their initial, medial and final forms as letters of their own.
    assert (drawn("\u0645\u0635\u0631") == drawn("\ufee3\ufebc\ufeae")).all()
    ink = drawn("\u0627\u0621")[:, :, 0] < 128  # a tall alef, and then a low hamza
    assert ink.nonzero()[1][0] > ink.nonzero()[1].mean()
