import importlib

import pytest
import recording


def pytest_generate_tests(metafunc):
    """An argument such as `stored_run` takes each record of every release's `runs.jsonl`."""
    for argument in metafunc.fixturenames:
        if argument.startswith("stored_"):
            records = recording.stored(argument.removeprefix("stored_") + "s")
            ids = [f"{record['folder'].name}-{record['name']}" for record in records]
            metafunc.parametrize(argument, records, ids=ids)


@pytest.fixture(autouse=True)
def plug_in(forget_registered_problems):
    importlib.reload(importlib.import_module("two_teams"))
