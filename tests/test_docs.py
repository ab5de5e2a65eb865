"""The manual's snippets run, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

import co_gym
from co_gym import watching
from co_gym.catalog import CATALOG
from co_gym.viewer.player import Player
from co_gym_agents.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def commands(script):
    """The arguments of each `co-gym` line, those behind `make demo` too."""
    for line in script.replace("\\\n", " ").splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program.endswith("co-gym"):
            yield arguments
        elif [program, *arguments] == ["make", "demo"]:
            dry_run = ["make", "--dry-run", "--directory", ROOT, "demo", "DEMO=runs/new-demo"]
            yield from commands(subprocess.check_output(dry_run, text=True))


def cut_short(arguments):
    """With a few steps of training, a few instances and short searches."""
    last_word = {"train": "--steps=2", "evaluate": "--instances=3", "solve": "--seconds=1"}
    if arguments[0] == "evaluate" and "--files" in arguments:
        return arguments
    return arguments + last_word.get(arguments[0], "").split()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-").lower() for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = page.read_text(encoding="utf-8")
    for path, anchor in re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page, tmp_path, monkeypatch, cli):
    """The reference pages name files that the reader brings, so their commands are only parsed."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(watching, "_check_display", lambda: None)
    monkeypatch.setattr(Player, "run", Player.draw)
    names = {"co_gym": co_gym}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if language == "python":
            exec(code, names)
        if language == "sh" and code.startswith("python examples/make_days.py"):
            write_days = runpy.run_path("examples/make_days.py")["write_days"]
            write_days("days", 20, seed=0, stops=(7, 9))
            write_days("new-days", 3, seed=1, stops=(7, 9))
        if language == "sh" and code.startswith("python examples/make_requests.py"):
            write_days = runpy.run_path("examples/make_requests.py")["write_days"]
            write_days("requests", 10, seed=1, size=8)
            write_days("new-requests", 3, seed=2, size=8)
        for arguments in commands(code if language == "sh" else ""):
            build_parser().parse_args(arguments)
            if page.name == "README.md" or page.parent.name == "guides":
                status, _, error = cli(*cut_short(arguments))
                assert status == 0, error


def test_the_gallery_has_every_problem():
    assert re.findall(r"images/(.*?)\.png", (ROOT / "docs/gallery.md").read_text()) == list(CATALOG)


def test_the_api_reference_matches_the_docstrings():
    """Making it also fails if any public argument is not described."""
    made = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["page"]()
    assert made == (ROOT / "docs" / "api.md").read_text("utf-8"), "run: python docs/make_api.py"
