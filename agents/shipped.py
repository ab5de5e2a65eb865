"""Where the shipped agents are. This file loads no torch."""

from pathlib import Path

WEIGHTS = Path(__file__).parent / "weights"
CARD = "card.json"
"""In each folder: the command and compute that made the agent, and its measured gaps."""


def shipped() -> list[str]:
    return sorted(path.parent.name for path in WEIGHTS.glob(f"*/{CARD}"))
