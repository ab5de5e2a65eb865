"""Where the shipped agents are. This file loads no torch."""

from pathlib import Path

from co_gym.catalog import CATALOG
from co_gym.errors import InputError

WEIGHTS = Path(__file__).parent / "weights"
CARD = "card.json"
"""In each folder: the command and compute that made the agent, and its measured gaps."""


def shipped() -> list[str]:
    return sorted(path.parent.name for path in WEIGHTS.glob(f"*/{CARD}"))


def shipped_for(problem: str) -> Path:
    """The folder of the problem's agent or, for a variant, that of the problem which it extends."""
    for ancestor in CATALOG[problem].problem.__mro__ if problem in CATALOG else ():
        if (name := vars(ancestor).get("name")) in shipped():
            return WEIGHTS / name
    raise InputError(
        f"no agent is shipped for {problem}; train one with co-gym train --problem {problem}"
    )
