"""A program written against a release's manual still runs, and leaves none of that manual out."""

import ast
import json
import os
import subprocess
import sys

import pytest
import recording

every_release = pytest.mark.parametrize(
    "release", sorted((recording.HERE / "stored").iterdir()), ids=lambda folder: folder.name
)


def program_of(release):
    return recording.HERE / "programs" / f"{release.name}.py"


@every_release
def test_the_program_runs_and_gives_every_flag(release, tmp_path):
    done = subprocess.run(
        [sys.executable, program_of(release)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(recording.HERE)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    given = json.loads((tmp_path / "flags.json").read_text())
    for command in recording.json_lines(release / "flags.jsonl"):
        assert set(command["flags"]) - set(given.get(command["name"], [])) == set(), command["name"]


@every_release
def test_the_program_uses_every_public_name_and_gives_every_argument_by_name(release):
    used = {}
    for node in ast.walk(ast.parse(program_of(release).read_text("utf-8"))):
        called = node.func if isinstance(node, ast.Call) else node
        name = getattr(called, "attr", None) or getattr(called, "id", None)
        used.setdefault(name, set()).update(one.arg for one in getattr(node, "keywords", []))
    for public in recording.json_lines(release / "names.jsonl"):
        assert set(public["arguments"]) - used[public["name"]] == set(), public["name"]
