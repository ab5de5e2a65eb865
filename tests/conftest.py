import os
import signal
import sys
from pathlib import Path

import pytest

from co_gym import catalog
from co_gym_agents.cli.main import main

os.environ["SDL_VIDEODRIVER"] = "dummy"
# A shell starts background jobs with Ctrl-C ignored, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).parents[2] / "shared" / "instances"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CO_GYM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def forget_registered_problems():
    before = set(catalog.CATALOG)
    yield
    for name in catalog.CATALOG.keys() - before:
        catalog.remove(name)
    sys.modules.pop("graph_colouring", None)  # so that the next import registers it again


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public benchmark files are not in ../shared/instances")
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Write text exactly as given, and return its path."""

    def write(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.fixture
def cli(capsys):
    """Run `co-gym` in this process; returns the exit status, standard output and standard error."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def tsp_run(tmp_path_factory):
    """A briefly trained TSP agent. Tests must not change the folder."""
    import co_gym_agents as agents

    folder = tmp_path_factory.mktemp("runs") / "tsp"
    agents.train("tsp", size=10, steps=20, out=folder)
    return folder
