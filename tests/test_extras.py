"""A missing extra names the command that installs it."""

import sys
from configparser import ConfigParser
from pathlib import Path

import pytest

from co_gym.support.extras import EXTRAS


def test_the_advice_covers_the_extras_of_the_distribution():
    setup = ConfigParser()
    setup.read(Path(__file__).parents[1] / "setup.cfg")
    declared = dict(setup["options.extras_require"])
    del declared["dev"]
    assert declared.pop("pyvrp") == ""  # a name that people's requirements still hold
    assert declared == EXTRAS


@pytest.mark.parametrize(
    ("extra", "command"),
    [
        ("elkai", "evaluate --problem tsp --solvers lkh"),
        ("ortools", "evaluate --problem tsp --solvers or-tools"),
        ("ray", "evaluate --problem tsp --workers ray"),
        ("ray", "train --problem tsp --workers ray --out run"),
        ("tensorboard", "train --problem tsp --tensorboard --out run"),
    ],
)
def test_the_command_says_what_to_install(cli, monkeypatch, tmp_path, extra, command):
    monkeypatch.setitem(sys.modules, extra, None)
    monkeypatch.chdir(tmp_path)
    status, _, error = cli(*command.split())
    assert (status, error.count("\n")) == (2, 1)
    assert error.endswith(f'pip install "{EXTRAS[extra]}"\n')
    assert list(tmp_path.iterdir()) == []
