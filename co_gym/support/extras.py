"""The optional packages, and what to tell someone who lacks one."""

from importlib.util import find_spec

from ..errors import InputError

EXTRAS = {
    "elkai": "elkai>=2.0.1,<2.1",
    "ortools": "ortools>=9.15,<10",
    "ray": "ray>=2.60,<3",
    "tensorboard": "tensorboard>=2.16",
}
"""Each extra of `setup.cfg` is named after the module that it brings."""


def missing_extra(name: str) -> str | None:
    """How to install an extra, or None if it is there."""
    if find_spec(name) is not None:
        return None
    return f'{name} is not installed; run: pip install "{EXTRAS[name]}"'


def require_extra(name: str) -> None:
    if advice := missing_extra(name):
        raise InputError(advice)
